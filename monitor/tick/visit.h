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
    Ledger ledger;
    JobRecord stored;              /* as it was before this tick */
    Reading readings[PROBE_COUNT]; /* those that are not asked for stay zeroed */
    Time waiting_since;            /* for a good read */
} Visit;

bool visit_is_due(const Job *job, const JobRecord *record, Time now);

Visit *visit_new(Store *store, const Job *job, const JobRecord *record, Time now);
void visit_free(Visit *visit);

/* Appends to an array of ReadOrder. `all` includes the probes that are resting after failures. */
void visit_order_reads(Visit *visit, bool all, Time now, GArray *orders);

/* Takes account of a command that wrote to the database during the reads. Returns false if the job
 * was reset, which leaves the readings worthless. */
bool visit_refresh(Visit *visit, Store *store);

/* Takes in the readings, judges, posts what there is to say, and saves it all. */
void visit_settle(Visit *visit, const PostOffice *office);
