#include "monitor/alerts/notices.h"

#include "monitor/store/history.h"
#include "monitor/store/runs.h"

/* That of the row's newest run that has the problem, or else of its newest that has a link. */
static char *link_of(Store *store, const Window *window, const Slot *slot, Kind kind)
{
    g_autoptr(GArray) runs =
        store_runs(store, window->record.id, (Span){slot->time, slot->time}, NEVER);
    const RunRecord *best = nullptr;
    for (guint i = 0; i < runs->len; i++) {
        const RunRecord *run = &g_array_index(runs, RunRecord, i);
        if (run->link && run->ordinal == slot->ordinal &&
            (!best || state_kind(best->state) != kind || state_kind(run->state) == kind))
            best = run;
    }
    return best ? g_strdup(best->link) : nullptr;
}

static void post_notice(const AlertContext *alerting, Window *window, const WordingContext *context,
                        const Notice *notice)
{
    Incident *incident = notice->incident;
    bool is_over = notice->event == EVENT_RESOLVED;
    const Slot *about = is_over ? notice->cure : notice->latest;
    if (notice->latest)
        assessment_add_context(alerting->store, window, notice->latest->time);
    g_auto(Wording) wording = wording_of(context, notice);
    wording.link =
        about     ? link_of(alerting->store, window, about, is_over ? KIND_COUNT : incident->kind)
        : is_over ? nullptr
                  : g_strdup(incident->link);
    post_event(alerting, incident,
               &(Posting){notice->event, window->job->name, window->job, notice->escalates,
                          .slot = incident->slot,
                          .page_slot = notice->latest ? notice->latest->time : incident->slot,
                          .wording = &wording});
}

void notices_post(const AlertContext *alerting, Window *window, const Assessment *assessment,
                  const GArray *notices)
{
    for (guint i = 0; i < window->incidents->len; i++) {
        Incident *incident = window->incidents->pdata[i];
        if (!incident->resolved && incident->summary)
            post_to_newcomers(alerting, incident, window->job, nullptr);
    }
    if (!notices->len)
        return;

    WordingContext context = {window, &assessment->runs, .now = alerting->now};
    guint probe_count = window->probe_count;
    for (guint id = 0; id < probe_count; id++)
        if (window->probes[id].probe)
            context.last_seen[id] = store_last_observation(alerting->store, window, id,
                                                           alerting->now + CLOCK_TOLERANCE);
    for (guint i = 0; i < notices->len; i++)
        post_notice(alerting, window, &context, &g_array_index(notices, Notice, i));
    for (guint id = 0; id < probe_count; id++)
        observation_free(context.last_seen[id]);
}
