/* Tries a schedule on a history, to see how well it is kept. */
#pragma once

#include "monitor/config/config.h"
#include "monitor/init/series.h"

typedef struct {
    int due, filled;
    int lapses; /* stretches of empty slots: an outage is one, however long */
    Seconds shortest_gap;
    GArray *delays; /* from each filled slot to its first sighting */
} Trial;

/* Goes through the slots from that of the first sighting to that of the last. */
void trial_run(Trial *trial, const Schedule *schedule, Times sightings);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* Whether alerts about empty slots would be rare enough to be heeded. */
bool trial_is_kept(const Trial *trial);

/* NULL if one of the expressions is not valid. */
Schedule *schedule_of_lines(char *const *expressions, GTimeZone *zone);
