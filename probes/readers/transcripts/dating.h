/* When a run was, given that many transcripts state few times or none. */
#pragma once

#include "probes/probe.h"
#include "probes/readers/transcripts/agent_run.h"

/* From the time in a file's name to its run's first event. */
constexpr Seconds LONGEST_START_UP = 5 * MINUTE;

/* What is known of a run's time beside its events. Each is TIME_NONE if it is not. */
typedef struct {
    Time named;   /* the time in the file's name, or the beginning of the day that it names */
    Time day_end; /* of that day */
    Time created; /* when its session was, which may have been resumed since */
    Time changed; /* when the file last was */
    Time heard;   /* the newest time on any line of this read */
} TimeClues;

/* Sets `named` and `day_end`. */
void time_clues_from_name(TimeClues *clues, const Document *document, GTimeZone *zone);

/* Sets the sighting's time and start, and perhaps `day_end` or SIGHTING_UNDATED. `has_moved` is
 * whether the run has done anything since its last sighting. */
void date_sighting(const AgentRun *run, const TimeClues *clues, bool has_moved, Time now,
                   Sighting *sighting);

/* Moves each undated sighting back to the start of the run that follows it in the file. */
void date_by_order(GArray *sightings);
