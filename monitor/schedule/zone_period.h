/* The spans between a zone's clock changes. */
#pragma once

#include "base/times.h"

typedef struct {
    Time from, until; /* -NEVER and NEVER where there is no change */
    Seconds offset;   /* east of UTC */
    Seconds shift;    /* how far the clocks were put forward at `from`; negative if back */
} ZonePeriod;

/* The period that holds `time`. Each is worked out once, and kept for the life of the process. */
ZonePeriod zone_period_at(GTimeZone *zone, Time time);
