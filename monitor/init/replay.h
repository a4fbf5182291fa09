/* Puts a candidate config before the real judge, with the evidence that has been read. */
#pragma once

#include "monitor/init/proposal.h"
#include "monitor/judge/states.h"

constexpr Seconds LONGEST_USUAL_DELAY =
    6 * HOUR + 20 * MINUTE; /* a later run was started by hand */

typedef enum {
    OWN_COMMITS,    /* the job's alone, on any branch: what a perfect filter would pass */
    ALL_COMMITS,    /* history as it was */
    OTHERS_COMMITS, /* history as it would have been had the job died */
} ReplayedCommits;

/* The rows of the job's recent history. */
typedef struct {
    int states[SLOT_STATE_COUNT];
    int rows, runs, alarms;
    int lapses;          /* stretches of missing rows: an outage is one, however long */
    int streak;          /* runs since the last missing row */
    Seconds streak_span; /* from the first of them to the last row */
    double recent_runs, recent_late, recent_lapses; /* weighted by recency() */
    Seconds span;                                   /* of the history that was judged */
    Seconds grace;                                  /* of the last slot */
    int tardy;         /* runs that took longer than that, but not than LONGEST_USUAL_DELAY */
    Seconds tardiness; /* the longest of their delays */
} Replay;

/* Judges the proposal with `changes` to its settings, which may be NULL. A config that does not
 * load gives no rows. */
Replay replay(const Sources *sources, const Proposal *job, const Guesses *changes,
              ReplayedCommits commits);
