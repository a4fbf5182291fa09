#include "probes/readers/forge/listing.h"

#include "base/error.h"

constexpr Time EARLIEST = 1; /* since TIME_NONE has another meaning */

GArray *listing_read_page(const json_t *json, const Probe *probe, const char *host, int64_t *total,
                          GError **error)
{
    const json_t *list = json_object_get(json, "workflow_runs");
    const json_t *count = json_object_get(json, "total_count");
    if (!json_is_array(list) || !json_is_integer(count)) {
        fail(error, "the reply is no list of workflow runs; check url and forge");
        return nullptr;
    }
    *total = json_integer_value(count);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(ForgeRun));
    g_array_set_clear_func(runs, (GDestroyNotify)forge_run_clear);
    for (size_t i = 0; i < json_array_size(list); i++) {
        ForgeRun run;
        if (!forge_run_read(json_array_get(list, i), probe, host, &run, error))
            return nullptr;
        g_array_append_val(runs, run);
    }
    return g_steal_pointer(&runs);
}

bool listing_is_behind(const ForgeRun *run, const KnownRun *known, const Forge *forge)
{
    return forge->may_lag && known && run->state != known->state && run->updated < known->updated;
}

static void add_run(Listing *listing, const ForgeRun *run)
{
    /* Any later time of a run is a safe bound for its creation. */
    Time created = run->created ? run->created : run->updated;
    if (created && (!listing->oldest || created < listing->oldest))
        listing->oldest = created;
    listing->newest = MAX(listing->newest, run->id);
    listing->lowest = listing->lowest ? MIN(listing->lowest, run->id) : run->id;
    listing->count++;
}

bool listing_add_page(Listing *listing, const GArray *runs, int64_t total, const Forge *forge,
                      const ForgeMemory *memory, GError **error)
{
    int64_t lowest_before = listing->lowest;
    for (guint i = 0; i < runs->len; i++) {
        const ForgeRun *run = &g_array_index(runs, ForgeRun, i);
        add_run(listing, run);
        listing->is_outdated |= listing_is_behind(run, forge_memory_find(memory, run->id), forge);
    }
    if (++listing->pages == 1)
        listing->oldest_at_first = listing->oldest;
    listing->is_whole = listing->count >= total || !runs->len;

    if (!listing->count && total > 0)
        return fail(error, "the forge counts runs but lists none; that usually passes");
    /* A run that is created meanwhile pushes one that was seen onto the last page. */
    bool repeats =
        listing->lowest == lowest_before && runs->len && (!listing->is_whole || runs->len > 1);
    bool stays = listing->pages == forge->most_pages && listing->oldest == listing->oldest_at_first;
    return !(repeats || stays) ||
           fail(error, "the list of runs has no end: its further pages show nothing older; "
                       "check url, and that no proxy drops the query");
}

static bool joins_memory(const Listing *listing, const ForgeMemory *memory)
{
    return memory->covered && (listing->is_whole || listing->lowest <= memory->newest);
}

bool listing_reaches(const Listing *listing, const ForgeMemory *memory, Time horizon)
{
    return listing->is_whole || joins_memory(listing, memory) ||
           (listing->oldest && listing->oldest < horizon);
}

Time listing_covers_from(const Listing *listing, const ForgeMemory *memory)
{
    return joins_memory(listing, memory) ? TIME_NONE
           : listing->is_whole           ? EARLIEST
                                         : listing->oldest;
}
