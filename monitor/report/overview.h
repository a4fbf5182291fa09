/* How everything stands: what `status` and the reports show. */
#pragma once

#include "monitor/history/job_list.h"
#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* A last tick older than this means that the timer has stopped. */
constexpr Seconds STALE_AFTER = 5 * MINUTE;

/* How many of each job's newest rows an overview must hold for either report. */
constexpr int REPORT_ROWS = 7;

typedef struct {
    const Job *job;
    int64_t id;           /* in the store; 0 if it has not been watched yet */
    int rank;             /* higher is worse; a member has that of its fleet */
    GPtrArray *slots;     /* the rows asked for, oldest first */
    const Slot *newest;   /* the last of them that is not pending, else the last; or NULL */
    GPtrArray *incidents; /* the open ones */
    ProbeRecord *probes;  /* those in the config */
    guint probe_count;
    Time next_slot; /* or NEVER */
    Span pause;     /* in force, or else the next one booked; zero if there is none */
    bool is_paused;
} JobView;

typedef struct {
    const Config *config;
    Time now;
    Time last_tick; /* or TIME_NONE */
    bool is_stale;
    GPtrArray *jobs;      /* of JobView, worst first, with each fleet's together */
    GPtrArray *incidents; /* noshow's own, open */
    guint waiting;        /* entries in the outbox that are due */
    Time waiting_since;
    JobList all; /* if no jobs were named */
} Overview;

/* `jobs` holds Jobs, or is NULL for all. Each view has the last `limit` rows since `since`. */
void overview_load(Overview *overview, Store *store, const Config *config, const GPtrArray *jobs,
                   Time since, int64_t limit, Time now);
void overview_clear(Overview *overview);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overview, overview_clear)

/* No incident is open, and the last tick is recent. */
bool overview_is_calm(const Overview *overview);

/* ", acknowledged" and the like, or "". */
const char *incident_status(const Incident *incident);
/* What to say of a probe that has an error or a warning. */
const char *probe_status(const ProbeRecord *probe);
