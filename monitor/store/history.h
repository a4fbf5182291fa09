/* Slots, sightings and coverage. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* How much evidence is kept from before the oldest row. */
constexpr Seconds HISTORY_MARGIN = 2 * DAY;

/* Widens the window so that it judges every row that evidence about `from` or later can change,
 * and holds the context for that. Its cost depends on the window, not on what lies before it. */
void store_widen(Store *store, Window *window, Time from);

/* The time of the newest sighting before `time` that ends a silence, or TIME_NONE. */
Time store_last_sign(Store *store, const JobRecord *job, Time time);

/* A probe's newest sighting that counts, up to `time`; or NULL. The caller frees it. */
Observation *store_last_observation(Store *store, Window *window, guint probe, Time time);

/* Writes the slots, runs, sightings and intervals that changed. */
void store_save_history(Store *store, const Window *window);

/* Moves what lies before a time out of the way of ticks. It changes no answer, only their cost. */
void store_archive(Store *store, JobRecord *job, Time before);

/* The rows before a time will not be judged again, so those still waiting become unknown. */
void store_close_rows(Store *store, int64_t job, Time before);

/* Gives one job the pauses and stops of another that have not ended. */
void store_copy_switches(Store *store, int64_t from, const JobRecord *to, Time now);

/* The rows in a span, ends included, oldest first: the first `limit`, or the last `-limit`. */
GPtrArray *store_slots(Store *store, int64_t job, Span span, int64_t limit);

/* The pauses that end after `time`, earliest first. */
GPtrArray *store_pauses(Store *store, int64_t job, Time time);
