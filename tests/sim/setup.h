/* One entry of the simulated config: a job or a fleet, and the form that its evidence takes. */
#pragma once

#include "probes/probe.h"

/* PROBE_GIT, PROBE_LOG and PROBE_STATE. */
constexpr int SIMULATED_PROBES = 3;

typedef enum {
    LOG_KEPT_WHOLE,
    LOG_TRUNCATED, /* one file, emptied now and then */
    LOG_ROTATED,   /* run.log, run.log.1 and run.log.2 */
    LOG_DAILY,     /* a file for each of the last few days */
} LogFiles;

typedef enum {
    LOG_SAYS_OK,
    LOG_NEVER_SAYS_OK,
    LOG_HAS_RUN_IDS, /* JSON lines */
} LogWording;

typedef struct {
    char name[16];
    bool has[SIMULATED_PROBES];
    LogFiles log_files;
    LogWording log_wording;
    bool has_run_folders; /* else each run overwrites one state file */
    bool is_fleet, is_scheduled, learns_grace;

    Seconds period; /* from `edit` on, it is twice as long */
    Time edit;      /* or NEVER */
    Seconds grace, max_runtime, max_silence, pace;
    Seconds longest_run;
} Setup;

Setup setup_random(GRand *dice, int number, Time edit);

/* Appends its group in the config, as that is at `now`. */
void setup_describe(const Setup *setup, Time now, GString *config);

Seconds setup_period(const Setup *setup, Time now);

/* The bounds of a slot's deadline, which differ if grace is learned. */
Span setup_deadline(const Setup *setup, Time slot);

bool one_in(GRand *dice, int chances);
/* At least `least`, and less than `limit`. */
Seconds random_seconds(GRand *dice, Seconds least, Seconds limit);
