/* Rocket.Chat's incoming webhooks. */
#include "notifiers/channel.h"

static void compose(const Attempt *attempt, Post *post)
{
    const Hook *hook = attempt->notifier->options;
    json_t *body = json_with_attachment(attempt);
    json_object_set_new(body, "parseUrls", json_false());
    post_to(post, hook->url, nullptr, nullptr);
    post_json(post, body);
}

static void read_reply(const Reply *, const json_t *json, Result *result)
{
    if (result->kind == RESULT_ACCEPTED && json_is_false(json_object_get(json, "success")))
        result->kind = RESULT_REJECTED;
}

static const Channel channel = {
    .style = {.limit = 4700, /* 5,000 with the heading */
              .escapes = ESCAPE_LOOKALIKES | ESCAPE_PINGS,
              .link_form = LINK_MARKDOWN,
              .bold = {"*", "*"},
              .marks = true},
    .compose = compose,
    .read_reply = read_reply,
};

const NotifierKind rocketchat_kind = {
    .name = "rocketchat",
    .settings = hook_settings,
    .options_size = sizeof(Hook),
    .channel = &channel,
};
