#include "monitor/judge/verdict.h"

#include "base/zone.h"
#include "monitor/judge/grace.h"
#include "monitor/judge/reason.h"
#include "monitor/judge/unusual.h"

/* A daemon's run never ends, so staying up this long is the best that it can do. */
constexpr Seconds DAEMON_UPTIME = 15 * MINUTE;

/* A run with what was found of it. */
typedef struct {
    const Run *run;
    Finding finding;
    bool proves_well;
    Time recovered_at; /* the beginning of the first run that did so after this one went wrong */
} Examined;

/* What the rules of the table go by. */
typedef struct {
    const JudgeContext *context;
    const Row *row;
    const Slot *slot;
    Examined *runs;
    guint count;
    Judgment *judgment;
} RowFacts;

static Seconds grace_of(const RowFacts *facts)
{
    return facts->slot->ordinal == ROW_SLOT ? facts->slot->deadline - facts->slot->time
                                            : grace_without_slot(facts->context->job);
}

static bool is_required(const Window *window, guint id)
{
    return window->probes[id].probe && !window->probes[id].probe->optional;
}

/* The last good run before the trouble, if it is among the recent ones. This one ends the list. */
static const RunRecord *good_run_before_trouble(const Window *window, const Carry *carry)
{
    guint count = window->good_runs ? window->good_runs->len : 0;
    for (guint back = 2; back <= MIN(count, BASELINE_RUNS + 1); back++) {
        const RunRecord *before = &g_array_index(window->good_runs, RunRecord, count - back);
        if (before->first_seen < MAX(carry->failed_at, carry->stuck_at))
            return before;
    }
    return nullptr;
}

/* A run that says less than that one did may be a stray line: no success, or a bare word with no
 * start. */
static bool says_less(const Run *run, const RunRecord *record, const RunRecord *before)
{
    bool is_bare = run->word && run->word->what.flags & SIGHTING_BARE && !run->start;
    for (guint id = 0; before && id < run->window->probe_count; id++)
        if (before->successes & PROBE_BIT(id) && run->by[id].newest)
            return !record->successes || (is_bare && before->start);
    return false;
}

/* A commit alone may be no more than the record of a failure, if another probe is there to tell. */
static bool speaks_for_itself(const Run *run)
{
    bool another_should = false;
    for (guint id = 0; id < run->window->probe_count; id++) {
        if (run->window->probes[id].kind == PROBE_KIND_COUNT ||
            probe_kinds[run->window->probes[id].kind]->form == EVIDENCE_COMMITS)
            continue;
        if (run->by[id].newest)
            return true;
        another_should |= is_required(run->window, id);
    }
    return !another_should;
}

static bool proves_well(const Run *run, const RunRecord *record, const Carry *carry)
{
    const Job *job = run->window->job;
    if (record->state == SLOT_RUNNING)
        return !job->schedule && run_limit(run) >= NEVER && !carry->any_success &&
               run->newest >= run_began(run) + DAEMON_UPTIME;

    return record->state == SLOT_OK && record->likeness == LIKENESS_USUAL &&
           speaks_for_itself(run) &&
           !says_less(run, record, good_run_before_trouble(run->window, carry));
}

static Cost cost_of_day(const Job *job, const Run *run, Cost cost, Carry *carry)
{
    if (job->max_daily_cost == NEVER)
        return 0;
    Time day = (run_began(run) + zone_offset(job->timezone, run_began(run))) / DAY;
    carry->day_cost = MIN((day == carry->day ? carry->day_cost : 0) + cost, NEVER);
    carry->day = day;
    return carry->day_cost;
}

static void count_retries(const Job *job, int retries, Verdict *verdict, Carry *carry)
{
    carry->retry_streak = retries ? carry->retry_streak + 1 : 0;
    verdict->retries = MAX(verdict->retries, retries);
    if (retries > job->max_retries)
        verdict->retry_trouble = RETRIES_TOO_MANY;
    else if (carry->retry_streak >= HABITUAL_RETRIES && job->max_retries != NEVER &&
             !verdict->retry_trouble)
        verdict->retry_trouble = RETRIES_HABITUAL;
    verdict->problems |= verdict->retry_trouble ? KIND_BIT(KIND_RETRIES) : 0;
}

static void compare_with_past(const RowFacts *facts, const Run *run, RunRecord *record,
                              Carry *carry)
{
    const JudgeContext *context = facts->context;
    Judgment *judgment = facts->judgment;
    Comparison comparison =
        unusual_compare(context, run, record, grace_of(facts),
                        cost_of_day(context->job, run, record->usage.cost, carry));
    record->likeness = comparison.likeness;
    judgment->waits_until = MAX(judgment->waits_until, comparison.decided_at);
    judgment->verdict.settled &=
        comparison.likeness != LIKENESS_UNDECIDED || !comparison.decided_at;
    if (comparison.reason) {
        g_free(judgment->unusual);
        judgment->unusual = comparison.reason;
        judgment->verdict.problems |= KIND_BIT(KIND_UNUSUAL);
    }
    if (record->state == SLOT_OK && context->window->good_runs)
        g_array_append_val(context->window->good_runs, *record);
}

static Examined take_run(const RowFacts *facts, const Run *run, Carry *carry)
{
    Verdict *verdict = &facts->judgment->verdict;
    Examined examined = {run, examine(facts->context, run)};
    RunRecord record = run_record(run);
    record.slot = facts->slot->time;
    record.ordinal = facts->slot->ordinal;
    record.number = facts->judgment->runs->len;
    record.state = examined.finding.state;
    compare_with_past(facts, run, &record, carry);
    count_retries(facts->context->job, record.retries, verdict, carry);
    g_array_append_val(facts->judgment->runs, record);

    examined.proves_well = proves_well(run, &record, carry);
    carry->longest = MAX(carry->longest, record.usage.duration);
    carry->any_success |= record.successes || (run->ended && run->word && !run->word->what.outcome);
    if (record.state == SLOT_FAILED)
        carry->failed_at = MAX(carry->failed_at, examined.finding.since);
    if (record.state == SLOT_STUCK)
        carry->stuck_at = MAX(carry->stuck_at, examined.finding.since);

    Seconds delay = MAX(run->visible - facts->slot->time, 0);
    verdict->delay = verdict->first_seen ? MIN(verdict->delay, delay) : delay;
    verdict->first_seen = verdict->first_seen ? verdict->first_seen : run->first;
    verdict->last_start = run_began_at_earliest(run);
    verdict->going |= record.state == SLOT_RUNNING;
    if (examined.proves_well)
        verdict->well_since = MAX(verdict->well_since, run_began_at_earliest(run));
    return examined;
}

/* A run that failed or stuck is recovered only by one that began afterwards and ended well. */
static void find_recoveries(const RowFacts *facts)
{
    for (guint i = 0; i < facts->count; i++) {
        Examined *bad = &facts->runs[i];
        bool may_be = (bad->finding.state == SLOT_FAILED || bad->finding.state == SLOT_STUCK) &&
                      facts->judgment->verdict.well_since >= bad->finding.since;
        for (guint j = i + 1; may_be && !bad->recovered_at && j < facts->count; j++)
            if (facts->runs[j].proves_well &&
                run_began_at_earliest(facts->runs[j].run) >= bad->finding.since)
                bad->recovered_at = run_began(facts->runs[j].run);
    }
}

static char *reason_of(const Examined *examined)
{
    const char *file = examined->run->file, *reason = examined->finding.reason;
    return file && reason ? g_strdup_printf("%s: %s", file, reason) : g_strdup(reason);
}

/* The newest run in this state that no other has recovered; or NULL. */
static const Examined *run_in_state(const RowFacts *facts, SlotState state)
{
    for (guint i = facts->count; i-- > 0;)
        if (facts->runs[i].finding.state == state && !facts->runs[i].recovered_at)
            return &facts->runs[i];
    return nullptr;
}

/* Each is a problem of its own, and the first gives the state. */
static bool went_wrong(const RowFacts *facts, Finding *finding)
{
    static const SlotState states[] = {SLOT_LOOPING, SLOT_FAILED, SLOT_STUCK};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        const Examined *bad = run_in_state(facts, states[i]);
        if (!bad)
            continue;
        g_autofree char *before = finding->reason, *reason = reason_of(bad);
        finding->state = before ? finding->state : states[i];
        finding->since = MAX(finding->since, bad->finding.since);
        finding->reason =
            before ? g_strdup_printf("%s; also, %s", before, reason) : g_steal_pointer(&reason);
        facts->judgment->verdict.problems |= KIND_BIT(state_kind(states[i]));
    }
    return finding->reason;
}

/* What is worth saying of a run that gives no reason. */
static char *remark_on(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (run->by[id].newest && run->by[id].newest->what.flags & SIGHTING_NOTEWORTHY)
            return g_strdup(run->by[id].newest->what.text);
    return g_strdup(run->file);
}

static bool is_running(const RowFacts *facts, Finding *finding)
{
    const Examined *going = run_in_state(facts, SLOT_RUNNING);
    if (going)
        *finding = (Finding){SLOT_RUNNING, going->finding.since, remark_on(going->run)};
    return going;
}

/* An earlier run that was overwritten, or has no name, was restarted, and the last one speaks for
 * it. */
static bool was_lost_from_sight(const RowFacts *facts, Finding *finding)
{
    const Examined *lost = run_in_state(facts, SLOT_UNKNOWN);
    if (!lost || (lost->run->next && (!run_has_name(lost->run) || run_is_overwritten(lost->run))))
        return false;
    *finding = (Finding){SLOT_UNKNOWN, lost->finding.since, reason_of(lost)};
    return true;
}

static Finding stopped(const Row *row, Time since)
{
    const char *lead = "its kill switch was on";
    return (Finding){SLOT_STOPPED, since, row->stop ? quoting(lead, row->stop) : g_strdup(lead)};
}

/* With no schedule, a stop is a row of its own. */
static bool was_cut_short(const RowFacts *facts, Finding *finding)
{
    const Row *row = facts->row;
    if (!row->stop || (row->last_run ? run_outcome(row->last_run) != OUTCOME_NONE
                                     : facts->slot->ordinal == ROW_SLOT))
        return false;
    *finding = stopped(row, row->stop_at);
    facts->judgment->verdict.well_since = TIME_NONE;
    return true;
}

/* Whether the probe has shown the row's run, or has nothing to show of it. */
static bool has_had_its_say(const RowFacts *facts, guint id)
{
    bool is_commits = facts->context->window->probes[id].probe->kind->form == EVIDENCE_COMMITS;
    for (const Run *run = facts->row->first_run; run; run = run->next)
        if (run->by[id].newest || (is_commits && run->flags & SIGHTING_NO_WORK))
            return true;
    return false;
}

static Time newest_sighting(const RowFacts *facts)
{
    Time newest = TIME_NONE;
    for (const Run *run = facts->row->first_run; run; run = run->next)
        newest = MAX(newest, run->newest);
    return newest;
}

static bool showed_in_part(const RowFacts *facts, Finding *finding)
{
    const JudgeContext *context = facts->context;
    const Run *first = facts->row->first_run;
    Verdict *verdict = &facts->judgment->verdict;
    Time due = newest_sighting(facts) + grace_of(facts);
    for (guint id = 0; first && id < context->window->probe_count; id++) {
        if (!is_required(context->window, id) || has_had_its_say(facts, id))
            continue;
        if (facts->slot->ordinal != ROW_SLOT) {
            verdict->settled &= speaks_for_itself(first);
            continue;
        }
        facts->judgment->waits_until = MAX(facts->judgment->waits_until, due);
        if (timeline_covered_until(context->timeline, id, facts->slot->opens) >= due) {
            *finding = (Finding){
                SLOT_PARTIAL, due,
                g_strdup_printf("%s showed a run at %s, but %s had nothing of it %s later",
                                window_probe_name(context->window, first->opener->probe),
                                job_time(context, first->first).text,
                                window_probe_name(context->window, id),
                                duration_text(due - first->first).text)};
            return true;
        }
        verdict->settled &= context->window->probes[id].covers_until >= due;
    }
    return false;
}

/* A recovered slot is as late as the run that recovered it, and names the one that went wrong. */
static bool showed(const RowFacts *facts, Finding *finding)
{
    if (!facts->count)
        return false;
    const Examined *bad = nullptr;
    Time kept_at = facts->row->first_run->first;
    for (guint i = facts->count; i-- > 0;) {
        bad = facts->runs[i].recovered_at ? &facts->runs[i] : bad;
        kept_at = MAX(kept_at, facts->runs[i].recovered_at);
    }
    *finding =
        (Finding){kept_at > facts->slot->deadline ? SLOT_LATE : SLOT_OK, newest_sighting(facts)};
    g_autofree char *cause = bad ? reason_of(bad) : nullptr;
    finding->reason =
        !bad ? remark_on(facts->row->last_run)
             : g_strdup_printf(RECOVERED "%s; that of %s %s: %s",
                               job_time(facts->context, kept_at).text,
                               job_time(facts->context, run_began(bad->run)).text,
                               bad->finding.state == SLOT_FAILED ? "failed" : "was stuck", cause);
    return true;
}

static bool did_not_show(const RowFacts *facts, Finding *finding)
{
    const JudgeContext *context = facts->context;
    const Slot *slot = facts->slot;
    facts->judgment->waits_until = slot->deadline;
    for (guint id = 0; id < context->window->probe_count; id++)
        if (is_required(context->window, id))
            facts->judgment->verdict.settled &=
                context->window->probes[id].covers_until >= slot->deadline;

    if (context->now < slot->deadline)
        *finding = (Finding){SLOT_PENDING, slot->time};
    else if (timeline_proves(context->timeline, slot->opens, slot->deadline))
        *finding = (Finding){SLOT_MISSING, slot->deadline};
    else
        *finding = (Finding){SLOT_UNKNOWN, slot->deadline};
    return true;
}

/* The table of states in docs/verdicts.md. The first rule that fits decides. */
static bool (*const rules[])(const RowFacts *, Finding *) = {
    went_wrong,          /* looping, failed, stuck */
    is_running,          /* running */
    was_lost_from_sight, /* unknown */
    was_cut_short,       /* stopped */
    showed_in_part,      /* partial */
    showed,              /* late, ok */
    did_not_show,        /* pending, missing, unknown */
};

static Finding excuse(const RowFacts *facts, Finding finding)
{
    const Timeline *timeline = facts->context->timeline;
    const Row *row = facts->row;
    const Slot *slot = facts->slot;
    bool accuses = finding.state == SLOT_MISSING || finding.state == SLOT_PARTIAL;
    /* The agent's own word that it was stopped needs no coverage. */
    bool is_excusable = accuses || (finding.state == SLOT_UNKNOWN && row->stop && !row->first_run);
    bool is_paused =
        (accuses || finding.state == SLOT_UNKNOWN) && timeline_pause_end(timeline, slot->time);
    bool is_stopped =
        is_excusable && ((row->stop && row->stop_at <= slot->deadline) ||
                         timeline_stopped_between(timeline, slot->time, slot->deadline));
    if (!is_paused && !is_stopped)
        return finding;
    g_free(finding.reason);
    return is_paused ? (Finding){SLOT_PAUSED, finding.since} : stopped(row, finding.since);
}

Judgment verdict_for(const JudgeContext *context, const Row *row, Carry *carry)
{
    Judgment judgment = {.verdict = {.delay = DELAY_NONE, .settled = true}};
    RowFacts facts = {context, row, row->slot, .judgment = &judgment};
    for (const Run *run = row->first_run; run; run = run->next)
        facts.count++;
    g_autofree Examined *runs = facts.runs = g_new(Examined, facts.count);
    judgment.runs =
        facts.count ? g_array_sized_new(FALSE, FALSE, sizeof(RunRecord), facts.count) : nullptr;
    for (const Run *run = row->first_run; run; run = run->next) {
        guint number = judgment.runs->len;
        runs[number] = take_run(&facts, run, carry);
    }
    find_recoveries(&facts);

    Finding finding = {};
    for (size_t i = 0; !rules[i](&facts, &finding); i++) {
    }
    finding = excuse(&facts, finding);
    judgment.verdict.state = finding.state;
    judgment.verdict.problems |= state_problems(finding.state);
    judgment.verdict.since = finding.since;
    judgment.reason = finding.reason;
    for (guint i = 0; i < facts.count; i++)
        g_free(runs[i].finding.reason);
    return judgment;
}
