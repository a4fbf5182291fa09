#include "probes/readers/forge/memory.h"

#include "probes/cursor.h"

#define RUN_TYPE "(xxxtbbb)"
#define MEMORY_TYPE "(xxxxysa" RUN_TYPE ")"
constexpr int RUNS_KEPT = 50;
/* GitHub ends every run by then, yet lists a few as queued for ever. */
constexpr Seconds LONGEST_RUN = 35 * DAY;

ForgeMemory forge_memory_unpack(GBytes *cursor)
{
    ForgeMemory memory = {.runs = g_array_new(FALSE, FALSE, sizeof(KnownRun))};
    g_autoptr(GVariant) value = cursor_unpack(cursor, MEMORY_TYPE);
    if (!value) {
        memory.etag = g_strdup("");
        return memory;
    }
    g_autoptr(GVariantIter) runs = nullptr;
    g_variant_get(value, MEMORY_TYPE, &memory.newest, &memory.covered, &memory.behind_since,
                  &memory.state_read, &memory.state, &memory.etag, &runs);
    KnownRun run;
    gboolean is_finished, has_failed, is_on_short_page;
    while (g_variant_iter_next(runs, RUN_TYPE, &run.id, &run.created, &run.updated, &run.state,
                               &is_finished, &has_failed, &is_on_short_page)) {
        run.is_finished = is_finished;
        run.has_failed = has_failed;
        run.is_on_short_page = is_on_short_page;
        g_array_append_val(memory.runs, run);
    }
    return memory;
}

GBytes *forge_memory_pack(const ForgeMemory *memory)
{
    GVariantBuilder runs;
    g_variant_builder_init(&runs, G_VARIANT_TYPE("a" RUN_TYPE));
    for (guint i = 0; i < memory->runs->len; i++) {
        const KnownRun *run = &g_array_index(memory->runs, KnownRun, i);
        g_variant_builder_add(&runs, RUN_TYPE, run->id, run->created, run->updated, run->state,
                              run->is_finished, run->has_failed, run->is_on_short_page);
    }
    return cursor_pack(g_variant_new(MEMORY_TYPE, memory->newest, memory->covered,
                                     memory->behind_since, memory->state_read, memory->state,
                                     memory->etag, &runs));
}

void forge_memory_clear(ForgeMemory *memory)
{
    g_free(memory->etag);
    g_array_unref(memory->runs);
}

/* Where the run is, or belongs. */
static guint place_of(const ForgeMemory *memory, int64_t id)
{
    guint low = 0, high = memory->runs->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(memory->runs, KnownRun, middle).id > id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

KnownRun *forge_memory_find(const ForgeMemory *memory, int64_t id)
{
    guint place = place_of(memory, id);
    KnownRun *run =
        place < memory->runs->len ? &g_array_index(memory->runs, KnownRun, place) : nullptr;
    return run && run->id == id ? run : nullptr;
}

void forge_memory_note(ForgeMemory *memory, const KnownRun *run)
{
    KnownRun *known = forge_memory_find(memory, run->id);
    if (known)
        *known = *run;
    else
        g_array_insert_vals(memory->runs, place_of(memory, run->id), run, 1);
}

bool forge_memory_follows(const ForgeMemory *memory, const KnownRun *run, Time now)
{
    bool is_newest = run == &g_array_index(memory->runs, KnownRun, 0);
    return run->created > now - LONGEST_RUN &&
           (!run->is_finished || (is_newest && run->has_failed));
}

void forge_memory_prune(ForgeMemory *memory, Time now)
{
    guint kept = 0;
    for (guint i = 0; i < memory->runs->len; i++) {
        const KnownRun *run = &g_array_index(memory->runs, KnownRun, i);
        if (i < RUNS_KEPT || forge_memory_follows(memory, run, now))
            g_array_index(memory->runs, KnownRun, kept++) = *run;
    }
    g_array_set_size(memory->runs, kept);
}
