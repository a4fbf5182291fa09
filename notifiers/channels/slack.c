/* Slack's incoming webhooks. Its markup cannot be escaped, so all text is sent as plain, and links
 * in blocks of their own. A button would show a warning unless noshow answered its clicks. */
#include "notifiers/channel.h"

constexpr int TEXT_LIMIT = 3000;
constexpr int MAX_LINKS = 24; /* each may take two of a message's 50 blocks */

static json_t *section(const char *text, bool is_links)
{
    return json_pack("{ss s{ss ss sb}}", "type", "section", "text", "type",
                     is_links ? "mrkdwn" : "plain_text", "text", text,
                     is_links ? "verbatim" : "emoji", is_links);
}

/* A section for each series of links, and for each series of other lines. */
static json_t *blocks(const Draft *draft, const Style *style)
{
    json_t *sections = json_array();
    g_autoptr(GString) text = g_string_new(nullptr);
    const Line *end = &g_array_index(draft->lines, Line, draft->lines->len);
    for (const Line *line = &g_array_index(draft->lines, Line, 0); line < end; line++) {
        g_autofree char *rendered = draft_line(line, style);
        if (text->len)
            g_string_append(text, line->apart ? "\n\n" : "\n");
        g_string_append(text, rendered);
        if (line + 1 == end || !line[1].url != !line->url) {
            json_array_append_new(sections, section(text->str, line->url != nullptr));
            g_string_truncate(text, 0);
        }
    }
    return sections;
}

static json_t *attachments(const Draft *draft, const Style *style)
{
    return json_pack("[{so ss so}]", "color", json_colour(draft->severity), "fallback",
                     draft->title, "blocks", blocks(draft, style));
}

static void compose(const Attempt *attempt, Post *post)
{
    const Hook *hook = attempt->notifier->options;
    const Draft *draft = attempt->draft;
    json_t *body =
        json_pack("{ss sb sb sb}", "text", attempt->minimal ? draft->text : draft->heading,
                  "mrkdwn", false, "unfurl_links", false, "unfurl_media", false);
    if (!attempt->minimal)
        json_object_set_new(body, "attachments",
                            attachments(draft, &attempt->notifier->kind->channel->style));
    post_to(post, hook->url, nullptr, nullptr);
    post_json(post, body);
}

static const Channel channel = {
    .style = {.limit = TEXT_LIMIT,
              .link_cost = TEXT_LIMIT / MAX_LINKS,
              .escapes = ESCAPE_ENTITIES | ESCAPE_PINGS,
              .link_form = LINK_ANGLED,
              .marks = true},
    .compose = compose,
};

const NotifierKind slack_kind = {
    .name = "slack",
    .settings = hook_settings,
    .options_size = sizeof(Hook),
    .channel = &channel,
};
