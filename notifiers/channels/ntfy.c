/* ntfy. Its JSON goes to the server's root and names the topic, which the user gives in the URL. */
#include "base/error.h"
#include "notifiers/channel.h"

static const struct {
    int priority;
    const char *tag;
} looks[] = {
    [SEVERITY_GOOD] = {3, "white_check_mark"},
    [SEVERITY_INFO] = {3, "information_source"},
    [SEVERITY_WARNING] = {3, "warning"},
    [SEVERITY_CRITICAL] = {4, "rotating_light"},
};

enum {
    ROOT = 1,
    TOPIC,
    QUERY
};

/* Indexed by the names above; a single part if the URL has no topic. */
static char **split_url(const char *url)
{
    return g_regex_split_simple("^(\\w+://[^?]+/)([A-Za-z0-9_-]{1,64})/*(\\?.*|)$", url,
                                G_REGEX_RAW, 0);
}

static bool check(const Notifier *notifier, GError **error)
{
    const Endpoint *endpoint = notifier->options;
    g_auto(GStrv) parts = split_url(endpoint->url);
    return g_strv_length(parts) > TOPIC ||
           fail_usage(error, "url must end with the topic, as in https://ntfy.sh/my-topic");
}

static json_t *button(const Link *link)
{
    return json_pack("{ss ss ss}", "action", "view", "label", link->label, "url", link->url);
}

static void compose(const Attempt *attempt, Post *post)
{
    Endpoint endpoint = *(const Endpoint *)attempt->notifier->options;
    const Draft *draft = attempt->draft;
    g_auto(GStrv) parts = split_url(endpoint.url);
    g_autofree char *root = g_strconcat(parts[ROOT], parts[QUERY], nullptr);
    endpoint.url = root;
    post_to_endpoint(post, &endpoint, nullptr);
    post_json(post,
              json_pack("{ss ss ss si s[s] ss* so*}", "topic", parts[TOPIC], "title", draft->title,
                        "message", draft->body, "priority", looks[draft->severity].priority, "tags",
                        looks[draft->severity].tag, "click", first_url(&draft->links), "actions",
                        json_links(&draft->links, button)));
}

static const Channel channel = {
    /* 8 KiB for the request, where JSON may double the text. */
    .style = {.limit = 3700, .buttons = 2, .marks = true, .short_title = true},
    .compose = compose,
};

const NotifierKind ntfy_kind = {
    .name = "ntfy",
    .settings = endpoint_settings,
    .options_size = sizeof(Endpoint),
    .check = check,
    .channel = &channel,
};
