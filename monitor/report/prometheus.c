#include "monitor/report/prometheus.h"

#include "monitor/store/history.h"
#include "monitor/store/jobs.h"
#include "monitor/store/runs.h"

/* The last finished run is looked for among so many. */
constexpr int RECENT_RUNS = 10;

typedef enum {
    LAST_TICK,
    UNDELIVERED,
    INCIDENTS,
    JOB_STATE,
    JOB_INCIDENT,
    JOB_PAUSED,
    JOB_RETRIES,
    JOB_LAST_RUN,
    JOB_NEXT_SLOT,
    JOB_DURATION,
    JOB_COST,
    JOB_TOKENS,
    PROBE_UP,
    PROBE_LAST_READ,
    METRIC_COUNT,
} Metric;

static const struct {
    const char *name, *help;
    const char *label; /* beside the job's name */
} metrics[METRIC_COUNT] = {
    [LAST_TICK] = {"last_tick_timestamp_seconds", "When the last tick ran; 0 if none has."},
    [UNDELIVERED] = {"undelivered_alerts", "Alerts that a notifier has yet to accept."},
    [INCIDENTS] = {"open_incidents", "Open incidents, of all jobs and of noshow itself.", "kind"},
    [JOB_STATE] = {"job_state", "1 for the state of the job's newest decided slot.", "state"},
    [JOB_INCIDENT] = {"job_incident", "1 for each open incident of the job.", "kind"},
    [JOB_PAUSED] = {"job_paused", "Whether the job is paused."},
    [JOB_RETRIES] = {"job_retries", "Retries in the job's newest decided slot."},
    [JOB_LAST_RUN] = {"job_last_run_timestamp_seconds", "The newest sign of a run; 0 if none."},
    [JOB_NEXT_SLOT] = {"job_next_slot_timestamp_seconds", "When the job is next due."},
    [JOB_DURATION] = {"job_last_run_duration_seconds",
                      "How long the job's last finished run took."},
    [JOB_COST] = {"job_last_run_cost_dollars", "What the job's last finished run cost."},
    [JOB_TOKENS] = {"job_last_run_tokens", "The tokens that the job's last finished run used."},
    [PROBE_UP] = {"probe_up", "Whether the probe's last read succeeded.", "probe"},
    [PROBE_LAST_READ] = {"probe_last_read_timestamp_seconds",
                         "When the probe last read its source; 0 if it never has.", "probe"},
};

/* The format wants each metric's samples together, so each has a text of its own. */
typedef struct {
    GString *samples[METRIC_COUNT];
} Exposition;

static void append_label(GString *line, char separator, const char *label, const char *value)
{
    g_string_append_printf(line, "%c%s=\"", separator, label);
    for (const char *at = value; *at; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            g_string_append_c(line, '\\');
        g_string_append_c(line, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(line, '"');
}

/* `job` and `label` may be NULL. Prometheus keeps the label "job" for itself, hence "name". */
static void sample(Exposition *out, Metric metric, const Job *job, const char *label, double value)
{
    GString *text = out->samples[metric];
    g_string_append(g_string_append(text, "noshow_"), metrics[metric].name);
    if (job)
        append_label(text, '{', "name", job->name);
    if (job && job->fleet)
        append_label(text, ',', "fleet", job->fleet->name);
    if (label)
        append_label(text, job ? ',' : '{', metrics[metric].label, label);
    g_string_append_printf(text, "%s %.15g\n", job || label ? "}" : "", value);
}

static void sample_last_run(Exposition *out, const JobView *view, Store *store)
{
    g_autoptr(GArray) runs = store_runs(store, view->id, (Span){TIME_NONE, NEVER}, RECENT_RUNS);
    guint count = runs->len;
    while (count && !g_array_index(runs, RunRecord, count - 1).end)
        count--;
    Usage usage = count ? g_array_index(runs, RunRecord, count - 1).usage : (Usage){};
    if (usage.duration)
        sample(out, JOB_DURATION, view->job, nullptr, (double)usage.duration);
    if (usage.cost)
        sample(out, JOB_COST, view->job, nullptr, (double)usage.cost / DOLLAR);
    if (usage.tokens)
        sample(out, JOB_TOKENS, view->job, nullptr, (double)usage.tokens);
}

static void sample_job(Exposition *out, const JobView *view, Store *store, Time now)
{
    const Job *job = view->job;
    if (view->newest) {
        sample(out, JOB_STATE, job, state_names[view->newest->verdict.state], 1);
        sample(out, JOB_RETRIES, job, nullptr, view->newest->verdict.retries);
    }
    for (guint i = 0; i < view->incidents->len; i++)
        sample(out, JOB_INCIDENT, job, kind_names[((Incident *)view->incidents->pdata[i])->kind],
               1);
    sample(out, JOB_PAUSED, job, nullptr, view->is_paused);
    sample_last_run(out, view, store);
    JobRecord record = store_find_job(store, job->name);
    sample(out, JOB_LAST_RUN, job, nullptr, (double)store_last_sign(store, &record, now + 1));
    if (view->next_slot < NEVER)
        sample(out, JOB_NEXT_SLOT, job, nullptr, (double)view->next_slot);

    for (guint id = 0; id < view->probe_count; id++) {
        const ProbeRecord *probe = &view->probes[id];
        sample(out, PROBE_UP, job, probe->probe->name, probe->read_at && !probe->error);
        sample(out, PROBE_LAST_READ, job, probe->probe->name, (double)probe->read_at);
    }
}

char *prometheus_report(const Overview *overview, Store *store)
{
    Exposition out;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        out.samples[metric] = g_string_new(nullptr);

    guint open[KIND_COUNT] = {[KIND_WATCHER] = overview->incidents->len};
    for (guint i = 0; i < overview->jobs->len; i++) {
        const JobView *view = overview->jobs->pdata[i];
        sample_job(&out, view, store, overview->now);
        for (guint j = 0; j < view->incidents->len; j++)
            open[((Incident *)view->incidents->pdata[j])->kind]++;
    }
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        sample(&out, INCIDENTS, nullptr, kind_names[kind], open[kind]);
    sample(&out, LAST_TICK, nullptr, nullptr, (double)overview->last_tick);
    sample(&out, UNDELIVERED, nullptr, nullptr, overview->waiting);

    GString *text = g_string_new(nullptr);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        g_autoptr(GString) samples = out.samples[metric];
        const char *name = metrics[metric].name;
        g_string_append_printf(text, "# HELP noshow_%s %s\n# TYPE noshow_%s gauge\n", name,
                               metrics[metric].help, name);
        g_string_append(text, samples->str);
    }
    return g_string_free(text, FALSE);
}
