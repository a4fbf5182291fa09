#include "probes/readers/transcripts/json_lines.h"

#include "probes/readers/document.h"

constexpr int LONGEST_LABEL = 48;

/* JavaScript cuts long output in the middle of a character, and writes the half as an escape,
 * which jansson refuses. */
static json_t *parse_repaired(Slice json)
{
    g_autofree char *text = g_utf8_make_valid(json.at, (gssize)slice_size(json));
    for (char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\'))
        if (g_ascii_strncasecmp(at, "\\ud", 3) == 0 && g_ascii_xdigit_value(at[3]) >= 8 && at[4] &&
            at[5])
            memcpy(at + 2, (char[]){'F', 'F', 'F', 'D'}, 4);
    return json_loads(text, JSON_LENIENT, nullptr);
}

static void parse(JsonLine *line, Slice json)
{
    if (slice_size(json) > LONGEST_EVENT || json_is_crowded(json)) {
        line->type = LINE_TOO_LARGE;
        return;
    }
    json_error_t error;
    line->value = json_loadb(json.at, slice_size(json), JSON_LENIENT, &error);
    if (!line->value &&
        (json_error_code(&error) == json_error_invalid_utf8 || strstr(error.text, "Unicode")))
        line->value = parse_repaired(json);
    line->type = line->value ? LINE_JSON : LINE_BROKEN;
    line->is_partial &= !line->value;
}

/* A value that is spread out ends at the first line that is not indented. */
static void take_spread_value(JsonLine *line, Slice *text)
{
    while (is_one_of(slice_peek(*text, 0), " \t\r\n"))
        slice_take_line(text);
    line->is_partial = slice_is_empty(*text);
    if (is_one_of(slice_peek(*text, 0), "}]"))
        text->at++;
    line->text.end = text->at;
    parse(line, line->text);
}

/* Where an event begins in the line, or NULL. */
static const char *find_json(Slice line)
{
    if (slice_begins(line, "{") || slice_begins(line, "[{"))
        return line.at;
    Slice head = slice_head(line, LONGEST_LABEL);
    return memmem(head.at, slice_size(head), "{\"", 2);
}

JsonLine json_line_take(Slice *text, const char *filler)
{
    Slice whole = slice_take_line(text);
    JsonLine line = {
        .type = LINE_TEXT, .text = slice_trim(whole, " \t"), .is_partial = whole.end == text->end};
    /* A file that was put together from several has a byte order mark at each seam. */
    slice_take(&line.text, "\uFEFF");
    const char *json = find_json(line.text);
    if (filler && slice_begins(line.text, filler)) {
        line.type = LINE_FILLER;
    } else if (slice_size(line.text) == 1 && is_one_of(*line.text.at, "{[")) {
        take_spread_value(&line, text);
    } else if (json) {
        line.label = (Slice){line.text.at, json};
        parse(&line, (Slice){json, line.text.end});
    }
    return line;
}
