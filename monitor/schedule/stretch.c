#include "monitor/schedule/stretch.h"

#include "base/zone.h"

/* GLib numbers a zone's stretches, scanning them all each time, but does not tell their ends. */
static int stretch_number(GTimeZone *zone, Time time)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);
}

/* The last second of the stretch that holds `inside`, going towards `limit`. */
static Time find_edge(GTimeZone *zone, Time inside, Time limit)
{
    int number = stretch_number(zone, inside);
    Time leap = limit > inside ? 256 * DAY : -256 * DAY;
    Time outside = stretch_number(zone, inside + leap) != number ? inside + leap : limit;
    while (ABS(outside - inside) > 1) {
        Time middle = inside + (outside - inside) / 2;
        *(stretch_number(zone, middle) == number ? &inside : &outside) = middle;
    }
    return inside;
}

static Stretch find_stretch(GTimeZone *zone, Time time)
{
    Stretch stretch = {
        .from = find_edge(zone, time, -NEVER - 1),
        .until = find_edge(zone, time, NEVER) + 1,
        .offset = zone_offset(zone, time),
    };
    stretch.shift = stretch.offset - zone_offset(zone, stretch.from - 1);
    return stretch;
}

Stretch stretch_at(GTimeZone *zone, Time time)
{
    static GHashTable *zones;
    if (!zones)
        zones = g_hash_table_new(NULL, NULL);
    GArray *known = g_hash_table_lookup(zones, zone);
    if (!known) {
        known = g_array_new(FALSE, FALSE, sizeof(Stretch));
        g_hash_table_insert(zones, g_time_zone_ref(zone), known);
    }

    for (guint i = known->len; i-- > 0;) {
        const Stretch *stretch = &g_array_index(known, Stretch, i);
        if (stretch->from <= time && time < stretch->until)
            return *stretch;
    }
    Stretch stretch = find_stretch(zone, time);
    g_array_append_val(known, stretch);
    return stretch;
}
