#include "tests/sim/check_tick.h"

#include "tests/sim/check_alerts.h"

/* The defaults of these settings. */
constexpr Seconds POLL = 15 * MINUTE;
constexpr Seconds BLIND_AFTER = 10 * MINUTE;

constexpr Seconds QUIET_AFTER_LOOP = 15 * MINUTE;

static bool is_paused(const Subject *subject, Time from, Time until)
{
    return agent_pause_within(&subject->agent, (Span){from, until});
}

static bool was_just_read(const Scenario *scenario, const Subject *subject)
{
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        if (subject->agent.setup->has[id] && subject->hosts[id].read_at != scenario->now)
            return false;
    return true;
}

/* Whether the slot's first run has neither shown nor been found missing. */
static bool awaits_run(const Scenario *scenario, const Subject *subject, const Host *host)
{
    const Agent *agent = &subject->agent;
    guint first = agent_slot_at(agent, scenario->now);
    const TrueRun *run = agent_run(agent, first);
    return agent->setup->is_scheduled && scenario->now >= run->slot &&
           host->tried_at < setup_deadline(agent->setup, run->slot).from &&
           true_run_first_seen(run) == NEVER &&
           true_run_first_seen(agent_run(agent, agent_slot_end(agent, first) - 1)) == NEVER &&
           !is_paused(subject, run->slot, scenario->now);
}

static void check_reads(Scenario *scenario, const Subject *subject)
{
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++) {
        const Host *host = &subject->hosts[id];
        if (!subject->agent.setup->has[id] || host->tried_at == scenario->now)
            continue;
        if (scenario->now >= host->rests_from + POLL ||
            (!host->failing_since && awaits_run(scenario, subject, host)))
            claim_broken(scenario, subject, CLAIM_READ_IN_TIME, scenario->now, "%s, last at %s",
                         probe_kinds[id]->name, time_iso(host->tried_at).text);
    }
}

static void check_blindness(Scenario *scenario, Subject *subject)
{
    const Setup *setup = subject->agent.setup;
    const Heard *heard = &subject->heard[KIND_BLIND];
    Time now = scenario->now;
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++) {
        Time since = subject->hosts[id].failing_since;
        bool *was_told = &subject->failure_was_told[id];
        *was_told = heard->open && (*was_told || (since && heard->heard_at >= since));
        if (!since || *was_told || is_paused(subject, since, now))
            continue;
        /* The tick that finds it due may be a pace before the one that tells it. */
        Time due = MAX(MAX(since, subject->known_since), scenario->clock_right_since) + BLIND_AFTER;
        if (setup->is_fleet ? scenario->delivered_at >= due + setup->pace : now >= due)
            claim_broken(scenario, subject, CLAIM_BLINDNESS_TOLD, since, "%s",
                         probe_kinds[id]->name);
    }
}

static void check_newest_slot(Scenario *scenario, const Subject *subject)
{
    /* A run that begins early makes its slot the newest. */
    Span span = {scenario->life.from, scenario->now + EARLY};
    g_autoptr(GPtrArray) rows = subject_rows(subject, scenario->tick.store, span, -3);
    const Slot *newest = nullptr;
    for (guint i = 0; i < rows->len; i++)
        if (((Slot *)rows->pdata[i])->verdict.state != SLOT_PENDING)
            newest = rows->pdata[i];
    if (!newest || (newest->ordinal == ROW_SILENCE && newest->verdict.settled))
        return;
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        if (slot_has_problem(newest, kind) && !subject->heard[kind].open &&
            latest_telling(scenario, subject, kind) == scenario->now)
            claim_broken(scenario, subject, CLAIM_NEWEST_SLOT, newest->time, "%s",
                         kind_names[kind]);
}

/* What is over need not be told if noshow was not yet watching, or had been asked not to. */
static bool must_be_told(const Subject *subject, const Problem *problem, Time now)
{
    bool is_history = problem->begins <= subject->known_since + CLOCK_TOLERANCE ||
                      is_paused(subject, problem->begins, now);
    return now < problem->correctable && (now < problem->lasts_until || !is_history);
}

/* Returns whether there is more to check about the problem later. */
static bool check_told(Scenario *scenario, Subject *subject, Problem *problem)
{
    const Heard *heard = &subject->heard[problem->kind];
    Time now = scenario->now;
    if (is_paused(subject, now, now)) {
        problem->due = TIME_NONE;
        return true;
    }
    if (!problem->due) {
        if (!was_just_read(scenario, subject))
            return true;
        if (!problem_is_proven(problem, subject->hosts, now))
            return now < problem->certain;
        problem->proven_at = now;
        problem->run->was_proven_stuck |= problem->kind == KIND_STUCK;
        if (!must_be_told(subject, problem, now))
            return false;
        problem->due = latest_telling(scenario, subject, problem->kind);
    }

    problem->is_told =
        heard->open || (now >= problem->lasts_until && heard->resolved_at >= problem->begins);
    if (!problem->is_told && now >= problem->due)
        claim_broken(scenario, subject, CLAIM_FAULT_TOLD, problem->row, "%s",
                     kind_names[problem->kind]);
    scenario->totals->faults += problem->is_told;
    return problem->is_told || now < problem->due;
}

static bool check_still_open(Scenario *scenario, Subject *subject, const Problem *problem)
{
    /* A recovery that a fleet's pace held may come with the next opening. */
    const Heard *heard = &subject->heard[problem->kind];
    bool was_resolved =
        heard->resolved_at == scenario->now && !(heard->open && subject->agent.setup->is_fleet);
    if (scenario->now >= problem->lasts_until)
        return false;
    if (was_resolved)
        claim_broken(scenario, subject, CLAIM_NO_FALSE_RECOVERY, problem->row, "%s",
                     kind_names[problem->kind]);
    return true;
}

static void check_problems(Scenario *scenario, Subject *subject, bool is_clock_right)
{
    for (; subject->problems_begun < subject->problems->len; subject->problems_begun++) {
        Problem *problem = &g_array_index(subject->problems, Problem, subject->problems_begun);
        if (problem->begins > scenario->now)
            break;
        g_ptr_array_add(subject->current, problem);
    }
    for (guint i = subject->current->len; i-- > 0;) {
        Problem *problem = subject->current->pdata[i];
        if (!is_clock_right)
            problem->due = TIME_NONE;
        bool goes_on = problem->is_told ? check_still_open(scenario, subject, problem)
                                        : !is_clock_right || check_told(scenario, subject, problem);
        if (!goes_on)
            g_ptr_array_remove_index(subject->current, i);
    }
}

/* Whether nothing that an earlier run did can come to light after this one has shown the
 * job well. */
static bool follows_all_trouble(const Agent *agent, guint index, Time now)
{
    const TrueRun *run = agent_run(agent, index);
    for (guint i = agent_slot_at(agent, run->slot - 4 * agent->setup->period); i < index; i++) {
        const TrueRun *earlier = agent_run(agent, i);
        Behaviour behaviour = earlier->behaviour;
        bool may_stick = behaviour == AGENT_HANGS || behaviour == AGENT_LOOPS;
        Seconds grace = setup_deadline(agent->setup, earlier->slot).until - earlier->slot;
        if (behaviour == AGENT_FORGETS_TO_COMMIT && now < earlier->end + grace)
            return false;
        if ((may_stick ? stuck_between(earlier).until : earlier->end) > run->start)
            return false;
    }
    return true;
}

/* The first run of the streak of good ones that reaches the present, if noshow has seen all of one
 * that proves the job well; else 0. */
static guint well_from(const Subject *subject, Time now)
{
    const Agent *agent = &subject->agent;
    guint end = agent_slot_end(agent, agent_slot_at(agent, now)), first = end;
    bool is_proven = false;
    for (; first && agent_run(agent, first - 1)->behaviour == AGENT_SUCCEEDS; first--) {
        const TrueRun *run = agent_run(agent, first - 1);
        /* Runs whose evidence was lost may leave a silence or a slot in doubt. */
        if (run->end < now - MINUTE && !true_run_was_seen_whole(run))
            break;
        /* A slot proves nothing while its second run is under way. */
        const TrueRun *second = agent_run(agent, agent_slot_end(agent, first - 1) - 1);
        is_proven =
            is_proven || (true_run_was_seen_whole(run) && !run->is_extra &&
                          (true_run_was_seen_whole(second) || true_run_first_time(second) > now) &&
                          follows_all_trouble(agent, first - 1, now));
    }
    return is_proven ? first : 0;
}

static void check_recovery(Scenario *scenario, Subject *subject)
{
    const Setup *setup = subject->agent.setup;
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        subject->well_from = subject->hosts[id].failing_since ? 0 : subject->well_from;
    guint from = was_just_read(scenario, subject) ? well_from(subject, scenario->now) : 0;
    if (!from)
        return;
    if (from != subject->well_from || subject->well_since < scenario->clock_right_since) {
        subject->well_from = from;
        subject->well_since = scenario->now;
        subject->quiet_since = NEVER;
    }
    if (scenario->now >= subject->well_since + QUIET_AFTER_LOOP)
        subject->quiet_since = MIN(subject->quiet_since, scenario->now);
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        const Heard *heard = &subject->heard[kind];
        /* A fleet's recoveries wait for each other, from the first tick that finds them due. */
        Time over = kind == KIND_LOOPING ? subject->quiet_since : subject->well_since;
        /* One that flaps waits for the job to be fine in every way. */
        const Heard *loop = &subject->heard[KIND_LOOPING];
        if (heard->may_flap && kind != KIND_LOOPING)
            over = MAX(over, loop->open ? scenario->now : loop->resolved_at);
        Time due = over + (heard->may_flap ? setup->pace : 0);
        bool is_overdue = setup->is_fleet ? scenario->delivered_at >= over + 3 * setup->pace
                                          : scenario->now >= due;
        if (heard->open && is_overdue)
            claim_broken(scenario, subject, CLAIM_RECOVERY_TOLD, scenario->now, "%s",
                         kind_names[kind]);
    }
}

void check_tick(Scenario *scenario, Subject *subject)
{
    if (subject->known_since == NEVER)
        return;
    bool is_clock_right = scenario->clock_right_since <= scenario->now;
    check_problems(scenario, subject, is_clock_right);
    if (!is_clock_right)
        return;
    check_reads(scenario, subject);
    check_blindness(scenario, subject);
    check_recovery(scenario, subject);
    if (!is_paused(subject, scenario->now, scenario->now))
        check_newest_slot(scenario, subject);
}
