/* Google Chat's incoming webhooks. */
#include "notifiers/channel.h"

static void compose(const Attempt *attempt, Post *post)
{
    const Hook *hook = attempt->notifier->options;
    post_to(post, hook->url, nullptr, nullptr);
    post_json(post, json_pack("{ss}", "text", attempt->draft->text));
}

static const Channel channel = {
    .style = {.limit = 15000, /* 32,000 for the request, where JSON may double it */
              .escapes = ESCAPE_LOOKALIKES | ESCAPE_PINGS | ESCAPE_LINKS,
              .link_form = LINK_ANGLED,
              .bold = {"*", "*"},
              .marks = true},
    .compose = compose,
};

const NotifierKind googlechat_kind = {
    .name = "googlechat",
    .settings = hook_settings,
    .options_size = sizeof(Hook),
    .channel = &channel,
};
