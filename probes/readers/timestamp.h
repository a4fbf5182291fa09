/* Times as people and models write them. */
#pragma once

#include "base/times.h"
#include "probes/readers/stamp.h"

/* Reads text that is one time and nothing else. `zone` serves if it names none; `now` supplies a
 * missing year. A date alone gives that day's beginning, and sets `date_only`. */
bool timestamp_parse(const char *text, GTimeZone *zone, Time now, Time *time, bool *date_only,
                     GError **error);

/* A hash, never 0, of the text without its dates and times. Other numbers stay. */
uint64_t timestamp_gist(const char *text, size_t size);

/* What it takes to tell when a stamp was. */
typedef struct {
    GTimeZone *zone;
    Time now;
    DateOrder order;
    Time previous; /* the time written before this one, which settles a repeated hour */
} TimeContext;

/* The values of a `date_order` setting, and the order that one of them, or NULL, stands for. */
extern const char *const date_order_names[];
DateOrder date_order_named(const char *name);

/* The stamp must have a date. With no time of day it gives that day's beginning in the context's
 * zone. An ambiguous stamp gets an error that names the setting that settles it. */
bool timestamp_resolve(const Stamp *stamp, const TimeContext *context, Time *time, GError **error);
