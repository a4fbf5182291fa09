#include "probes/readers/workflow.h"

static const char *const forges[] = {"github", "gitea", NULL};

static const Setting workflow_settings[] = {
    SETTING(WorkflowOptions, file, SETTING_TEXT, .required = true),
    SETTING(WorkflowOptions, forge, SETTING_TEXT, .choices = forges, .preset = "github"),
    SETTING(WorkflowOptions, events, SETTING_TEXTS),
    {0},
};

const ProbeKind workflow_probe = {
    .name = "workflow",
    .noun = "run",
    .form = EVIDENCE_RUNS,
    .place = PLACE_FORGE,
    .settings = workflow_settings,
    .options_size = sizeof(WorkflowOptions),
    .max_size = 16 * MEGABYTE,
};
