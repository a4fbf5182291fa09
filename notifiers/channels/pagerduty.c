/* PagerDuty's Events API v2, which takes one event a request. */
#include <string.h>

#include "base/error.h"
#include "notifiers/channel.h"

constexpr int SUMMARY_LIMIT = 1024;
constexpr int DETAILS_LIMIT = 16000;

typedef struct {
    const char *url, *routing_key;
} Options;

static const Setting settings[] = {
    SETTING_HTTP_URL(Options, .preset = "https://events.pagerduty.com"),
    SETTING(Options, routing_key, SETTING_SECRET, .required = true),
    {},
};

static bool check(const Notifier *notifier, GError **error)
{
    const Options *options = notifier->options;
    return g_str_is_ascii(options->routing_key) ||
           fail_usage(error, "routing_key has characters that no integration key has");
}

/* Pings are defused because PagerDuty passes the text on to chat services. */
static json_t *payload(const Alert *alert)
{
    g_autofree char *summary = draft_field(alert->summary, ESCAPE_PINGS, SUMMARY_LIMIT);
    g_autofree char *details = draft_field(alert->details, ESCAPE_PINGS, DETAILS_LIMIT);
    return json_pack("{ss ss ss ss* ss s{ss so}}", "summary", summary, "source", "noshow",
                     "severity", severity_name(MAX(alert->severity, SEVERITY_INFO)), "component",
                     alert->job, "class", alert->kind, "custom_details", "details", details, "slot",
                     json_time(alert->slot));
}

static json_t *link_json(const Link *link)
{
    return json_pack("{ss ss}", "href", link->url, "text", link->label);
}

static void compose(const Attempt *attempt, Post *post)
{
    const Options *options = attempt->notifier->options;
    const Alert *alert = attempt->message->alerts;
    bool resolved = alert->event == EVENT_RESOLVED;
    Links links = links_of(alert->link, alert->page_link);
    post_to(post, options->url, "/v2/enqueue", nullptr);
    post_json(post,
              json_pack("{ss ss ss ss so* so*}", "routing_key", options->routing_key,
                        "event_action", resolved ? "resolve" : "trigger", "dedup_key", alert->id,
                        "client", "noshow", "payload", resolved ? nullptr : payload(alert), "links",
                        resolved ? nullptr : json_links(&links, link_json)));
}

/* A bad key gets the same 400 as a bad event, but there is no use in trying the other events. */
static void read_reply(const Reply *reply, const json_t *, Result *result)
{
    if (result->kind == RESULT_REJECTED &&
        (reply->status != 400 || strcasestr(result->error, "routing")))
        result->kind = RESULT_PERMANENT;
}

static const Channel channel = {
    .alerts_per_request = 1,
    .compose = compose,
    .read_reply = read_reply,
};

const NotifierKind pagerduty_kind = {
    .name = "pagerduty",
    .settings = settings,
    .options_size = sizeof(Options),
    .by_incident = true,
    .check = check,
    .channel = &channel,
};
