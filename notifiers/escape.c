#include "notifiers/escape.h"

#include <string.h>

#define ZERO_WIDTH_SPACE "\u200B"
#define WORD_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* A byte of a line, with what decides whether it means anything there. */
typedef struct {
    const char *at;
    bool after_word; /* a letter or digit stands before it */
    bool leads;      /* only spaces and digits do, as before the marker of a list or quote */
} Place;

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool is_markup(Place place, const char *inline_markers)
{
    if (*place.at == '_')
        return !place.after_word || !g_ascii_isalnum(place.at[1]);
    return is_one_of(*place.at, inline_markers) || (place.leads && is_one_of(*place.at, "-+=>#.)"));
}

/* A path has a further slash. */
static bool is_command(Place place)
{
    if (*place.at != '/' || place.after_word)
        return false;
    size_t length = strspn(place.at + 1, WORD_BYTES);
    return length && place.at[1 + length] != '/';
}

static bool is_labelled_link(const char *at)
{
    return *at == ']' && is_one_of(at[1], "([:");
}

/* Markdown reads &#64;here as @here. */
static bool is_entity(const char *at)
{
    return *at == '&' && at[1 + strspn(at + 1, "#" WORD_BYTES)] == ';';
}

static const char *entity(char byte)
{
    return byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : nullptr;
}

static const char *lookalike(char byte)
{
    static const char *const table[128] = {
        ['*'] = "∗",  ['_'] = "ˍ",  ['`'] = "ˋ", ['~'] = "∼",  ['|'] = "∣", ['-'] = "‐",
        ['+'] = "＋", ['='] = "＝", ['>'] = "›", ['#'] = "＃", ['.'] = "․", [')'] = "）",
    };
    return table[(unsigned char)byte];
}

static const char *replacement(Place place, Escapes escapes)
{
    if (escapes & ESCAPE_ENTITIES && entity(*place.at))
        return entity(*place.at);
    if (escapes & ESCAPE_PINGS && *place.at == '<')
        return "‹";
    if (escapes & ESCAPE_PINGS && *place.at == '>')
        return "›";
    if (escapes & ESCAPE_LOOKALIKES && is_markup(place, "*`~|"))
        return lookalike(*place.at);
    return nullptr;
}

/* Whether the byte means something only together with the next. */
static bool must_be_parted(Place place, Escapes escapes)
{
    const char *at = place.at;
    if (escapes & ESCAPE_PINGS && *at == '@' && !place.after_word)
        return true;
    if (escapes & ESCAPE_COMMANDS && is_command(place))
        return true;
    if (escapes & (ESCAPE_MARKDOWN | ESCAPE_LOOKALIKES) && (is_labelled_link(at) || is_entity(at)))
        return true;
    return escapes & ESCAPE_LINKS &&
           (strncmp(at, "://", 3) == 0 || g_ascii_strncasecmp(at, "www.", 4) == 0);
}

void escape_line(GString *out, const char *line, Escapes escapes)
{
    const char *lead = line + strspn(line, " " G_CSET_DIGITS);
    /* 2026-10-01 and 1.5 h begin no list. */
    if (lead > line && g_ascii_isdigit(lead[-1]) && *lead && lead[1] != ' ')
        lead = nullptr;

    for (const char *at = line; *at; at++) {
        Place place = {at, at > line && g_ascii_isalnum(at[-1]), at == lead};
        const char *other = replacement(place, escapes);
        if (other) {
            g_string_append(out, other);
            continue;
        }
        if (escapes & ESCAPE_MARKDOWN && is_markup(place, "\\*`~|$"))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
        if (must_be_parted(place, escapes))
            g_string_append(out, ZERO_WIDTH_SPACE);
    }
}
