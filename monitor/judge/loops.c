#include "monitor/judge/loops.h"

#include "base/text.h"

#define FLIPS 5 /* A-B-A-B-A */

/* One probe's steps in one slot, or in all of a job that has none. Merges are left out. */
typedef struct {
    GPtrArray *sightings, *starts;
    int64_t repeats; /* how many of the last sightings say the same */
} Counter;

Seconds loops_memory(const Job *job)
{
    bool counts = job->max_runs != NEVER || job->max_repeats != NEVER;
    for (guint i = 0; i < job->probe_count; i++)
        counts |= job->probes[i]->kind->form == EVIDENCE_COMMITS;
    return !job->schedule && counts ? HOUR : 0;
}

static const Step *from_end(const GPtrArray *steps, int64_t back)
{
    return steps->pdata[steps->len - 1 - back];
}

/* Whether more than `limit` of the steps lie in the slot, or in the hour up to the last. */
static bool exceeds(const GPtrArray *steps, int64_t limit, const Job *job)
{
    return steps->len > limit &&
           (job->schedule || from_end(steps, limit)->at > from_end(steps, 0)->at - HOUR);
}

static bool tree_flips(const GPtrArray *commits, const Job *job)
{
    if (!exceeds(commits, FLIPS - 1, job))
        return false;
    uint64_t trees[FLIPS];
    for (int i = 0; i < FLIPS; i++)
        trees[i] = from_end(commits, i)->observation->what.tree;
    return trees[0] != trees[1] && trees[0] == trees[2] && trees[0] == trees[4] &&
           trees[1] == trees[3];
}

static char *count_step(Counter *counter, const Step *step, const Job *job)
{
    const Sighting *sighting = &step->observation->what;
    EvidenceForm form = observation_form(step->observation);
    const char *within = job->schedule ? "in one slot" : "in an hour";

    /* Two start entries in one minute share a time, and so a run. But an entry that has gained its
     * end since it was first read is there twice, and is one start. */
    const Step *last_start = counter->starts->len ? from_end(counter->starts, 0) : NULL;
    bool starts_again = form == EVIDENCE_ENTRIES && sighting->start == sighting->time &&
                        last_start && !last_start->is_start;
    if (step->began_run || starts_again) {
        g_ptr_array_add(counter->starts, (void *)step);
        if (exceeds(counter->starts, job->max_runs, job))
            return g_strdup_printf("it started more than %d time%s %s (max_runs)",
                                   (int)job->max_runs, plural(job->max_runs), within);
    }
    if (step->is_start || form == EVIDENCE_VERSIONS || sighting->flags & SIGHTING_MERGE)
        return NULL;

    bool repeats = sighting->gist && counter->sightings->len &&
                   from_end(counter->sightings, 0)->observation->what.gist == sighting->gist;
    counter->repeats = repeats ? counter->repeats + 1 : 1;
    g_ptr_array_add(counter->sightings, (void *)step);

    if (counter->repeats > MAX(job->max_repeats, 1) &&
        exceeds(counter->sightings, job->max_repeats, job))
        return g_strdup_printf("it wrote “%s” more than %d times in a row (max_repeats)",
                               sighting->text ? sighting->text : "", (int)job->max_repeats);
    if (form == EVIDENCE_COMMITS && exceeds(counter->sightings, job->max_commits, job))
        return g_strdup_printf("it made more than %d commit%s %s (max_commits)",
                               (int)job->max_commits, plural(job->max_commits), within);
    if (form == EVIDENCE_COMMITS && tree_flips(counter->sightings, job))
        return g_strdup("its commits keep undoing and redoing the same change");
    return NULL;
}

static void accuse(Run *run, char *loop, Time at)
{
    if (run->loop || !loop) {
        g_free(loop);
        return;
    }
    run->loop = loop;
    run->loop_at = at;
}

static int compare_homes(const void *left, const void *right)
{
    const Step *a = *(Step *const *)left, *b = *(Step *const *)right;
    return COMPARE(a->run->home->slot->time, b->run->home->slot->time);
}

static void count_steps(const Runs *runs, guint id, const Job *job)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (guint i = 0; i < runs->steps->len; i++) {
        Step *step = &g_array_index(runs->steps, Step, i);
        if (step->observation->probe == id && step->run && step->run->home && !step->run->cancelled)
            g_ptr_array_add(steps, step);
    }
    /* The sort is stable. It is needed because a run may outlast its slot. */
    if (job->schedule)
        g_ptr_array_sort(steps, compare_homes);

    g_autoptr(GPtrArray) sightings = g_ptr_array_new(), starts = g_ptr_array_new();
    Counter counter = {sightings, starts};
    const Row *home = NULL;
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (job->schedule && step->run->home != home) {
            g_ptr_array_set_size(sightings, 0);
            g_ptr_array_set_size(starts, 0);
            home = step->run->home;
        }
        accuse(step->run, count_step(&counter, step, job), step->at);
    }
}

static char *loop_in_version(const Run *run, const Sighting *version, const Job *job)
{
    if (version->flags & SIGHTING_CIRCLING)
        return g_strdup(version->text);
    if (!run->ended && version->outcome != OUTCOME_BLOCKED && version->progress_since &&
        version->time - version->progress_since >= job->heartbeat_timeout)
        return g_strdup_printf("its heartbeat goes on, but it has made no progress since %s",
                               time_local(version->progress_since, job->timezone).text);
    return NULL;
}

void loops_find(Runs *runs, const Job *job)
{
    if (!runs->runs->len)
        return;
    const Window *window = ((Run *)runs->runs->pdata[0])->window;
    uint64_t witnesses = 0;
    for (guint i = 0; i < runs->runs->len; i++) {
        Run *run = runs->runs->pdata[i];
        for (guint id = 0; id < window->probe_count; id++) {
            const Observation *newest = run->by[id].newest;
            witnesses |= newest ? 1ULL << id : 0;
            if (newest)
                accuse(run, loop_in_version(run, &newest->what, job), newest->what.time);
        }
    }
    for (guint id = 0; id < window->probe_count; id++)
        if (witnesses & 1ULL << id)
            count_steps(runs, id, job);
}
