/* Puts a candidate config before the real judge, with the evidence that has been read. */
#pragma once

#include "monitor/init/proposal.h"
#include "monitor/judge/states.h"

typedef enum {
    OWN_COMMITS,    /* the job's alone, on any branch: what a perfect filter would pass */
    ALL_COMMITS,    /* history as it was */
    OTHERS_COMMITS, /* history as it would have been had the job died */
} ReplayedCommits;

/* The rows of the job's recent history. */
typedef struct {
    int states[SLOT_STATE_COUNT];
    int rows, runs, alarms;
    int lapses; /* stretches of missing rows: an outage is one, however long */
    double recent_runs, recent_lapses; /* weighted by recency() */
    Seconds longest_delay;
} Replay;

/* Judges the proposal with `changes` to its settings, which may be NULL. A config that does not
 * load gives no rows. */
Replay replay(const Sources *sources, const Proposal *job, const Guesses *changes,
              ReplayedCommits commits);
