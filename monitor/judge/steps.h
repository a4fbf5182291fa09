/* Puts a window's sightings in the order in which runs are built from them. */
#pragma once

#include "monitor/judge/window.h"

typedef struct Run Run;

/* A row and what belongs to it. */
typedef struct {
    Slot *slot; /* NULL for a run with no schedule, until the judge gives it a row */
    Run *first_run, *last_run;
    const Observation *stop; /* the last `stopped` sighting in it */
    Time stop_at;
} Row;

/* A sighting at the time that it counts, or the start that it states. */
typedef struct {
    Time at;
    const Observation *observation;
    guint index; /* of the observation */
    /* The sighting's own, unless its log's habits make it a plain line. */
    Outcome outcome;
    Time start;
    bool is_start;       /* the start alone: the sighting has a later step of its own */
    bool precedes_start; /* a plain entry in the minute before a start of its log */

    /* Set as runs are built. */
    Run *run;       /* NULL if it belongs to none */
    bool began_run; /* it is the first word of a start by its probe */
    bool ends_run;
    bool is_of_skip; /* written by a wrapper that was locked out */
} Step;

/* Entries this close together are part of one event: a start, or an end. */
constexpr Seconds STEP_GAP = MINUTE;

/* `rows` are the window's slots, which decide when an entry with only a date counts. */
GArray *steps_of(const Window *window, const GPtrArray *rows, Time now);

/* Whether an entry has only a date, and no two reads gave it a time. */
bool step_floats(const Observation *observation);

/* How many rows open at or before `time`. */
guint rows_opened_by(const GPtrArray *rows, Time time);
