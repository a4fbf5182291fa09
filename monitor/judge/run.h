/* One run of an agent, as its sightings show it. */
#pragma once

#include "monitor/judge/steps.h"

/* A run under way is read once a minute, so this little after a read leaves no time for an ending
 * to come and be overwritten. */
constexpr Seconds OVERWRITE_MARGIN = 2 * MINUTE;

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
    bool is_open;          /* a log has yet to close `start` */
    bool repeats_id;       /* on another line than its start */
} ProbeView;

struct Run {
    const Window *window;
    Row *home; /* NULL if it began before the window */
    Run *next; /* in its slot */
    const Observation *opener;
    const char *file, *link;
    Time first, start, newest, deadline;
    Time no_work_at;         /* when it last said that it had nothing to do */
    Time resumed;            /* when a forge began its latest attempt, if that is not its first */
    Time visible;            /* when noshow could first have seen it */
    Time alive_until;        /* the latest time at which it is known to have been going */
    const Observation *word; /* the newest stated outcome, or the plain entry that ended it */
    Time ended;
    int stated_retries, unnumbered_retries;
    Usage usage;
    SightingFlags flags; /* of all its sightings */
    bool cancelled, listed_as_going;
    bool follows_success; /* the job has ended a run well before, so it is no daemon */
    const Run *successor; /* the run that began next, if there is one */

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

Outcome run_outcome(const Run *run);
/* The sighting that decided the outcome, or NULL. */
const Observation *run_decider(const Run *run);
Time run_began(const Run *run);
/* The same, but allowing for a run that shows only when it is over. */
Time run_began_at_earliest(const Run *run);
bool run_has_name(const Run *run);
bool run_is_overwritten(const Run *run);
/* With no `max_runtime`: when a run that says no more has taken too long. NEVER for a daemon's. */
Time run_overdue_at(const Run *run);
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
