#include "monitor/alerts/watcher.h"

#include <string.h>

#include "monitor/store/incidents.h"

constexpr Seconds REMINDER_INTERVAL = DAY;

void watcher_init(Watcher *watcher, const AlertContext *alerting)
{
    *watcher = (Watcher){alerting, g_ptr_array_new_with_free_func((GDestroyNotify)incident_free)};
    store_load_incidents(alerting->store, WATCHER_ID, watcher->incidents);
}

void watcher_clear(Watcher *watcher)
{
    g_clear_pointer(&watcher->incidents, g_ptr_array_unref);
}

const Incident *watcher_find(const Watcher *watcher, const char *subject)
{
    for (guint i = 0; i < watcher->incidents->len; i++) {
        const Incident *incident = watcher->incidents->pdata[i];
        if (!incident->resolved && g_strcmp0(incident->reason, subject) == 0)
            return incident;
    }
    return nullptr;
}

const char *watcher_failing_channel(const Incident *incident)
{
    return g_str_has_prefix(incident->reason, CHANNEL_SUBJECT)
               ? incident->reason + strlen(CHANNEL_SUBJECT)
               : nullptr;
}

static void tell(const Watcher *watcher, Incident *incident, Event event, const char *headline,
                 const char *details)
{
    const AlertContext *alerting = watcher->alerting;
    const char *lead = event == EVENT_RESOLVED   ? "resolved: "
                       : event == EVENT_REMINDER ? "still open: "
                                                 : "";
    g_auto(Wording) wording = {
        g_strdup_printf("noshow on %s: %s%s", g_get_host_name(), lead, headline),
        g_strdup(details)};

    store_begin(alerting->store);
    incident->told_at = alerting->now;
    post_event(alerting, incident,
               &(Posting){event, .except = watcher_failing_channel(incident), .wording = &wording});
    store_save_incident(alerting->store, WATCHER_ID, incident);
}

void watcher_report(Watcher *watcher, const char *subject, const char *problem, const char *details)
{
    Time now = watcher->alerting->now;
    Incident *incident = (Incident *)watcher_find(watcher, subject);
    if (!incident) {
        incident = g_new(Incident, 1);
        *incident = (Incident){.kind = KIND_WATCHER, .reason = g_strdup(subject), .opened = now};
        g_ptr_array_add(watcher->incidents, incident);
        tell(watcher, incident, EVENT_OPENED, problem, details);
    } else if (incident_reminder_due(incident, REMINDER_INTERVAL, now) ||
               incident->told_at > now + REMINDER_INTERVAL) {
        tell(watcher, incident, EVENT_REMINDER, problem, details);
    } else if (post_to_newcomers(watcher->alerting, incident, nullptr,
                                 watcher_failing_channel(incident))) {
        store_save_incident(watcher->alerting->store, WATCHER_ID, incident);
    }
}

void watcher_resolve(Watcher *watcher, const char *subject, const char *news)
{
    Incident *incident = (Incident *)watcher_find(watcher, subject);
    if (!incident)
        return;
    incident->resolved = watcher->alerting->now;
    tell(watcher, incident, EVENT_RESOLVED, news, "");
}
