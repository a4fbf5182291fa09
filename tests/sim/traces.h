/* The evidence that an agent's runs leave. */
#pragma once

#include "tests/sim/agent.h"

constexpr Seconds HEARTBEAT = 5 * MINUTE;

/* A commit, a line of the log or a version of a state file. */
typedef struct {
    const TrueRun *run;
    Footprint *left; /* NULL if it is dated in the future, and so counts for nothing */
    Time visible, time;
    char *text;   /* NULL for a commit that only adds or removes the stop_file */
    char *folder; /* of the run, if each has one */
    uint64_t tree;
    bool switches_on;
    bool is_last, is_seen;
} Trace;

/* Appends to an array of Trace for each probe, and fills in each run's footprints. */
void traces_write(Agent *agent, GRand *dice, GArray *const traces[SIMULATED_PROBES]);

void trace_clear(Trace *trace);
