#include "tests/sim/check_history.h"

#define STATE(state) (1U << (state))
#define KEPT (STATE(SLOT_OK) | STATE(SLOT_LATE))

static unsigned states_of(Kind kind)
{
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++)
        if (state_kind(state) == kind)
            return STATE(state);
    return 0;
}

static unsigned kept_state(const TrueRun *run, const Slot *row)
{
    if (row->ordinal != ROW_SLOT)
        return STATE(SLOT_OK);
    /* A start and the lines just before it may lie on either side of the deadline. */
    Time first = true_run_first_time(run);
    return STATE(first > row->deadline ? SLOT_LATE : SLOT_OK) |
           STATE(MAX(first, run->start) > row->deadline ? SLOT_LATE : SLOT_OK);
}

/* The states that the first run of a slot and the second, if it has one, may give it together. */
static unsigned states_of_runs(const TrueRun *run, const TrueRun *second, const Slot *row)
{
    bool is_paused = agent_pause_within(run->agent, (Span){row->time, row->time});
    unsigned in_doubt = STATE(is_paused ? SLOT_PAUSED : SLOT_UNKNOWN);
    bool second_is_good = second && true_run_ended_well(second);
    unsigned of_second = second ? states_of_runs(second, nullptr, row) : 0, own = 0;
    Span bad = {run->end, run->end};
    switch (run->behaviour) {
    case AGENT_STAYS_AWAY:
    case AGENT_MISDATES:
        return second ? of_second : in_doubt | (is_paused ? 0 : STATE(SLOT_MISSING));
    case AGENT_IS_STOPPED:
        return STATE(SLOT_STOPPED) | in_doubt;
    case AGENT_FORGETS_TO_COMMIT:
        return STATE(is_paused ? SLOT_PAUSED : SLOT_PARTIAL);
    case AGENT_LOOPS:
        return STATE(SLOT_LOOPING);
    case AGENT_FAILS:
        own = STATE(SLOT_FAILED);
        break;
    case AGENT_HANGS:
    case AGENT_ASKS:
        bad = stuck_between(run);
        own = STATE(SLOT_STUCK) | (run->behaviour == AGENT_HANGS ? in_doubt : 0);
        break;
    default:
        return second && !second_is_good ? of_second : kept_state(run, row);
    }
    /* One that was lost from sight may have ended well, for all that noshow knows. */
    bool was_lost = run->behaviour == AGENT_HANGS && !run->was_proven_stuck && second &&
                    second->start >= bad.until;
    if (may_have_restarted(run) || was_lost)
        return own | of_second | (second_is_good ? kept_state(run, row) : 0);
    if (!second_is_good)
        return own | of_second;
    return (second->start >= bad.from ? of_second : 0) | (second->start < bad.until ? own : 0);
}

/* With evidence lost, a row may say anything that is no unfair accusation. */
static unsigned states_in_doubt(const Scenario *scenario, const Agent *agent, const Slot *row)
{
    unsigned states = KEPT | STATE(SLOT_UNKNOWN) | STATE(SLOT_PAUSED);
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        if (states_of(kind) && accusation_is_fair(agent, kind, row->time, scenario->now, NEVER))
            states |= states_of(kind);
    return states;
}

static unsigned true_states(const Scenario *scenario, const Agent *agent, const Slot *row)
{
    guint first = agent_slot_at(agent, row->time), end = agent_slot_end(agent, first);
    const TrueRun *run = agent_run(agent, first);
    const TrueRun *second = end > first + 1 ? agent_run(agent, first + 1) : nullptr;
    if (row->ordinal == ROW_SILENCE || !true_run_was_seen_whole(run) ||
        (second && !true_run_was_seen_whole(second)))
        return states_in_doubt(scenario, agent, row);
    if (row->ordinal == ROW_SLOT)
        return states_of_runs(run, second, row);
    return states_of_runs(second && row->time >= true_run_first_time(second) ? second : run,
                          nullptr, row);
}

/* Whatever was proven, and not corrected, still shows. */
static void check_problem_shows(Scenario *scenario, const Subject *subject, const Problem *problem)
{
    bool is_slot = subject->agent.setup->is_scheduled || problem->silent_from;
    Span span = is_slot ? (Span){problem->row, problem->row} : row_of_run(problem->run);
    g_autoptr(GPtrArray) rows = subject_rows(subject, scenario->tick.store, span, NEVER);
    for (guint i = 0; i < rows->len; i++)
        if (slot_has_problem(rows->pdata[i], problem->kind))
            return;
    claim_broken(scenario, subject, CLAIM_TRUE_VERDICT, problem->row, "no row shows it %s",
                 kind_names[problem->kind]);
}

static bool is_stored_rightly(const TrueRun *run, const RunRecord *record)
{
    static const Outcome outcomes[BEHAVIOUR_COUNT] = {[AGENT_FAILS] = OUTCOME_FAILED,
                                                      [AGENT_HANGS] = OUTCOME_RUNNING,
                                                      [AGENT_ASKS] = OUTCOME_BLOCKED};
    const Setup *setup = run->agent->setup;
    bool says_ok = setup->has[PROBE_STATE] || setup->log_wording != LOG_NEVER_SAYS_OK;
    bool has_ended = run->behaviour != AGENT_HANGS && run->behaviour != AGENT_ASKS;
    Outcome outcome = true_run_ended_well(run) && says_ok ? OUTCOME_OK : outcomes[run->behaviour];
    return record->start == run->start && record->end == (has_ended ? run->end : TIME_NONE) &&
           record->outcome == outcome && !record->retries == (run->behaviour != AGENT_RETRIES);
}

/* Each run of the slot is stored once, with its own start, end and outcome, and no other is. */
static void check_runs_of_slot(Scenario *scenario, const Subject *subject, guint first)
{
    const Agent *agent = &subject->agent;
    const TrueRun *runs[2];
    guint count = 0;
    for (guint i = first; i < agent_slot_end(agent, first); i++) {
        const TrueRun *run = agent_run(agent, i);
        if (!true_run_was_seen_whole(run) || run->behaviour == AGENT_LOOPS ||
            may_have_restarted(run))
            return;
        if (true_run_happened(run) && run->behaviour != AGENT_MISDATES)
            runs[count++] = run;
    }
    Time slot = agent_run(agent, first)->slot;
    Span rows = {slot - 2 * MINUTE, slot + agent->setup->period - 2 * MINUTE - 1};
    g_autoptr(GArray) records = subject_runs(subject, scenario->tick.store, rows);
    if (records->len != count)
        claim_broken(scenario, subject, CLAIM_TRUE_RUNS, slot, "%u are stored", records->len);
    for (guint i = 0; i < count && records->len == count; i++) {
        const RunRecord *record = &g_array_index(records, RunRecord, i);
        if (!is_stored_rightly(runs[i], record))
            claim_broken(scenario, subject, CLAIM_TRUE_RUNS, slot, "%s to %s, outcome %d",
                         time_iso(record->start).text, time_iso(record->end).text, record->outcome);
    }
}

void check_against_truth(Scenario *scenario, const Subject *subject)
{
    const Agent *agent = &subject->agent;
    const Setup *setup = agent->setup;
    /* Newer rows may still change. */
    Span span = {agent_run(agent, 0)->slot, scenario->now - 5 * setup->period};
    g_autoptr(GPtrArray) rows = subject_rows(subject, scenario->tick.store, span, NEVER);
    for (guint i = 0; i < rows->len; i++) {
        const Slot *row = rows->pdata[i];
        Span deadline = setup_deadline(setup, row->time);
        if (row->ordinal == ROW_SLOT &&
            (row->deadline < deadline.from || row->deadline > deadline.until))
            claim_broken(scenario, subject, CLAIM_TRUE_VERDICT, row->time, "its deadline is %s",
                         time_iso(row->deadline).text);
        else if (!(true_states(scenario, agent, row) & STATE(row->verdict.state)))
            claim_broken(scenario, subject, CLAIM_TRUE_VERDICT, row->time, "it is %s",
                         state_names[row->verdict.state]);
    }
    for (guint i = 0; (setup->has[PROBE_LOG] || setup->has[PROBE_STATE]) &&
                      agent_run(agent, i)->slot < span.until;
         i = agent_slot_end(agent, i))
        check_runs_of_slot(scenario, subject, i);
    for (guint i = 0; i < subject->problems->len; i++) {
        const Problem *problem = &g_array_index(subject->problems, Problem, i);
        if (problem->proven_at && problem->correctable == NEVER)
            check_problem_shows(scenario, subject, problem);
    }
}
