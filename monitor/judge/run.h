/* One run of an agent, as its sightings show it. */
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

/* What one probe saw of a run. */
typedef struct {
    const Observation *newest;
    const Observation *word; /* the newest that states an outcome */
    Time start;
    Time overwritten;      /* when a later version took the place of `newest` */
    const Row *overwriter; /* NULL if that version was no run */
} ProbeView;

struct Run {
    Row *home; /* NULL if it began before the window */
    Run *next; /* in its slot */
    const Observation *opener;
    const char *file;
    Time first, start, newest, deadline;
    Time visible;     /* when noshow could first have seen it */
    Time alive_until; /* the latest time at which it is known to have been going */

    const Observation *word; /* the newest stated outcome, or the plain entry that ended it */
    Time ended;
    int stated_retries, unnumbered_retries;
    unsigned open_starts;
    bool cancelled, listed_as_going;

    /* Set by loops_find(). */
    char *loop;
    Time loop_at;

    const Window *window;
    ProbeView by[];
};

Outcome run_outcome(const Run *run);
/* The sighting that decided the outcome, or NULL. */
const Observation *run_decider(const Run *run);
int run_retries(const Run *run);
Time run_began(const Run *run);
/* Its own deadline, or the end of `max_runtime`; may be after NEVER. */
Time run_limit(const Run *run, const Job *job);
/* The last instant at which it counts as in progress, or TIME_NONE. */
Time run_going_until(const Run *run, const Job *job);
/* The last time whose evidence can bear on it from outside its slot. */
Time run_reach(const Run *run, const Job *job);
