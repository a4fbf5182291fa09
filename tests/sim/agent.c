#include "tests/sim/agent.h"

#include <string.h>

/* No run starts earlier than this before its slot. */
constexpr Seconds EARLIEST_START = MINUTE;

const char *const behaviour_names[BEHAVIOUR_COUNT] = {
    "succeeds",    "stays away",        "fails",       "hangs",    "asks",       "loops", "retries",
    "has no work", "forgets to commit", "pushes late", "misdates", "is stopped",
};

static bool states_outcomes(const Setup *setup)
{
    return setup->has[PROBE_LOG] || setup->has[PROBE_STATE];
}

static bool can_show(const Setup *setup, Behaviour behaviour)
{
    bool has_log = setup->has[PROBE_LOG], has_git = setup->has[PROBE_GIT];
    switch (behaviour) {
    case AGENT_FAILS:
    case AGENT_HANGS:
    case AGENT_ASKS:
    case AGENT_RETRIES:
        return states_outcomes(setup);
    case AGENT_LOOPS:
        return setup->is_scheduled && (has_log || has_git);
    case AGENT_HAS_NO_WORK:
        return states_outcomes(setup) && !(has_log && setup->log_wording == LOG_NEVER_SAYS_OK);
    case AGENT_FORGETS_TO_COMMIT:
        return setup->is_scheduled && has_git && states_outcomes(setup);
    case AGENT_PUSHES_LATE:
    case AGENT_MISDATES:
        return setup->is_scheduled && !setup->has[PROBE_STATE] &&
               !(has_log && setup->log_files != LOG_KEPT_WHOLE);
    case AGENT_IS_STOPPED:
        return !(setup->is_fleet && has_git);
    default:
        return true;
    }
}

/* Whether every probe that states outcomes can tell apart runs that overlap. */
static bool can_overlap(const Setup *setup)
{
    return states_outcomes(setup) &&
           (!setup->has[PROBE_LOG] || setup->log_wording == LOG_HAS_RUN_IDS) &&
           (!setup->has[PROBE_STATE] || setup->has_run_folders);
}

/* Faults come singly and in streaks, some of them long. */
static Behaviour next_behaviour(GRand *dice, const Setup *setup, Behaviour last, int *streak)
{
    if (*streak > 0) {
        --*streak;
        return last;
    }
    if (!one_in(dice, 5) && last != AGENT_IS_STOPPED)
        return AGENT_SUCCEEDS;

    /* A kill switch excuses the slots around it too, so those always have a run. */
    Behaviour next = g_rand_int_range(dice, 0, BEHAVIOUR_COUNT);
    if (last == AGENT_IS_STOPPED)
        next = one_in(dice, 2) ? AGENT_FAILS : AGENT_SUCCEEDS;
    if (!can_show(setup, next) || (next == AGENT_IS_STOPPED && last != AGENT_SUCCEEDS))
        return AGENT_SUCCEEDS;
    *streak = one_in(dice, 40) ? g_rand_int_range(dice, 5, 50) : one_in(dice, 3);
    return next;
}

static TrueRun add_run(Agent *agent, GRand *dice, TrueRun run)
{
    Seconds longest = agent->setup->longest_run;
    run.agent = agent;
    run.end = run.start + random_seconds(dice, longest / 2, longest);
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        run.left[id].first_seen = run.left[id].last_seen = NEVER;
    g_array_append_val(agent->runs, run);
    return run;
}

static void add_extra_run(Agent *agent, GRand *dice, const TrueRun *first)
{
    static const Behaviour behaviours[] = {AGENT_SUCCEEDS, AGENT_SUCCEEDS, AGENT_FAILS,
                                           AGENT_HANGS};
    const Setup *setup = agent->setup;
    TrueRun run = {.behaviour = behaviours[g_rand_int_range(dice, 0, G_N_ELEMENTS(behaviours))],
                   .slot = first->slot,
                   .is_extra = true};
    if (!can_show(setup, run.behaviour))
        run.behaviour = AGENT_SUCCEEDS;
    Time last_chance = first->slot + setup->period - setup->longest_run - 10 * MINUTE;
    bool overlaps = true_run_happened(first) && can_overlap(setup) && one_in(dice, 2);
    run.start = overlaps ? first->start + random_seconds(dice, 20, first->end - first->start)
                         : first->end + random_seconds(dice, 3 * MINUTE, last_chance - first->end);
    add_run(agent, dice, run);
}

static void add_runs(Agent *agent, GRand *dice, Span life)
{
    const Setup *setup = agent->setup;
    Behaviour last = AGENT_SUCCEEDS;
    int streak = 1;
    for (Time slot = life.from - life.from % HOUR + HOUR; slot < life.until; slot += HOUR) {
        if (slot % setup_period(setup, slot))
            continue;
        last = next_behaviour(dice, setup, last, &streak);
        Time start = slot + random_seconds(dice, -EARLIEST_START, setup->period / 12);
        TrueRun run = add_run(agent, dice, (TrueRun){.behaviour = last, slot, start});
        if (last <= AGENT_ASKS && one_in(dice, last == AGENT_SUCCEEDS ? 15 : 3)) {
            add_extra_run(agent, dice, &run);
            last = streak ? last : agent_run(agent, agent->runs->len - 1)->behaviour;
        }
    }
}

static void add_pauses(Agent *agent, GRand *dice, Span span)
{
    Seconds period = agent->setup->period;
    for (Span pause = {.until = span.from};;) {
        pause.from = pause.until + random_seconds(dice, period, 120 * period);
        pause.until = pause.from + random_seconds(dice, period / 4, 5 * period);
        if (pause.from >= span.until)
            return;
        g_array_append_val(agent->pauses, pause);
    }
}

void agent_init(Agent *agent, GRand *dice, const Setup *setup, int member, Span life,
                Time watched_from)
{
    *agent = (Agent){setup, .runs = g_array_new(FALSE, FALSE, sizeof(TrueRun)),
                     .pauses = g_array_new(FALSE, FALSE, sizeof(Span))};
    g_snprintf(agent->job, sizeof agent->job, setup->is_fleet ? "%s/member%d" : "%s", setup->name,
               member);
    agent->member = setup->is_fleet ? strchr(agent->job, '/') + 1 : nullptr;
    add_runs(agent, dice, life);
    add_pauses(agent, dice, (Span){MAX(watched_from, life.from + setup->period), life.until});
}

void agent_clear(Agent *agent)
{
    g_array_unref(agent->runs);
    g_array_unref(agent->pauses);
}

guint agent_slot_at(const Agent *agent, Time time)
{
    guint low = 0, high = agent->runs->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (agent_run(agent, middle)->slot - 2 * EARLIEST_START <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 - agent_run(agent, low - 1)->is_extra : 0;
}

guint agent_slot_end(const Agent *agent, guint index)
{
    return index + 1 + (index + 1 < agent->runs->len && agent_run(agent, index + 1)->is_extra);
}

const Span *agent_pause_within(const Agent *agent, Span span)
{
    const Span *found = nullptr;
    for (guint i = 0; i < agent->pauses->len; i++) {
        const Span *pause = &g_array_index(agent->pauses, Span, i);
        if (pause->from > span.until)
            break;
        found = pause->until > span.from ? pause : found;
    }
    return found;
}

bool true_run_happened(const TrueRun *run)
{
    return run->behaviour != AGENT_STAYS_AWAY && run->behaviour != AGENT_IS_STOPPED;
}

bool true_run_ended_well(const TrueRun *run)
{
    return true_run_happened(run) && run->behaviour != AGENT_FAILS &&
           run->behaviour != AGENT_HANGS && run->behaviour != AGENT_ASKS;
}

static Time earliest(const TrueRun *run, size_t member)
{
    Time time = NEVER;
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        if (run->left[id].count)
            time = MIN(time, G_STRUCT_MEMBER(Time, &run->left[id], member));
    return time;
}

Time true_run_first_time(const TrueRun *run)
{
    return earliest(run, offsetof(Footprint, first_time));
}

Time true_run_first_visible(const TrueRun *run)
{
    return earliest(run, offsetof(Footprint, first_visible));
}

Time true_run_first_seen(const TrueRun *run)
{
    return earliest(run, offsetof(Footprint, first_seen));
}

Time true_run_last_time(const TrueRun *run)
{
    Time time = TIME_NONE;
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        time = MAX(time, run->left[id].last_time);
    return time ? time : NEVER;
}

bool true_run_was_seen_whole(const TrueRun *run)
{
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++) {
        const Footprint *left = &run->left[id];
        if ((left->has_gap && !run->agent->setup->is_scheduled) ||
            (left->count &&
             (id == PROBE_STATE ? left->last_seen == NEVER : left->seen < left->count)))
            return false;
    }
    return true;
}
