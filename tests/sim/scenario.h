/* A few agents under one watcher, which has troubles of its own. The store, the judge and the
 * outbox are the real ones. */
#pragma once

#include "monitor/tick/tick.h"
#include "tests/sim/claims.h"
#include "tests/sim/problems.h"

constexpr int SETUPS = 4;
constexpr int FLEET_SIZE = 3;

/* What the reliable channel has heard of one job's incidents of one kind. */
typedef struct {
    char *open;       /* the id of the one that is open, or NULL */
    Time opened[2];   /* when the last two opened, the later first */
    Time heard_at;    /* the last opening or reminder */
    Time resolved_at; /* the last recovery */
    Time flaps_until; /* a pace after that, by the watcher's clock */
    bool may_flap;
    bool is_acked;
} Heard;

/* An agent, and how the watcher has dealt with it. */
struct Subject {
    Agent agent;
    Host *hosts; /* those of its setup */
    GArray *problems;
    guint problems_begun;
    GPtrArray *current; /* the problems that have begun, and are not done with */
    guint pauses_booked, pauses_ended;

    Time known_since; /* the tick that first showed it; NEVER before */
    Heard heard[KIND_COUNT];
    bool failure_was_told[SIMULATED_PROBES]; /* in the `blind` incident that is open */
    Time well_since;                         /* the tick that proved it well, if it still is */
    Time quiet_since;   /* the first tick after that at which a loop counts as over */
    guint well_from;    /* the run that did */
    GPtrArray *journal; /* of the alerts, a line each */
};

struct Scenario {
    Tick tick; /* first, so that its callbacks can find the rest */
    guint32 seed;
    GRand *dice, *channel_dice;
    Totals *totals;
    unsigned broken; /* a bit for each claim */
    Span life;
    Time edit, now;     /* `now` is the true time; the watcher's own is in `tick` */
    Time delivered_at;  /* the last tick that got as far as sending */
    Time late_delivery; /* the last that also sent what a dead one had left */
    Time clock_right_since;
    Config *config;

    Setup setups[SETUPS];
    Host hosts[SETUPS][SIMULATED_PROBES];
    Subject subjects[SETUPS * FLEET_SIZE];
    int subject_count;

    Time channel_down_until;
    GHashTable *events[2]; /* each incident and event that the two channels have had */
};

void scenario_play(guint32 seed, Totals *totals);

/* Returns a new store, in which one tick has read all that the agents ever wrote. */
Store *scenario_read_afresh(Scenario *scenario);

/* The rows and runs of a subject's job, as the store gives them. */
GArray *subject_runs(const Subject *subject, Store *store, Span rows);
GPtrArray *subject_rows(const Subject *subject, Store *store, Span span, int64_t limit);
