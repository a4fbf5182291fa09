#include "tests/sim/problems.h"

/* The default of this setting. */
constexpr Seconds HEARTBEAT_TIMEOUT = 15 * MINUTE;

static guint index_of(const TrueRun *run)
{
    return (guint)(run - agent_run(run->agent, 0));
}

/* When its heartbeat has been gone for too long, if it had one. */
static Time heartbeat_limit(const TrueRun *run)
{
    const Footprint *state = &run->left[PROBE_STATE];
    return state->count > 1 ? state->last_time + HEARTBEAT_TIMEOUT : NEVER;
}

Span stuck_between(const TrueRun *run)
{
    const Agent *agent = run->agent;
    const Setup *setup = agent->setup;
    if (run->behaviour == AGENT_ASKS)
        return (Span){run->end, run->end};

    /* It is dated by its first line, and a loop leaves starts open until its last restart. */
    Time from = MIN(true_run_first_time(run) + setup->max_runtime, heartbeat_limit(run));
    Time until = (run->behaviour == AGENT_LOOPS ? run->end : run->start) + setup->max_runtime;
    if (setup->has[PROBE_STATE] && !setup->has_run_folders)
        for (guint i = index_of(run) + 1; i < agent->runs->len; i++) {
            const TrueRun *next = agent_run(agent, i);
            if (next->left[PROBE_STATE].count || next->start > from)
                return (Span){MIN(from, next->start), until + 1};
        }
    return (Span){from, until + 1};
}

static Seconds joining_time(const Setup *setup)
{
    return setup->learns_grace ? HOUR : setup->grace;
}

Span row_of_run(const TrueRun *run)
{
    Seconds before =
        true_run_was_seen_whole(run) ? CLOCK_TOLERANCE : joining_time(run->agent->setup);
    return (Span){true_run_first_time(run) - before, true_run_last_time(run)};
}

bool may_have_restarted(const TrueRun *run)
{
    const Setup *setup = run->agent->setup;
    bool has_name = (setup->has[PROBE_STATE] && setup->has_run_folders) ||
                    (setup->has[PROBE_LOG] && setup->log_wording == LOG_HAS_RUN_IDS);
    return setup->is_scheduled && !has_name && run->behaviour == AGENT_HANGS &&
           agent_slot_end(run->agent, index_of(run)) > index_of(run) + 1 &&
           run[1].behaviour != AGENT_HANGS && run[1].start <= stuck_between(run).until;
}

/* The earliest moment at which a later run can show the problem to be over, or NEVER. */
static Time ends_problem(const TrueRun *later, const Problem *problem)
{
    if (problem->kind == KIND_MISSING && problem->silent_from)
        return true_run_first_visible(later);
    if (!true_run_happened(later))
        return NEVER;
    bool is_same_slot = later->slot == problem->run->slot;
    switch (problem->kind) {
    case KIND_MISSING:
    case KIND_STOPPED:
        return true_run_first_visible(later);
    case KIND_PARTIAL:
        return is_same_slot || !(true_run_ended_well(later) || later->left[PROBE_GIT].count)
                   ? NEVER
                   : later->start;
    case KIND_FAILED:
    case KIND_STUCK:
        return true_run_ended_well(later) && later->start >= problem->begins ? later->end : NEVER;
    default:
        return true_run_ended_well(later) && !is_same_slot ? later->start : NEVER;
    }
}

static void add(GArray *problems, Problem problem)
{
    const TrueRun *run = problem.run;
    const Agent *agent = run->agent;
    if (!problem.row)
        problem.row = agent->setup->is_scheduled ? run->slot : run->start;
    problem.lasts_until = problem.correctable = NEVER;
    if (problem.kind == KIND_MISSING && !problem.silent_from)
        problem.lasts_until = problem.correctable = true_run_first_visible(run);

    for (guint i = index_of(run) + 1; i < agent->runs->len; i++) {
        const TrueRun *later = agent_run(agent, i);
        if (later->slot - EARLY > problem.lasts_until)
            break;
        problem.lasts_until = MIN(problem.lasts_until, ends_problem(later, &problem));
        if (later->slot == run->slot && agent->setup->is_scheduled &&
            (problem.kind == KIND_MISSING || later->start >= problem.begins))
            problem.correctable = true_run_first_visible(later);
    }
    g_array_append_val(problems, problem);
}

static void add_between(GArray *problems, TrueRun *run, Kind kind, Span span)
{
    add(problems, (Problem){kind, run, .begins = span.from, .certain = span.until});
}

static void find_in_run(GArray *problems, TrueRun *run)
{
    const Setup *setup = run->agent->setup;
    Span deadline = setup_deadline(setup, run->slot);
    bool is_paused = agent_pause_within(run->agent, (Span){run->slot, run->slot});
    bool is_expected = setup->is_scheduled && !is_paused;
    Seconds lag = run->end - run->slot;
    switch (run->behaviour) {
    case AGENT_FAILS:
        add_between(problems, run, KIND_FAILED, (Span){run->end, run->end});
        break;
    case AGENT_HANGS:
    case AGENT_ASKS:
        if (!may_have_restarted(run))
            add_between(problems, run, KIND_STUCK, stuck_between(run));
        break;
    case AGENT_LOOPS:
        add_between(problems, run, KIND_LOOPING, (Span){run->start, run->end + MINUTE});
        break;
    case AGENT_RETRIES:
        add_between(problems, run, KIND_RETRIES, (Span){run->start, run->end});
        break;
    case AGENT_FORGETS_TO_COMMIT:
        if (is_expected)
            add_between(problems, run, KIND_PARTIAL,
                        (Span){deadline.from, deadline.until + MAX(lag, 0)});
        break;
    case AGENT_IS_STOPPED:
        if (is_expected)
            add_between(problems, run, KIND_STOPPED, (Span){run->slot - EARLY, deadline.until});
        break;
    case AGENT_STAYS_AWAY:
    case AGENT_PUSHES_LATE:
    case AGENT_MISDATES:
        if (is_expected)
            add_between(problems, run, KIND_MISSING, deadline);
        break;
    default:
        break;
    }
}

/* The count begins afresh when a pause ends. */
static Time silence_runs_out(const Agent *agent, Time from)
{
    for (const Span *pause;
         (pause = agent_pause_within(agent, (Span){from, from + agent->setup->max_silence}));)
        from = pause->until;
    return from + agent->setup->max_silence;
}

static void find_silences(GArray *problems, const Agent *agent)
{
    TrueRun *last = nullptr;
    for (guint i = 0; i < agent->runs->len; i++) {
        TrueRun *run = agent_run(agent, i);
        if (run->behaviour == AGENT_STAYS_AWAY)
            continue;
        if (last && true_run_happened(last)) {
            Time from = true_run_last_time(last), limit = silence_runs_out(agent, from);
            if (limit < true_run_first_time(run))
                add(problems, (Problem){KIND_MISSING, last, limit, from, limit, limit + 1});
        }
        if (!last || true_run_last_time(run) > true_run_last_time(last))
            last = run;
    }
}

static int by_beginning(const void *left, const void *right)
{
    return COMPARE(((const Problem *)left)->begins, ((const Problem *)right)->begins);
}

GArray *problems_find(const Agent *agent)
{
    GArray *problems = g_array_new(FALSE, FALSE, sizeof(Problem));
    for (guint i = 0; i < agent->runs->len; i++)
        find_in_run(problems, agent_run(agent, i));
    if (!agent->setup->is_scheduled)
        find_silences(problems, agent);
    g_array_sort(problems, by_beginning);
    return problems;
}

static bool is_covered_since(const Setup *setup, const Host *hosts, Time since)
{
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        if (setup->has[id] && hosts[id].unbroken_since <= since)
            return true;
    return false;
}

/* Whether this probe showed the last that the run left there, and would have shown any more. */
static bool is_watched(const TrueRun *run, const Host *hosts, ProbeKindId id)
{
    const Footprint *left = &run->left[id];
    return left->last_seen != NEVER && hosts[id].unbroken_since <= left->last_time;
}

bool problem_is_proven(const Problem *problem, const Host *hosts, Time now)
{
    const TrueRun *run = problem->run;
    const Setup *setup = run->agent->setup;
    if (run->behaviour == AGENT_HANGS && problem->kind == KIND_STUCK) {
        bool by_state = is_watched(run, hosts, PROBE_STATE);
        return (by_state && now > heartbeat_limit(run)) ||
               ((by_state || is_watched(run, hosts, PROBE_LOG)) && now >= problem->certain);
    }
    if (now < problem->certain)
        return false;
    if (problem->silent_from)
        return true_run_was_seen_whole(run) && is_covered_since(setup, hosts, problem->silent_from);

    bool end_was_seen =
        run->left[PROBE_LOG].last_seen != NEVER || run->left[PROBE_STATE].last_seen != NEVER;
    switch (problem->kind) {
    case KIND_MISSING:
        return is_covered_since(setup, hosts, run->slot - EARLY);
    case KIND_FAILED:
    case KIND_STUCK:
        return end_was_seen;
    default:
        return true_run_was_seen_whole(run);
    }
}

/* Whether some probe has nothing of these runs within the span. */
static bool a_probe_lacks(const Agent *agent, guint first, guint end, Span span, Time by)
{
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++) {
        bool lacks = agent->setup->has[id];
        for (guint i = first; i < end; i++) {
            const TrueRun *run = agent_run(agent, i);
            const Footprint *left = &run->left[id];
            lacks &= !left->count || !true_run_happened(run) || left->first_visible > by ||
                     left->last_time <= span.from || left->first_time >= span.until;
        }
        if (lacks)
            return true;
    }
    return false;
}

/* One probe that saw nothing proves a run missing, so long as no other has shown it. */
static bool may_be_missing(const Agent *agent, Time row, Time seen_by, Time now)
{
    const Setup *setup = agent->setup;
    Span span = setup->is_scheduled ? (Span){row - EARLY - 1, NEVER}
                                    : (Span){row - setup->max_silence, row};
    guint first = agent_slot_at(agent, setup->is_scheduled ? row : span.from);
    guint end = agent_slot_end(agent, agent_slot_at(agent, row));
    for (guint i = first; i < end; i++)
        for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++) {
            const Footprint *left = &agent_run(agent, i)->left[id];
            if (left->last_seen <= seen_by && left->last_time > span.from &&
                left->last_time < span.until)
                return false;
        }
    Time due = setup->is_scheduled ? setup_deadline(setup, row).from : row;
    return now >= due && a_probe_lacks(agent, first, end, span, MIN(seen_by, due));
}

static bool is_guilty(const TrueRun *run, Kind kind, Time seen_by, Time now)
{
    Behaviour behaviour = run->behaviour;
    switch (kind) {
    case KIND_FAILED:
        return behaviour == AGENT_FAILS && now >= run->end;
    case KIND_STUCK:
        return (behaviour == AGENT_HANGS || behaviour == AGENT_ASKS || behaviour == AGENT_LOOPS) &&
               now >= stuck_between(run).from;
    case KIND_LOOPING:
        return behaviour == AGENT_LOOPS;
    case KIND_RETRIES:
        return behaviour == AGENT_RETRIES;
    case KIND_STOPPED:
        return behaviour == AGENT_IS_STOPPED;
    case KIND_PARTIAL:
        /* Only its end says why a run made no commit. */
        return behaviour == AGENT_FORGETS_TO_COMMIT || behaviour == AGENT_PUSHES_LATE ||
               (!run->left[PROBE_GIT].count && run->left[PROBE_LOG].last_seen > seen_by &&
                run->left[PROBE_STATE].last_seen > seen_by && behaviour == AGENT_HAS_NO_WORK);
    default:
        return false;
    }
}

/* While the repository cannot be read, its stop_file counts as still there. */
static bool seems_stopped(const Agent *agent, Time row, Time seen_by)
{
    for (guint i = agent_slot_at(agent, row) + 1; i-- > 0;) {
        const TrueRun *run = agent_run(agent, i);
        const Footprint *commits = &run->left[PROBE_GIT];
        if (run->behaviour == AGENT_IS_STOPPED && commits->seen)
            return commits->last_seen > seen_by;
    }
    return false;
}

bool accusation_is_fair(const Agent *agent, Kind kind, Time row, Time seen_by, Time now)
{
    bool is_excusable = kind == KIND_MISSING || kind == KIND_PARTIAL;
    if (is_excusable && agent_pause_within(agent, (Span){row, row}))
        return false;
    if (kind == KIND_MISSING)
        return may_be_missing(agent, row, seen_by, now);

    bool is_slot = agent->setup->is_scheduled || kind == KIND_STOPPED;
    guint end = agent_slot_end(
        agent, agent_slot_at(agent, row + (is_slot ? 0 : joining_time(agent->setup))));
    for (guint i = agent_slot_at(agent, row); i < end; i++) {
        const TrueRun *run = agent_run(agent, i);
        bool is_row = is_slot || (row >= row_of_run(run).from && row <= row_of_run(run).until);
        if (is_row && is_guilty(run, kind, seen_by, now))
            return true;
    }
    return kind == KIND_STOPPED && seems_stopped(agent, row, seen_by);
}
