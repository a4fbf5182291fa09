/* A few agents under one watcher, which has troubles of its own. The store, the judge and the
 * outbox are the real ones. */
#pragma once

#include "monitor/tick/tick.h"
#include "tests/sim/agent.h"

#define AGENTS 4

/* What the two channels have been told about one agent. The witness never fails. */
typedef struct {
    int open[KIND_COUNT];
    Time last_open[KIND_COUNT]; /* the last tick in which it knew of an open incident */
    guint first_unchecked;      /* of its deeds */
} Standing;

typedef struct {
    uint64_t ticks, faults, alerts;
    Seconds watched;
} Totals;

typedef struct {
    Tick tick; /* first, so that its callbacks can find the rest */
    guint32 seed;
    GRand *dice;
    Totals *totals;
    Span life;
    Time edit, now; /* `now` is the true time; the watcher's own is in `tick` */
    Config *config;

    Agent *agents[AGENTS];
    Standing standings[AGENTS];
    Time source_down_until[AGENTS][PROBE_WORKFLOW], failing_since[AGENTS][PROBE_KIND_COUNT];
    Time channel_down_until;
    GHashTable *heard[2]; /* how often each channel has had each "id event slot" */
} Scenario;

/* Plays the scenario of this seed, and aborts with the seed if a promise is broken. */
void scenario_play(guint32 seed, Totals *totals);

/* Ticks a new store once, at the scenario's present, and returns it. */
Store *scenario_first_tick(Scenario *scenario);
