#include "probes/readers/timestamp.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/zone.h"
#include "probes/sighting.h"

constexpr int AVERAGE_YEAR = 31556952;

const char *const date_order_names[] = {"dmy", "mdy", nullptr};

DateOrder date_order_named(const char *name)
{
    if (!name)
        return ORDER_UNKNOWN;
    return g_ascii_strcasecmp(name, "dmy") == 0 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}

/* NEVER if there is no such day. */
static Time midnight_of(int64_t year, int month, int day)
{
    if (!g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year))
        return NEVER;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    return ((Time)g_date_get_julian(&date) - JULIAN_DAY_OF_EPOCH) * DAY;
}

/* A date with no year is the latest such day that is not clearly ahead. */
static Time latest_midnight_of(int month, int day, Time now)
{
    int64_t year = 1971 + now / AVERAGE_YEAR;
    while (year > 1971 && midnight_of(year, month, day) > now + 2 * DAY)
        year--;
    return midnight_of(year, month, day);
}

static Time instant_in(GTimeZone *zone, Time wall, const TimeContext *context)
{
    Time instants[2];
    if (zone == zone_utc())
        return wall;
    bool second_pass = zone_instants(zone, wall, instants) == 2 &&
                       instants[0] < context->previous && context->previous <= instants[1] &&
                       instants[1] <= context->now + CLOCK_TOLERANCE;
    return instants[second_pass];
}

bool timestamp_resolve(const Stamp *stamp, const TimeContext *context, Time *time, GError **error)
{
    if (stamp->either_order && context->order == ORDER_UNKNOWN)
        return fail(error,
                    "in the date %02d/%02d either number may be the day; "
                    "set `date_order` to \"dmy\" or \"mdy\"",
                    stamp->month, stamp->day);
    bool swap = stamp->either_order && context->order == ORDER_DAY_FIRST;
    int month = swap ? stamp->day : stamp->month, day = swap ? stamp->month : stamp->day;
    Time wall = stamp->year ? midnight_of(stamp->year, month, day)
                            : latest_midnight_of(month, day, context->now);
    if (wall == NEVER)
        return fail(error, "there is no day %d in month %d", day, month);

    GTimeZone *zone = context->zone;
    Seconds offset = 0;
    wall += stamp->clock;
    if (stamp->has_clock &&
        !zone_mention_resolve(&stamp->zone, context->zone, wall, &zone, &offset, error))
        return false;
    *time = zone ? instant_in(zone, wall, context) : wall - offset;
    return true;
}

bool timestamp_parse(const char *text, GTimeZone *zone, Time now, Time *time, bool *date_only,
                     GError **error)
{
    Slice rest = slice_trim(slice_of(text), " \t\r\n");
    Stamp stamp;
    slice_take(&rest, "@");
    if (!(stamp_take_epoch(&rest, &stamp) || stamp_take(&rest, &stamp)) || !stamp.has_date ||
        !slice_is_empty(rest))
        return fail(error, "\"%s\" is not a time such as 2026-10-01 07:08", text);
    if (stamp.either_order)
        return fail(error, "in \"%s\" either number may be the day; put the year first", text);
    if (date_only)
        *date_only = !stamp.has_clock;
    return timestamp_resolve(&stamp, &(TimeContext){.zone = zone, .now = now}, time, error);
}

uint64_t timestamp_gist(const char *text, size_t size)
{
    uint64_t gist = 0;
    for (Slice rest = {text, text + size}; !slice_is_empty(rest);) {
        Stamp stamp;
        Slice time;
        if (!stamp_find(rest, &stamp, &time))
            time = (Slice){rest.end, rest.end};
        Slice kept = slice_trim((Slice){rest.at, time.at}, " \t\r\n");
        if (!slice_is_empty(kept))
            gist = hash_bytes(gist, kept.at, slice_size(kept));
        rest.at = time.end;
    }
    return gist ? gist : 1;
}
