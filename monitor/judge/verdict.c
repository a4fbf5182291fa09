#include "monitor/judge/verdict.h"

/* A state file is read once a minute, so one last seen this shortly before it was overwritten had
 * no time to record an ending in between. */
#define OVERWRITE_MARGIN (2 * MINUTE)

typedef struct {
    SlotState state;
    Time since;
    char *reason;
} Finding;

static TimeText local(const JudgeContext *context, Time time)
{
    return time_local(time, context->job->timezone);
}

static char *quoting(const char *lead, const Observation *observation)
{
    const char *text = observation->what.text;
    return text && *text ? g_strdup_printf("%s: “%s”", lead, text) : g_strdup(lead);
}

/* How far this probe proves that its word, "running", still stood. */
static Time seen_running_until(const JudgeContext *context, const ProbeView *view)
{
    const Observation *word = view->word;
    Time said =
        observation_form(word) == EVIDENCE_VERSIONS ? view->newest->what.time : word->what.time;
    Time until = MAX(said, timeline_covered_until(context->timeline, word->probe, said));
    return MIN(MIN(until, context->now), view->overwritten ? view->overwritten : NEVER);
}

static Finding stuck_by(const JudgeContext *context, const Run *run, const ProbeView *view)
{
    const Job *job = context->job;
    Time until = seen_running_until(context, view), limit = run_limit(run, job);
    Time beat = view->newest->what.time, silent_at = run->newest + job->heartbeat_timeout;
    bool has_heartbeat =
        observation_form(view->word) == EVIDENCE_VERSIONS && beat > run_began(run) + MINUTE;

    if (has_heartbeat && until > silent_at && silent_at < limit)
        return (Finding){
            SLOT_STUCK, silent_at,
            g_strdup_printf("its last heartbeat was at %s, and nothing followed for %s",
                            local(context, beat).text, duration_text(job->heartbeat_timeout).text)};
    if (until > limit && run->deadline)
        return (Finding){SLOT_STUCK, limit,
                         g_strdup_printf("it was still running at its own deadline, %s",
                                         local(context, limit).text)};
    if (until > limit)
        return (Finding){SLOT_STUCK, limit,
                         g_strdup_printf("it began at %s and had not ended after %s (max_runtime)",
                                         local(context, run_began(run)).text,
                                         duration_text(job->max_runtime).text)};

    /* A job with no schedule and no limit is a daemon, which may be restarted. */
    bool is_daemon = !job->schedule && limit >= NEVER;
    if (view->overwriter && view->overwriter != run->home && !is_daemon && view->overwritten &&
        until >= view->overwritten - OVERWRITE_MARGIN)
        return (Finding){
            SLOT_STUCK, view->overwritten,
            g_strdup_printf("it began at %s and had not ended when the next run took its place",
                            local(context, run_began(run)).text)};
    return (Finding){SLOT_RUNNING};
}

static bool is_out_of_sight(const JudgeContext *context, const Run *run, const ProbeView *view)
{
    Time covers_from = context->window->probes[view->word->probe].covers_from;
    return view->overwritten || (covers_from > seen_running_until(context, view) &&
                                 context->now > run_limit(run, context->job));
}

/* For a run that has not ended: stuck, running or unknown. */
static Finding examine_unfinished(const JudgeContext *context, const Run *run)
{
    if (run_outcome(run) == OUTCOME_BLOCKED)
        return (Finding){SLOT_STUCK, run->word->what.time,
                         quoting("it is waiting for someone", run->word)};

    bool in_sight = false;
    for (guint id = 0; id < context->window->probe_count; id++) {
        const ProbeView *view = &run->by[id];
        if (!view->word || view->word->what.outcome != OUTCOME_RUNNING)
            continue;
        Finding finding = stuck_by(context, run, view);
        if (finding.state == SLOT_STUCK)
            return finding;
        in_sight |= context->window->probes[id].probe && !is_out_of_sight(context, run, view);
    }
    if (in_sight)
        return (Finding){SLOT_RUNNING, run->first};
    return (Finding){
        SLOT_UNKNOWN, run->newest,
        g_strdup("it was running, and its record was replaced before noshow saw it end")};
}

/* Any state that this run alone could give its slot; SLOT_OK if there is none. */
static Finding examine(const JudgeContext *context, const Run *run)
{
    Outcome outcome = run_outcome(run);
    if (run->loop)
        return (Finding){SLOT_LOOPING, run->loop_at, g_strdup(run->loop)};
    if (outcome == OUTCOME_RUNNING || outcome == OUTCOME_BLOCKED)
        return examine_unfinished(context, run);
    if (outcome != OUTCOME_FAILED)
        return (Finding){SLOT_OK, run->newest};

    const Observation *decider = run_decider(run);
    g_autofree char *lead =
        g_strdup_printf("%s reports a failure", window_probe_name(context->window, decider->probe));
    return (Finding){SLOT_FAILED, decider->what.time, quoting(lead, decider)};
}

/* A slot takes the outcome of its last run, unless another outranks it. */
static int rank(SlotState state, bool is_last)
{
    switch (state) {
    case SLOT_LOOPING:
        return 5;
    case SLOT_STUCK:
        return 4;
    case SLOT_RUNNING:
        return 2;
    case SLOT_FAILED:
        return is_last ? 3 : 0;
    default:
        return is_last;
    }
}

static Finding examine_runs(const JudgeContext *context, const Row *row)
{
    Finding best = {SLOT_OK};
    const char *file = NULL;
    int best_rank = -1;
    for (const Run *run = row->first_run; run; run = run->next) {
        Finding finding = examine(context, run);
        if (rank(finding.state, !run->next) <= best_rank) {
            g_free(finding.reason);
            continue;
        }
        g_free(best.reason);
        best = finding;
        best_rank = rank(finding.state, !run->next);
        file = run->file;
    }
    if (file && best.reason) {
        g_autofree char *reason = best.reason;
        best.reason = g_strdup_printf("%s: %s", file, reason);
    }
    return best;
}

static bool shown_by(const Row *row, guint id)
{
    for (const Run *run = row->first_run; run; run = run->next)
        if (run->by[id].newest)
            return true;
    return false;
}

static bool is_required(const Window *window, guint id)
{
    return window->probes[id].probe && !window->probes[id].probe->optional;
}

static bool was_stopped(const JudgeContext *context, const Row *row)
{
    const Slot *slot = row->slot;
    return (row->stop && row->stop_at <= slot->deadline) ||
           timeline_stopped_between(context->timeline, slot->time, slot->deadline);
}

static Finding stopped(const Row *row, Time since)
{
    const char *lead = "its kill switch was on";
    return (Finding){SLOT_STOPPED, since, row->stop ? quoting(lead, row->stop) : g_strdup(lead)};
}

/* A commit alone may be no more than the record of the failure before it. */
static bool speaks_for_itself(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (run->by[id].newest && run->by[id].newest->kind->form != EVIDENCE_COMMITS)
            return true;
    return false;
}

/* A run came, and nothing is wrong with it. Has every probe that should see it done so? */
static Finding corroborate(const JudgeContext *context, const Row *row, Time newest,
                           Judgment *judgment)
{
    const Slot *slot = row->slot;
    Time due = newest + slot->deadline - slot->time;
    for (guint id = 0; id < context->window->probe_count; id++) {
        if (!is_required(context->window, id) || shown_by(row, id))
            continue;
        if (slot->ordinal != ROW_SLOT) {
            judgment->verdict.settled &= speaks_for_itself(row->last_run);
            continue;
        }
        judgment->reach = MAX(judgment->reach, due);
        if (timeline_covered_until(context->timeline, id, slot->opens) >= due)
            return (Finding){
                SLOT_PARTIAL, due,
                g_strdup_printf("%s showed a run at %s, but %s had nothing of it %s later",
                                window_probe_name(context->window, row->first_run->opener->probe),
                                local(context, row->first_run->first).text,
                                window_probe_name(context->window, id),
                                duration_text(due - row->first_run->first).text)};
        judgment->verdict.settled &= context->window->probes[id].covers_until >= due;
    }
    return (Finding){row->first_run->first > slot->deadline ? SLOT_LATE : SLOT_OK, newest};
}

static char *remark_on(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (run->by[id].newest && run->by[id].newest->what.flags & SIGHTING_NOTEWORTHY)
            return g_strdup(run->by[id].newest->what.text);
    return g_strdup(run->file);
}

static Finding judge_runs(const JudgeContext *context, const Row *row, Judgment *judgment)
{
    Time newest = TIME_NONE, visible = NEVER;
    for (const Run *run = row->first_run; run; run = run->next) {
        newest = MAX(newest, run->newest);
        visible = MIN(visible, run->visible);
        judgment->reach = MAX(judgment->reach, run_reach(run, context->job));
        judgment->open_start |= run->open_starts > 0;
    }
    judgment->verdict.first_seen = row->first_run->first;
    judgment->verdict.last_start = run_began(row->last_run);
    judgment->verdict.delay = MAX(visible - row->slot->time, 0);

    Finding finding = examine_runs(context, row);
    if (finding.state == SLOT_OK && row->stop && run_outcome(row->last_run) == OUTCOME_NONE)
        return stopped(row, row->stop_at);
    if (finding.state == SLOT_OK)
        finding = corroborate(context, row, newest, judgment);
    if (!finding.reason)
        finding.reason = remark_on(row->last_run);
    return finding;
}

static Finding judge_absence(const JudgeContext *context, const Row *row, Judgment *judgment)
{
    const Slot *slot = row->slot;
    if (slot->ordinal != ROW_SLOT)
        return stopped(row, slot->time);

    judgment->reach = slot->deadline;
    for (guint id = 0; id < context->window->probe_count; id++)
        if (is_required(context->window, id))
            judgment->verdict.settled &= context->window->probes[id].covers_until >= slot->deadline;

    if (context->now < slot->deadline)
        return (Finding){SLOT_PENDING, slot->time};
    bool proven = timeline_proves(context->timeline, slot->opens, slot->deadline);
    return (Finding){proven ? SLOT_MISSING : SLOT_UNKNOWN, slot->deadline};
}

static Finding excuse(const JudgeContext *context, const Row *row, Finding finding)
{
    bool accuses = finding.state == SLOT_MISSING || finding.state == SLOT_PARTIAL;
    bool paused = (accuses || finding.state == SLOT_UNKNOWN) &&
                  timeline_pause_end(context->timeline, row->slot->time);
    /* The agent's own word that it was stopped needs no coverage. */
    bool is_excusable = accuses || (finding.state == SLOT_UNKNOWN && row->stop && !row->first_run);
    if (!paused && !(is_excusable && was_stopped(context, row)))
        return finding;
    g_free(finding.reason);
    return paused ? (Finding){SLOT_PAUSED, finding.since} : stopped(row, finding.since);
}

static void count_retries(const Job *job, const Row *row, Verdict *verdict, int *streak)
{
    for (const Run *run = row->first_run; run; run = run->next) {
        int retries = run_retries(run);
        *streak = retries ? *streak + 1 : 0;
        verdict->retries = MAX(verdict->retries, retries);
        if (retries > job->max_retries)
            verdict->retry_trouble = RETRIES_TOO_MANY;
        else if (*streak >= HABITUAL_RETRIES && job->max_retries != NEVER &&
                 !verdict->retry_trouble)
            verdict->retry_trouble = RETRIES_HABITUAL;
    }
}

Judgment verdict_for(const JudgeContext *context, const Row *row, int *retry_streak)
{
    Judgment judgment = {.verdict = {.delay = DELAY_NONE, .settled = true}};
    Finding finding = row->first_run ? judge_runs(context, row, &judgment)
                                     : judge_absence(context, row, &judgment);
    finding = excuse(context, row, finding);
    judgment.verdict.state = finding.state;
    judgment.verdict.since = finding.since;
    judgment.reason = finding.reason;
    count_retries(context->job, row, &judgment.verdict, retry_streak);
    return judgment;
}
