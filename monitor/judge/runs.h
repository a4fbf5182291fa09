/* The first step of judging: sightings become runs, and runs find their slots. */
#pragma once

#include "monitor/judge/run.h"
#include "monitor/judge/timeline.h"

typedef struct {
    GArray *steps;   /* in order of time */
    GPtrArray *runs; /* in order of beginning */
    GPtrArray *rows; /* in order of time */
    /* If a log closes a start that the window does not judge, the time of its row; else NEVER. */
    Time needs_from;
} Runs;

/* The result points into the window. */
void runs_build(Runs *runs, const Window *window, const Timeline *timeline, Time now);
void runs_clear(Runs *runs);
