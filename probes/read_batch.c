#include "probes/read_batch.h"

#include <string.h>

#include "base/hash.h"
#include "probes/sources/source_kinds.h"

/* Local reads block, so they come first and leave at least half of the time to the network. */
constexpr Seconds LOCAL_BUDGET = READ_BUDGET / 2;
constexpr Seconds LOCAL_SOURCE_BUDGET = LOCAL_BUDGET / 2;

struct ReadBatch {
    TransferLoop *loop;
    Time now;
    bool real_clock;
    size_t load;           /* of all tasks */
    GPtrArray *sources;    /* of Source, in the order that they were first asked for */
    GHashTable *by_origin; /* the same, by their `identity` */
};

static void source_free(Source *source)
{
    g_ptr_array_unref(source->tasks);
    g_free(source->path);
    g_free(source);
}

ReadBatch *read_batch_new(TransferLoop *loop, Time now, bool real_clock)
{
    ReadBatch *batch = g_new(ReadBatch, 1);
    *batch = (ReadBatch){
        .loop = loop,
        .now = now,
        .real_clock = real_clock,
        .sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free),
        .by_origin = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    return batch;
}

void read_batch_free(ReadBatch *batch)
{
    if (!batch)
        return;
    g_hash_table_unref(batch->by_origin);
    g_ptr_array_unref(batch->sources);
    g_free(batch);
}

void sample_clear(Sample *sample)
{
    g_clear_error(&sample->error);
    g_clear_pointer(&sample->commits, g_array_unref);
    g_clear_pointer(&sample->paths, g_ptr_array_unref);
    g_clear_pointer(&sample->bytes, g_bytes_unref);
}

static uint64_t identity_of(const Probe *probe)
{
    const Access *access = &probe->access;
    const char *parts[] = {probe->url,      access->user,     access->password,   access->token,
                           access->ca_file, access->key_file, access->known_hosts};
    uint64_t hash = hash_number(probe->kind->place, access->timeout);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = hash_text(hash, parts[i]);
    for (const char *const *header = access->headers; header && *header; header++)
        hash = hash_text(hash, *header);
    return hash;
}

static Source *find_source(ReadBatch *batch, const Probe *place)
{
    uint64_t identity = identity_of(place);
    Source *source = g_hash_table_lookup(batch->by_origin, &identity);
    if (source)
        return source;

    source = g_new(Source, 1);
    *source = (Source){
        .identity = identity,
        .loop = batch->loop,
        .now = batch->now,
        .real_clock = batch->real_clock,
        .url = place->url,
        .access = place->access,
        .place = place->kind->place,
        .tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free),
    };
    g_hash_table_insert(batch->by_origin, &source->identity, source);
    g_ptr_array_add(batch->sources, source);
    return source;
}

static void add_task(ReadBatch *batch, Task *task)
{
    const Probe *probe = task->probe, *place = probe->path ? probe->repository : probe;
    const char *trouble = probe->trouble ? probe->trouble : place->trouble;
    if (trouble) {
        task_fail(task, "%s", trouble);
        task_free(task);
        return;
    }
    Source *source = find_source(batch, place);
    source->max_size = MAX(source->max_size, MAX(probe_max_size(probe), probe_max_size(place)));
    task->tick_load = &batch->load;
    g_ptr_array_add(source->tasks, task);
}

void read_batch_add(ReadBatch *batch, const Probe *probe, GBytes *cursor, Time horizon,
                    Reading *reading)
{
    add_task(batch, task_new(probe, cursor, batch->now, horizon, reading));
}

void read_batch_add_sample(ReadBatch *batch, const Probe *probe, Time horizon, Sample *sample)
{
    add_task(batch, task_new_sample(probe, batch->now, horizon, sample));
}

static void start_locally(Source *source, const SourceKind *kind, int64_t deadline)
{
    source->path = *source->url == '/' ? g_strdup(source->url)
                                       : g_filename_from_uri(source->url, nullptr, nullptr);
    int64_t now = g_get_monotonic_time();
    source->deadline = MIN(deadline, now + LOCAL_SOURCE_BUDGET * G_USEC_PER_SEC);
    if (!source->path)
        source_fail(source, "a file URL reads file:///absolute/path");
    else if (now >= deadline)
        source_fail(source, "not tried: other local files used up the time");
    else
        kind->start(source);
}

void read_batch_run(ReadBatch *batch)
{
    int64_t began = g_get_monotonic_time();
    for (guint i = 0; i < batch->sources->len; i++) {
        Source *source = batch->sources->pdata[i];
        const SourceKind *kind = source_kind_for(source->place, source->url);
        source->deadline = began + READ_BUDGET * G_USEC_PER_SEC;
        if (!kind)
            source_fail(source, "no such place can be read");
        else if (g_str_equal(kind->scheme, "file"))
            start_locally(source, kind, began + LOCAL_BUDGET * G_USEC_PER_SEC);
        else
            kind->start(source);
    }
    Seconds spent = (g_get_monotonic_time() - began) / G_USEC_PER_SEC;
    transfer_loop_run(batch->loop, READ_BUDGET - spent);
}
