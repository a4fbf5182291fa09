#include "monitor/store/sightings.h"

#include "monitor/store/rows.h"

GPtrArray *store_sightings(Store *store, Window *window, Span span, SightingFlags flags)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    Query *list = of_job(store, window->record.id,
                         "SELECT * FROM sighting WHERE recent IN (0, 1) AND job = ? AND time >= ?"
                         " AND time < ? AND NOT ~flags & ? ORDER BY recent, time, serial",
                         sighting_fields);
    query_collect(with_int(with_int(with_int(list, span.from), span.until), flags),
                  sizeof(Observation), found);
    for (guint i = 0; i < found->len; i++)
        store_link_observation(store, window, found->pdata[i]);
    return found;
}
