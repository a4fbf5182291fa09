/* A made-up agent, and what it really does. Its whole life is drawn in advance. */
#pragma once

#include "tests/sim/setup.h"

typedef enum {
    AGENT_SUCCEEDS,
    AGENT_STAYS_AWAY,
    AGENT_FAILS,
    AGENT_HANGS,
    AGENT_ASKS, /* and waits for an answer for ever */
    AGENT_LOOPS,
    AGENT_RETRIES,
    AGENT_HAS_NO_WORK, /* says so, and commits nothing */
    AGENT_FORGETS_TO_COMMIT,
    AGENT_PUSHES_LATE, /* runs well, but its evidence shows long after */
    AGENT_MISDATES,    /* runs well, but dates its evidence in the future */
    AGENT_IS_STOPPED,  /* by its kill switch */
    BEHAVIOUR_COUNT,
} Behaviour;

extern const char *const behaviour_names[BEHAVIOUR_COUNT];

/* What a run leaves for one probe, and how much of that noshow has been shown. */
typedef struct {
    int count, seen;
    Time first_time, last_time;
    Time first_visible;
    bool has_gap; /* its log was emptied while it ran, and noshow cannot know what else went */
    Time first_seen, last_seen; /* the reads that showed any of it, and the last of it; or NEVER */
} Footprint;

typedef struct Agent Agent;

/* A run, or the place of one that did not come. A job with no schedule has slots here too. */
typedef struct {
    const Agent *agent;
    Behaviour behaviour;
    Time slot, start, end;
    bool is_extra; /* started by hand, or beside the slot's first */
    bool was_proven_stuck;
    Footprint left[SIMULATED_PROBES];
} TrueRun;

struct Agent {
    const Setup *setup;
    char job[32];
    const char *member; /* or NULL */
    GArray *runs;       /* of TrueRun, by start */
    GArray *pauses;     /* of Span, in order */
};

/* `member` is its number in a fleet. It is paused only after `watched_from`. */
void agent_init(Agent *agent, GRand *dice, const Setup *setup, int member, Span life,
                Time watched_from);
void agent_clear(Agent *agent);

static inline TrueRun *agent_run(const Agent *agent, guint index)
{
    return &g_array_index(agent->runs, TrueRun, index);
}

/* The index of the first run of the slot that holds `time`, or 0 if that is before them all. */
guint agent_slot_at(const Agent *agent, Time time);
/* The index after the last run of the slot that has this one. */
guint agent_slot_end(const Agent *agent, guint index);

/* The last pause that touches the span, ends included; or NULL. */
const Span *agent_pause_within(const Agent *agent, Span span);

bool true_run_happened(const TrueRun *run);
bool true_run_ended_well(const TrueRun *run);
/* Over all probes; NEVER if there is none. */
Time true_run_first_time(const TrueRun *run);
Time true_run_first_visible(const TrueRun *run);
Time true_run_first_seen(const TrueRun *run);
Time true_run_last_time(const TrueRun *run);
/* Whether noshow has been shown every entry and commit of it, and its last state. */
bool true_run_was_seen_whole(const TrueRun *run);
