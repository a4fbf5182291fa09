/* Times as they are typed on the command line. */
#pragma once

#include "base/times.h"

typedef enum {
    LOOK_BACK = -1,
    LOOK_AHEAD = 1,
} LookDirection;

/* Reads a time, a date, "now", "today", "yesterday" or "tomorrow"; or, counted from now in the
 * given direction, a duration or a time of day. A whole day gives its first and last second; all
 * else gives one instant twice. `option` is named in the error. */
bool moment_parse(const char *option, const char *text, GTimeZone *zone, Time now,
                  LookDirection direction, Span *span, GError **error);
