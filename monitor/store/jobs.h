/* Jobs and their probes, as the database knows them. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* The JobRecord of every job that has one, by name. */
GHashTable *store_all_jobs(Store *store);

/* A job that has none gets a zeroed record. */
JobRecord store_find_job(Store *store, const char *name);

/* Gives the record an id if it has none. */
void store_save_job(Store *store, const char *name, JobRecord *record);

/* Writes `fleet`, which store_save_job() leaves alone so as to spare the index. */
void store_join_fleet(Store *store, const JobRecord *member);

/* The full names of those that are not retired, in order. The array owns them. */
GPtrArray *store_members(Store *store, int64_t fleet);

/* A fleet's members are renamed with it. */
void store_rename_job(Store *store, const char *old, const char *name);

/* The name of the job whose token expires first, which the caller frees; or NULL. */
char *store_first_expiry(Store *store, Time *expires);

/* Returns the `schedule_text` that was kept before, or NULL. */
char *store_replace_schedule(Store *store, int64_t job, const char *text);

void store_load_probes(Store *store, Window *window);
void store_save_probes(Store *store, const Window *window);

/* Both make the job due. The second ends the pause in force or, if there is none, cancels those
 * booked ahead; it returns the beginning of the first that it found, or NEVER. */
void store_add_pause(Store *store, const char *name, Span pause);
Time store_end_pause(Store *store, const char *name, Time now);

/* Deletes all of a job's history but its incidents and pauses. `retired` is the present time for a
 * member of a fleet, else TIME_NONE. */
void store_reset_job(Store *store, const char *name, Time retired);

/* Deletes history from before `cutoff`, and notes that in the record. */
void store_prune(Store *store, JobRecord *record, Time cutoff);
