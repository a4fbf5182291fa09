/* Prometheus Alertmanager's API v2. An alert is known by its labels, and fires until endsAt. */
#include "notifiers/channel.h"

constexpr int ANNOTATION_LIMIT = 16000;
/* So that an incident does not seem to resolve because the watcher is down for a while. */
constexpr Seconds FIRES_FOR = DAY;
/* Nobody is told of an alert that arrives resolved, so one that is already over fires briefly. */
constexpr Seconds FIRES_BRIEFLY_FOR = 2 * MINUTE;

/* Pings are defused because Alertmanager passes the text on to chat services. */
static json_t *alert_json(const Alert *alert, bool is_new, Time now)
{
    g_autofree char *summary = draft_field(alert->summary, ESCAPE_PINGS, ANNOTATION_LIMIT);
    g_autofree char *details = draft_field(alert->details, ESCAPE_PINGS, ANNOTATION_LIMIT);
    json_t *labels =
        json_pack("{ss ss ss* ss ss}", "alertname", "noshow", "incident", alert->id, "job",
                  alert->job, "kind", alert->kind, "severity", severity_name(alert->severity));
    Time start = alert->opened == TIME_NONE ? now : MIN(alert->opened, now);
    Time end = now + (alert->event != EVENT_RESOLVED ? FIRES_FOR : is_new ? FIRES_BRIEFLY_FOR : 0);
    Links all = links_of(alert->link, alert->page_link);
    Links run = links_of(alert->link, nullptr), page = links_of(nullptr, alert->page_link);
    json_t *annotations = json_pack("{ss ss ss* ss*}", "summary", summary, "description", details,
                                    "link", first_url(&run), "page_link", first_url(&page));
    return json_pack("{so so so so ss*}", "labels", labels, "annotations", annotations, "startsAt",
                     json_time(start), "endsAt", json_time(end), "generatorURL", first_url(&all));
}

/* Only the last word on each incident. */
static json_t *alerts_json(const Message *message)
{
    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) opened = g_hash_table_new(g_str_hash, g_str_equal);
    const Alert *end = message->alerts + message->alert_count;
    for (const Alert *alert = message->alerts; alert < end; alert++) {
        g_hash_table_insert(last, (void *)alert->id, (void *)alert);
        if (alert->event == EVENT_OPENED)
            g_hash_table_add(opened, (void *)alert->id);
    }

    json_t *alerts = json_array();
    for (const Alert *alert = message->alerts; alert < end; alert++)
        if (g_hash_table_lookup(last, alert->id) == alert)
            json_array_append_new(
                alerts, alert_json(alert, g_hash_table_contains(opened, alert->id), message->now));
    return alerts;
}

static void compose(const Attempt *attempt, Post *post)
{
    post_to_endpoint(post, attempt->notifier->options, "/api/v2/alerts");
    post_json(post, alerts_json(attempt->message));
}

static const Channel channel = {
    .alerts_per_request = SIZE_MAX,
    .compose = compose,
};

const NotifierKind alertmanager_kind = {
    .name = "alertmanager",
    .settings = endpoint_settings,
    .options_size = sizeof(Endpoint),
    .by_incident = true,
    .forgets = true,
    .channel = &channel,
};
