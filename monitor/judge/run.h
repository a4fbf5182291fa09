/* One run of an agent, as its sightings show it. */
#pragma once

#include "monitor/judge/steps.h"

/* What one probe saw of a run. */
typedef struct {
    const Observation *newest;
    const Observation *word;    /* the one whose outcome stands */
    const Observation *error;   /* the last failure or retry before that one */
    const Observation *starter; /* the one that first stated `start` */
    Time start;
    Time word_since;       /* when the outcome became what it is */
    Time overwritten;      /* when a later version took the place of `newest` */
    const Row *overwriter; /* NULL if that version was no run */
} ProbeView;

struct Run {
    const Window *window;
    Row *home; /* NULL if it began before the window */
    Run *next; /* in its slot */
    const Observation *opener;
    const char *file, *link;
    Time first, start, newest, deadline;
    Time resumed;            /* when a forge began its latest attempt, if that is not its first */
    Time visible;            /* when noshow could first have seen it */
    Time alive_until;        /* the latest time at which it is known to have been going */
    const Observation *word; /* the newest stated outcome, or the plain entry that ended it */
    Time ended;
    int stated_retries, unnumbered_retries;
    Usage usage;
    SightingFlags flags; /* of all its sightings */
    bool has_open_start, cancelled, listed_as_going;

    /* Set by loops_find(). */
    char *loop;
    Time loop_at;

    ProbeView by[]; /* for each of the window's probes */
};

Run *run_new(const Window *window, const Step *opener);
void run_free(Run *run);

/* Adds what a step says. */
void run_take(Run *run, Step *step);
/* Adds only its outcome, for a run that another's closing entry ends too. */
void run_take_word(Run *run, const Step *step);
/* Whether the step would take the place of a failure that its probe has stated. */
bool step_undoes_failure(const Step *step, const Observation *failure);

Outcome run_outcome(const Run *run);
/* The sighting that decided the outcome, or NULL. */
const Observation *run_decider(const Run *run);
int run_retries(const Run *run);
Time run_began(const Run *run);
/* Its own deadline, or the end of `max_runtime`; may be after NEVER. */
Time run_limit(const Run *run);
/* When this probe's heartbeat will have been gone for too long; NEVER if it has shown none. */
Time run_silent_at(const Run *run, const ProbeView *view);
/* The last instant at which it counts as in progress, or TIME_NONE. */
Time run_going_until(const Run *run);
/* The last instant at which its log may still add to a failure, or TIME_NONE. */
Time run_failing_until(const Run *run, guint probe);
/* With no schedule: the last instant at which the probe may still add to it, or TIME_NONE. */
Time run_joinable_until(const Run *run, guint probe);

/* All but its row, its state and its likeness. The link is borrowed. */
RunRecord run_record(const Run *run);
