#include "tests/sim/host.h"

#include <string.h>

#include "base/hash.h"
#include "probes/sources/files.h"

constexpr int ROTATED_PARTS = 3;
constexpr int DAYS_KEPT = 5;
/* In periods. Rotation drifts against the schedule, and so often falls inside a run. */
constexpr double ROTATION = 7.013;
constexpr int FOLDERS_KEPT = 6;

typedef struct {
    char *folder; /* of a run's own file */
    int64_t part; /* of a log: its day, or the number of its rotation */
    GString *text;
    GPtrArray *unseen; /* the traces in it that no read has shown */
    Time oldest;
    uint64_t stamp;
} File;

static void file_free(File *file)
{
    g_free(file->folder);
    g_string_free(file->text, TRUE);
    g_ptr_array_unref(file->unseen);
    g_free(file);
}

void host_init(Host *host, const Setup *setup, ProbeKindId id, Time keeps_until)
{
    *host = (Host){setup, id, g_array_new(FALSE, FALSE, sizeof(Trace)),
                   .files = g_ptr_array_new_with_free_func((GDestroyNotify)file_free),
                   .keeps_until = keeps_until};
    g_array_set_clear_func(host->traces, (GDestroyNotify)trace_clear);
}

static int by_visibility(const void *left, const void *right)
{
    return COMPARE(((const Trace *)left)->visible, ((const Trace *)right)->visible);
}

void host_sort(Host *host)
{
    g_array_sort(host->traces, by_visibility);
}

void host_clear(Host *host)
{
    g_array_unref(host->traces);
    g_ptr_array_unref(host->files);
}

void host_restore(Host *host)
{
    g_ptr_array_set_size(host->files, 0);
    host->written = 0;
    host->keeps_until = NEVER;
}

static void note_seen(const Host *host, Trace *trace, Time now)
{
    if (!trace->left || trace->is_seen)
        return;
    trace->is_seen = true;
    Footprint *left = trace->left;
    left->has_gap |= host->id == PROBE_LOG && left->seen && host->unbroken_since > left->first_seen;
    left->seen++;
    left->first_seen = MIN(left->first_seen, now);
    left->last_seen = trace->is_last ? now : left->last_seen;
}

static Trace *next_trace(Host *host, Time now)
{
    Trace *trace = &g_array_index(host->traces, Trace, host->written);
    if (host->written == host->traces->len || trace->visible > now)
        return nullptr;
    host->written++;
    return trace;
}

static void show_commits(Host *host, const ReadOrder *order, Time now)
{
    Reading *reading = order->reading;
    host->written = order->cursor ? host->written : 0;
    for (Trace *trace; (trace = next_trace(host, now));) {
        note_seen(host, trace, now);
        reading->changed = true;
        if (!trace->text) {
            if (!reading->switches)
                reading->switches = g_array_new(FALSE, FALSE, sizeof(SwitchChange));
            g_array_append_vals(reading->switches, &(SwitchChange){trace->time, trace->switches_on},
                                1);
            continue;
        }
        uint64_t key = hash_text(0, trace->text);
        Sighting sighting = {trace->time,         .retries = RETRIES_UNSTATED,
                             .key = key,          .gist = key,
                             .tree = trace->tree, .text = g_strdup(trace->text)};
        if (order->probe->each)
            sighting.member = probe_member(order->probe, trace->text, strlen(trace->text), nullptr);
        g_array_append_val(reading->sightings, sighting);
    }
    sightings_sort(reading->sightings);
    if (!order->cursor) {
        reading->covers_from = order->horizon;
        reading->cursor = g_bytes_new_static("read", 4);
    }
}

static int64_t part_at(const Host *host, Time time)
{
    LogFiles layout = host->setup->log_files;
    if (host->id != PROBE_LOG || layout == LOG_KEPT_WHOLE)
        return 0;
    if (layout == LOG_DAILY)
        return time / DAY;
    Seconds rotation = (Seconds)(ROTATION * (double)host->setup->period);
    return time > host->keeps_until ? (time - host->keeps_until) / rotation : 0;
}

static File *file_for(Host *host, const char *folder, int64_t part)
{
    for (guint i = host->files->len; i-- > 0;) {
        File *file = host->files->pdata[i];
        if (file->part == part && g_strcmp0(file->folder, folder) == 0)
            return file;
    }
    File *file = g_new(File, 1);
    *file = (File){g_strdup(folder),  part,  g_string_new(nullptr),
                   g_ptr_array_new(), NEVER, hash_number(0, part)};
    g_ptr_array_add(host->files, file);
    return file;
}

static void write_files(Host *host, Time now)
{
    for (Trace *trace; (trace = next_trace(host, now));) {
        File *file = file_for(host, trace->folder, part_at(host, trace->visible));
        if (host->id == PROBE_STATE) {
            g_string_truncate(file->text, 0);
            g_ptr_array_set_size(file->unseen, 0);
            file->oldest = trace->time;
        }
        g_string_append(file->text, trace->text);
        g_ptr_array_add(file->unseen, trace);
        file->oldest = MIN(file->oldest, trace->time);
        file->stamp = hash_number(0, host->written) | 1;
    }
    /* A log that is empty at two reads shows nothing of what it held between them. No watcher could
     * tell that from a job that has died, so here it keeps its last lines. */
    if (host->id == PROBE_LOG && host->setup->log_files != LOG_DAILY && !host->was_empty)
        file_for(host, nullptr, part_at(host, now));
}

static int64_t newest_part(const Host *host)
{
    return ((const File *)host->files->pdata[host->files->len - 1])->part;
}

/* Logs go whether or not they were read. A run's folder goes only some time after it was. */
static bool is_deleted(const Host *host, const File *file, Time now)
{
    static const int parts_kept[] = {[LOG_KEPT_WHOLE] = 1,
                                     [LOG_TRUNCATED] = 1,
                                     [LOG_ROTATED] = ROTATED_PARTS,
                                     [LOG_DAILY] = DAYS_KEPT};
    if (now <= host->keeps_until)
        return false;
    if (file->folder)
        return !file->unseen->len &&
               file->oldest < host->read_at - FOLDERS_KEPT * host->setup->period;
    return file->part <= newest_part(host) - parts_kept[host->setup->log_files];
}

static void delete_files(Host *host, Time now)
{
    Time oldest = now;
    for (guint i = host->files->len; i-- > 0;) {
        const File *file = host->files->pdata[i];
        if (is_deleted(host, file, now))
            g_ptr_array_remove_index(host->files, i);
        else
            oldest = file->folder ? TIME_NONE : MIN(oldest, file->oldest);
    }
    host->was_empty = oldest == now;
    if (oldest > host->read_at)
        host->unbroken_since = oldest;
}

static char *file_name(const Host *host, const File *file)
{
    if (host->id == PROBE_STATE)
        return g_build_filename(file->folder ? file->folder : "", "state.json", nullptr);
    if (host->setup->log_files == LOG_DAILY)
        return g_strdup_printf("%.10s.log", time_iso(file->part * DAY).text);
    int age = (int)(newest_part(host) - file->part);
    return age ? g_strdup_printf("run.log.%d", age) : g_strdup("run.log");
}

static void show_files(Host *host, const ReadOrder *order, Time now, Time watchers_now)
{
    write_files(host, now);
    delete_files(host, now);

    Task *task =
        task_new(order->probe, order->cursor, watchers_now, order->horizon, order->reading);
    Files *files = files_new(task, strchr(order->probe->url, '*') ? "/evidence/" : nullptr);
    for (guint i = 0; i < host->files->len; i++) {
        File *file = host->files->pdata[i];
        g_autofree char *name = file_name(host, file);
        if (!files_is_unchanged(files, name, file->stamp))
            files_add(files, name, file->stamp, file->text->str, file->text->len);
        for (guint j = 0; j < file->unseen->len; j++)
            note_seen(host, file->unseen->pdata[j], now);
        g_ptr_array_set_size(file->unseen, 0);
    }
    files_finish(files, nullptr, order->reading->covers_until);
    files_free(files);
    task_free(task);
    g_assert_no_error(order->reading->error);
}

void host_answer(Host *host, const ReadOrder *order, Time now, Time watchers_now)
{
    host->tried_at = now;
    host->rests_from = MAX(now, watchers_now);
    if (now < host->down_until) {
        host->failing_since = host->failing_since ? host->failing_since : now;
        fail(&order->reading->error, "%s: the host is down", order->probe->label);
        return;
    }
    /* The server's Date bounds what a watcher with a fast clock can claim. */
    order->reading->covers_until = MIN(now, watchers_now);
    if (host->id == PROBE_GIT)
        show_commits(host, order, now);
    else
        show_files(host, order, now, watchers_now);
    host->read_at = MIN(now, watchers_now);
    host->failing_since = TIME_NONE;
}
