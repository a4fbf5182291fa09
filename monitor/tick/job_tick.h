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

/* Is shown each window that has been judged. */
typedef void (*WindowInspector)(const Window *window, Time now);

typedef struct {
    Window window;
    JobRecord stored;   /* as it was before this tick */
    Reading *readings;  /* by probe; those that are not asked for stay zeroed */
    Time waiting_since; /* for a good read */
    Time next_poll;
    bool joins; /* it is new to a fleet that has been read before, so all that it shows is news */
    Time quiet_until; /* set by job_tick_take_in() */
} JobTick;

bool job_tick_is_due(const Job *job, const JobRecord *record, Time now);

JobTick *job_tick_new(Store *store, const Job *job, const JobRecord *record, Time now);
void job_tick_free(JobTick *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobTick, job_tick_free)

/* Appends to an array of ReadOrder. `all` includes the probes that are resting after failures. */
void job_tick_order_reads(JobTick *work, bool all, Time now, GArray *orders);
bool job_tick_was_read(const JobTick *work, guint probe);

/* Takes account of a command that wrote to the database during the reads. Returns false if the job
 * was reset, which leaves the readings worthless. */
bool job_tick_refresh(JobTick *work, Store *store);

/* Loads the window, and takes the readings into it. */
void job_tick_take_in(JobTick *work, Store *store, Time now);

/* Then judges, posts what there is to say, and saves it all. `inspect` may be NULL. */
void job_tick_finish(JobTick *work, const AlertContext *alerting, WindowInspector inspect);

/* Or only saves, for a fleet whose members are judged in its place. */
void job_tick_save(JobTick *work, Store *store, Time wake, Time now);
