#include "notifiers/draft.h"

#include <string.h>

#include "base/text.h"

#define SENDER "noshow"
constexpr int FOOTER_ROOM = 80;

static const struct {
    const char *name, *mark;
    unsigned colour;
} severities[] = {
    [SEVERITY_GOOD] = {"good", "✅ ", 0x2EA043},
    [SEVERITY_INFO] = {"info", "🔵 ", 0x3B82C4},
    [SEVERITY_WARNING] = {"warning", "🟠 ", 0xE8930C},
    [SEVERITY_CRITICAL] = {"critical", "🔴 ", 0xD92D20},
};

const char *severity_name(Severity severity)
{
    return severities[severity].name;
}

unsigned severity_colour(Severity severity)
{
    return severities[severity].colour;
}

/* Rendering */

static const char *line_break(const Style *style)
{
    return style->line_break ? style->line_break : "\n";
}

static void append_link(GString *out, const Line *line, const Style *style)
{
    g_autoptr(GString) url = g_string_new(line->url);
    if (style->escapes & ESCAPE_ENTITIES)
        g_string_replace(url, "&", "&amp;", 0);
    switch (style->link_form) {
    case LINK_BARE:
        g_string_append_printf(out, "%s: %s", line->text, url->str);
        break;
    case LINK_MARKDOWN:
        g_string_append_printf(out, "[%s](%s)", line->text, url->str);
        break;
    case LINK_ANGLED:
        g_string_append_printf(out, "<%s|%s>", url->str, line->text);
        break;
    case LINK_HTML:
        g_string_append_printf(out, "<a href=\"%s\">%s</a>", url->str, line->text);
        break;
    }
}

static void append_line(GString *out, const Line *line, const Style *style)
{
    if (line->url) {
        append_link(out, line, style);
        return;
    }
    bool bold = line->headline && style->bold[0];
    if (line->headline && style->marks)
        g_string_append(out, severities[line->severity].mark);
    g_string_append(out, bold ? style->bold[0] : "");
    escape_line(out, line->text, style->escapes);
    g_string_append(out, bold ? style->bold[1] : "");
}

char *draft_line(const Line *line, const Style *style)
{
    GString *out = g_string_new(nullptr);
    append_line(out, line, style);
    return g_string_free(out, FALSE);
}

static char *render_heading(const Draft *draft, const Style *style)
{
    Line line = {.text = draft->plain_title, .headline = true, .severity = draft->severity};
    return draft_line(&line, style);
}

static char *render_body(const Draft *draft, const Style *style)
{
    GString *out = g_string_new(nullptr);
    for (guint i = 0; i < draft->lines->len; i++) {
        const Line *line = &g_array_index(draft->lines, Line, i);
        g_string_append(out, i ? line_break(style) : "");
        g_string_append(out, i && line->apart ? line_break(style) : "");
        append_line(out, line, style);
    }
    return g_string_free(out, FALSE);
}

char *draft_restyled(const Draft *draft, const Style *style)
{
    g_autofree char *heading = render_heading(draft, style);
    g_autofree char *body = render_body(draft, style);
    bool apart = g_array_index(draft->lines, Line, 0).headline;
    return g_strconcat(heading, line_break(style), apart ? line_break(style) : "", body, nullptr);
}

/* Measuring */

/* With room for a blank line above a headline. */
static size_t line_size(const Line *line, const Style *style)
{
    g_autofree char *rendered = draft_line(line, style);
    return strlen(rendered) + strlen(line_break(style)) * (line->headline ? 2 : 1) +
           style->line_cost + (line->url ? style->link_cost : 0);
}

static size_t lines_size(const GArray *lines, const Style *style)
{
    size_t size = 0;
    for (guint i = 0; i < lines->len; i++)
        size += line_size(&g_array_index(lines, Line, i), style);
    return size;
}

/* Cuts the plain text, so that no escape is ever cut in half. */
static void shorten_line(Line *line, const Style *style, size_t room)
{
    GString *text = g_string_new(line->text);
    g_free(line->text);
    line->text = text->str;
    for (size_t size; text->len && (size = line_size(line, style)) > room; line->text = text->str)
        text_shorten(text, text->len * room / size);
    g_string_free(text, FALSE);
}

static char *shortened(const char *text, Escapes escapes, size_t limit)
{
    Line line = {.text = g_strdup(text)};
    shorten_line(&line, &(Style){.escapes = escapes, .line_break = ""}, limit);
    return line.text;
}

char *draft_field(const char *text, Escapes escapes, size_t limit)
{
    g_autofree char *plain = shortened(text, escapes, limit);
    return draft_line(&(Line){.text = plain}, &(Style){.escapes = escapes});
}

/* Choosing what to keep */

static void clear_line(void *line)
{
    g_free(((Line *)line)->text);
    g_free(((Line *)line)->url);
}

static GArray *lines_new()
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

static void add_plain(GArray *lines, const char *text)
{
    while (*(text += strspn(text, "\n"))) {
        Line line = {.text = g_strndup(text, strcspn(text, "\n"))};
        g_array_append_val(lines, line);
        text += strlen(line.text);
    }
}

static void add_links(GArray *lines, const Item *item, size_t first)
{
    Links links = links_of(item->link, item->page_link);
    for (size_t i = first; i < links.count; i++) {
        Line line = {.text = g_strdup(links.at[i].label), .url = g_strdup(links.at[i].url)};
        g_array_append_val(lines, line);
    }
}

static Line headline_of(const Item *item)
{
    return (Line){.text = g_strdup(item->headline), .headline = true, .severity = item->severity};
}

static size_t headline_size(const Item *item, const Style *style)
{
    Line line = headline_of(item);
    size_t size = line_size(&line, style);
    clear_line(&line);
    return size;
}

static size_t details_size(const Item *item, const Style *style)
{
    g_autoptr(GArray) lines = lines_new();
    add_plain(lines, item->details);
    return lines_size(lines, style);
}

static size_t links_size(const Item *item, const Style *style)
{
    g_autoptr(GArray) lines = lines_new();
    add_links(lines, item, 0);
    return lines_size(lines, style);
}

static bool all_fits(const Message *message, const Style *style)
{
    size_t size = 0;
    const Item *end = message->items + message->item_count;
    for (const Item *item = message->items; item < end && size <= style->limit; item++)
        size += headline_size(item, style) + details_size(item, style) + links_size(item, style);
    return size <= style->limit;
}

/* Takes `size` out of `room`, if there is anything to take and it fits. */
static bool take_room(size_t *room, size_t size)
{
    if (!size || size > *room)
        return false;
    *room -= size;
    return true;
}

static void add_footer(GArray *lines, size_t left_out)
{
    Line line = {.apart = true};
    if (left_out)
        line.text = g_strdup_printf("… and %zu more. See: noshow status", left_out);
    else
        line.text = g_strdup("Cut to fit. See: noshow status");
    g_array_append_val(lines, line);
}

static size_t room_above_footer(const Style *style)
{
    return style->limit - FOOTER_ROOM - style->line_cost;
}

/* Keeps as many headlines as fit, and at least one. What room is left goes to their links and
 * details, item by item. */
static void add_items(GArray *lines, const Message *message, const Style *style)
{
    bool whole = all_fits(message, style);
    size_t room = whole ? style->limit : room_above_footer(style), kept = 0;
    for (; kept < message->item_count; kept++) {
        size_t size = headline_size(&message->items[kept], style);
        if (kept && size > room)
            break;
        room -= MIN(size, room);
    }

    bool after_paragraph = false;
    for (const Item *item = message->items; item < message->items + kept; item++) {
        bool with_links = take_room(&room, links_size(item, style));
        bool with_details = take_room(&room, details_size(item, style));
        Line headline = headline_of(item);
        headline.apart = after_paragraph || with_details || with_links;
        if (!whole)
            shorten_line(&headline, style, room_above_footer(style));
        g_array_append_val(lines, headline);
        if (with_details)
            add_plain(lines, item->details);
        if (with_links)
            add_links(lines, item, 0);
        after_paragraph = with_details || with_links;
    }
    if (!whole)
        add_footer(lines, message->item_count - kept);
}

/* Cuts the lines of an item that is too long by itself. */
static void cut_lines(GArray *lines, const Style *style)
{
    if (lines_size(lines, style) <= style->limit)
        return;
    size_t room = room_above_footer(style);
    guint kept = 0;
    while (kept < lines->len && room > FOOTER_ROOM + style->line_cost) {
        Line *line = &g_array_index(lines, Line, kept++);
        shorten_line(line, style, room);
        room -= line_size(line, style);
    }
    g_array_set_size(lines, kept);
    add_footer(lines, 0);
}

/* Links get their room first, but never more than half: the words matter more. */
static void add_lone_item(Draft *draft, const Item *item, bool folded, const Style *style)
{
    size_t size = links_size(item, style);
    bool with_links = size <= style->limit / 2;
    Style beside_links = *style;
    beside_links.limit -= with_links ? size : 0;
    if (!folded)
        add_plain(draft->lines, item->headline);
    add_plain(draft->lines, item->details);
    cut_lines(draft->lines, &beside_links);
    if (with_links)
        add_links(draft->lines, item, style->buttons);
    draft->links = links_of(item->link, item->page_link);
}

static char *signed_title(const char *title, const Style *style)
{
    g_autofree char *whole = g_strconcat("[" SENDER "] ", title, nullptr);
    return shortened(g_str_has_prefix(title, SENDER) ? title : whole, style->escapes, TITLE_LIMIT);
}

/* A title above the headline of a single alert would say the same thing twice. */
static bool headline_is_title(const Message *message, const Style *style)
{
    if (style->short_title || message->item_count != 1 || message->alert_count != 1 ||
        !details_size(message->items, style))
        return false;
    g_autofree char *title = signed_title(message->items->headline, style);
    return g_str_has_suffix(title, message->items->headline);
}

Draft *draft_new(const Message *message, const Style *style)
{
    Draft *draft = g_new0(Draft, 1);
    bool folded = headline_is_title(message, style);
    draft->severity = message->severity;
    draft->plain_title = signed_title(folded ? message->items->headline : message->title, style);
    draft->lines = lines_new();
    if (message->item_count > 1)
        add_items(draft->lines, message, style);
    else if (message->item_count)
        add_lone_item(draft, message->items, folded, style);
    else
        add_lone_item(draft, &(Item){.headline = message->title, .details = ""}, false, style);

    draft->title = draft_line(&(Line){.text = draft->plain_title}, style);
    draft->heading = render_heading(draft, style);
    draft->body = render_body(draft, style);
    draft->text = draft_restyled(draft, style);
    return draft;
}

void draft_free(Draft *draft)
{
    if (!draft)
        return;
    g_free(draft->title);
    g_free(draft->heading);
    g_free(draft->body);
    g_free(draft->text);
    g_free(draft->plain_title);
    g_array_unref(draft->lines);
    g_free(draft);
}
