#include "monitor/alerts/digest.h"

#include "base/text.h"
#include "monitor/judge/tally.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"
#include "monitor/store/outbox.h"

typedef struct {
    const Job *job;
    char *summary, *details;
    guint concern; /* the worst come first, since a channel may not have room for all */
} Line;

static void line_clear(Line *line)
{
    g_free(line->summary);
    g_free(line->details);
}

static int worst_first(const void *left, const void *right)
{
    return COMPARE(((const Line *)right)->concern, ((const Line *)left)->concern);
}

static void append_standing(GString *details, const AlertContext *alerting, const Job *job,
                            int64_t id, Line *line)
{
    g_autoptr(GPtrArray) pauses = store_pauses(alerting->store, id, alerting->now);
    const Interval *pause = pauses->len ? pauses->pdata[0] : NULL;
    if (pause && pause->from <= alerting->now)
        g_string_append_printf(details, "Paused until %s.\n",
                               time_local(pause->until, job->timezone).text);

    g_autoptr(GPtrArray) incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free);
    store_load_incidents(alerting->store, id, incidents);
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = incidents->pdata[i];
        g_string_append_printf(details, "%s%s since %s%s.\n",
                               incident->kind == KIND_STOPPED ? "Stopped" : "Still open: ",
                               incident->kind == KIND_STOPPED ? "" : kind_names[incident->kind],
                               time_local(incident->opened, job->timezone).text,
                               incident->acked ? ", acknowledged" : "");
    }
    line->concern += 1000 * incidents->len + (pause != NULL);
}

static Line line_for(const AlertContext *alerting, const Job *job, Span period, Tally *total)
{
    int64_t id = store_find_job(alerting->store, job->name).id;
    g_autoptr(GPtrArray) slots = store_slots(alerting->store, id, period, NEVER);
    Tally tally = tally_of(slots);
    total->due += tally.due;
    total->kept += tally.kept;

    g_autofree char *counts = tally_in_words(&tally);
    Line line = {job, g_strdup_printf("%s: %s", job->name, counts),
                 .concern = tally.due - tally.kept};
    GString *details = g_string_new(NULL);
    if (tally.longest_lateness >= MINUTE)
        g_string_append_printf(
            details, "Runs showed %s after their slot as a rule, and %s at worst.\n",
            duration_text(tally.usual_lateness).text, duration_text(tally.longest_lateness).text);
    if (tally.retries)
        g_string_append_printf(details, "%u retr%s in %u run%s.\n", tally.retries,
                               tally.retries == 1 ? "y" : "ies", tally.retried,
                               plural(tally.retried));
    append_standing(details, alerting, job, id, &line);
    line.details = g_strchomp(g_string_free(details, FALSE));
    return line;
}

static void post_line(const AlertContext *alerting, const char *job, char *summary, char *details)
{
    const Config *config = alerting->config;
    for (size_t i = 0; i < config->notifier_count; i++) {
        const Notifier *notifier = &config->notifiers[i];
        bool wanted = config->digest.notify ? g_strv_contains(config->digest.notify, notifier->name)
                                            : !notifier->kinds;
        if (wanted && !notifier->kind->by_incident)
            store_post(alerting->store, &(OutboxEntry){.notifier = (char *)notifier->name,
                                                       .time = alerting->now,
                                                       .job = (char *)job,
                                                       .summary = summary,
                                                       .details = details});
    }
}

static void post_digest(const AlertContext *alerting, Span period)
{
    const Config *config = alerting->config;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, (GDestroyNotify)line_clear);
    Tally total = {0};
    for (size_t i = 0; i < config->job_count; i++) {
        Line line = line_for(alerting, &config->jobs[i], period, &total);
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, worst_first);

    /* One that a channel has not taken by now is out of date. */
    store_remove_digests(alerting->store);
    g_autofree char *title = g_strdup_printf("digest since %s: %u of %u run%s kept",
                                             time_local(period.from, config->digest.timezone).text,
                                             total.kept, total.due, plural(total.due));
    post_line(alerting, NULL, title, (char *)"");
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        post_line(alerting, line->job->name, line->summary, line->details);
    }
}

void digest_post_if_due(const AlertContext *alerting)
{
    const Schedule *schedule = alerting->config->digest.schedule;
    if (!schedule)
        return;
    Time due = schedule_previous(schedule, alerting->now),
         last = store_fact(alerting->store, "digest");
    if (last && last <= alerting->now && due <= last)
        return;

    store_begin(alerting->store);
    store_set_fact(alerting->store, "digest", last && due > last ? due : alerting->now);
    /* Periods run from one digest's slot to the next, so that each row is counted once. */
    if (last && due > last)
        post_digest(alerting, (Span){schedule_previous(schedule, last), due - 1});
}
