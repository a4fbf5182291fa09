/* Looking things up in the history tables. */
#include "monitor/store/history.h"

#include "monitor/store/rows.h"

Observation *store_last_observation(Store *store, Window *window, guint probe, Time time)
{
    g_autoptr(Observation) last = g_new0(Observation, 1);
    g_autoptr(Query) find = of_job(
        store, window->record.id,
        "SELECT * FROM sighting WHERE recent IN (0, 1) AND job = ? AND time <= ? AND probe = ?"
        " AND NOT flags & ? ORDER BY recent DESC, time DESC, serial DESC LIMIT 1",
        sighting_fields);
    with_int(with_int(with_int(find, time), probe), SIGHTING_HINTS);
    if (!query_row(find, last))
        return nullptr;
    store_link_observation(store, window, last);
    return g_steal_pointer(&last);
}

GPtrArray *store_slots(Store *store, int64_t job, Span span, int64_t limit)
{
    static const char first[] =
        "SELECT * FROM slot WHERE recent IN (0, 1) AND job = ? AND time BETWEEN ? AND ?"
        " ORDER BY recent, time, ordinal LIMIT ?";
    static const char last[] =
        "SELECT * FROM slot WHERE recent IN (0, 1) AND job = ? AND time BETWEEN ? AND ?"
        " ORDER BY recent DESC, time DESC, ordinal DESC LIMIT ?";

    GPtrArray *slots = g_ptr_array_new_with_free_func((GDestroyNotify)slot_free);
    Query *list = of_job(store, job, limit >= 0 ? first : last, slot_fields);
    query_collect(with_int(with_int(with_int(list, span.from), span.until), ABS(limit)),
                  sizeof(Slot), slots);
    for (guint i = 0, j = slots->len; limit < 0 && i + 1 < j; i++) {
        void *later = slots->pdata[i];
        slots->pdata[i] = slots->pdata[--j];
        slots->pdata[j] = later;
    }
    return slots;
}

GPtrArray *store_pauses(Store *store, int64_t job, Time time)
{
    GPtrArray *pauses = g_ptr_array_new_with_free_func(g_free);
    Query *list = of_job(store, job,
                         "SELECT * FROM interval WHERE recent IN (0, 1) AND job = ?"
                         " AND ends > ? AND kind = ? ORDER BY begins",
                         interval_fields);
    query_collect(with_int(with_int(list, time), INTERVAL_PAUSE), sizeof(Interval), pauses);
    return pauses;
}
