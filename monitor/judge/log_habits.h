/* How a log ends its runs, learned over all its parts together.
 *
 * Before its `says_ok_since`, the next plain entry ends a run. Before its `starts_only_until`, it
 * only records that runs began, and none of them counts as running. From its `ends_runs_since` it
 * says when a run as a whole has ended, so "git pull done" ends only a step. */
#pragma once

#include "monitor/judge/window.h"

/* Takes the sightings from `first` on. A read that starts over learns afresh, but only the very
 * first may find a log "starts only": later on, that would be a job that keeps hanging. */
void log_habits_learn(const Window *window, ProbeRecord *log, const Reading *reading, guint first,
                      bool starts_over);
