/* The first step of judging: sightings become runs, and runs find their slots. */
#pragma once

#include "monitor/judge/run.h"
#include "monitor/judge/timeline.h"

/* A sighting at the time that it counts, or the start that it states. */
typedef struct {
    Time at;
    const Observation *observation;
    bool is_start;  /* the start alone: the sighting has a later step of its own */
    bool began_run; /* it is the first word of a start by its probe */
    Run *run;       /* NULL if it belongs to none */
    guint index;    /* of the observation */
} Step;

typedef struct {
    GArray *steps;   /* in order of time */
    GPtrArray *runs; /* in order of beginning */
    GPtrArray *rows; /* in order of time */
    /* If the log closes a start that the window does not judge, the time of its row; else NEVER. */
    Time needs_from;
} Runs;

/* The result points into the window. */
void runs_build(Runs *runs, const Window *window, const Timeline *timeline, Time now);
void runs_clear(Runs *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, runs_clear)
