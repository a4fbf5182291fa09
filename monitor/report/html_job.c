#include "base/text.h"
#include "monitor/history/current.h"
#include "monitor/judge/reason.h"
#include "monitor/judge/tally.h"
#include "monitor/report/html_parts.h"

#define MOST_LISTED 150 /* a month of five runs a day */

static void append_title(GString *page, const JobView *view, guint number)
{
    const Job *job = view->job;
    html_append(page, "<section class='card job' id=job%u><div class=title><h2>%s</h2>", number,
                job->name);
    if (view->newest)
        html_state(page, view->newest->verdict.state);

    g_autofree char *when = job->schedule ? schedule_describe(job->schedule) : NULL;
    html_append(page, "<p>%s", when ? when : "no schedule");
    if (job->max_silence < NEVER)
        html_append(page, " · silent for at most %s", duration_text(job->max_silence).text);
    html_append(page, " · %s</p></div>\n", g_time_zone_get_identifier(job->timezone));
}

static void append_notes(GString *page, const JobView *view)
{
    const Job *job = view->job;
    for (guint id = 0; id < view->probe_count; id++) {
        const ProbeRecord *probe = &view->probes[id];
        if (probe->error || probe->warning)
            html_append(page, "<p class=note><b>%s %s:</b> %s</p>\n", view->probes[id].probe->name,
                        probe->error ? "cannot be read" : "is read only in part",
                        probe->error ? probe->error : probe->warning);
    }
    if (view->pause.until)
        html_append(page, "<p class=note><b>%s</b> %s until %s</p>\n",
                    view->is_paused ? "Paused" : "To be paused from",
                    view->is_paused ? "" : time_local(view->pause.from, job->timezone).text,
                    time_local(view->pause.until, job->timezone).text);
}

static void append_figures(GString *page, const JobView *view, const Sheet *sheet)
{
    Tally tally = tally_of(sheet->slots);
    html_append(page, "<dl><div><dt>Runs kept<dd>%u <small>of %u</small></div>", tally.kept,
                tally.due);
    if (view->job->schedule && tally.kept)
        html_append(page, "<div><dt>Usually shows after<dd>%s</div>",
                    tally.usual_lateness ? duration_text(tally.usual_lateness).text : "0 min");
    html_append(page, "<div><dt>Retries<dd>%u</div>", tally.retries);
    if (view->next_slot < NEVER) {
        g_string_append(page, "<div><dt>Next<dd>");
        html_moment(page, view->next_slot, view->job->timezone, sheet->now);
        g_string_append(page, "</div>");
    }
    g_string_append(page, "</dl>\n");

    if (view->newest && view->newest->verdict.state != SLOT_OK) {
        g_autofree char *reason = slot_reason(view->job, view->newest);
        html_append(page, "<p class='note %s'><b>%s:</b> %s</p>\n",
                    state_names[view->newest->verdict.state],
                    time_local(view->newest->time, view->job->timezone).text, reason);
    }
}

/* The newest slots that need explaining, and then the newest of the rest. Free the result. */
static bool *choose_listed(const GPtrArray *slots)
{
    bool *is_listed = g_new0(bool, slots->len);
    guint room = MOST_LISTED;
    for (int takes_all = 0; takes_all <= 1; takes_all++) {
        for (guint i = slots->len; room && i-- > 0;) {
            const Verdict *verdict = &((const Slot *)slots->pdata[i])->verdict;
            if (!is_listed[i] && (takes_all || verdict->state != SLOT_OK || verdict->retries)) {
                is_listed[i] = true;
                room--;
            }
        }
    }
    return is_listed;
}

static void append_reasons(GString *page, const Sheet *sheet)
{
    guint count = sheet->slots->len;
    if (count > MOST_LISTED)
        html_append(page, "<details><summary>Reasons for %d of %u slots</summary>", MOST_LISTED,
                    count);
    else
        html_append(page, "<details><summary>Reason%s for %u slot%s</summary>", plural(count),
                    count, plural(count));
    g_string_append(page, "<table class=list><tr><th>Slot<th>State<th>Reason\n");
    for (guint i = count; i-- > 0;) {
        if (!sheet->is_listed[i])
            continue;
        const Slot *slot = sheet->slots->pdata[i];
        g_autofree char *reason = slot_reason(sheet->job, slot);
        html_append(page, "<tr id=job%u-%u><td>%s<td>", sheet->number, i,
                    time_local(slot->time, sheet->job->timezone).text);
        html_state(page, slot->verdict.state);
        html_append(page, "<td>%s\n", reason);
    }
    html_append(page, "</table><p class=more>More: <code>noshow slots %s</code></p></details>",
                sheet->job->name);
}

void html_job(GString *page, const JobView *view, guint number, Store *store, int64_t most_slots,
              Time now)
{
    const Job *job = view->job;
    g_auto(Window) window = {0};
    current_load(&window, store, job, now);
    Span month = {html_calendar_start(job->timezone, now), now};
    g_autoptr(GPtrArray) slots = current_slots(&window, store, month, most_slots);
    g_autofree bool *is_listed = choose_listed(slots);
    Sheet sheet = {job, number, now, slots, is_listed};

    append_title(page, view, number);
    append_figures(page, view, &sheet);
    append_notes(page, view);
    if (slots->len == most_slots)
        html_append(page, "<p class=more>Only the newest %u slots are shown, from %s on.</p>\n",
                    slots->len, time_local(((Slot *)slots->pdata[0])->time, job->timezone).text);
    if (slots->len) {
        html_charts(page, &sheet);
        append_reasons(page, &sheet);
    } else {
        html_append(page, "<p class=more>No slots in the last %d days.</p>", CALENDAR_DAYS);
    }
    g_string_append(page, "</section>\n");
}
