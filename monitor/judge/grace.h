/* The grace of a job that sets none is learned from how late its runs have been. */
#pragma once

#include "monitor/judge/window.h"

constexpr int DELAYS_REMEMBERED = 30;

/* TIME_NONE if it must be learned. `next` is the slot after. */
Time grace_fixed_deadline(const Job *job, Time slot, Time next);

/* `delays` are those of earlier slots, oldest first. */
Time grace_learned_deadline(const Job *job, Time slot, const GArray *delays);

/* For what has no slot to learn from. */
Seconds grace_without_slot(const Job *job);

/* How far back a first read goes, so as to see enough runs from before `horizon`. */
Time grace_learning_horizon(const Job *job, Time horizon);

/* An array of Delay, for the runs that a first read shows from before `horizon`. */
GArray *grace_earlier_delays(const Job *job, const GArray *sightings, Time horizon);
