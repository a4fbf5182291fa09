/* Reads a state file: one sighting for each new version. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const char *select; /* the object to look in */
    const char *time_key, *start_key, *status_key, *deadline_key, *retries_key, *progress_key;
    const GRegex *ok, *failed; /* further values of the status */
    const char *clock;         /* "watcher": a changed file counts when it is seen */
    const char *date_order;
} StateOptions;

extern const ProbeKind state_probe;
