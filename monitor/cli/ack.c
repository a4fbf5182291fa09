#include "monitor/cli/cli.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"

static gboolean watcher;

static const GOptionEntry options[] = {
    {"watcher", 0, 0, G_OPTION_ARG_NONE, &watcher, "Acknowledge noshow's own incidents instead"},
    ALL_OPTION,
    {},
};

static void acknowledge(Store *store, int64_t id, const char *name, GString *report)
{
    g_autoptr(GPtrArray) incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free);
    store_load_incidents(store, id, incidents);
    g_string_append_printf(
        report, incidents->len ? "%s: no more reminders of " : "%s has no open incident", name);
    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        incident->acked = true;
        store_save_incident(store, id, incident);
        g_string_append_printf(report, "%s%s", i ? ", " : "", kind_names[incident->kind]);
    }
    g_string_append(report, incidents->len ? ". You will hear when it is resolved.\n" : ".\n");
}

static bool acknowledge_job(const Invocation *invocation, const Job *job, GString *report,
                            GError **)
{
    int64_t id = store_find_job(invocation->store, job->name).id;
    if (id == WATCHER_ID)
        g_string_append_printf(report, "%s has not been watched yet.\n", job->name);
    else
        acknowledge(invocation->store, id, job->name, report);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    if (!watcher == (!cli_all && !*invocation->arguments))
        return fail_usage(error, "usage: noshow ack %s", ack_command.usage);
    if (!watcher)
        return cli_change_jobs(invocation, acknowledge_job, error);

    g_autoptr(GString) report = g_string_new(nullptr);
    if (!cli_open(invocation, STORE_WRITE, error))
        return false;
    acknowledge(invocation->store, WATCHER_ID, "noshow", report);
    if (!store_commit(invocation->store, error))
        return false;
    fputs(report->str, stdout);
    return true;
}

const Command ack_command = {
    .name = "ack",
    .usage = "JOB... | --all | --watcher",
    .summary = "Stop the reminders and escalation of open incidents",
    .options = options,
    .most_arguments = ANY_NUMBER,
    .run = run,
};
