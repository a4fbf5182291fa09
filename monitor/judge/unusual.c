#include "monitor/judge/unusual.h"

#include "monitor/judge/reason.h"

constexpr int LEAST_RUNS = 5;
constexpr int LEAST_YOUNG_RUNS = 2; /* a state file has no past when it is first read */
constexpr int SHORT_FACTOR = 10;
constexpr Seconds LEAST_MEDIAN = MINUTE;
constexpr int DEAR_FACTOR = 5;
constexpr Cost LEAST_DEAR = DOLLAR;

typedef struct {
    const RunRecord *runs; /* oldest first */
    guint count;
} Baseline;

static Baseline baseline_of(const Window *window)
{
    const GArray *runs = window->good_runs;
    guint end = runs ? runs->len : 0;
    while (end && g_array_index(runs, RunRecord, end - 1).likeness != LIKENESS_USUAL)
        end--;
    guint count = MIN(end, BASELINE_RUNS);
    return (Baseline){count ? &g_array_index(runs, RunRecord, end - count) : nullptr, count};
}

bool unusual_needs_past(const Window *window, const Runs *runs)
{
    Seconds longest = window->before.longest;
    for (guint i = 0; i < runs->runs->len; i++)
        longest = MAX(longest, run_record(runs->runs->pdata[i]).usage.duration);
    for (guint i = 0; i < runs->runs->len; i++) {
        const Run *run = runs->runs->pdata[i];
        RunRecord record = run_record(run);
        bool may_be_short = record.usage.duration && record.usage.duration * SHORT_FACTOR < longest;
        if (may_be_short || record.usage.cost > LEAST_DEAR || record.had_unknown_status ||
            (run->flags & SIGHTING_BARE && !run->start))
            return true;
        for (guint id = 0; !record.outcome && id < run->window->probe_count; id++)
            if (run->by[id].newest && observation_form(run->by[id].newest) != EVIDENCE_COMMITS)
                return true;
    }
    return false;
}

/* What the runs just before, up to five, have in common. */
typedef struct {
    guint count;
    ProbeSet successes;
    bool has_phases; /* one passed through a status with an unknown value */
} Habit;

static Habit habit_of(Baseline past)
{
    Habit habit = {.successes = ~(ProbeSet)0};
    for (guint i = past.count; i-- > 0 && habit.count < LEAST_RUNS;) {
        if (past.runs[i].likeness == LIKENESS_UNDECIDED)
            continue;
        habit.count++;
        habit.successes &= past.runs[i].successes;
        habit.has_phases |= past.runs[i].had_unknown_status;
    }
    return habit;
}

/* A probe whose "running" was overwritten never had its last word seen. */
static const Observation *last_word_among(const Run *run, ProbeSet probes)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (probes & PROBE_BIT(id) && run->by[id].newest &&
            !(run->by[id].overwritten && run->by[id].word &&
              run->by[id].word->what.outcome == OUTCOME_RUNNING) &&
            run->window->probes[id].probe)
            return run->by[id].newest;
    return nullptr;
}

static bool follows_doubt(const Window *window)
{
    const GArray *runs = window->good_runs;
    return g_array_index(runs, RunRecord, runs->len - 1).likeness != LIKENESS_USUAL;
}

static Comparison no_success(const JudgeContext *context, const Run *run, const RunRecord *record,
                             Baseline past, Seconds grace)
{
    /* A forge states a success whenever there is one. */
    if (run->word && observation_form(run->word) == EVIDENCE_RUNS &&
        run->word->what.flags & SIGHTING_UNKNOWN_STATUS)
        return (Comparison){LIKENESS_UNUSUAL,
                            quoting("the forge states no success; it says", run->word)};

    Habit habit = habit_of(past);
    const Observation *last = record->successes ? nullptr : last_word_among(run, habit.successes);
    /* Where good runs pass through such values too, one of them is no news yet. */
    bool is_told_at_once = last && last->what.flags & SIGHTING_UNKNOWN_STATUS && !habit.has_phases;
    if (!last || habit.count < (is_told_at_once ? LEAST_YOUNG_RUNS : LEAST_RUNS) ||
        (record->state != SLOT_OK && !is_told_at_once))
        return (Comparison){LIKENESS_USUAL};

    /* A young job gets the benefit of the doubt once. With no schedule, "idle" is no run at all,
     * and nor is a step's "done" that trails one. */
    bool is_idle =
        !context->job->schedule && !run->start &&
        (run->opener->what.flags & SIGHTING_ENDS_RUN || last->what.outcome == OUTCOME_OK) &&
        !record->had_unknown_status;
    if (is_idle || (habit.count < LEAST_RUNS && !follows_doubt(context->window)))
        return (Comparison){LIKENESS_UNDECIDED};
    Time due = is_told_at_once ? run->newest : run->newest + grace;
    if (!is_told_at_once && context->window->probes[last->probe].covers_until < due)
        return (Comparison){LIKENESS_UNDECIDED, .decided_at = due};
    g_autofree char *lead =
        g_strdup_printf("the last %u good runs stated a success, but now the %s says only",
                        habit.count, window_probe_name(context->window, last->probe));
    return (Comparison){LIKENESS_UNUSUAL, quoting(lead, last), due};
}

static char *too_short(const Job *job, const RunRecord *record, Baseline past)
{
    Seconds took = record->usage.duration;
    if (!took || record->had_no_work || job->min_runtime == NEVER)
        return nullptr;
    /* Times in whole minutes may hide most of one. */
    bool is_rounded = record->start % MINUTE == 0 && record->end % MINUTE == 0 &&
                      took == MAX(record->end - record->start, 1);
    Seconds at_most = is_rounded ? record->end - record->start + MINUTE - 1 : took;
    if (job->min_runtime != LEARNED)
        return at_most < job->min_runtime
                   ? g_strdup_printf("it took only %s (min_runtime is %s)",
                                     duration_text(took).text, duration_text(job->min_runtime).text)
                   : nullptr;

    Seconds durations[BASELINE_RUNS], shortest = NEVER;
    guint count = 0;
    for (guint i = 0; i < past.count; i++) {
        /* One that overran may have been closed by a stray line, days later. */
        if (!past.runs[i].usage.duration || past.runs[i].had_no_work ||
            past.runs[i].usage.duration > job->max_runtime)
            continue;
        durations[count] = past.runs[i].usage.duration;
        shortest = MIN(shortest, durations[count]);
        count++;
    }
    Seconds median = median_of(durations, count);
    if (count < LEAST_RUNS || median < LEAST_MEDIAN || at_most * SHORT_FACTOR >= median ||
        shortest * SHORT_FACTOR < median)
        return nullptr;
    return g_strdup_printf("it took only %s, where %s is usual (min_runtime)",
                           duration_text(took).text, duration_text(median).text);
}

static char *too_dear(const Job *job, Cost cost, Baseline past)
{
    if (job->max_cost != LEARNED)
        return cost > job->max_cost
                   ? g_strdup_printf("it cost %s (max_cost is %s)", cost_text(cost).text,
                                     cost_text(job->max_cost).text)
                   : nullptr;

    Cost dearest = 0;
    guint count = 0;
    for (guint i = 0; i < past.count; i++) {
        dearest = MAX(dearest, past.runs[i].usage.cost);
        count += past.runs[i].usage.cost > 0;
    }
    if (count < LEAST_RUNS || cost <= LEAST_DEAR || cost <= MIN(dearest, NEVER) * DEAR_FACTOR)
        return nullptr;
    return g_strdup_printf("it cost %s, where the dearest of the last %u cost %s (max_cost)",
                           cost_text(cost).text, count, cost_text(dearest).text);
}

static char *day_too_dear(const Job *job, Cost day_cost)
{
    if (day_cost <= job->max_daily_cost)
        return nullptr;
    return g_strdup_printf("the runs of that day have cost %s (max_daily_cost is %s)",
                           cost_text(day_cost).text, cost_text(job->max_daily_cost).text);
}

Comparison unusual_compare(const JudgeContext *context, const Run *run, const RunRecord *record,
                           Seconds grace, Cost day_cost)
{
    Baseline past = baseline_of(context->window);
    const Job *job = context->job;
    bool has_ended = record->state == SLOT_OK;
    /* A limit that the user has set is passed as soon as the money is spent. */
    bool is_spending = record->state == SLOT_RUNNING || record->state == SLOT_STUCK;
    char *reason = has_ended || (is_spending && job->max_cost != LEARNED)
                       ? too_dear(job, record->usage.cost, past)
                       : nullptr;
    if (!reason && has_ended)
        reason = too_short(job, record, past);
    if (!reason && (has_ended || (is_spending && record->usage.cost)))
        reason = day_too_dear(job, day_cost);
    if (reason)
        return (Comparison){LIKENESS_UNUSUAL, reason};
    return record->state == SLOT_FAILED ? (Comparison){LIKENESS_USUAL}
                                        : no_success(context, run, record, past, grace);
}
