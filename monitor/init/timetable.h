/* Finds the schedules that are worth putting before the judge: one that is declared and one that is
 * inferred. This only measures how near the traces lie to the slots. */
#pragma once

#include "monitor/init/declared.h"
#include "monitor/init/traces.h"
#include "monitor/schedule/schedule.h"

/* The likeness from which traces are taken to follow a timetable. */
constexpr double REGULAR = 0.6;
constexpr int FEWEST_RUNS = 3; /* that can show one */

/* How firmly a declaration's own words point at some commits. These add up. */
constexpr double TIE_AUTHOR = 0.5;
constexpr double TIE_NAME = 2.0; /* for the whole name; a part of it gets its share */
constexpr double TIE_SUBJECT = 4.0;

typedef struct {
    const char *lines; /* NULL if none was found */
    GTimeZone *zone;
    const Declared *declared; /* NULL if it is inferred */
    double tie;

    Seconds patience;            /* the longest delay at which a trace is a slot's own */
    Seconds delay;               /* the median */
    double filled, empty, stray; /* slots with and without a trace, and runs with no slot */
    double likeness;             /* from 0 to 1, where each slot has a run and each run a slot */
} Timetable;

/* What is known beside the times. */
typedef struct {
    GArray *declared;
    GPtrArray *zones;  /* where a host may be, likeliest first; only the user's, if that is set */
    guint known_zones; /* the first so many, for which the repository itself gives a reason */
} Clues;

/* `texts` may name zones. `given` may be NULL. */
void clues_set_zones(Clues *clues, GTimeZone *given, const char *const *texts, size_t count);
void clues_know_zone(Clues *clues, GTimeZone *zone);

const Schedule *timetable_schedule(const Timetable *timetable);

/* The slot to which a trace at that time would belong, or TIME_NONE if it comes too long after. */
Time timetable_slot(const Timetable *timetable, Time time);

static inline bool has_days_off(const Timetable *timetable)
{
    return matches("(?m)[^*]$", timetable->lines);
}

/* Sets the timetable's figures, and returns its likeness. */
double timetable_measure(Timetable *timetable, const Traces *traces, const Traces *runs);

/* One whose words point at the traces is returned even if its lines do not fit: then without. */
Timetable timetable_declared(const Clues *clues, const Traces *traces, const Traces *runs);
/* For runs that are known to be the declaration's, however they keep it. */
Timetable timetable_stated(const Clues *clues, const Declared *declared, const Traces *runs);

Timetable timetable_inferred(const Clues *clues, const Traces *traces, const Traces *runs);
