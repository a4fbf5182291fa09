/* A time zone as it is written after a time or in a column's name: Z, +02:00, UTC+2, EDT,
 * (Asia/Shanghai). */
#pragma once

#include "base/times.h"
#include "probes/readers/slice.h"

typedef struct {
    bool stated;
    int offset;    /* seconds east of UTC, if there is no name */
    char name[36]; /* an abbreviation or an IANA name */
} ZoneMention;

/* Steps over a mention, with the blanks and brackets around it. */
bool zone_mention_take(Slice *text, ZoneMention *mention);

/* Gives the zone whose rules apply, or NULL and a fixed offset. `home` is the probe's zone, which
 * serves if none is stated and settles an abbreviation with several meanings at about `when`. */
bool zone_mention_resolve(const ZoneMention *mention, GTimeZone *home, Time when, GTimeZone **zone,
                          Seconds *offset, GError **error);
