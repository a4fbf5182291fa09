#include "monitor/report/page/job.h"

#include <string.h>

#include "base/text.h"
#include "monitor/alerts/anchor.h"
#include "monitor/alerts/wording.h"
#include "monitor/judge/reason.h"
#include "monitor/judge/tally.h"
#include "monitor/report/page/charts.h"
#include "monitor/report/page/markup.h"
#include "monitor/report/page/slots.h"

/* The rows kept from the beginning of an incident that is older than the calendar. */
constexpr int MOST_OLDER = 100;

void html_job_id(GString *page, const Job *job)
{
    g_autofree char *anchor = page_anchor(job->name, TIME_NONE);
    g_string_append_printf(page, " id=%s", anchor);
    if (job->was && !job->fleet) {
        g_autofree char *old = page_anchor(job->was, TIME_NONE);
        g_string_append_printf(page, " data-was=%s", old);
    }
}

void html_job_timing(GString *page, const Job *job)
{
    g_autofree char *when = job->schedule ? schedule_describe(job->schedule) : nullptr;
    html_append(page, "%s", when ? when : "no schedule");
    if (job->max_silence < NEVER)
        html_append(page, " · silent for at most %s", duration_text(job->max_silence).text);
    html_append(page, " · %s", g_time_zone_get_identifier(job->timezone));
}

void html_incident(GString *page, const Incident *incident, const char *headline, GTimeZone *zone)
{
    g_string_append(page, "<details class=incident><summary>");
    html_badge(page, incident->kind);
    html_append(page, "<span>%s <small>%s since ", headline ? headline : "",
                incident->flapping ? "flapping" : "open");
    html_moment(page, incident->opened, zone);
    html_append(page, "%s</small></span></summary>", incident_status(incident));
    if (incident->details && incident->told_at)
        html_append(page, "<p><small>As told on %s:</small>\n%s</p>",
                    time_local(incident->told_at, zone).text, incident->details);
    else
        g_string_append(page, "<p>No alert has been sent.</p>");
    g_string_append(page, "</details>\n");
}

char *incident_problem(const Job *job, const Incident *incident)
{
    g_autofree char *headline = wording_headline(job, incident);
    return g_strdup(headline + strlen(job->name) + strlen(": "));
}

/* An open incident shows even if the newest slot is fine. */
static void append_state(GString *page, const JobView *view)
{
    const char *shown = "";
    if (view->newest) {
        Mark mark = mark_of_slot(view->newest);
        html_mark(page, mark);
        shown = mark.name;
    } else {
        html_append(page, "<small>no %s yet</small>", view->job->is_fleet ? "members" : "runs");
    }
    for (guint i = 0; i < view->incidents->len; i++) {
        Kind kind = ((const Incident *)view->incidents->pdata[i])->kind;
        if (!g_str_equal(kind_names[kind], shown))
            html_badge(page, kind);
    }
}

static void append_strip(GString *page, const GPtrArray *slots)
{
    g_string_append(page, "<span class=strip aria-hidden=true>");
    for (guint i = 0; i < slots->len; i++) {
        Mark mark = mark_of_slot(slots->pdata[i]);
        if (mark.name == state_names[SLOT_OK])
            g_string_append(page, "<i></i>");
        else
            g_string_append_printf(page, "<i class=%s>%s</i>", mark.name, mark.symbol);
    }
    g_string_append(page, "</span>");
}

/* A link within a summary would take the tap that is meant to open it. */
static void append_title(GString *page, const JobView *view, JobForm form)
{
    const Job *job = view->job;
    bool folds = form.is_row && form.most_slots;
    int level = form.is_row ? 3 : 2;
    g_autofree char *anchor = page_anchor(job->name, TIME_NONE);
    g_string_append(page, folds         ? "<details class=job"
                          : form.is_row ? "<div class=job"
                                        : "<div class='card job'");
    html_job_id(page, job);
    if (folds && job->fleet)
        html_append(page, "><summary class=title><h3><span>%s/</span>%s</h3>", job->fleet->name,
                    job->name + strlen(job->fleet->name) + 1);
    else if (folds)
        html_append(page, "><summary class=title><h3>%s</h3>", job->name);
    else
        html_append(page, "><div class=title><h%d><a href=#%s>%s</a></h%d>", level, anchor,
                    job->name, level);
    append_state(page, view);
    if (folds)
        append_strip(page, view->slots);
    else if (!form.most_slots && view->newest)
        html_append(page, "<small>%s</small>", time_local(view->newest->time, job->timezone).text);
    g_string_append(page, folds ? "</summary>" : "</div>");
    if (!form.most_slots)
        return;

    g_string_append(page, "<p class=timing>");
    html_job_timing(page, job);
    if (folds)
        html_append(page, " · <a href=#%s>link</a>", anchor);
    g_string_append(page, "</p>\n");
}

/* An anchor for a slot that has no line of its own, unless `taken` has its time. */
static void append_anchor(GString *page, const Job *job, Time slot, GArray *taken)
{
    for (guint i = 0; i < taken->len; i++)
        if (g_array_index(taken, Time, i) == slot)
            return;
    g_array_append_val(taken, slot);
    g_autofree char *anchor = page_anchor(job->name, slot);
    g_string_append_printf(page, "<a id=%s></a>", anchor);
}

/* Alerts link to an incident's first slot or to its newest. */
static void append_bare_incidents(GString *page, const JobView *view)
{
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(Time));
    for (guint i = 0; i < view->incidents->len; i++) {
        const Incident *incident = view->incidents->pdata[i];
        g_autofree char *problem = incident_problem(view->job, incident);
        g_string_append(page, "<p class=bare>");
        guint end = view->slots->len;
        while (end && !slot_is_of_incident(view->slots->pdata[end - 1], incident))
            end--;
        if (end)
            append_anchor(page, view->job, ((Slot *)view->slots->pdata[end - 1])->time, taken);
        if (incident->slot)
            append_anchor(page, view->job, incident->slot, taken);
        html_append(page, "%s%s", problem, incident_status(incident));
    }
    if (view->newest && slot_had_trouble(view->newest))
        append_anchor(page, view->job, view->newest->time, taken);
}

static void append_incidents(GString *page, const JobView *view, const PageHistory *history)
{
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(Time));
    for (guint i = 0; i < history->count; i++)
        if (history->entries[i].is_open)
            g_array_append_val(taken, history->entries[i].slot->time);
    for (guint i = 0; i < view->incidents->len; i++) {
        const Incident *incident = view->incidents->pdata[i];
        guint lines = taken->len;
        if (incident->slot) /* its row may be older than `keep` */
            append_anchor(page, view->job, incident->slot, taken);
        bool is_said_below = incident->slot && incident->slots <= 1 && taken->len == lines;
        g_autofree char *problem = is_said_below ? nullptr : incident_problem(view->job, incident);
        html_incident(page, incident, problem, view->job->timezone);
    }
}

static void append_notes(GString *page, const JobView *view)
{
    const Job *job = view->job;
    for (guint id = 0; id < view->probe_count; id++) {
        const ProbeRecord *probe = &view->probes[id];
        if (probe->error || probe->warning)
            html_append(page, "<p class=note><b>%s %s:</b> %s</p>\n", probe->probe->name,
                        probe_status(probe), probe->error ? probe->error : probe->warning);
    }
    if (view->pause.until)
        html_append(page, "<p class=note><b>%s</b> %s until %s</p>\n",
                    view->is_paused ? "Paused" : "To be paused from",
                    view->is_paused ? "" : time_local(view->pause.from, job->timezone).text,
                    time_local(view->pause.until, job->timezone).text);
}

static void append_figures(GString *page, const JobView *view, const PageHistory *history,
                           const Axis *axis)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    Cost cost = 0;
    bool lacks_runs = false;
    for (guint i = history->first_recent; i < history->count; i++) {
        const PageEntry *entry = &history->entries[i];
        if (axis_place(axis, entry->slot->time) < 0)
            continue;
        g_ptr_array_add(slots, (Slot *)entry->slot);
        lacks_runs |= entry->slot->runs_digest && !entry->run_count;
        for (guint j = 0; j < entry->run_count; j++)
            cost = MIN(cost + MIN(entry->runs[j].usage.cost, NEVER), NEVER);
    }
    Tally tally = tally_of(slots);
    g_string_append(page, "<dl>");
    if (tally.due)
        html_append(page, "<div><dt>Runs kept<dd>%u <small>of %u</small></div>", tally.kept,
                    tally.due);
    if (cost)
        html_append(page, "<div><dt>Spent<dd>%s%s</div>", lacks_runs ? "over " : "",
                    cost_text(cost).text);
    if (view->next_slot < NEVER) {
        g_string_append(page, "<div><dt>Next<dd>");
        html_moment(page, view->next_slot, view->job->timezone);
        g_string_append(page, "</div>");
    }
    g_string_append(page, "</dl>\n");
}

static void append_history(GString *page, const JobView *view, PageHistory *history,
                           bool with_charts)
{
    if (history->first_recent == history->count) {
        append_figures(page, view, history, nullptr);
        return;
    }
    /* The calendar comes first here, since it adds to the slots that are listed. */
    g_autoptr(GString) rest = g_string_new(nullptr);
    Axis axis = axis_of(history);
    if (with_charts) {
        append_figures(rest, view, history, &axis);
        html_calendar(rest, history, &axis);
        html_plots(rest, history, &axis);
    }
    html_slots(&(SlotLists){page, rest}, history, view->newest);
    g_string_append(page, rest->str);
    if (history->is_cut)
        html_append(page,
                    "<p class=more>Only the newest %u slots are shown. <code>noshow slots</code>"
                    " lists all.</p>\n",
                    history->count - history->first_recent);
}

guint html_job(GString *page, const JobView *view, JobForm form, Store *store, Time now)
{
    append_title(page, view, form);
    if (!form.most_slots) {
        append_bare_incidents(page, view);
        g_string_append(page, "</div>\n");
        return 0;
    }
    g_auto(PageHistory) history = {};
    page_history_load(&history, store, view, form.most_slots, form.with_charts ? MOST_OLDER : 1,
                      now);
    append_incidents(page, view, &history);
    append_notes(page, view);
    append_history(page, view, &history, form.with_charts);
    g_string_append(page, form.is_row ? "</details>\n" : "</div>\n");
    return history.count;
}
