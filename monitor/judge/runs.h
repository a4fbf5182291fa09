/* The first step of judging: sightings become runs, and runs find their slots. */
#pragma once

#include "monitor/judge/timeline.h"

typedef struct Run Run;

/* A row and what belongs to it. */
typedef struct {
    Slot *slot; /* NULL for a run with no schedule, until the judge gives it a row */
    Run *first_run, *last_run;
    const Observation *stop; /* the last `stopped` sighting in it */
    Time stop_at;
} Case;

/* What one probe saw of a run. */
typedef struct {
    const Observation *newest;
    const Observation *word; /* the newest that states an outcome */
    Time start;
    Time overwritten;       /* when a later version took the place of `newest` */
    const Case *overwriter; /* NULL if that version was no run */
} Testimony;

struct Run {
    Case *home; /* NULL if it began before the window */
    Run *next;  /* in its slot */
    const Observation *opener;
    const char *file;
    Time first, start, newest, deadline;
    Time visible;     /* when noshow could first have seen it */
    Time alive_until; /* the latest time at which it is known to have been going */
    Testimony by[PROBE_COUNT];
    const Observation *word; /* the newest stated outcome, or the plain entry that ended it */
    Time ended;
    int stated_retries, unnumbered_retries;
    unsigned open_starts;
    bool cancelled, listed_as_going;

    /* Set by loops_find(). */
    char *loop;
    Time loop_at;
};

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
    GArray *steps;    /* in order of time */
    GPtrArray *runs;  /* in order of beginning */
    GPtrArray *cases; /* in order of time */
    /* If the log closes a start that the window does not judge, the time of its row; else NEVER. */
    Time needs_from;
} Runs;

/* The result points into the ledger. */
void runs_build(Runs *runs, const Ledger *ledger, const Timeline *timeline, Time now);
void runs_clear(Runs *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, runs_clear)

Outcome run_outcome(const Run *run);
/* The sighting that decided the outcome, or NULL. */
const Observation *run_decider(const Run *run);
int run_retries(const Run *run);
Time run_began(const Run *run);
/* Its own deadline, or the end of `max_runtime`; may be after NEVER. */
Time run_limit(const Run *run, const Job *job);
/* The last time whose evidence can bear on it from outside its slot. */
Time run_reach(const Run *run, const Job *job);
