/* What a play's probes show. */
#pragma once

#include "monitor/tick/job_tick.h"

typedef struct {
    GArray *sightings, *switches;
    guint sightings_shown, switches_shown;
    Time last_start;
    Time begins; /* of a log that has been rotated since the last read */
    Seconds age;
    bool is_down, was_touched;
    int reads;
} Source;

/* "07:08", "07:08:30", or "2+07:08" for two days after the first; "-1+07:08" lies before it. */
Time play_time(const char *text);

void source_init(Source *source);
void source_clear(Source *source);

/* Takes the words after the probe's name: an outcome, flags, KEY=VALUE, and a text in quotes. */
void source_add(Source *source, ProbeKindId id, Time time, char **words);

void source_read(Source *source, const ReadOrder *order, Time now);
