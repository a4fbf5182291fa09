/* JSON for the user's own receiver: `text` for people, and every alert for programs. */
#include "notifiers/channel.h"

static const char *const event_names[] = {
    [EVENT_OPENED] = "opened",
    [EVENT_REMINDER] = "reminder",
    [EVENT_RESOLVED] = "resolved",
};

json_t *webhook_json(const Attempt *attempt)
{
    json_t *alerts = json_array();
    for (size_t i = 0; i < attempt->message->alert_count; i++) {
        const Alert *alert = &attempt->message->alerts[i];
        json_array_append_new(
            alerts, json_pack("{ss ss ss ss? so ss ss? ss?}", "id", alert->id, "event",
                              event_names[alert->event], "kind", alert->kind, "job", alert->job,
                              "slot", json_time(alert->slot), "summary", alert->summary, "link",
                              alert->link, "page_link", alert->page_link));
    }
    return json_pack("{ss so}", "text", attempt->draft->text, "alerts", alerts);
}

static void compose(const Attempt *attempt, Post *post)
{
    post_to_endpoint(post, attempt->notifier->options, nullptr);
    post_json(post, webhook_json(attempt));
}

static const Channel channel = {
    /* Many chat services take {"text"} too, and would act on pings in it. */
    .style = {.limit = 64000, .escapes = ESCAPE_PINGS},
    .alerts_per_request = SIZE_MAX,
    .any_reply = true,
    .compose = compose,
};

const NotifierKind webhook_kind = {
    .name = "webhook",
    .settings = endpoint_settings,
    .options_size = sizeof(Endpoint),
    .channel = &channel,
};
