/* Gotify, which shows text as plain unless told otherwise. */
#include "notifiers/channel.h"

typedef struct {
    const char *url, *token;
} Options;

static const Setting settings[] = {
    SETTING_HTTP_URL(Options, .required = true),
    SETTING(Options, token, SETTING_SECRET, .required = true),
    {},
};

static const int priorities[] = {
    [SEVERITY_GOOD] = 4,
    [SEVERITY_INFO] = 4,
    [SEVERITY_WARNING] = 6,
    [SEVERITY_CRITICAL] = 8,
};

static void compose(const Attempt *attempt, Post *post)
{
    const Options *options = attempt->notifier->options;
    const Draft *draft = attempt->draft;
    post->request.access.token = options->token;
    post_to(post, options->url, "/message", nullptr);
    const char *url = first_url(&draft->links);
    json_t *extras =
        url ? json_pack("{s{s{ss}}}", "client::notification", "click", "url", url) : nullptr;
    post_json(post, json_pack("{ss ss si so*}", "title", draft->heading, "message", draft->body,
                              "priority", priorities[draft->severity], "extras", extras));
}

static const Channel channel = {
    .style = {.limit = 16000, .marks = true, .short_title = true},
    .compose = compose,
};

const NotifierKind gotify_kind = {
    .name = "gotify",
    .settings = settings,
    .options_size = sizeof(Options),
    .channel = &channel,
};
