/* Mattermost's incoming webhooks, which always read Markdown. */
#include "notifiers/channel.h"

static void compose(const Attempt *attempt, Post *post)
{
    const Hook *hook = attempt->notifier->options;
    post_to(post, hook->url, nullptr, nullptr);
    post_json(post, json_with_attachment(attempt));
}

static const Channel channel = {
    .style = {.limit = 16000,
              .escapes = ESCAPE_MARKDOWN | ESCAPE_PINGS | ESCAPE_LINKS,
              .link_form = LINK_MARKDOWN,
              .bold = {"**", "**"},
              .marks = true},
    .compose = compose,
};

const NotifierKind mattermost_kind = {
    .name = "mattermost",
    .settings = hook_settings,
    .options_size = sizeof(Hook),
    .channel = &channel,
};
