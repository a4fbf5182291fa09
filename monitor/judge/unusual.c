#include "monitor/judge/unusual.h"

#include "monitor/judge/reason.h"

#define LEAST_RUNS 5
#define SHORT_FACTOR 10
#define LEAST_MEDIAN MINUTE
#define DEAR_FACTOR 5
#define LEAST_DEAR DOLLAR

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
    return (Baseline){count ? &g_array_index(runs, RunRecord, end - count) : NULL, count};
}

bool unusual_needs_past(const Runs *runs)
{
    for (guint i = 0; i < runs->runs->len; i++) {
        const Run *run = runs->runs->pdata[i];
        RunRecord record = run_record(run);
        if (record.usage.duration || record.usage.cost || record.had_unknown_status)
            return true;
        for (guint id = 0; !record.outcome && id < run->window->probe_count; id++)
            if (run->by[id].newest && observation_form(run->by[id].newest) != EVIDENCE_COMMITS)
                return true;
    }
    return false;
}

/* The run's last word by a probe that stated a success for each of the five before; or NULL. */
static const Observation *in_place_of_success(const Run *run, Baseline past, bool *has_phases)
{
    ProbeSet usual = past.count >= LEAST_RUNS ? ~(ProbeSet)0 : 0;
    for (guint i = 1; usual && i <= LEAST_RUNS; i++) {
        usual &= past.runs[past.count - i].successes;
        *has_phases |= past.runs[past.count - i].had_unknown_status;
    }
    for (guint id = 0; id < run->window->probe_count; id++)
        if (usual & PROBE_BIT(id) && run->by[id].newest && run->window->probes[id].probe)
            return run->by[id].newest;
    return NULL;
}

static Comparison no_success(const JudgeContext *context, const Run *run, const RunRecord *record,
                             Baseline past, Seconds grace)
{
    bool has_phases = false;
    const Observation *last =
        record->successes ? NULL : in_place_of_success(run, past, &has_phases);
    /* Where good runs pass through such values too, one of them is no news yet. */
    bool is_told_at_once = last && last->what.flags & SIGHTING_UNKNOWN_STATUS && !has_phases;
    if (!last || (record->state != SLOT_OK && !is_told_at_once))
        return (Comparison){LIKENESS_USUAL};

    Time due = is_told_at_once ? run->newest : run->newest + grace;
    if (!is_told_at_once && context->window->probes[last->probe].covers_until < due)
        return (Comparison){LIKENESS_UNDECIDED, .decided_at = due};
    g_autofree char *lead =
        g_strdup_printf("%s states no success, as it did for the %d runs before; it says",
                        window_probe_name(context->window, last->probe), LEAST_RUNS);
    return (Comparison){LIKENESS_UNUSUAL, quoting(lead, last), due};
}

static char *too_short(const Job *job, const RunRecord *record, Baseline past)
{
    Seconds took = record->usage.duration;
    if (!took || record->had_no_work || job->min_runtime == NEVER)
        return NULL;
    /* Times in whole minutes may hide most of one. */
    bool is_rounded = record->start % MINUTE == 0 && record->end % MINUTE == 0 &&
                      took == MAX(record->end - record->start, 1);
    Seconds at_most = is_rounded ? record->end - record->start + MINUTE - 1 : took;
    if (job->min_runtime != LEARNED)
        return at_most < job->min_runtime
                   ? g_strdup_printf("it took only %s (min_runtime is %s)",
                                     duration_text(took).text, duration_text(job->min_runtime).text)
                   : NULL;

    Seconds durations[BASELINE_RUNS], shortest = NEVER;
    guint count = 0;
    for (guint i = 0; i < past.count; i++) {
        if (!past.runs[i].usage.duration || past.runs[i].had_no_work)
            continue;
        durations[count] = past.runs[i].usage.duration;
        shortest = MIN(shortest, durations[count]);
        count++;
    }
    Seconds median = median_of(durations, count);
    if (count < LEAST_RUNS || median < LEAST_MEDIAN || at_most * SHORT_FACTOR >= median ||
        shortest * SHORT_FACTOR < median)
        return NULL;
    return g_strdup_printf("it took only %s, where %s is usual (min_runtime)",
                           duration_text(took).text, duration_text(median).text);
}

static char *too_dear(const Job *job, Cost cost, Baseline past)
{
    if (job->max_cost != LEARNED)
        return cost > job->max_cost
                   ? g_strdup_printf("it cost %s (max_cost is %s)", cost_text(cost).text,
                                     cost_text(job->max_cost).text)
                   : NULL;

    Cost dearest = 0;
    guint count = 0;
    for (guint i = 0; i < past.count; i++) {
        dearest = MAX(dearest, past.runs[i].usage.cost);
        count += past.runs[i].usage.cost > 0;
    }
    if (count < LEAST_RUNS || cost <= LEAST_DEAR || cost <= MIN(dearest, NEVER) * DEAR_FACTOR)
        return NULL;
    return g_strdup_printf("it cost %s, where the dearest of the last %u cost %s (max_cost)",
                           cost_text(cost).text, count, cost_text(dearest).text);
}

static char *day_too_dear(const Job *job, Cost day_cost)
{
    if (day_cost <= job->max_daily_cost)
        return NULL;
    return g_strdup_printf("the runs of that day have cost %s (max_daily_cost is %s)",
                           cost_text(day_cost).text, cost_text(job->max_daily_cost).text);
}

Comparison unusual_compare(const JudgeContext *context, const Run *run, const RunRecord *record,
                           Seconds grace, Cost day_cost)
{
    Baseline past = baseline_of(context->window);
    char *reason = NULL;
    if (record->state == SLOT_OK) {
        reason = too_dear(context->job, record->usage.cost, past);
        reason = reason ? reason : too_short(context->job, record, past);
        reason = reason ? reason : day_too_dear(context->job, day_cost);
    }
    if (reason)
        return (Comparison){LIKENESS_UNUSUAL, reason};
    return record->state == SLOT_FAILED ? (Comparison){LIKENESS_USUAL}
                                        : no_success(context, run, record, past, grace);
}
