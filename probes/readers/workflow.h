/* The workflow probe: a forge's own list of runs. forge/plan.h reads it. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const char *file, *forge;
    const char *const *events;
} WorkflowOptions;

extern const ProbeKind workflow_probe;

/* The settings as they apply: the file without its folder, and at least one event. */
const char *workflow_file(const WorkflowOptions *options);
const char *const *workflow_events(const WorkflowOptions *options);

/* Below the repository's …/actions/. Free the result. */
char *workflow_api_path(const WorkflowOptions *options);

/* A number, fit to store, for the state that a forge gives a workflow; 0 if it is enabled. */
guint8 workflow_state_named(const char *name);

/* Why no run can come in that state; or NULL. Free the result. */
char *workflow_cause(const WorkflowOptions *options, guint8 state);
