/* What one job has left behind, and how it relates to another's. */
#pragma once

#include "monitor/init/timetable.h"

/* One job's commits or sightings, and the timetables that they may follow. */
struct Series {
    Traces *traces, *runs; /* the latter only the recent ones */
    Timetable declared, inferred;
    const char *title;
};

/* Again, after it has gained traces. */
void series_measure(Series *series, const Clues *clues);
Series *series_new(const Clues *clues, Traces *traces, const char *title);

/* The place among its traces at which the recent runs begin. */
guint series_first_recent(const Series *series);

/* The one that it follows better. */
const Timetable *timetable_of(const Series *series);

/* Whether most of the latest commits bear a name like a bot's. */
bool is_machines(const Traces *commits);

/* Whether it follows that one; and whether it also leaves few slots empty. */
bool is_regular(const Series *series);
bool is_reliable(const Series *series);

/* That of most of its recent runs. */
const char *main_author(const Series *series);

/* Whether a trace comes when one of the job's runs would, in a slot that has none. */
bool is_instead(const Series *series, const Traces *known, Time time);

typedef enum {
    UNRELATED,
    SAME_DECLARATION,
    SAME_RUNS
} Kinship;

/* `other` may be the same job: a step of its runs, or its runs under other words. */
Kinship kinship_of(const Series *other, const Series *series);

/* Whether its runs come at the other's time of day, on days when that has none. */
bool takes_turns(const Series *other, const Series *series);

/* Whether it is only a step that several jobs share, such as a refresh of a status page. */
bool is_shared_step(const Series *series, const GPtrArray *jobs);

/* Both return a Series for each job, and make it the owner of its commits. The second takes them
 * all for one job. */
GPtrArray *series_find(Clues *clues, Traces *commits);
GPtrArray *series_of_all(const Clues *clues, Traces *commits);
