/* The workflow probe: a forge's own list of runs. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const char *file, *forge;
    const char *const *events;
} WorkflowOptions;

extern const ProbeKind workflow_probe;
