/* Incidents, open and past. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* The job id of noshow's own incidents. */
constexpr int WATCHER_ID = 0;

typedef struct {
    Incident incident;
    char *job; /* NULL for noshow's own */
    int64_t job_id;
} JobIncident;

/* Appends the open incidents of one job. */
void store_load_incidents(Store *store, int64_t job, GPtrArray *incidents);
/* Appends those that were resolved after `since`. */
void store_load_resolved(Store *store, int64_t job, Time since, GPtrArray *incidents);
void store_save_incident(Store *store, int64_t job, Incident *incident);

/* Every JobIncident that is open or was resolved at or after `since`, oldest first. */
GPtrArray *store_recent_incidents(Store *store, Time since);
