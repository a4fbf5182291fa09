#include "probes/readers/workflow.h"

#include <string.h>

static const char *const forges[] = {"github", "gitea", nullptr};

static const Setting workflow_settings[] = {
    SETTING(WorkflowOptions, file, SETTING_TEXT, .required = true),
    SETTING(WorkflowOptions, forge, SETTING_TEXT, .choices = forges, .preset = "github"),
    SETTING(WorkflowOptions, events, SETTING_TEXTS),
    {},
};

/* The last row stands for any other state. */
static const struct {
    const char *name, *cause;
} states[] = {
    {"active", nullptr},
    {"disabled_inactivity", "was disabled after 60 days of inactivity in the repository; enable it "
                            "on the Actions page"},
    {"disabled_manually", "was disabled by hand; enable it on the Actions page"},
    {"disabled_fork",
     "is disabled because the repository is a fork; enable it on the Actions page"},
    {"deleted", "is no longer in the repository"},
    {"", "is not active; see the Actions page"},
};

const char *workflow_file(const WorkflowOptions *options)
{
    const char *slash = strrchr(options->file, '/');
    return slash ? slash + 1 : options->file;
}

const char *const *workflow_events(const WorkflowOptions *options)
{
    static const char *const usual[] = {"schedule", "workflow_dispatch", nullptr};
    return options->events && options->events[0] ? options->events : usual;
}

char *workflow_api_path(const WorkflowOptions *options)
{
    g_autofree char *file = g_uri_escape_string(workflow_file(options), nullptr, FALSE);
    return g_strconcat("workflows/", file, nullptr);
}

guint8 workflow_state_named(const char *name)
{
    guint8 state = 0;
    while (*states[state].name && !g_str_equal(states[state].name, name))
        state++;
    return state;
}

char *workflow_cause(const WorkflowOptions *options, guint8 state)
{
    if (!state || state >= G_N_ELEMENTS(states))
        return nullptr;
    return g_strdup_printf("the workflow %s %s", workflow_file(options), states[state].cause);
}

static void advise(const Probe *, bool, GPtrArray *sentences)
{
    g_ptr_array_add(sentences,
                    g_strdup("a workflow can end green although its agent failed or did nothing; "
                             "add the agent's commits, log or transcript"));
}

const ProbeKind workflow_probe = {
    .name = "workflow",
    .noun = "run",
    .form = EVIDENCE_RUNS,
    .place = PLACE_FORGE,
    .settings = workflow_settings,
    .options_size = sizeof(WorkflowOptions),
    .max_size = 16 * MEGABYTE,
    .advise = advise,
};
