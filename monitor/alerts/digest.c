#include "monitor/alerts/digest.h"

#include "base/text.h"
#include "monitor/history/job_list.h"
#include "monitor/judge/reason.h"
#include "monitor/judge/tally.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"
#include "monitor/store/outbox.h"
#include "monitor/store/runs.h"

constexpr int MOST_MEMBERS_SHOWN = 30;

typedef struct {
    const Job *job;
    char *summary, *details;
    guint concern; /* the worst come first, since a channel may not have room for all */
    Cost cost;
} Line;

static void line_clear(Line *line)
{
    g_free(line->summary);
    g_free(line->details);
}

static GArray *lines_new()
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, (GDestroyNotify)line_clear);
    return lines;
}

static int worst_first(const void *left, const void *right)
{
    return COMPARE(((const Line *)right)->concern, ((const Line *)left)->concern);
}

static void append_standing(GString *details, const AlertContext *alerting, const Job *job,
                            int64_t id, Line *line)
{
    g_autoptr(GPtrArray) pauses = store_pauses(alerting->store, id, alerting->now);
    const Interval *pause = pauses->len ? pauses->pdata[0] : nullptr;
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
    line->concern += 1000 * incidents->len + (pause != nullptr);
}

/* Returns their cost. */
static Cost append_usage(GString *details, const GArray *runs)
{
    g_autofree Seconds *durations = g_new(Seconds, runs->len);
    guint timed = 0, refused = 0;
    Cost cost = 0, dearest = 0;
    int64_t denials = 0;
    for (guint i = 0; i < runs->len; i++) {
        const Usage *usage = &g_array_index(runs, RunRecord, i).usage;
        if (usage->duration)
            durations[timed++] = usage->duration;
        cost = MIN(cost + usage->cost, NEVER);
        dearest = MAX(dearest, usage->cost);
        denials += usage->denials;
        refused += usage->denials > 0;
    }
    Seconds usual = median_of(durations, timed);
    if (timed && usual == durations[timed - 1])
        g_string_append_printf(details, "%s took %s.\n", timed > 1 ? "Runs" : "The run",
                               duration_text(usual).text);
    else if (timed)
        g_string_append_printf(details, "Runs took %s as a rule, and %s at most.\n",
                               duration_text(usual).text, duration_text(durations[timed - 1]).text);
    if (cost > dearest)
        g_string_append_printf(details, "The cost was %s in all, and %s for the dearest.\n",
                               cost_text(cost).text, cost_text(dearest).text);
    else if (cost)
        g_string_append_printf(details, "The cost was %s.\n", cost_text(cost).text);
    if (denials)
        g_string_append_printf(details, "%d permission%s refused in %u run%s.\n", (int)denials,
                               plural(denials), refused, plural(refused));
    return cost;
}

static Line line_for(const AlertContext *alerting, const Job *job, Span period, Tally *total)
{
    JobRecord record = store_find_job(alerting->store, job->name);
    g_autoptr(GPtrArray) slots = store_slots(alerting->store, record.id, period, NEVER);
    g_autoptr(GArray) runs = store_runs(alerting->store, record.id, period, NEVER);
    Tally tally = tally_of(slots);
    total->due += tally.due;
    total->kept += tally.kept;

    g_autofree char *counts = tally_in_words(&tally);
    Line line = {job, g_strdup_printf("%s: %s", job->name, counts),
                 .concern = tally.due - tally.kept + tally.unusual};
    GString *details = g_string_new(nullptr);
    if (job->fleet && record.joined >= period.from) {
        g_string_append_printf(details, "New in its fleet: watched since %s.\n",
                               time_local(record.joined, job->timezone).text);
        line.concern++;
    }
    if (tally.longest_lateness >= MINUTE)
        g_string_append_printf(
            details, "Runs showed %s after their slot as a rule, and %s at worst.\n",
            duration_text(tally.usual_lateness).text, duration_text(tally.longest_lateness).text);
    if (tally.retries)
        g_string_append_printf(details, "%u retr%s in %u run%s.\n", tally.retries,
                               tally.retries == 1 ? "y" : "ies", tally.retried,
                               plural(tally.retried));
    line.cost = append_usage(details, runs);
    append_standing(details, alerting, job, record.id, &line);
    line.details = g_strchomp(g_string_free(details, FALSE));
    return line;
}

/* A fleet is one line, with its members, worst first, as the details. */
static Line line_for_fleet(const AlertContext *alerting, const JobList *list, const Job *fleet,
                           Span period, Tally *total)
{
    g_autoptr(GArray) members = lines_new();
    Tally tally = {};
    Cost cost = 0;
    for (guint i = 0; i < list->members->len; i++) {
        const Job *job = list->members->pdata[i];
        if (job->fleet != fleet)
            continue;
        Line line = line_for(alerting, job, period, &tally);
        cost = MIN(cost + line.cost, NEVER);
        g_array_append_val(members, line);
    }
    g_array_sort(members, worst_first);
    total->due += tally.due;
    total->kept += tally.kept;

    GString *details = g_string_new(nullptr);
    if (cost)
        g_string_append_printf(details, "Its runs cost %s in all.\n", cost_text(cost).text);
    for (guint i = 0; i < MIN(members->len, MOST_MEMBERS_SHOWN); i++) {
        const Line *member = &g_array_index(members, Line, i);
        g_string_append_printf(details, "%s. %s\n", member->summary,
                               g_strdelimit(member->details, "\n", ' '));
    }
    if (members->len > MOST_MEMBERS_SHOWN)
        g_string_append_printf(details, "For the other %u: noshow status",
                               members->len - MOST_MEMBERS_SHOWN);
    return (Line){fleet,
                  g_strdup_printf("%s, a fleet of %u: %u of %u run%s kept", fleet->name,
                                  members->len, tally.kept, tally.due, plural(tally.due)),
                  g_strchomp(g_string_free(details, FALSE)),
                  g_array_index(members, Line, 0).concern};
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
    g_autoptr(GArray) lines = lines_new();
    g_auto(JobList) list = {};
    job_list_load(&list, alerting->store, config);
    Tally total = {};
    for (size_t i = 0; i < config->job_count; i++) {
        const Job *job = &config->jobs[i];
        Line line = job->is_fleet && job_list_first_member(&list, job)
                        ? line_for_fleet(alerting, &list, job, period, &total)
                        : line_for(alerting, job, period, &total);
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, worst_first);

    /* One that a channel has not taken by now is out of date. */
    store_remove_digests(alerting->store);
    g_autofree char *title = g_strdup_printf("digest since %s: %u of %u run%s kept",
                                             time_local(period.from, config->digest.timezone).text,
                                             total.kept, total.due, plural(total.due));
    post_line(alerting, nullptr, title, (char *)"");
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
