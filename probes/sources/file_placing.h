/* Which time an unreadable file would have spoken for. */
#pragma once

#include "probes/sources/file_index.h"

/* The moment, or the day, that a path names. `until` is TIME_NONE if it names none. */
Span time_in_name(const char *path, GTimeZone *zone, Time now);

typedef struct {
    const char *name;
    Span named; /* from time_in_name() */
    Span held;  /* from its first time to its last; zero if it is unreadable, or has no sighting */

    bool is_sought;
    Time modified; /* of a sought file, or TIME_NONE */
    Span gap;      /* the answer for it */
} Neighbour;

/* Places each sought file among the others; the array is sorted by name. It is held to be a part of
 * a log, and not one run, if `are_parts`. One that cannot be placed gets `unknown`. */
void place_among_neighbours(GArray *neighbours, bool are_parts, Span unknown);
