#include "monitor/judge/run.h"

/* With no limit on its runtime, a run claims sightings for this long after it last said that it
 * was going. Otherwise one that died would claim them for ever. */
#define LONGEST_CLAIM DAY

static Outcome outcome_of(const Observation *word)
{
    return word ? word->what.outcome : OUTCOME_NONE;
}

const Observation *run_decider(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (outcome_of(run->by[id].word) == OUTCOME_FAILED)
            return run->by[id].word;
    return run->word;
}

Outcome run_outcome(const Run *run)
{
    return outcome_of(run_decider(run));
}

int run_retries(const Run *run)
{
    return MAX(run->stated_retries, run->unnumbered_retries);
}

Time run_began(const Run *run)
{
    return run->start ? run->start : run->first;
}

Time run_limit(const Run *run, const Job *job)
{
    return run->deadline ? run->deadline : run_began(run) + job->max_runtime;
}

static bool is_overwritten(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (run->by[id].overwritten)
            return true;
    return false;
}

Time run_going_until(const Run *run, const Job *job)
{
    if (run->ended || run->cancelled || is_overwritten(run))
        return TIME_NONE;
    Time limit = run_limit(run, job);
    if (!run->word)
        return MIN(limit, run->alive_until);
    return limit < NEVER ? limit : run->alive_until + LONGEST_CLAIM;
}

/* With no schedule there is no slot to unite what several probes see of one run, so a probe that
 * has not shown the latest run may still join it for a while. */
static Time joinable_until(const Run *run, const Job *job)
{
    return run->newest + (job->grace == GRACE_LEARNED ? HOUR : job->grace);
}

Time run_reach(const Run *run, const Job *job)
{
    Time reach = MAX(run->newest, run_going_until(run, job));
    /* Even if one probe's record of it is overwritten, another may yet prove it stuck. */
    if (run_outcome(run) == OUTCOME_RUNNING && run_limit(run, job) < NEVER)
        reach = MAX(reach, run_limit(run, job));
    for (guint id = 0; id < run->window->probe_count && !job->schedule; id++)
        if (run->window->probes[id].probe && !run->by[id].newest)
            reach = MAX(reach, joinable_until(run, job));
    return reach;
}
