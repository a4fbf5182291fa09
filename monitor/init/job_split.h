/* Tells apart the scheduled jobs among one author's topics. */
#pragma once

#include "monitor/init/regime.h"
#include "monitor/init/topics.h"

/* Sets each topic's `job`, which stays 0 for those that keep no rhythm and go with none. Returns
 * the Regime of each job, job 1 first. */
GArray *job_split_separate(GPtrArray *topics, GTimeZone *zone);

/* The times of a job's commits, in order. */
GArray *strand_times(const GPtrArray *topics, int job);
