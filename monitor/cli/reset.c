#include "monitor/alerts/post.h"
#include "monitor/cli/cli.h"
#include "monitor/store/jobs.h"

static gboolean yes;

static const GOptionEntry options[] = {
    {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Do not ask"},
    {},
};

static bool reset_job(const Invocation *invocation, const Job *job, GString *report, GError **)
{
    Store *store = invocation->store;
    int64_t id = store_find_job(store, job->name).id;
    if (id) {
        post_closing(&(AlertContext){store, invocation->config, invocation->now}, job->name, id,
                     "its history was reset");
        store_reset_job(store, job->name, job->fleet ? invocation->now : TIME_NONE);
    }
    if (job->fleet)
        g_string_append_printf(report, "%s is forgotten, and is not watched until it runs again.\n",
                               job->name);
    else
        g_string_append_printf(report,
                               "%s is forgotten. The next tick judges its last %s afresh.\n",
                               job->name, duration_text(job->backfill).text);
    return true;
}

/* Asked before the database is locked, so that no tick waits for the answer. */
static bool is_confirmed(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        cli_open(invocation, STORE_READ, error) ? cli_jobs(invocation, error) : nullptr;
    job_list_clear(&invocation->jobs);
    g_clear_pointer(&invocation->store, store_close);
    if (!jobs)
        return false;
    char answer[16] = "";
    fprintf(stderr, "Forget all history of %s? What its sources no longer show is lost. [y/N] ",
            invocation->arguments[0]);
    return (fgets(answer, sizeof answer, stdin) && g_ascii_tolower(answer[0]) == 'y') ||
           fail_usage(error, "nothing was reset; answer y, or give --yes");
}

static bool run(Invocation *invocation, GError **error)
{
    return (yes || is_confirmed(invocation, error)) &&
           cli_change_jobs(invocation, reset_job, error);
}

const Command reset_command = {
    .name = "reset",
    .usage = "JOB [--yes]",
    .summary = "Forget a job's history, so that the next tick backfills it",
    .options = options,
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
