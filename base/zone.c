#include "base/zone.h"

#include <string.h>

#include "base/error.h"
#include "base/spelling.h"

/* Zones are the lines "Z NAME …" of this file, and their aliases "L TARGET NAME". */
#define ZONE_INDEX "/usr/share/zoneinfo/tzdata.zi"

static char *nearest_zone_name(const char *name)
{
    g_autofree char *index = nullptr;
    if (!g_file_get_contents(ZONE_INDEX, &index, nullptr, nullptr))
        return nullptr;

    Spelling spelling = {.typed = name};
    char *lines = nullptr;
    for (char *line = strtok_r(index, "\n", &lines); line; line = strtok_r(nullptr, "\n", &lines)) {
        if (g_str_has_prefix(line, "L ")) {
            spelling_consider(&spelling, strrchr(line, ' ') + 1);
        } else if (g_str_has_prefix(line, "Z ")) {
            line[2 + strcspn(line + 2, " ")] = '\0';
            spelling_consider(&spelling, line + 2);
        }
    }
    return g_strdup(spelling.nearest);
}

/* GLib also takes paths and POSIX rules, by which "UTC+2" lies two hours west. */
static GTimeZone *load_named_zone(const char *name)
{
    bool is_name = g_ascii_isalpha(name[0]) && !strchr(name, '.') && !strchr(name, ',') &&
                   (strchr(name, '/') || !strpbrk(name, "+-0123456789"));
    return is_name ? g_time_zone_new_identifier(name) : nullptr;
}

GTimeZone *zone_find(const char *name, GError **error)
{
    static GHashTable *loaded;
    if (g_ascii_strcasecmp(name, "UTC") == 0)
        return zone_utc();
    if (!loaded)
        loaded = g_hash_table_new(g_str_hash, g_str_equal);

    GTimeZone *zone = g_hash_table_lookup(loaded, name);
    if (zone)
        return zone;

    zone = load_named_zone(name);
    g_autofree char *nearest = zone ? nullptr : nearest_zone_name(name);
    if (nearest && g_ascii_strcasecmp(nearest, name) == 0)
        zone = g_time_zone_new_identifier(nearest);

    if (zone)
        g_hash_table_insert(loaded, g_strdup(name), zone);
    else if (nearest)
        fail_usage(error, "unknown time zone \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        fail_usage(error, "unknown time zone \"%s\"; use an IANA name such as Europe/Berlin", name);
    return zone;
}

GTimeZone *zone_utc()
{
    static GTimeZone *utc;
    if (!utc)
        utc = g_time_zone_new_utc();
    return utc;
}

Seconds zone_offset(GTimeZone *zone, Time time)
{
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time));
}

/* GLib's own choice in a repeated hour differs from zone to zone, so both offsets are tried. */
int zone_instants(GTimeZone *zone, Time wall, Time instants[2])
{
    Seconds before = zone_offset(zone, wall - DAY), after = zone_offset(zone, wall + DAY);
    int count = 0;
    if (before == after || zone_offset(zone, wall - before) == before)
        instants[count++] = wall - before;
    if (before != after && zone_offset(zone, wall - after) == after)
        instants[count++] = wall - after;
    if (count)
        return count;

    Time early = wall - after, late = wall - before;
    while (late - early > 1) {
        Time middle = early + (late - early) / 2;
        *(zone_offset(zone, middle) == before ? &early : &late) = middle;
    }
    instants[0] = late;
    return 0;
}

Span zone_day(GTimeZone *zone, Time time)
{
    Time wall = time + zone_offset(zone, time);
    Time midnight = wall - (wall % DAY + DAY) % DAY;
    Time from[2], until[2];
    zone_instants(zone, midnight, from);
    zone_instants(zone, midnight + DAY, until);
    return (Span){from[0], until[0]};
}
