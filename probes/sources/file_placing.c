#include "probes/sources/file_placing.h"

#include <string.h>

#include "base/zone.h"
#include "probes/readers/timestamp.h"
#include "probes/sighting.h"

Span time_in_name(const char *path, GTimeZone *zone, Time now)
{
    Stamp stamp;
    Time time;
    if (!stamp_find_in_name(path, &stamp) ||
        !timestamp_resolve(&stamp, &(TimeContext){zone, now}, &time, nullptr) || time > now + DAY)
        return (Span){};
    return stamp.has_clock ? (Span){time, time + 1} : zone_day(zone, time);
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const Neighbour *)left)->name, ((const Neighbour *)right)->name);
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(*(const Time *)left, *(const Time *)right);
}

/* A part may be named for the start of its week, or for the day after its entries, as logrotate
 * does it. It is taken to lie around its name as its neighbour does. */
static Span widened(Span named, const Neighbour *like)
{
    if (!like || !like->named.until)
        return named;
    if (like->held.from < like->named.from)
        named.from -= like->named.from - like->held.from + HOUR;
    if (like->held.until > like->named.until)
        named.until += like->held.until - like->named.until + HOUR;
    return named;
}

/* The last of the sorted times that is before `limit`, or TIME_NONE. */
static Time last_before(const GArray *times, Time limit)
{
    guint count = 0;
    for (guint end = times->len; count < end;) {
        guint middle = count + (end - count) / 2;
        if (g_array_index(times, Time, middle) < limit)
            count = middle + 1;
        else
            end = middle;
    }
    return count ? g_array_index(times, Time, count - 1) : TIME_NONE;
}

static Span between(const Neighbour *earlier, const Neighbour *later, Span unknown)
{
    Time from = earlier ? earlier->held.until : unknown.from;
    Time until = later ? later->held.from : unknown.until;
    return (Span){MIN(from, until), MAX(MAX(from, until), MIN(from, until) + 1)};
}

/* Collects the readable files' last times, in order of name. Returns 1 if they rise with the
 * names, -1 if they fall, and 0 if the names say nothing of time. */
static int direction_of(const GArray *neighbours, GArray *ends)
{
    bool rises = false, falls = false;
    for (guint i = 0; i < neighbours->len; i++) {
        Time end = g_array_index(neighbours, Neighbour, i).held.until;
        Time previous = ends->len ? g_array_index(ends, Time, ends->len - 1) : end;
        if (!end)
            continue;
        rises |= end > previous;
        falls |= end < previous;
        g_array_append_val(ends, end);
    }
    return rises - falls;
}

void place_among_neighbours(GArray *neighbours, bool are_parts, Span unknown)
{
    g_array_sort(neighbours, by_name);
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(Time));
    int direction = direction_of(neighbours, ends);
    g_array_sort(ends, by_time);

    const Neighbour *before = nullptr;
    for (guint i = 0, next = 0; i < neighbours->len; i++) {
        Neighbour *file = &g_array_index(neighbours, Neighbour, i);
        before = file->held.until ? file : before;
        if (!file->is_sought)
            continue;
        next = MAX(next, i);
        while (next < neighbours->len && !g_array_index(neighbours, Neighbour, next).held.until)
            next++;
        const Neighbour *after =
            next < neighbours->len ? &g_array_index(neighbours, Neighbour, next) : nullptr;

        if (file->named.until)
            file->gap = are_parts ? widened(file->named, before ? before : after) : file->named;
        else if (file->modified && file->modified <= unknown.until + CLOCK_TOLERANCE)
            file->gap = (Span){last_before(ends, file->modified), file->modified};
        else if (direction)
            file->gap =
                direction > 0 ? between(before, after, unknown) : between(after, before, unknown);
        else
            file->gap = unknown;
        file->gap.from = MAX(file->gap.from, 1);
    }
}
