#include "monitor/store/runs.h"

#include "monitor/judge/grace.h"
#include "monitor/judge/unusual.h"
#include "monitor/store/rows.h"

const Field run_fields[] = {
    FIELD(RunRecord, slot),
    FIELD(RunRecord, ordinal),
    FIELD(RunRecord, number),
    FIELD(RunRecord, first_seen),
    FIELD(RunRecord, start),
    FIELD_AS(RunRecord, end, "ends"),
    ENUM_FIELD(RunRecord, outcome, "outcome", OUTCOME_STOPPED + 1),
    ENUM_FIELD(RunRecord, state, "state", SLOT_STATE_COUNT),
    ENUM_FIELD(RunRecord, likeness, "likeness", LIKENESS_COUNT),
    FIELD(RunRecord, retries),
    FIELD_AS(RunRecord, usage.duration, "duration"),
    FIELD_AS(RunRecord, usage.cost, "cost"),
    FIELD_AS(RunRecord, usage.tokens, "tokens"),
    FIELD_AS(RunRecord, usage.denials, "denials"),
    FIELD(RunRecord, successes),
    FIELD(RunRecord, had_no_work),
    FIELD(RunRecord, had_unknown_status),
    FIELD(RunRecord, link),
    {},
};

static void reverse(GArray *runs)
{
    for (guint i = 0, j = runs->len; i + 1 < j; i++) {
        RunRecord later = g_array_index(runs, RunRecord, i);
        g_array_index(runs, RunRecord, i) = g_array_index(runs, RunRecord, --j);
        g_array_index(runs, RunRecord, j) = later;
    }
}

GArray *store_runs(Store *store, int64_t job, Span rows, int64_t limit)
{
    Query *list =
        of_job(store, job,
               "SELECT * FROM run WHERE recent IN (0, 1) AND job = ? AND slot BETWEEN ? AND ?"
               " ORDER BY recent DESC, slot DESC, ordinal DESC, number DESC LIMIT ?",
               run_fields);
    with_int(with_int(with_int(list, rows.from), rows.until), limit);
    GArray *runs = run_records_new();
    for (RunRecord run = {}; query_row(list, &run);)
        g_array_append_val(runs, run);
    reverse(runs);
    return runs;
}

void store_load_good_runs(Store *store, Window *window)
{
    g_autoptr(Query) list = of_job(
        store, window->record.id,
        "SELECT first_seen, start, likeness, duration, cost, successes, had_no_work, had_unknown_status FROM run"
        " WHERE recent IN (0, 1) AND job = ? AND slot < ? AND state = ?"
        " ORDER BY recent DESC, slot DESC, ordinal DESC, number DESC",
        run_fields);
    with_int(with_int(list, window->judged_from), SLOT_OK);

    window->good_runs = g_array_new(FALSE, FALSE, sizeof(RunRecord));
    guint counted = 0;
    for (RunRecord run = {}; counted < BASELINE_RUNS && query_row(list, &run);) {
        counted += counted || run.likeness == LIKENESS_USUAL;
        if (counted || window->good_runs->len < BASELINE_RUNS)
            g_array_append_val(window->good_runs, run);
    }
    reverse(window->good_runs);
}

static void prepend_delays(GArray *delays, Query *list, Time before)
{
    with_int(with_int(list, before), DELAYS_REMEMBERED - delays->len);
    while (query_row(list, nullptr)) {
        Seconds delay = query_int(list, 0);
        g_array_prepend_val(delays, delay);
    }
}

void store_load_delays(Store *store, Window *window)
{
    const JobRecord *job = &window->record;
    window->delays = g_array_new(FALSE, FALSE, sizeof(Seconds));
    prepend_delays(window->delays,
                   of_job(store, job->id,
                          "SELECT delay FROM slot WHERE recent IN (0, 1) AND job = ? AND time < ?"
                          " AND ordinal = 0 AND delay >= 0 ORDER BY recent DESC, time DESC LIMIT ?",
                          nullptr),
                   window->judged_from);
    if (window->delays->len < DELAYS_REMEMBERED)
        prepend_delays(
            window->delays,
            of_job(
                store, job->id,
                "SELECT delay FROM earlier_delay WHERE job = ? AND slot < ? ORDER BY slot DESC LIMIT ?",
                nullptr),
            job->begin);
}

void store_save_earlier_delays(Store *store, int64_t job, const GArray *delays)
{
    for (guint i = delays->len - MIN(delays->len, DELAYS_REMEMBERED); i < delays->len; i++) {
        Query *save = of_job(store, job,
                             "INSERT INTO earlier_delay VALUES (?, ?, ?)"
                             " ON CONFLICT DO UPDATE SET delay = min(delay, excluded.delay)",
                             nullptr);
        Delay delay = g_array_index(delays, Delay, i);
        query_run(with_int(with_int(save, delay.slot), delay.delay));
    }
}
