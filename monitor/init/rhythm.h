/* A rhythm is the shape that a schedule leaves in run times: windows of a recurring cycle, each of
 * which usually holds a run. Rival rhythms are compared by likelihood. */
#pragma once

#include <math.h>

#include "monitor/init/series.h"

#define MOST_WINDOWS 150 /* every five minutes for half a day */
#define DAY_CLASSES 31

/* Bit 0 is Monday or, in a monthly rhythm, the 1st. */
typedef uint32_t Days;
#define EVERY_DAY ((Days)-1)
#define WORKING_DAYS ((Days)0x1f)

typedef struct {
    Seconds start, width; /* by the clock, from the beginning of the cycle */
    Days days;
} Window;

typedef struct {
    GTimeZone *zone;
    Seconds cycle; /* divides a day */
    bool monthly;
    int count;                    /* 0: there is no rhythm */
    Window windows[MOST_WINDOWS]; /* in order */
} Rhythm;

/* How often a window came round, and how often it then held a run. */
typedef struct {
    int due, filled;
} Tally;

typedef struct {
    Tally tally;
    double gain; /* in nats: how much likelier the runs are than if they came at random */
} Score;

/* One occurrence of a window. */
typedef struct {
    int window;
    Time opens;
    Time run; /* the first in it, or TIME_NONE */
} Visit;

/* Which bit of Days stands for the day of a wall time. */
int rhythm_day_class(const Rhythm *rhythm, Time wall);

/* The time from the end of the window before to the start of this one. */
Seconds rhythm_room_before(const Rhythm *rhythm, int window);

Seconds rhythm_widest(const Rhythm *rhythm);

/* Whether the time lies in a window. */
bool rhythm_holds(const Rhythm *rhythm, Time time);

/* Every occurrence from the first run to the last, in order. */
GArray *rhythm_visits(const Rhythm *rhythm, Times runs);

/* The log-likelihood of a window's tally, with each run anywhere in its width. */
double tally_likelihood(Tally tally, Seconds width);

Score rhythm_score(const Rhythm *rhythm, Times runs);

/* With room for the runs that come a little early, or rather late. */
Rhythm rhythm_loosened(const Rhythm *rhythm);

/* The rhythm in `zone` that best explains the runs, if any does so beyond doubt (fit.c). Returns
 * its gain, less the price of having been free to choose it. */
double rhythm_fit(Rhythm *rhythm, Times runs, GTimeZone *zone);

/* Cron lines whose slots lie shortly before the rhythm's runs (slots.c). */
GStrv rhythm_cron_lines(const Rhythm *rhythm, Times runs);
