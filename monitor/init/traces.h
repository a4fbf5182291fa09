/* Commits and sightings alike, as init sorts them into jobs. */
#pragma once

#include "probes/readers/commits.h"

/* The longest silence within one run. */
constexpr Seconds LONGEST_LULL = 30 * MINUTE;

typedef struct Series Series;

typedef struct {
    Time time;
    const char *words;    /* with which its subject or entry begins */
    const char *who;      /* a commit's author without the address, or a fleet's member; or NULL */
    const Commit *commit; /* or NULL */
    bool is_start;        /* an entry that announces a run */
    Series *owner;        /* or NULL */
} Trace;

/* Pointers to traces, oldest first. */
typedef GPtrArray Traces;

static inline Trace *trace_at(const Traces *traces, guint index)
{
    return traces->pdata[index];
}

/* TIME_NONE if there are none. */
Time traces_last(const Traces *traces);

/* The place of the first at or after `time`. */
guint traces_find(const Traces *traces, Time time);

/* The first trace of each run, in the four weeks up to the last; or of ten runs, if that
 * is more. */
Traces *traces_recent_runs(const Traces *traces);

/* Schedules change, so what happened at `time` counts for less the older it is: from 1 down. */
double recency(const Traces *runs, Time time);

/* From the nearest of them to `time`, or NEVER. */
Seconds traces_distance(const Traces *traces, Time time);

/* Times in the future are left out. */
Traces *traces_of_commits(const GArray *commits, const GitOptions *filters,
                          const char *default_branch, Time now);
Traces *traces_of_sightings(const GArray *sightings, Time now);

void traces_sort(Traces *traces);

/* The least of an array of Seconds that `share` of them do not exceed, or 0. Sorts them. */
Seconds quantile(GArray *values, double share);

/* Of "Name <email>". */
const char *name_of_person(const char *person);
