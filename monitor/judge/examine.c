#include "monitor/judge/examine.h"

constexpr int MOST_STEPS = 20;

TimeText job_time(const JudgeContext *context, Time time)
{
    return time_local(time, context->job->timezone);
}

char *quoting(const char *lead, const Observation *observation)
{
    const char *text = observation->what.text;
    return text && *text ? g_strdup_printf("%s: “%s”", lead, text) : g_strdup(lead);
}

/* How far this probe proves that its word, "running", still stood. */
static Time seen_running_until(const JudgeContext *context, const ProbeView *view)
{
    const Observation *word = view->word;
    Time said = (observation_form(word) == EVIDENCE_ENTRIES ? word : view->newest)->what.time;
    Time until = MAX(said, timeline_covered_until(context->timeline, word->probe, said));
    return MIN(MIN(until, context->now), view->overwritten ? view->overwritten : NEVER);
}

/* Takes `reason`, and adds what the run was last doing, if the reader thought that
 * worth telling. */
static Finding stuck(const ProbeView *view, Time since, char *reason)
{
    if (!(view->newest->what.flags & (SIGHTING_NOTEWORTHY | SIGHTING_UNKNOWN_STATUS)))
        return (Finding){SLOT_STUCK, since, reason};
    g_autofree char *lead = reason;
    return (Finding){SLOT_STUCK, since, quoting(lead, view->newest)};
}

/* The next start ends the silence that would have told of this run. But if nothing tells the two
 * apart and an end follows soon, that start was a restart, or a step of the same run. */
static bool is_hidden_by_successor(const Run *run)
{
    Time limit = run_overdue_at(run);
    const Run *next = run->successor;
    for (int i = 0;
         i < MOST_STEPS && next && next->first <= MIN(limit, run->newest + DEFAULT_MAX_RUNTIME) &&
         !run_has_name(run);
         i++, next = next->successor)
        if (next->ended)
            return false;
    return run->successor && run->successor->first <= limit;
}

/* For a probe whose word is "running": failed, stuck or running. */
static Finding examine_view(const JudgeContext *context, const Run *run, const ProbeView *view)
{
    const Job *job = context->job;
    Time until = seen_running_until(context, view), limit = run_limit(run);
    Time beat = view->newest->what.time, silent_at = run_silent_at(run, view);
    /* A daemon may be restarted. */
    bool is_daemon =
        !job->schedule && limit >= NEVER && !(job->may_be_daemon && run->follows_success);
    Time no_events_at = (view->word->beating_since ? view->word->beating_since : view->word_since) +
                        job->heartbeat_timeout;

    if (view->word->what.flags & SIGHTING_NO_EVENTS && until > no_events_at)
        return (Finding){SLOT_FAILED, no_events_at,
                         quoting("the agent never began; its file holds only", view->word)};
    if (until > silent_at && silent_at < limit)
        return stuck(view, silent_at,
                     g_strdup_printf("its last heartbeat was at %s, and nothing followed for %s",
                                     job_time(context, beat).text,
                                     duration_text(job->heartbeat_timeout).text));
    if (until > limit && run->deadline)
        return stuck(view, limit,
                     g_strdup_printf("it was still running at its own deadline, %s",
                                     job_time(context, limit).text));
    if (until > limit)
        return stuck(view, limit,
                     g_strdup_printf("it began at %s and had not ended after %s (max_runtime)",
                                     job_time(context, run_began(run)).text,
                                     duration_text(job->max_runtime).text));
    if (view->overwriter && view->overwriter != run->home && !is_daemon && view->overwritten &&
        until >= view->overwritten - OVERWRITE_MARGIN)
        return stuck(
            view, view->overwritten,
            g_strdup_printf("it began at %s and had not ended when the next run took its place",
                            job_time(context, run_began(run)).text));
    if (until > run_overdue_at(run) && is_hidden_by_successor(run))
        return stuck(
            view, run->successor->first,
            g_strdup_printf("it began at %s, never ended, and said nothing for %s (max_silence)",
                            job_time(context, run_began(run)).text,
                            duration_text(job->max_silence).text));
    return (Finding){SLOT_RUNNING};
}

static bool is_in_sight(const JudgeContext *context, const Run *run, const ProbeView *view)
{
    const ProbeRecord *record = &context->window->probes[view->word->probe];
    return record->probe && !view->overwritten &&
           (record->covers_from <= seen_running_until(context, view) ||
            context->now <= run_limit(run));
}

/* It went wrong when the first probe says so, or a second one would undo its recovery. */
static Finding examine_running(const JudgeContext *context, const Run *run)
{
    Finding first = {SLOT_RUNNING, NEVER};
    bool in_sight = false;
    for (guint id = 0; id < context->window->probe_count; id++) {
        const ProbeView *view = &run->by[id];
        if (!view->word || view->word->what.outcome != OUTCOME_RUNNING)
            continue;
        Finding finding = examine_view(context, run, view);
        bool is_first = finding.state != SLOT_RUNNING && finding.since < first.since;
        g_free(is_first ? first.reason : finding.reason);
        first = is_first ? finding : first;
        in_sight |= is_in_sight(context, run, view);
    }
    if (first.state != SLOT_RUNNING)
        return first;
    if (in_sight)
        return (Finding){SLOT_RUNNING, run->first};
    return (Finding){
        SLOT_UNKNOWN, run->newest,
        g_strdup("it was running, and its record was replaced before noshow saw it end")};
}

/* The closing line often says no more than that the run failed, and the one before it why. */
static char *failure_in_words(const JudgeContext *context, const ProbeView *view)
{
    g_autofree char *lead = g_strdup_printf("%s reports a failure",
                                            window_probe_name(context->window, view->word->probe));
    g_autofree char *failure = quoting(lead, view->word);
    const char *error = view->error ? view->error->what.text : nullptr;
    if (!error || observation_form(view->word) != EVIDENCE_ENTRIES ||
        !g_strcmp0(error, view->word->what.text))
        return g_steal_pointer(&failure);
    return g_strdup_printf("%s, after “%s”", failure, error);
}

Finding examine(const JudgeContext *context, const Run *run)
{
    if (run->loop)
        return (Finding){SLOT_LOOPING, run->loop_at, g_strdup(run->loop)};
    const Observation *decider = run_decider(run);
    switch (run_outcome(run)) {
    case OUTCOME_FAILED:
        return (Finding){SLOT_FAILED, run->by[decider->probe].word_since,
                         failure_in_words(context, &run->by[decider->probe])};
    case OUTCOME_BLOCKED:
        return (Finding){SLOT_STUCK, run->by[decider->probe].word_since,
                         quoting("it is waiting for someone", decider)};
    case OUTCOME_RUNNING:
        return examine_running(context, run);
    default:
        return (Finding){SLOT_OK, run->newest};
    }
}
