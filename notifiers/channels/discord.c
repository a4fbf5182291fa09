/* Discord's webhooks. Addresses inside an embed get no preview. */
#include "notifiers/channel.h"

static void compose(const Attempt *attempt, Post *post)
{
    const Hook *hook = attempt->notifier->options;
    const Draft *draft = attempt->draft;
    json_t *body = attempt->minimal ? json_pack("{ss}", "content", draft->text)
                                    : json_pack("{s[{ss ss si}]}", "embeds", "title", draft->title,
                                                "description", draft->body, "color",
                                                (int)severity_colour(draft->severity));
    json_object_set_new(body, "allowed_mentions", json_pack("{s[]}", "parse"));
    /* Without it, Discord answers before it has stored the message. */
    post_to(post, hook->url, nullptr, "wait=true");
    post_json(post, body);
}

/* On the URL that users copy, the Retry-After header counts milliseconds. The body has seconds. */
static void read_reply(const Reply *, const json_t *json, Result *result)
{
    const json_t *seconds = json_object_get(json, "retry_after");
    if (json_is_number(seconds))
        result->retry_after = 0;
    result_wait(result, json_number_value(seconds));
}

static const Channel channel = {
    .style = {.limit = 4096,
              .escapes = ESCAPE_MARKDOWN | ESCAPE_PINGS | ESCAPE_LINKS,
              .link_form = LINK_MARKDOWN,
              .bold = {"**", "**"},
              .marks = true},
    .compose = compose,
    .read_reply = read_reply,
};

const NotifierKind discord_kind = {
    .name = "discord",
    .settings = hook_settings,
    .options_size = sizeof(Hook),
    .channel = &channel,
};
