/* Whether a file keeps track of a job's runs. */
#pragma once

#include "monitor/init/series.h"
#include "probes/probe.h"

typedef struct {
    int runs, shown;  /* the job's recent runs since the file began, and those that it shows */
    int entries, own; /* the file's sightings in that time, and those that go with a run */
    Seconds distance; /* from the runs that it shows, in all */
} Tracking;

Tracking tracking_measure(const GArray *sightings, Times commits);

/* Whether it is about this job, and still written to. */
bool tracking_is_good(Tracking tracking);

/* Whether it shows the runs that commit, and a good many that do not. */
bool tracking_sees_more(Tracking tracking);

bool tracking_is_better(Tracking tracking, Tracking other);
