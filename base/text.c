#include "base/text.h"

#include <string.h>

#include "base/redact.h"

#define ELLIPSIS "…"
/* Read beyond the cut, so that a secret lying across it is still recognised. */
constexpr int LOOK_AHEAD = 2048;

size_t text_escape_length(const char *at, const char *end)
{
    if (end - at < 2 || *at != '\033')
        return 0;
    const char *next = at + 2;
    if (at[1] == '[') {
        while (next < end && *next >= 0x20 && *next < 0x40)
            next++;
        return next - at + (next < end && *next >= 0x40);
    }
    if (at[1] == ']') {
        while (next < end && *next != '\a' && *next != '\033' && *next != '\n')
            next++;
        return next - at + (next < end && *next == '\a');
    }
    return g_ascii_isgraph(at[1]) ? 2 : 1;
}

static void append_space(GString *line)
{
    if (line->len && line->str[line->len - 1] != ' ')
        g_string_append_c(line, ' ');
}

/* Appends the character at `at` if it is harmless, and returns its length in bytes. */
static size_t append_character(GString *line, const char *at, const char *end)
{
    gunichar character = g_utf8_get_char_validated(at, end - at);
    if (!g_unichar_validate(character)) {
        g_string_append(line, *at ? "\uFFFD" : "");
        return 1;
    }
    if (g_unichar_isspace(character) || g_unichar_iscntrl(character))
        append_space(line);
    else if (g_unichar_type(character) != G_UNICODE_FORMAT)
        g_string_append_unichar(line, character);
    return g_utf8_next_char(at) - at;
}

char *text_excerpt(const char *bytes, gssize size, size_t limit)
{
    const char *at = bytes, *end = bytes + (size < 0 ? strlen(bytes) : (size_t)size);
    g_autoptr(GString) line = g_string_sized_new(MIN((size_t)(end - at), limit));
    while (at < end && line->len < limit + LOOK_AHEAD) {
        if (g_ascii_isgraph(*at)) {
            g_string_append_c(line, *at++);
        } else if (*at == ' ') {
            append_space(line);
            at++;
        } else {
            size_t escape = text_escape_length(at, end);
            at += escape ? escape : append_character(line, at, end);
        }
    }
    if (line->len && line->str[line->len - 1] == ' ')
        g_string_truncate(line, line->len - 1);
    redact(line);
    text_shorten(line, limit);
    /* A copy, since most are far smaller than the buffer and a first read holds thousands. */
    return g_strndup(line->str, line->len);
}

void text_shorten(GString *text, size_t limit)
{
    if (text->len <= limit)
        return;
    size_t kept = limit > strlen(ELLIPSIS) ? limit - strlen(ELLIPSIS) : 0;
    while (kept && (text->str[kept] & 0xC0) == 0x80)
        kept--;
    g_string_truncate(text, kept);
    if (limit >= strlen(ELLIPSIS))
        g_string_append(text, ELLIPSIS);
}

const char *plural(gint64 count)
{
    return count == 1 ? "" : "s";
}
