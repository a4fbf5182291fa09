#include "monitor/store/history.h"

#include "monitor/judge/plan.h"
#include "monitor/store/query.h"

static const Field slot_fields[] = {
    FIELD(Slot, time),
    FIELD(Slot, ordinal),
    FIELD(Slot, opens),
    FIELD(Slot, deadline),
    FIELD_AS(Slot, verdict.state, "state"),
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

static const Field sighting_fields[] = {
    FIELD_AS(Observation, what.time, "time"),
    FIELD(Observation, serial),
    FIELD(Observation, probe),
    FIELD_AS(Observation, what.key, "key"),
    FIELD_AS(Observation, what.start, "start"),
    FIELD_AS(Observation, what.deadline, "deadline"),
    FIELD_AS(Observation, what.day_end, "day_end"),
    FIELD_AS(Observation, what.progress_since, "progress_since"),
    FIELD_AS(Observation, what.outcome, "outcome"),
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

static const Field stretch_fields[] = {
    FIELD(Stretch, kind),
    FIELD_AS(Stretch, from, "begins"),
    FIELD_AS(Stretch, until, "ends"),
    {0},
};

static Query *of_job(Store *store, int64_t job, const char *sql, const Field *fields)
{
    return with_int(query(store, sql, fields), job);
}

/* Rows are walked from the newest back: first those to judge, then their context. Either part ends
 * before a row that, like all before it, does not reach the part's threshold. */
typedef struct {
    Time threshold;
    Time time, opens; /* of the earliest row so far */
    bool anchored;    /* that row holds the threshold */
    bool in_context;
} Walk;

static bool part_ends_before(const Walk *walk, const Slot *row)
{
    return walk->anchored && row->time < walk->time && row->carry.reach < walk->threshold;
}

/* Returns the time from which evidence is needed. */
static Time widen_slots(Store *store, Ledger *ledger, Time from)
{
    Time era = ledger->record.era;
    g_autoptr(Query) rows = with_int(
        of_job(store, ledger->record.id,
               "SELECT * FROM slot WHERE job = ? AND time >= ? ORDER BY time DESC, ordinal DESC",
               slot_fields),
        era);
    Walk walk = {.threshold = from};

    for (Slot row = {0}; query_row(rows, &row);) {
        g_autofree char *reason = row.reason;
        if (!walk.in_context && part_ends_before(&walk, &row)) {
            ledger->judged_from = walk.time;
            ledger->before = row.carry;
            walk.threshold = walk.opens;
            walk.in_context = true;
        }
        if (walk.in_context && part_ends_before(&walk, &row))
            return walk.opens;
        walk.time = row.time;
        walk.opens = row.opens;
        walk.anchored = row.ordinal != ROW_SILENCE && row.opens <= walk.threshold;
        if (row.time < ledger->loaded_from) {
            g_ptr_array_add(ledger->slots, g_memdup2(&row, sizeof row));
            reason = NULL;
        }
    }
    if (!walk.in_context) {
        ledger->judged_from = era;
        ledger->before = (Carry){0};
    }
    return era - HISTORY_MARGIN;
}

/* Coverage must go back to the beginning of a silence that runs into the window. */
static Time stretches_needed_from(const Ledger *ledger)
{
    if (ledger->job->max_silence == NEVER || ledger->loaded_from == NEVER)
        return ledger->loaded_from;
    return MIN(ledger->loaded_from, ledger->last_sign);
}

void store_widen(Store *store, Ledger *ledger, Time from)
{
    int64_t job = ledger->record.id;
    Time old_edge = ledger->loaded_from, old_stretch_edge = stretches_needed_from(ledger);
    Time edge = widen_slots(store, ledger, from);
    if (edge < old_edge) {
        ledger->loaded_from = edge;
        Query *sightings = of_job(
            store, job,
            "SELECT * FROM sighting WHERE job = ? AND time >= ? AND time < ? AND probe BETWEEN 0 AND ?",
            sighting_fields);
        query_collect(with_int(with_int(with_int(sightings, edge), old_edge), PROBE_COUNT - 1),
                      sizeof(Observation), ledger->observations);

        if (ledger->job->max_silence != NEVER)
            ledger->last_sign = store_last_sign(store, job, edge);
        Query *stretches =
            of_job(store, job, "SELECT * FROM stretch WHERE job = ? AND ends >= ? AND ends < ?",
                   stretch_fields);
        query_collect(with_int(with_int(stretches, stretches_needed_from(ledger)),
                               old_stretch_edge + (old_stretch_edge == NEVER)),
                      sizeof(Stretch), ledger->stretches);
    }
    ledger_sort(ledger);
}

void store_load_delays(Store *store, Ledger *ledger)
{
    Query *delays =
        of_job(store, ledger->record.id,
               "SELECT delay FROM slot WHERE job = ? AND time < ? AND ordinal = 0 AND delay >= 0"
               " ORDER BY time DESC LIMIT ?",
               NULL);
    with_int(with_int(delays, ledger->judged_from), DELAYS_REMEMBERED);
    ledger->delays = g_array_new(FALSE, FALSE, sizeof(Seconds));
    while (query_row(delays, NULL)) {
        Seconds delay = query_int(delays, 0);
        g_array_prepend_val(ledger->delays, delay);
    }
}

Time store_last_sign(Store *store, int64_t job, Time time)
{
    Query *sign = of_job(
        store, job,
        "SELECT time FROM sighting WHERE job = ? AND time < ? AND NOT flags & ? AND outcome != ?"
        " ORDER BY time DESC LIMIT 1",
        NULL);
    return query_run(with_int(with_int(with_int(sign, time), SIGHTING_HINTS), OUTCOME_SKIPPED));
}

Observation *store_last_observation(Store *store, int64_t job, ProbeId probe, Time time)
{
    g_autoptr(Observation) last = g_new0(Observation, 1);
    g_autoptr(Query) find =
        of_job(store, job,
               "SELECT * FROM sighting WHERE job = ? AND time <= ? AND probe = ? AND NOT flags & ?"
               " ORDER BY time DESC, serial DESC LIMIT 1",
               sighting_fields);
    with_int(with_int(with_int(find, time), probe), SIGHTING_HINTS);
    return query_row(find, last) ? g_steal_pointer(&last) : NULL;
}

void store_save_stretch(Store *store, int64_t job, const Stretch *stretch)
{
    query_run(
        with_fields(of_job(store, job, "REPLACE INTO stretch VALUES (?, :ends, :kind, :begins)",
                           stretch_fields),
                    stretch));
}

void store_delete_stretch(Store *store, int64_t job, const Stretch *stretch)
{
    query_run(with_fields(
        of_job(
            store, job,
            "DELETE FROM stretch WHERE job = ? AND ends = :ends AND kind = :kind AND begins = :begins",
            stretch_fields),
        stretch));
}

static void delete_dropped(Store *store, const Ledger *ledger)
{
    int64_t job = ledger->record.id;
    for (guint i = 0; i < ledger->dropped_slots->len; i++)
        query_run(with_fields(
            of_job(store, job,
                   "DELETE FROM slot WHERE job = ? AND time = :time AND ordinal = :ordinal",
                   slot_fields),
            ledger->dropped_slots->pdata[i]));
    for (guint i = 0; i < ledger->dropped_observations->len; i++)
        query_run(with_fields(
            of_job(store, job,
                   "DELETE FROM sighting WHERE job = ? AND time = :time AND serial = :serial",
                   sighting_fields),
            ledger->dropped_observations->pdata[i]));
    for (guint i = 0; i < ledger->dropped_stretches->len; i++)
        store_delete_stretch(store, job, ledger->dropped_stretches->pdata[i]);
}

void store_save_history(Store *store, const Ledger *ledger)
{
    static const char save_slot[] =
        "REPLACE INTO slot VALUES (?, :time, :ordinal, :opens, :deadline, :state, :retry_trouble,"
        " :first_seen, :last_start, :since, :delay, :retries, :settled, :told, :reach, :open_start,"
        " :stuck_at, :retry_streak, :bad_streak, :reason)";
    static const char save_sighting[] =
        "REPLACE INTO sighting VALUES (?, :time, :serial, :probe, :key, :start, :deadline, :day_end,"
        " :progress_since, :outcome, :flags, :retries, :gist, :tree, :seen, :unseen_until,"
        " :beating_since, :file, :text)";

    int64_t job = ledger->record.id;
    delete_dropped(store, ledger);
    for (guint i = 0; i < ledger->slots->len; i++)
        if (((Slot *)ledger->slots->pdata[i])->changed)
            query_run(
                with_fields(of_job(store, job, save_slot, slot_fields), ledger->slots->pdata[i]));
    for (guint i = 0; i < ledger->observations->len; i++)
        if (((Observation *)ledger->observations->pdata[i])->changed)
            query_run(with_fields(of_job(store, job, save_sighting, sighting_fields),
                                  ledger->observations->pdata[i]));
    for (guint i = 0; i < ledger->stretches->len; i++)
        if (((Stretch *)ledger->stretches->pdata[i])->changed)
            store_save_stretch(store, job, ledger->stretches->pdata[i]);
}

void store_close_era(Store *store, int64_t job, Time era)
{
    Query *close = query(
        store, "UPDATE slot SET state = ? WHERE job = ? AND time < ? AND state IN (?, ?)", NULL);
    query_run(with_int(
        with_int(with_int(with_int(with_int(close, SLOT_UNKNOWN), job), era), SLOT_PENDING),
        SLOT_RUNNING));
}

GPtrArray *store_slots(Store *store, int64_t job, Span span, int64_t limit)
{
    GPtrArray *slots = g_ptr_array_new_with_free_func((GDestroyNotify)slot_free);
    Query *list = of_job(
        store, job,
        limit >= 0
            ? "SELECT * FROM slot WHERE job = ? AND time BETWEEN ? AND ? ORDER BY time, ordinal LIMIT ?"
            : "SELECT * FROM (SELECT * FROM slot WHERE job = ? AND time BETWEEN ? AND ?"
              " ORDER BY time DESC, ordinal DESC LIMIT ?) ORDER BY time, ordinal",
        slot_fields);
    query_collect(with_int(with_int(with_int(list, span.from), span.until), ABS(limit)),
                  sizeof(Slot), slots);
    return slots;
}

GPtrArray *store_pauses(Store *store, int64_t job, Time time)
{
    GPtrArray *pauses = g_ptr_array_new_with_free_func(g_free);
    Query *list = of_job(
        store, job, "SELECT * FROM stretch WHERE job = ? AND ends > ? AND kind = ? ORDER BY begins",
        stretch_fields);
    query_collect(with_int(with_int(list, time), STRETCH_PAUSE), sizeof(Stretch), pauses);
    return pauses;
}

void store_delete_history(Store *store, int64_t job, Time rows_before, Time evidence_before,
                          bool keep_pauses)
{
    query_run(with_int(of_job(store, job, "DELETE FROM slot WHERE job = ? AND time < ?", NULL),
                       rows_before));
    query_run(with_int(of_job(store, job, "DELETE FROM sighting WHERE job = ? AND time < ?", NULL),
                       evidence_before));
    Query *stretches =
        of_job(store, job,
               "DELETE FROM stretch WHERE job = ? AND ends < ? AND NOT (? AND kind = ?)", NULL);
    query_run(with_int(with_int(with_int(stretches, evidence_before), keep_pauses), STRETCH_PAUSE));
}
