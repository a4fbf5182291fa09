/* Writing the history tables. */
#include "monitor/store/rows.h"

#include "monitor/store/history.h"

const Field slot_fields[] = {
    FIELD(Slot, time),
    FIELD(Slot, ordinal),
    FIELD(Slot, opens),
    FIELD(Slot, deadline),
    ENUM_FIELD(Slot, verdict.state, "state", SLOT_STATE_COUNT),
    FIELD_AS(Slot, verdict.retry_trouble, "retry_trouble"),
    FIELD_AS(Slot, verdict.first_seen, "first_seen"),
    FIELD_AS(Slot, verdict.last_start, "last_start"),
    FIELD_AS(Slot, verdict.since, "since"),
    FIELD_AS(Slot, verdict.delay, "delay"),
    FIELD_AS(Slot, verdict.retries, "retries"),
    FIELD_AS(Slot, verdict.settled, "settled"),
    FIELD(Slot, told),
    FIELD_AS(Slot, carry.reach, "reach"),
    FIELD_AS(Slot, carry.open_start, "open_start"),
    FIELD_AS(Slot, carry.stuck_at, "stuck_at"),
    FIELD_AS(Slot, carry.retry_streak, "retry_streak"),
    FIELD_AS(Slot, carry.bad_streak, "bad_streak"),
    FIELD(Slot, reason),
    FIELD_AS(Slot, verdict.problems, "problems"),
    FIELD_AS(Slot, verdict.well_since, "well_since"),
    FIELD_AS(Slot, verdict.going, "going"),
    FIELD_AS(Slot, carry.failed_at, "failed_at"),
    FIELD_AS(Slot, carry.day, "day"),
    FIELD_AS(Slot, carry.day_cost, "day_cost"),
    FIELD_AS(Slot, carry.any_success, "any_success"),
    FIELD(Slot, runs_digest),
    FIELD(Slot, unusual),
    FIELD_AS(Slot, carry.longest, "longest"),
    {},
};

const Field sighting_fields[] = {
    FIELD_AS(Observation, what.time, "time"),
    FIELD(Observation, serial),
    ENUM_FIELD(Observation, probe, "probe", MOST_PROBES),
    FIELD_AS(Observation, what.key, "key"),
    FIELD_AS(Observation, what.start, "start"),
    FIELD_AS(Observation, what.deadline, "deadline"),
    FIELD_AS(Observation, what.day_end, "day_end"),
    FIELD_AS(Observation, what.progress_since, "progress_since"),
    ENUM_FIELD(Observation, what.outcome, "outcome", OUTCOME_STOPPED + 1),
    FIELD_AS(Observation, what.flags, "flags"),
    FIELD_AS(Observation, what.retries, "retries"),
    FIELD_AS(Observation, what.gist, "gist"),
    FIELD_AS(Observation, what.tree, "tree"),
    FIELD(Observation, seen),
    FIELD(Observation, unseen_until),
    FIELD(Observation, beating_since),
    FIELD_AS(Observation, what.file, "file"),
    FIELD_AS(Observation, what.text, "text"),
    FIELD_AS(Observation, what.run_id, "run_id"),
    FIELD_AS(Observation, what.branch, "branch"),
    FIELD_AS(Observation, what.usage.duration, "duration"),
    FIELD_AS(Observation, what.usage.cost, "cost"),
    FIELD_AS(Observation, what.usage.tokens, "tokens"),
    FIELD_AS(Observation, what.usage.denials, "denials"),
    FIELD_AS(Observation, what.link, "link"),
    {},
};

const Field interval_fields[] = {
    FIELD(Interval, kind),
    FIELD_AS(Interval, from, "begins"),
    FIELD_AS(Interval, until, "ends"),
    {},
};

Query *of_job(Store *store, int64_t job, const char *sql, const Field *fields)
{
    return with_int(query(store, sql, fields), job);
}

/* Runs a statement about one row, whose two `?` are the job's `archived` and its id. */
static void on_row(Store *store, const JobRecord *job, const char *sql, const Field *fields,
                   const void *row)
{
    query_run(
        with_fields(with_int(with_int(query(store, sql, fields), job->archived), job->id), row));
}

void store_link_observation(Store *store, Window *window, Observation *observation)
{
    ProbeRecord *record = window_probe(window, observation->probe);
    if (record->kind == PROBE_KIND_COUNT) {
        store_note_damage(store, "probe");
        record->kind = 0;
    }
    observation->kind = probe_kinds[record->kind];
}

void store_save_interval(Store *store, const JobRecord *job, const Interval *interval)
{
    on_row(store, job, "REPLACE INTO interval VALUES (:ends >= ?, ?, :ends, :kind, :begins)",
           interval_fields, interval);
}

void store_delete_interval(Store *store, const JobRecord *job, const Interval *interval)
{
    on_row(store, job,
           "DELETE FROM interval WHERE recent = (:ends >= ?) AND job = ? AND ends = :ends"
           " AND kind = :kind AND begins = :begins",
           interval_fields, interval);
}

static void replace_runs(Store *store, const JobRecord *job, const Slot *slot, const GArray *runs)
{
    on_row(store, job,
           "DELETE FROM run WHERE recent = (:time >= ?) AND job = ? AND slot = :time"
           " AND ordinal = :ordinal",
           slot_fields, slot);
    for (guint i = 0; runs && i < runs->len; i++)
        on_row(store, job,
               "INSERT INTO run VALUES (:slot >= ?, ?, :slot, :ordinal, :number, :first_seen,"
               " :start, :ends, :outcome, :state, :likeness, :retries, :duration, :cost, :tokens,"
               " :denials, :successes, :had_no_work, :had_unknown_status, :link)",
               run_fields, &g_array_index(runs, RunRecord, i));
}

static void delete_dropped(Store *store, const Window *window)
{
    static const char delete_slot[] = "DELETE FROM slot WHERE recent = (:time >= ?) AND job = ?"
                                      " AND time = :time AND ordinal = :ordinal";
    static const char delete_sighting[] =
        "DELETE FROM sighting WHERE recent = (:time >= ?) AND job = ?"
        " AND time = :time AND serial = :serial";

    const JobRecord *job = &window->record;
    for (guint i = 0; i < window->dropped_slots->len; i++) {
        on_row(store, job, delete_slot, slot_fields, window->dropped_slots->pdata[i]);
        replace_runs(store, job, window->dropped_slots->pdata[i], nullptr);
    }
    for (guint i = 0; i < window->dropped_observations->len; i++)
        on_row(store, job, delete_sighting, sighting_fields,
               window->dropped_observations->pdata[i]);
    for (guint i = 0; i < window->dropped_intervals->len; i++)
        store_delete_interval(store, job, window->dropped_intervals->pdata[i]);
}

void store_save_history(Store *store, const Window *window)
{
    static const char save_slot[] =
        "REPLACE INTO slot VALUES (:time >= ?, ?, :time, :ordinal, :opens, :deadline, :state,"
        " :retry_trouble, :first_seen, :last_start, :since, :delay, :retries, :settled, :told,"
        " :reach, :open_start, :stuck_at, :retry_streak, :bad_streak, :reason, :problems,"
        " :well_since, :going, :failed_at, :day, :day_cost, :any_success, :runs_digest, :unusual,"
        " :longest)";
    static const char save_sighting[] =
        "REPLACE INTO sighting VALUES (:time >= ?, ?, :time, :serial, :probe, :key, :start,"
        " :deadline, :day_end, :progress_since, :outcome, :flags, :retries, :gist, :tree, :seen,"
        " :unseen_until, :beating_since, :file, :text, :run_id, :branch, :duration, :cost,"
        " :tokens, :denials, :link)";

    const JobRecord *job = &window->record;
    delete_dropped(store, window);
    for (guint i = 0; i < window->slots->len; i++) {
        const Slot *slot = window->slots->pdata[i];
        if (slot->changed)
            on_row(store, job, save_slot, slot_fields, slot);
        if (slot->new_runs)
            replace_runs(store, job, slot, slot->new_runs);
    }
    for (guint i = 0; i < window->observations->len; i++)
        if (((Observation *)window->observations->pdata[i])->changed)
            on_row(store, job, save_sighting, sighting_fields, window->observations->pdata[i]);
    for (guint i = 0; i < window->intervals->len; i++)
        if (((Interval *)window->intervals->pdata[i])->changed)
            store_save_interval(store, job, window->intervals->pdata[i]);
}

void store_archive(Store *store, JobRecord *job, Time before)
{
    static const char *const moves[] = {
        "UPDATE slot SET recent = 0 WHERE recent = 1 AND job = ? AND time < ?",
        "UPDATE run SET recent = 0 WHERE recent = 1 AND job = ? AND slot < ?",
        "UPDATE sighting SET recent = 0 WHERE recent = 1 AND job = ? AND time < ?",
        "UPDATE interval SET recent = 0 WHERE recent = 1 AND job = ? AND ends < ?",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(moves) && before > job->archived; i++)
        query_run(with_int(of_job(store, job->id, moves[i], nullptr), before));
    job->archived = MAX(job->archived, before);
}

void store_close_rows(Store *store, int64_t job, Time before)
{
    static const char *const closings[] = {
        "UPDATE slot SET state = ?3, going = 0 WHERE recent IN (0, 1) AND job = ?1 AND time < ?2"
        " AND state IN (?4, ?5)",
        "UPDATE run SET state = ?3 WHERE recent IN (0, 1) AND job = ?1 AND slot < ?2"
        " AND state IN (?4, ?5)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(closings); i++) {
        Query *close =
            with_int(with_int(of_job(store, job, closings[i], nullptr), before), SLOT_UNKNOWN);
        query_run(with_int(with_int(close, SLOT_PENDING), SLOT_RUNNING));
    }
}

void store_delete_history(Store *store, int64_t job, Time rows_before, Time evidence_before,
                          bool keep_pauses)
{
    static const char *const rows[] = {
        "DELETE FROM slot WHERE recent IN (0, 1) AND job = ? AND time < ?",
        "DELETE FROM run WHERE recent IN (0, 1) AND job = ? AND slot < ?",
        "DELETE FROM earlier_delay WHERE job = ? AND slot < ?",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        query_run(with_int(of_job(store, job, rows[i], nullptr), rows_before));
    query_run(with_int(
        of_job(store, job, "DELETE FROM sighting WHERE recent IN (0, 1) AND job = ? AND time < ?",
               nullptr),
        evidence_before));
    Query *intervals = of_job(store, job,
                              "DELETE FROM interval WHERE recent IN (0, 1) AND job = ? AND ends < ?"
                              " AND NOT (? AND kind = ?)",
                              nullptr);
    query_run(
        with_int(with_int(with_int(intervals, evidence_before), keep_pauses), INTERVAL_PAUSE));
}

void store_copy_switches(Store *store, int64_t from, const JobRecord *to, Time now)
{
    g_autoptr(GPtrArray) intervals = g_ptr_array_new_with_free_func(g_free);
    Query *list = of_job(store, from,
                         "SELECT * FROM interval WHERE recent IN (0, 1) AND job = ? AND ends > ?"
                         " AND kind < 0",
                         interval_fields);
    query_collect(with_int(list, now), sizeof(Interval), intervals);
    for (guint i = 0; i < intervals->len; i++)
        store_save_interval(store, to, intervals->pdata[i]);
}
