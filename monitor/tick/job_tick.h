/* One job's part in a tick. */
#pragma once

#include "monitor/alerts/post.h"

/* A read that a job asks for. */
typedef struct {
    const Probe *probe;
    GBytes *cursor;
    Time horizon;
    Reading *reading;
} ReadOrder;

typedef struct {
    Window window;
    JobRecord stored;   /* as it was before this tick */
    Reading *readings;  /* those that are not asked for stay zeroed */
    Time waiting_since; /* for a good read */
} JobTick;

bool job_tick_is_due(const Job *job, const JobRecord *record, Time now);

JobTick *job_tick_new(Store *store, const Job *job, const JobRecord *record, Time now);
void job_tick_free(JobTick *work);

/* Appends to an array of ReadOrder. `all` includes the probes that are resting after failures. */
void job_tick_order_reads(JobTick *work, bool all, Time now, GArray *orders);

/* Takes account of a command that wrote to the database during the reads. Returns false if the job
 * was reset, which leaves the readings worthless. */
bool job_tick_refresh(JobTick *work, Store *store);

/* Takes in the readings, judges, posts what there is to say, and saves it all. */
void job_tick_finish(JobTick *work, const AlertContext *alerting);
