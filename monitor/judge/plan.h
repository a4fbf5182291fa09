/* Which slots a job is expected to fill, and by when. */
#pragma once

#include "monitor/judge/window.h"

/* How far back a first tick judges: `backfill`, or further to the newest slot that is due. */
Time plan_first_horizon(const Job *job, Time now);

/* Starts a new job's expectations, or notes a changed schedule. Needs no rows loaded. */
void plan_adopt(const Job *job, JobRecord *record, Time now);

/* The slot that a sighting would fill, if it began a run. */
Time plan_slot_of(const Job *job, const Sighting *sighting);

/* After a read from the start: a silence since the last sighting counts, however old that is. */
void plan_take_in_silence(Window *window);

/* Moves the beginning of expectations back to this sighting's slot, if it may. */
void plan_take_in(Window *window, const Sighting *sighting);

/* Drops the rows after `now`, to be made again from the present schedule. */
void plan_drop_future(Window *window, Time now);
void plan_rewind(Window *window, Time now);

/* Adds the slots that a schedule, in force from `since`, had due before it was replaced. They are
 * unknown to the window if the watcher was down. */
void plan_catch_up(Window *window, const Schedule *old, Time since, Time now);

/* Adds the slots that have opened. One whose grace must be learned gets no deadline yet, since
 * that depends on the runs before it. */
void plan_slots(Window *window, Time now);
bool plan_needs_delays(const Window *window);
