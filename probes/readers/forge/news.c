#include "probes/readers/forge/news.h"

#include "probes/readers/forge/listing.h"

static void run_free(void *run)
{
    forge_run_clear(run);
    g_free(run);
}

News news_new(const Forge *forge, ForgeMemory *memory, Time now)
{
    return (News){forge, memory, now,
                  .seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, run_free),
                  .changed = g_ptr_array_new()};
}

void news_clear(News *news)
{
    g_ptr_array_unref(news->changed);
    g_hash_table_unref(news->seen);
}

void news_add(News *news, ForgeRun *run)
{
    const ForgeRun *other = g_hash_table_lookup(news->seen, &run->id);
    news->others += !run->is_wanted;
    if (!run->is_wanted || (other && other->updated > run->updated))
        return;
    ForgeRun *kept = g_memdup2(run, sizeof *run);
    run->text = run->link = nullptr;
    g_hash_table_replace(news->seen, &kept->id, kept);
}

void news_add_deleted(News *news, int64_t id)
{
    KnownRun *known = forge_memory_find(news->memory, id);
    known->has_failed = false; /* nobody can try it again */
    if (known->is_finished)
        return;
    g_auto(ForgeRun) run = {.id = id,
                            .updated = news->now,
                            .is_finished = true,
                            .is_wanted = true,
                            .text = g_strdup("deleted before its end was seen")};
    news_add(news, &run);
}

GArray *news_unseen(const News *news, bool short_page_is_unchanged)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < news->memory->runs->len; i++) {
        const KnownRun *known = &g_array_index(news->memory->runs, KnownRun, i);
        if (forge_memory_follows(news->memory, known, news->now) &&
            !g_hash_table_contains(news->seen, &known->id) &&
            !(short_page_is_unchanged && known->is_on_short_page))
            g_array_append_val(ids, known->id);
    }
    return ids;
}

static bool has_changed(const News *news, const ForgeRun *run)
{
    const ForgeMemory *memory = news->memory;
    const KnownRun *known = forge_memory_find(memory, run->id);
    if (known)
        return run->state != known->state && !listing_is_behind(run, known, news->forge);
    /* An old run that has been forgotten is news only if it was tried again. */
    return run->outcome != OUTCOME_SKIPPED && (run->id > memory->newest || !run->is_finished ||
                                               run->started >= memory->covered - CLOCK_TOLERANCE);
}

static int newest_first(const void *left, const void *right)
{
    return COMPARE((*(ForgeRun *const *)right)->id, (*(ForgeRun *const *)left)->id);
}

void news_select(News *news)
{
    GHashTableIter runs;
    g_hash_table_iter_init(&runs, news->seen);
    for (void *run; g_hash_table_iter_next(&runs, nullptr, &run);)
        if (has_changed(news, run))
            g_ptr_array_add(news->changed, run);
    g_ptr_array_sort(news->changed, newest_first);
}

/* A run keeps its first place, and its states keep their order, although Gitea unsets its times
 * when it is tried again. */
static void settle_times(ForgeRun *run, const KnownRun *known, Time now)
{
    if (known)
        run->created = known->created;
    if (!run->created)
        run->created = run->started ? run->started : run->updated;
    if (!run->created && !run->is_finished)
        run->created = now;
    run->updated = MAX(run->updated, run->created);
    if (known && run->updated < known->updated)
        run->updated = MAX(now, known->updated);
}

void news_report(News *news, Reading *reading)
{
    for (guint i = news->changed->len; i--;) {
        ForgeRun *run = news->changed->pdata[i];
        settle_times(run, forge_memory_find(news->memory, run->id), news->now);
        if (!run->created)
            continue;
        Sighting sighting = forge_run_sighting(run);
        g_array_append_val(reading->sightings, sighting);
        forge_memory_note(news->memory,
                          &(KnownRun){run->id, run->created, run->updated, run->state,
                                      run->is_finished && run->outcome != OUTCOME_BLOCKED,
                                      run->outcome == OUTCOME_FAILED});
    }
    sightings_sort(reading->sightings);
    reading->changed = reading->sightings->len > 0;
}
