/* Lists of times, and the runs that they show. */
#pragma once

#include "base/times.h"

/* A borrowed list, oldest first. */
typedef struct {
    const Time *at;
    size_t count;
} Times;

/* An array of Time or Seconds. */
GArray *times_new(void);
void times_add(GArray *times, Time time);
void times_sort(GArray *times);
Times times_of(const GArray *times);

/* Those at or after `from`. */
Times times_from(Times times, Time from);

/* The first at or after `from`, or NEVER. */
Time times_first_from(Times times, Time from);

Time times_last(Times times);

/* The least value that `share` of them do not exceed; 0 if there are none. Sorts them. */
Seconds quantile(GArray *values, double share);

/* The first time of each burst: a run often leaves several commits or entries. */
GArray *runs_find(Times sightings);
