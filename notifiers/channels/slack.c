/* Slack's incoming webhooks. Its markup cannot be escaped, so all text is sent as plain. */
#include "notifiers/channel.h"

static json_t *attachments(const Draft *draft)
{
    json_t *section = json_pack("{ss s{ss ss sb}}", "type", "section", "text", "type", "plain_text",
                                "text", draft->body, "emoji", false);
    return json_pack("[{so ss s[o]}]", "color", json_colour(draft->severity), "fallback",
                     draft->title, "blocks", section);
}

static void compose(const Attempt *attempt, Post *post)
{
    const Hook *hook = attempt->notifier->options;
    const Draft *draft = attempt->draft;
    json_t *body =
        json_pack("{ss sb sb sb}", "text", attempt->minimal ? draft->text : draft->heading,
                  "mrkdwn", false, "unfurl_links", false, "unfurl_media", false);
    if (!attempt->minimal)
        json_object_set_new(body, "attachments", attachments(draft));
    post_to(post, hook->url, NULL, NULL);
    post_json(post, body);
}

static const Channel channel = {
    .style = {.limit = 3000, .escapes = ESCAPE_ENTITIES | ESCAPE_PINGS, .marks = true},
    .compose = compose,
};

const NotifierKind slack_kind = {
    .name = "slack",
    .settings = hook_settings,
    .options_size = sizeof(Hook),
    .channel = &channel,
};
