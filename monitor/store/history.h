/* Slots, sightings and coverage. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* How much evidence is kept from before the oldest row. */
#define HISTORY_MARGIN (2 * DAY)

/* Widens the window so that it judges every row that evidence about `from` or later can change,
 * and holds the context for that. Its cost depends on the window, not on what lies before it. */
void store_widen(Store *store, Window *window, Time from);

/* Loads the delays of the slots before those that the window judges. */
void store_load_delays(Store *store, Window *window);

/* The time of the newest sighting before `time` that ends a silence, or TIME_NONE. */
Time store_last_sign(Store *store, const JobRecord *job, Time time);

/* A probe's newest sighting that counts, up to `time`; or NULL. The caller frees it. */
Observation *store_last_observation(Store *store, Window *window, guint probe, Time time);

/* Writes the slots, sightings and intervals that changed. */
void store_save_history(Store *store, const Window *window);

/* Moves what lies before a time out of the way of ticks. It changes no answer, only their cost. */
void store_archive(Store *store, JobRecord *job, Time before);

/* Rows before `era` will not be judged again, so those still waiting become unknown. */
void store_close_era(Store *store, int64_t job, Time era);

/* The rows in a span, ends included, oldest first: the first `limit`, or the last `-limit`. */
GPtrArray *store_slots(Store *store, int64_t job, Span span, int64_t limit);

/* The pauses that end after `time`, earliest first. */
GPtrArray *store_pauses(Store *store, int64_t job, Time time);
