/* Time zones. A "wall" time is a clock reading, counted in seconds as if it were UTC. */
#pragma once

#include "base/times.h"

/* An IANA zone or UTC, in any letter case. Zones are loaded once and never freed. */
GTimeZone *zone_find(const char *name, GError **error);
GTimeZone *zone_utc();

/* Seconds east of UTC at an instant. */
Seconds zone_offset(GTimeZone *zone, Time time);

/* The instants at which clocks read `wall`, earliest first. Returns their number: 2 in a repeated
 * hour, and 0 in a skipped one, for which instants[0] is the moment that the gap ends. */
int zone_instants(GTimeZone *zone, Time wall, Time instants[2]);

/* The local day that holds `time`; `until` is the start of the next. */
Span zone_day(GTimeZone *zone, Time time);
