/* Reads a run log: one sighting for each entry. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const GRegex *entry; /* a line that opens an entry */
    const GRegex *match; /* entries to keep */
    const GRegex *start, *ok, *failed, *retry;
    const char *clock; /* "watcher": growth counts when it is seen */
    const char *date_order;
} LogOptions;

extern const ProbeKind log_probe;
