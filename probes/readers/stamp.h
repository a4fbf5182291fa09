/* The spelling of dates and times. A stamp is what was written; timestamp.h says when that was. */
#pragma once

#include "probes/readers/zone_mention.h"

typedef enum {
    ORDER_UNKNOWN,
    ORDER_DAY_FIRST,
    ORDER_MONTH_FIRST,
} DateOrder;

typedef struct {
    bool has_date, has_clock;
    int year;       /* 0 if it is left out */
    int month, day; /* as if the month came first, where either might */
    bool either_order;
    DateOrder shows; /* the order that a date such as 25/03/2026 gives away */
    int clock;       /* seconds since midnight */
    ZoneMention zone;
} Stamp;

/* Each steps over what it reads. The first takes a date, a time of day or both; the second,
 * seconds, milliseconds, microseconds or nanoseconds since 1970. */
bool stamp_take(Slice *text, Stamp *stamp);
bool stamp_take_epoch(Slice *text, Stamp *stamp);

/* Finds the first date or time that is not part of a longer word, a path or a URL. */
bool stamp_find(Slice text, Stamp *stamp, Slice *where);

/* Finds the last date in a path, with its time if it has one: logs/run_2026-10-01_07-08-00.log */
bool stamp_find_in_name(const char *name, Stamp *stamp);

/* Gives a time of day the date of `day`, and its zone too if it names none. */
void stamp_set_day(Stamp *stamp, const Stamp *day);

uint64_t stamp_hash(uint64_t hash, const Stamp *stamp);

static inline bool stamp_is_stated(const Stamp *stamp)
{
    return stamp->has_date || stamp->has_clock;
}

static inline bool stamp_is_full(const Stamp *stamp)
{
    return stamp->has_date && stamp->has_clock;
}
