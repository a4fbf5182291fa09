/* Microsoft Teams, through a Workflows webhook. A TextRun, unlike a TextBlock, reads no markup. */
#include "notifiers/channel.h"

static const char *const colours[] = {
    [SEVERITY_GOOD] = "Good",
    [SEVERITY_INFO] = "Accent",
    [SEVERITY_WARNING] = "Warning",
    [SEVERITY_CRITICAL] = "Attention",
};

static json_t *open_url(const char *label, const char *url)
{
    return json_pack("{ss ss ss}", "type", "Action.OpenUrl", "title", label, "url", url);
}

static json_t *button(const Link *link)
{
    return open_url(link->label, link->url);
}

static json_t *block(const Line *line, const char *size)
{
    g_autofree char *text = draft_field(line->text, ESCAPE_PINGS, SIZE_MAX);
    json_t *run = json_pack("{ss ss ss* ss* ss*}", "type", "TextRun", "text", text, "size", size,
                            "weight", line->headline ? "Bolder" : nullptr, "color",
                            line->headline ? colours[line->severity] : nullptr);
    if (line->url)
        json_object_set_new(run, "selectAction", open_url(text, line->url));
    return json_pack("{ss ss s[o]}", "type", "RichTextBlock", "spacing",
                     line->apart ? "Medium" : "None", "inlines", run);
}

static void compose(const Attempt *attempt, Post *post)
{
    const Hook *hook = attempt->notifier->options;
    const Draft *draft = attempt->draft;
    Line title = {.text = draft->plain_title, .headline = true, .severity = draft->severity};
    json_t *blocks = json_pack("[o]", block(&title, "Medium"));
    for (guint i = 0; i < draft->lines->len; i++)
        json_array_append_new(blocks, block(&g_array_index(draft->lines, Line, i), nullptr));

    json_t *card =
        json_pack("{ss ss so s{ss} so*}", "type", "AdaptiveCard", "version", "1.4", "body", blocks,
                  "msteams", "width", "Full", "actions", json_links(&draft->links, button));
    post_to(post, hook->url, nullptr, nullptr);
    post_json(post, json_pack("{ss s[{ss so}]}", "type", "message", "attachments", "contentType",
                              "application/vnd.microsoft.card.adaptive", "content", card));
}

static const Channel channel = {
    /* 28 KB for the request, where JSON may double the text. */
    .style =
        {.limit = 13000, .line_cost = 125, .link_cost = 80, .buttons = 2, .escapes = ESCAPE_PINGS},
    .compose = compose,
};

const NotifierKind teams_kind = {
    .name = "teams",
    .settings = hook_settings,
    .options_size = sizeof(Hook),
    .channel = &channel,
};
