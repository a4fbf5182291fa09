/* Sorts a repository's commits into the jobs that made them. */
#pragma once

#include "monitor/init/timetable.h"

/* One job's commits or sightings, and the timetables that they may follow. */
struct Series {
    Traces *traces, *runs; /* the latter only the recent ones */
    Timetable declared, inferred;
    const char *title;
};

Series *series_new(const Clues *clues, Traces *traces, const char *title);

/* The place among its traces at which the recent runs begin. */
guint series_first_recent(const Series *series);

/* Whether most of the latest commits bear a name like a bot's. */
bool is_machines(const Traces *commits);

/* Both return a Series for each job, and make it the owner of its commits. The second takes them
 * all for one job. */
GPtrArray *series_find(Clues *clues, Traces *commits);
GPtrArray *series_of_all(const Clues *clues, Traces *commits);
