/* Loading a window's window. This is the hot path, so each part is asked by itself, and the old
 * one only if the window reaches it. */
#include "monitor/judge/window_rules.h"
#include "monitor/store/history.h"
#include "monitor/store/rows.h"

/* A query whose first two `?` are the job and the part. */
static Query *in_part(Store *store, const JobRecord *job, int recent, const char *sql,
                      const Field *fields)
{
    return with_int(of_job(store, job->id, sql, fields), recent);
}

/* Returns whether the walk has ended. */
static bool walk_part(Store *store, Window *window, int recent, WindowWalk *walk)
{
    g_autoptr(Query) rows = in_part(store, &window->record, recent,
                                    "SELECT * FROM slot WHERE job = ? AND recent = ? AND time >= ?"
                                    " ORDER BY time DESC, ordinal DESC",
                                    slot_fields);
    with_int(rows, window->record.final_before);

    for (Slot row = {}; query_row(rows, &row);) {
        g_autoptr(Slot) slot = g_memdup2(&row, sizeof row);
        if (!window_walk(walk, window, slot))
            return true;
        if (slot->time < window->loaded_from)
            g_ptr_array_add(window->slots, g_steal_pointer(&slot));
    }
    return false;
}

/* Returns the time from which evidence is needed. */
static Time widen_slots(Store *store, Window *window, Time from)
{
    WindowWalk walk = {.threshold = from};
    if (walk_part(store, window, 1, &walk) ||
        (window->record.archived && walk_part(store, window, 0, &walk)))
        return walk.opens;
    if (!walk.in_context) {
        window->judged_from = window->record.final_before;
        window->before = (Carry){};
    }
    return window->record.final_before - HISTORY_MARGIN;
}

/* `sql` takes the job, the part and the two ends of the span. */
static void collect(Store *store, const JobRecord *job, Span span, const char *sql,
                    const Field *fields, size_t size, GPtrArray *rows)
{
    for (int recent = job->archived && span.from < job->archived ? 0 : 1; recent <= 1; recent++)
        query_collect(
            with_int(with_int(in_part(store, job, recent, sql, fields), span.from), span.until),
            size, rows);
}

/* Coverage must go back to the beginning of a silence that runs into the window. */
static Time intervals_needed_from(const Window *window)
{
    if (window->job->max_silence == NEVER || window->loaded_from == NEVER)
        return window->loaded_from;
    return MIN(window->loaded_from, window->last_sign);
}

void store_widen(Store *store, Window *window, Time from)
{
    const JobRecord *job = &window->record;
    Time old_edge = window->loaded_from, old_interval_edge = intervals_needed_from(window);
    Time edge = widen_slots(store, window, from);
    if (edge < old_edge) {
        window->loaded_from = edge;
        guint known = window->observations->len;
        collect(store, job, (Span){edge, old_edge},
                "SELECT * FROM sighting WHERE job = ? AND recent = ? AND time >= ? AND time < ?",
                sighting_fields, sizeof(Observation), window->observations);
        for (guint i = known; i < window->observations->len; i++)
            store_link_observation(store, window, window->observations->pdata[i]);

        if (window->job->max_silence != NEVER)
            window->last_sign = store_last_sign(store, job, edge);
        /* One that has not ended lasts until NEVER itself. */
        collect(
            store, job,
            (Span){intervals_needed_from(window), old_interval_edge + (old_interval_edge == NEVER)},
            "SELECT * FROM interval WHERE job = ? AND recent = ? AND ends >= ? AND ends < ?",
            interval_fields, sizeof(Interval), window->intervals);
    }
    window_sort(window);
}

Time store_last_sign(Store *store, const JobRecord *job, Time time)
{
    Time sign = TIME_NONE;
    for (int recent = 1; recent >= 0 && !sign; recent--) {
        Query *find = in_part(store, job, recent,
                              "SELECT time FROM sighting WHERE job = ? AND recent = ? AND time < ?"
                              " AND NOT flags & ? AND outcome != ? ORDER BY time DESC LIMIT 1",
                              nullptr);
        sign = query_run(with_int(with_int(with_int(find, time), SIGHTING_HINTS), OUTCOME_SKIPPED));
    }
    return sign;
}
