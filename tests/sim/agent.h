/* A made-up agent: what it really did in each slot, and the evidence that this left. */
#pragma once

#include "monitor/tick/job_tick.h"

typedef enum {
    ACT_WELL,
    ACT_SKIP,
    ACT_FAIL,
    ACT_HANG,
    ACT_LOOP,
    ACT_RETRY,
    ACT_PUSH_LATE, /* runs well, but its evidence shows only after the deadline */
    ACT_LIE,       /* dates its evidence in the future */
    ACT_COUNT,
} Act;

typedef struct {
    Time slot, start;
    Act act;
    Kind fault;       /* that the evidence shows; KIND_COUNT for none */
    Time provable_at; /* from then on */
    Time erased_at;   /* when the next run overwrites the only evidence; or NEVER */
    bool is_checked;
} Deed;

/* A commit, a line of the log or a version of the state file. */
typedef struct {
    Time visible, time;
    uint64_t tree;
    char *text;
} Trace;

typedef struct {
    char name[16];
    bool has[PROBE_WORKFLOW];
    bool is_scheduled, learns_grace;
    Seconds period, first_period; /* they differ once the schedule has been edited */
    Seconds grace, max_runtime;

    GArray *deeds;
    GArray *traces[PROBE_WORKFLOW]; /* in the order in which they become visible */
    guint shown[PROBE_WORKFLOW];    /* how many of them noshow has been given */
    GString *log;
} Agent;

/* Lives its whole life in advance. From `edit` on, if that is not NEVER, it runs half as often. */
Agent *agent_new(GRand *dice, int number, Span life, Time edit);
void agent_free(Agent *agent);

/* Its group in the config, before or after the edit. */
void agent_describe(const Agent *agent, bool is_edited, GString *config);

/* Answers a read at the true time `now`, through the real readers of logs and state files. */
void agent_show(Agent *agent, const ReadOrder *order, ProbeKindId id, Time now, Time watchers_now);

/* The deed whose slot, or for a job without a schedule whose run, holds `time`; or NULL. */
const Deed *agent_deed_at(const Agent *agent, Time time);
