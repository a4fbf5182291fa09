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
    {0},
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
    {0},
};

const Field interval_fields[] = {
    FIELD(Interval, kind),
    FIELD_AS(Interval, from, "begins"),
    FIELD_AS(Interval, until, "ends"),
    {0},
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
    on_row(store, job, "REPLACE INTO stretch VALUES (:ends >= ?, ?, :ends, :kind, :begins)",
           interval_fields, interval);
}

void store_delete_interval(Store *store, const JobRecord *job, const Interval *interval)
{
    on_row(store, job,
           "DELETE FROM stretch WHERE recent = (:ends >= ?) AND job = ? AND ends = :ends"
           " AND kind = :kind AND begins = :begins",
           interval_fields, interval);
}

static void delete_dropped(Store *store, const Window *window)
{
    static const char delete_slot[] = "DELETE FROM slot WHERE recent = (:time >= ?) AND job = ?"
                                      " AND time = :time AND ordinal = :ordinal";
    static const char delete_sighting[] =
        "DELETE FROM sighting WHERE recent = (:time >= ?) AND job = ?"
        " AND time = :time AND serial = :serial";

    const JobRecord *job = &window->record;
    for (guint i = 0; i < window->dropped_slots->len; i++)
        on_row(store, job, delete_slot, slot_fields, window->dropped_slots->pdata[i]);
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
        " :reach, :open_start, :stuck_at, :retry_streak, :bad_streak, :reason)";
    static const char save_sighting[] =
        "REPLACE INTO sighting VALUES (:time >= ?, ?, :time, :serial, :probe, :key, :start,"
        " :deadline, :day_end, :progress_since, :outcome, :flags, :retries, :gist, :tree, :seen,"
        " :unseen_until, :beating_since, :file, :text)";

    const JobRecord *job = &window->record;
    delete_dropped(store, window);
    for (guint i = 0; i < window->slots->len; i++)
        if (((Slot *)window->slots->pdata[i])->changed)
            on_row(store, job, save_slot, slot_fields, window->slots->pdata[i]);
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
        "UPDATE sighting SET recent = 0 WHERE recent = 1 AND job = ? AND time < ?",
        "UPDATE stretch SET recent = 0 WHERE recent = 1 AND job = ? AND ends < ?",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(moves) && before > job->archived; i++)
        query_run(with_int(of_job(store, job->id, moves[i], NULL), before));
    job->archived = MAX(job->archived, before);
}

void store_close_era(Store *store, int64_t job, Time era)
{
    Query *close = query(store,
                         "UPDATE slot SET state = ? WHERE recent IN (0, 1) AND job = ? AND time < ?"
                         " AND state IN (?, ?)",
                         NULL);
    with_int(with_int(with_int(close, SLOT_UNKNOWN), job), era);
    query_run(with_int(with_int(close, SLOT_PENDING), SLOT_RUNNING));
}

void store_delete_history(Store *store, int64_t job, Time rows_before, Time evidence_before,
                          bool keep_pauses)
{
    query_run(
        with_int(of_job(store, job,
                        "DELETE FROM slot WHERE recent IN (0, 1) AND job = ? AND time < ?", NULL),
                 rows_before));
    query_run(with_int(
        of_job(store, job, "DELETE FROM sighting WHERE recent IN (0, 1) AND job = ? AND time < ?",
               NULL),
        evidence_before));
    Query *intervals = of_job(store, job,
                              "DELETE FROM stretch WHERE recent IN (0, 1) AND job = ? AND ends < ?"
                              " AND NOT (? AND kind = ?)",
                              NULL);
    query_run(
        with_int(with_int(with_int(intervals, evidence_before), keep_pauses), INTERVAL_PAUSE));
}
