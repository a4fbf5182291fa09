#include "monitor/judge/loops.h"

#include "base/text.h"

constexpr int FLIPS = 5; /* A-B-A-B-A */

/* One probe's steps on one branch in one slot, or in all of a job that has none. Merges are left
 * out. */
typedef struct {
    GPtrArray *sightings, *starts;
    GPtrArray *closings; /* of runs with no start */
    GPtrArray *restarts; /* the starts since the last end */
    int64_t repeats;     /* how many of the last sightings say the same */
} Counter;

Seconds loops_memory(const Run *run)
{
    const Job *job = run->window->job;
    bool counts =
        job->max_runs != NEVER || job->max_repeats != NEVER || (run->start && !run->ended);
    for (guint id = 0; id < run->window->probe_count; id++)
        counts |= run->by[id].newest && observation_form(run->by[id].newest) == EVIDENCE_COMMITS;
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

/* Runs in files of their own may be started side by side, and are then no restarts. */
static bool restarts(const Counter *counter, const Step *step)
{
    const Run *before = counter->restarts->len ? from_end(counter->restarts, 0)->run : nullptr;
    return !before || !observation_names_run(step->observation) ||
           (before->newest <= step->at && step->at - before->first >= STEP_GAP);
}

static char *count_runs(Counter *counter, const Step *step, const Job *job)
{
    const char *within = job->schedule ? "in one slot" : "in an hour";
    if (step->began_run) {
        g_ptr_array_add(counter->starts, (void *)step);
        if (restarts(counter, step))
            g_ptr_array_add(counter->restarts, (void *)step);
        if (exceeds(counter->starts, job->max_runs, job))
            return g_strdup_printf("it started more than %d time%s %s (max_runs)",
                                   (int)job->max_runs, plural(job->max_runs), within);
        /* The last start of a daemon may be the one that held. */
        if (exceeds(counter->restarts, job->max_restarts, job) && !step->run->ended &&
            step->run->newest < step->at + HOUR)
            return g_strdup_printf(
                "it started more than %d times in an hour, and never ended (max_runs)",
                (int)job->max_restarts);
    }
    if (!step->ends_run)
        return nullptr;
    g_ptr_array_set_size(counter->restarts, 0);
    if (observation_form(step->observation) != EVIDENCE_ENTRIES ||
        step->run->by[step->observation->probe].start)
        return nullptr;
    g_ptr_array_add(counter->closings, (void *)step);
    if (exceeds(counter->closings, job->max_closings, job))
        return g_strdup_printf("it ran more than %d time%s %s (max_runs)", (int)job->max_runs,
                               plural(job->max_runs), within);
    return nullptr;
}

static char *count_sightings(Counter *counter, const Step *step, const Job *job)
{
    const Sighting *sighting = &step->observation->what;
    EvidenceForm form = observation_form(step->observation);
    const char *within = job->schedule ? "in one slot" : "in an hour";
    if (step->is_start || (form != EVIDENCE_ENTRIES && form != EVIDENCE_COMMITS) ||
        sighting->flags & SIGHTING_MERGE)
        return nullptr;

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
    return nullptr;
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

/* Steps that compare equal are counted together. */
static int compare_groups(const void *left, const void *right)
{
    const Step *a = *(Step *const *)left, *b = *(Step *const *)right;
    if (a->observation->probe != b->observation->probe)
        return COMPARE(a->observation->probe, b->observation->probe);
    if (observation_form(a->observation) == EVIDENCE_COMMITS &&
        a->observation->what.branch != b->observation->what.branch)
        return COMPARE(a->observation->what.branch, b->observation->what.branch);
    return a->run->window->job->schedule
               ? COMPARE(a->run->home->slot->time, b->run->home->slot->time)
               : 0;
}

static void count_steps(const Runs *runs, const Job *job)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (guint i = 0; i < runs->steps->len; i++) {
        Step *step = &g_array_index(runs->steps, Step, i);
        if (step->run && step->run->home && !step->run->cancelled)
            g_ptr_array_add(steps, step);
    }
    /* The sort is stable. */
    g_ptr_array_sort(steps, compare_groups);

    g_autoptr(GPtrArray) sightings = g_ptr_array_new(), starts = g_ptr_array_new(),
                         closings = g_ptr_array_new(), restarted = g_ptr_array_new();
    Counter counter = {sightings, starts, closings, restarted};
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (i && compare_groups(&steps->pdata[i - 1], &steps->pdata[i]))
            sightings->len = starts->len = closings->len = restarted->len = 0;
        accuse(step->run, count_runs(&counter, step, job), step->at);
        accuse(step->run, count_sightings(&counter, step, job), step->at);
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
    return nullptr;
}

void loops_find(Runs *runs, const Window *window)
{
    for (guint i = 0; i < runs->runs->len; i++) {
        Run *run = runs->runs->pdata[i];
        for (guint id = 0; id < window->probe_count; id++) {
            const Observation *newest = run->by[id].newest;
            if (newest)
                accuse(run, loop_in_version(run, &newest->what, window->job), newest->what.time);
        }
    }
    count_steps(runs, window->job);
}
