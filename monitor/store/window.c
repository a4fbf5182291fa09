/* Loading a ledger's window. This is the hot path, so each shelf is asked by itself, and the old
 * one only if the window reaches it. */
#include "monitor/store/history.h"
#include "monitor/store/rows.h"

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

/* A query whose first two `?` are the job and the shelf. */
static Query *on_shelf(Store *store, const JobRecord *job, int recent, const char *sql,
                       const Field *fields)
{
    return with_int(of_job(store, job->id, sql, fields), recent);
}

/* Returns whether the walk has ended. */
static bool walk_shelf(Store *store, Ledger *ledger, int recent, Walk *walk)
{
    g_autoptr(Query) rows = on_shelf(store, &ledger->record, recent,
                                     "SELECT * FROM slot WHERE job = ? AND recent = ? AND time >= ?"
                                     " ORDER BY time DESC, ordinal DESC",
                                     slot_fields);
    with_int(rows, ledger->record.era);

    for (Slot row = {0}; query_row(rows, &row);) {
        g_autofree char *reason = row.reason;
        if (!walk->in_context && part_ends_before(walk, &row)) {
            ledger->judged_from = walk->time;
            ledger->before = row.carry;
            walk->threshold = walk->opens;
            walk->in_context = true;
        }
        if (walk->in_context && part_ends_before(walk, &row))
            return true;
        walk->time = row.time;
        walk->opens = row.opens;
        walk->anchored = row.ordinal != ROW_SILENCE && row.opens <= walk->threshold;
        if (row.time < ledger->loaded_from) {
            g_ptr_array_add(ledger->slots, g_memdup2(&row, sizeof row));
            reason = NULL;
        }
    }
    return false;
}

/* Returns the time from which evidence is needed. */
static Time widen_slots(Store *store, Ledger *ledger, Time from)
{
    Walk walk = {.threshold = from};
    if (walk_shelf(store, ledger, 1, &walk) ||
        (ledger->record.shelved && walk_shelf(store, ledger, 0, &walk)))
        return walk.opens;
    if (!walk.in_context) {
        ledger->judged_from = ledger->record.era;
        ledger->before = (Carry){0};
    }
    return ledger->record.era - HISTORY_MARGIN;
}

/* `sql` takes the job, the shelf and the two ends of the span. */
static void collect(Store *store, const JobRecord *job, Span span, const char *sql,
                    const Field *fields, size_t size, GPtrArray *rows)
{
    for (int recent = job->shelved && span.from < job->shelved ? 0 : 1; recent <= 1; recent++)
        query_collect(
            with_int(with_int(on_shelf(store, job, recent, sql, fields), span.from), span.until),
            size, rows);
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
    const JobRecord *job = &ledger->record;
    Time old_edge = ledger->loaded_from, old_stretch_edge = stretches_needed_from(ledger);
    Time edge = widen_slots(store, ledger, from);
    if (edge < old_edge) {
        ledger->loaded_from = edge;
        collect(store, job, (Span){edge, old_edge},
                "SELECT * FROM sighting WHERE job = ? AND recent = ? AND time >= ? AND time < ?",
                sighting_fields, sizeof(Observation), ledger->observations);

        if (ledger->job->max_silence != NEVER)
            ledger->last_sign = store_last_sign(store, job, edge);
        /* One that has not ended lasts until NEVER itself. */
        collect(
            store, job,
            (Span){stretches_needed_from(ledger), old_stretch_edge + (old_stretch_edge == NEVER)},
            "SELECT * FROM stretch WHERE job = ? AND recent = ? AND ends >= ? AND ends < ?",
            stretch_fields, sizeof(Stretch), ledger->stretches);
    }
    ledger_sort(ledger);
}

Time store_last_sign(Store *store, const JobRecord *job, Time time)
{
    Time sign = TIME_NONE;
    for (int recent = 1; recent >= 0 && !sign; recent--) {
        Query *find = on_shelf(store, job, recent,
                               "SELECT time FROM sighting WHERE job = ? AND recent = ? AND time < ?"
                               " AND NOT flags & ? AND outcome != ? ORDER BY time DESC LIMIT 1",
                               NULL);
        sign = query_run(with_int(with_int(with_int(find, time), SIGHTING_HINTS), OUTCOME_SKIPPED));
    }
    return sign;
}
