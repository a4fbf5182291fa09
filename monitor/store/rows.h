/* Private to this folder: the rows of the history tables. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/query.h"

extern const Field slot_fields[], run_fields[], sighting_fields[], interval_fields[];

/* A query whose first `?` is the job. */
Query *of_job(Store *store, int64_t job, const char *sql, const Field *fields);

/* Gives a sighting that was just loaded the kind of its probe. */
void store_link_observation(Store *store, Window *window, Observation *observation);

void store_save_interval(Store *store, const JobRecord *job, const Interval *interval);
void store_delete_interval(Store *store, const JobRecord *job, const Interval *interval);
void store_delete_history(Store *store, int64_t job, Time rows_before, Time evidence_before,
                          bool keep_pauses);
