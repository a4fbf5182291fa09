#include "monitor/schedule/zone_period.h"

#include "base/zone.h"

/* GLib numbers a zone's periods, scanning them all each time, but does not tell their ends. */
static int period_number(GTimeZone *zone, Time time)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);
}

/* The last second of the period that holds `inside`, going towards `limit`. */
static Time find_edge(GTimeZone *zone, Time inside, Time limit)
{
    int number = period_number(zone, inside);
    Time leap = limit > inside ? 256 * DAY : -256 * DAY;
    Time outside = period_number(zone, inside + leap) != number ? inside + leap : limit;
    while (ABS(outside - inside) > 1) {
        Time middle = inside + (outside - inside) / 2;
        *(period_number(zone, middle) == number ? &inside : &outside) = middle;
    }
    return inside;
}

static ZonePeriod find_period(GTimeZone *zone, Time time)
{
    ZonePeriod period = {
        .from = find_edge(zone, time, -NEVER - 1),
        .until = find_edge(zone, time, NEVER) + 1,
        .offset = zone_offset(zone, time),
    };
    period.shift = period.offset - zone_offset(zone, period.from - 1);
    return period;
}

ZonePeriod zone_period_at(GTimeZone *zone, Time time)
{
    static GHashTable *zones;
    if (!zones)
        zones = g_hash_table_new(nullptr, nullptr);
    GArray *known = g_hash_table_lookup(zones, zone);
    if (!known) {
        known = g_array_new(FALSE, FALSE, sizeof(ZonePeriod));
        g_hash_table_insert(zones, g_time_zone_ref(zone), known);
    }

    for (guint i = known->len; i-- > 0;) {
        const ZonePeriod *period = &g_array_index(known, ZonePeriod, i);
        if (period->from <= time && time < period->until)
            return *period;
    }
    ZonePeriod period = find_period(zone, time);
    g_array_append_val(known, period);
    return period;
}
