/* Instants and durations in whole seconds, and how they are written. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef int64_t Time; /* since the epoch */
typedef int64_t Seconds;

constexpr Seconds MINUTE = 60;
constexpr Seconds HOUR = 60 * MINUTE;
constexpr Seconds DAY = 24 * HOUR;
constexpr int JULIAN_DAY_OF_EPOCH = 719163; /* GDate's number for 1970-01-01 */

constexpr Time TIME_NONE = 0; /* not stated, so that zeroed structs state nothing */
/* A time that never comes, or a limit that is off. Small enough to be added to a time. */
constexpr int64_t NEVER = (int64_t)1 << 60;

/* For qsort and its kin. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
int compare_int64(const void *left, const void *right);

/* The lower median, or 0 of none. Sorts them. */
Seconds median_of(Seconds *values, size_t count);

typedef struct {
    Time from, until;
} Span;

/* Returned by value, so that a call can stand in an argument list: time_iso(now).text */
typedef struct {
    char text[48];
} TimeText;

/* The only look at the wall clock. Everything else takes `now` as an argument. */
Time time_now();

TimeText time_iso(Time time);                    /* 2026-10-01T07:08:00Z */
TimeText time_date(Time time, GTimeZone *zone);  /* 2026-10-01 */
TimeText time_local(Time time, GTimeZone *zone); /* Thu 1 Oct 07:08 EDT */
TimeText time_ago(Time time, Time now);          /* 3 h ago, in 5 min */
TimeText time_format(Time time, GTimeZone *zone, const char *strftime_format);

/* Reads 90s, 100m, 1h30m, 2 days. A bare number is refused: its unit would be a guess. */
bool duration_parse(const char *text, Seconds *duration, GError **error);
TimeText duration_text(Seconds duration); /* its two largest units: 1 h 40 min */
