#include "monitor/store/jobs.h"

#include "monitor/store/history.h"
#include "monitor/store/rows.h"

static const Field job_fields[] = {
    FIELD(JobRecord, id),
    FIELD(JobRecord, fingerprint),
    FIELD(JobRecord, schedule_fingerprint),
    FIELD(JobRecord, horizon),
    FIELD_AS(JobRecord, begin, "begins"),
    FIELD(JobRecord, final_before),
    FIELD(JobRecord, schedule_since),
    FIELD(JobRecord, archived),
    FIELD(JobRecord, judged),
    FIELD(JobRecord, wake),
    FIELD(JobRecord, unknown_since),
    FIELD(JobRecord, serial),
    FIELD(JobRecord, overdue_at),
    FIELD(JobRecord, fleet),
    FIELD(JobRecord, joined),
    FIELD(JobRecord, retired),
    {},
};

static const Field probe_fields[] = {
    ENUM_FIELD(ProbeRecord, kind, "kind", PROBE_KIND_COUNT),
    FIELD(ProbeRecord, fingerprint),
    FIELD(ProbeRecord, covers_from),
    FIELD(ProbeRecord, covers_until),
    FIELD(ProbeRecord, read_at),
    FIELD(ProbeRecord, tried_at),
    FIELD(ProbeRecord, failing_since),
    FIELD(ProbeRecord, idle_change),
    FIELD(ProbeRecord, error),
    FIELD(ProbeRecord, warning),
    FIELD(ProbeRecord, cursor),
    FIELD(ProbeRecord, not_before),
    FIELD(ProbeRecord, token_expires),
    FIELD(ProbeRecord, says_ok_since),
    FIELD(ProbeRecord, starts_only_until),
    FIELD(ProbeRecord, cause),
    FIELD(ProbeRecord, ends_runs_since),
    {},
};

GHashTable *store_all_jobs(Store *store)
{
    GHashTable *records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Query *all = query(store, "SELECT * FROM job", job_fields);
    for (JobRecord record = {}; query_row(all, &record);)
        g_hash_table_insert(records, g_strdup(query_text(all, 1)),
                            g_memdup2(&record, sizeof record));
    return records;
}

JobRecord store_find_job(Store *store, const char *name)
{
    JobRecord record = {};
    g_autoptr(Query) find = query(store, "SELECT * FROM job WHERE name = ?", job_fields);
    query_row(with_text(find, name), &record);
    return record;
}

void store_save_job(Store *store, const char *name, JobRecord *record)
{
    if (!record->id)
        record->id = query_run(with_text(
            query(store, "INSERT INTO job (name) VALUES (?) RETURNING id", nullptr), name));
    query_run(with_fields(
        query(
            store,
            "UPDATE job SET fingerprint = :fingerprint, schedule_fingerprint = :schedule_fingerprint,"
            " horizon = :horizon, begins = :begins,"
            " final_before = :final_before, schedule_since = :schedule_since,"
            " archived = :archived, judged = :judged, wake = :wake, unknown_since = :unknown_since,"
            " serial = :serial,"
            " overdue_at = :overdue_at, joined = :joined, retired = :retired WHERE id = :id",
            job_fields),
        record));
}

void store_join_fleet(Store *store, const JobRecord *member)
{
    query_run(with_fields(query(store, "UPDATE job SET fleet = :fleet WHERE id = :id", job_fields),
                          member));
}

GPtrArray *store_members(Store *store, int64_t fleet)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    Query *list =
        of_job(store, fleet,
               "SELECT name FROM job WHERE fleet = ? AND fleet > 0 AND NOT retired ORDER BY name",
               nullptr);
    while (query_row(list, nullptr))
        g_ptr_array_add(names, g_strdup(query_text(list, 0)));
    return names;
}

void store_rename_job(Store *store, const char *old, const char *name)
{
    Query *rename = of_job(store, store_find_job(store, old).id,
                           "UPDATE OR IGNORE job SET name = ?3 || substr(name, length(?2) + 1)"
                           " WHERE id = ?1 OR fleet = ?1",
                           nullptr);
    query_run(with_text(with_text(rename, old), name));
}

char *store_first_expiry(Store *store, Time *expires)
{
    g_autoptr(Query) find =
        query(store,
              "SELECT name, token_expires FROM probe JOIN job ON job.id = probe.job"
              " WHERE token_expires > 0 AND job.fingerprint AND NOT job.fleet"
              " ORDER BY token_expires LIMIT 1",
              nullptr);
    if (!query_row(find, nullptr))
        return nullptr;
    *expires = query_int(find, 1);
    return g_strdup(query_text(find, 0));
}

char *store_replace_schedule(Store *store, int64_t job, const char *text)
{
    Query *find =
        query(store, "SELECT schedule FROM job WHERE id = ? AND schedule NOT NULL", nullptr);
    char *old = query_row(with_int(find, job), nullptr) ? g_strdup(query_text(find, 0)) : nullptr;
    query_done(find);
    query_run(with_int(
        with_text(query(store, "UPDATE job SET schedule = ? WHERE id = ?", nullptr), text), job));
    return old;
}

void store_load_probes(Store *store, Window *window)
{
    Query *all = with_int(query(store, "SELECT * FROM probe WHERE job = ?", probe_fields),
                          window->record.id);
    for (ProbeRecord record = {}; query_row(all, &record);) {
        uint64_t id = query_int(all, 1);
        if (id < MOST_PROBES)
            *window_probe(window, (guint)id) = record;
        else
            probe_record_clear(&record);
    }
    window_match_probes(window);
}

void store_save_probes(Store *store, const Window *window)
{
    for (guint id = 0; id < window->probe_count; id++) {
        if (!window->probes[id].changed)
            continue;
        Query *save = query(
            store,
            "INSERT INTO probe VALUES (?, ?, :fingerprint, :covers_from, :covers_until, :read_at,"
            " :tried_at, :failing_since, :idle_change, :error, :warning, :cursor, :kind,"
            " :not_before, :token_expires, :says_ok_since, :starts_only_until, :cause,"
            " :ends_runs_since)"
            " ON CONFLICT DO UPDATE SET fingerprint = :fingerprint, covers_from = :covers_from,"
            " covers_until = :covers_until, read_at = :read_at, tried_at = :tried_at,"
            " failing_since = :failing_since, idle_change = :idle_change, error = :error,"
            " warning = :warning, cursor = :cursor, not_before = :not_before,"
            " token_expires = :token_expires, says_ok_since = :says_ok_since,"
            " starts_only_until = :starts_only_until, cause = :cause,"
            " ends_runs_since = :ends_runs_since",
            probe_fields);
        query_run(
            with_fields(with_int(with_int(save, window->record.id), id), &window->probes[id]));
    }
}

static JobRecord judge_again_from(Store *store, const char *name, Time time)
{
    JobRecord record = store_find_job(store, name);
    record.judged = MIN(record.judged, time);
    record.wake = TIME_NONE;
    store_save_job(store, name, &record);
    return record;
}

void store_add_pause(Store *store, const char *name, Span pause)
{
    JobRecord job = judge_again_from(store, name, pause.from);
    store_save_interval(store, &job, &(Interval){INTERVAL_PAUSE, pause.from, pause.until});
}

Time store_end_pause(Store *store, const char *name, Time now)
{
    JobRecord job = judge_again_from(store, name, now);
    g_autoptr(GPtrArray) pauses = store_pauses(store, job.id, now);
    Time first = pauses->len ? ((Interval *)pauses->pdata[0])->from : NEVER;
    for (guint i = 0; i < pauses->len; i++) {
        Interval *pause = pauses->pdata[i];
        if (first <= now && pause->from > now)
            break;
        store_delete_interval(store, &job, pause);
        pause->until = now;
        if (pause->from < now)
            store_save_interval(store, &job, pause);
    }
    return first;
}

void store_reset_job(Store *store, const char *name, Time retired)
{
    JobRecord record = {.id = store_find_job(store, name).id, .retired = retired};
    query_run(with_int(query(store, "DELETE FROM probe WHERE job = ?", nullptr), record.id));
    store_delete_history(store, record.id, NEVER + 1, NEVER + 1, true);
    store_save_job(store, name, &record);
}

void store_prune(Store *store, JobRecord *record, Time cutoff)
{
    /* The oldest row that stays keeps the evidence that came early for it. */
    store_delete_history(store, record->id, cutoff, cutoff - HISTORY_MARGIN, false);
    query_run(with_int(
        with_int(query(store,
                       "DELETE FROM incident WHERE resolved BETWEEN 1 AND ? AND job IN (0, ?)",
                       nullptr),
                 cutoff),
        record->id));

    g_autoptr(GPtrArray) kept = store_slots(store, record->id, (Span){cutoff, NEVER}, 1);
    Time first = kept->len ? ((Slot *)kept->pdata[0])->time : cutoff;
    record->final_before = MAX(record->final_before, cutoff);
    record->horizon = MAX(record->horizon, first);
    record->begin = MAX(record->begin, first);
}
