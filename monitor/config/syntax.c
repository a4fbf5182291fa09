#include "monitor/config/syntax.h"

#include <string.h>

constexpr int DEEPEST_NESTING = 16;
constexpr int MOST_SETTINGS_IN_GROUP = 200; /* libconfig takes quadratic time over a group */

typedef struct {
    char *at;
    char *comma; /* with only blanks and comments after it so far */
    unsigned depth;
    unsigned settings[DEEPEST_NESTING + 1];
} Scan;

static bool skip_string(Scan *scan, GError **error)
{
    char *end = scan->at + 1;
    while (*end && *end != '"' && *end != '\n')
        end += end[0] == '\\' && end[1] && end[1] != '\n' ? 2 : 1;
    if (*end != '"')
        return fail_usage(error, "a quote is not closed on this line");
    scan->at = end;
    return true;
}

static bool take_token(Scan *scan, GError **error)
{
    char *comma = g_steal_pointer(&scan->comma);
    switch (*scan->at) {
    case '"':
        return skip_string(scan, error);
    case ',':
        scan->comma = scan->at;
        return true;
    case '(':
    case '[':
    case '{':
        if (scan->depth == DEEPEST_NESTING)
            return fail_usage(error, "brackets nest more than %d deep", DEEPEST_NESTING);
        scan->settings[++scan->depth] = 0;
        return true;
    case ')':
    case ']':
    case '}':
        if (comma)
            *comma = ' ';
        scan->depth -= scan->depth > 0;
        return true;
    case '=':
    case ':':
        return ++scan->settings[scan->depth] <= MOST_SETTINGS_IN_GROUP ||
               fail_usage(error, "a group has more than %d settings", MOST_SETTINGS_IN_GROUP);
    case '@':
        return fail_usage(error, "@include is not read; keep the config in one file");
    default:
        return (*scan->at != '\'' && (unsigned char)*scan->at < 0x80) ||
               fail_usage(error, "text must stand in straight double quotes (\")");
    }
}

static bool take_next(Scan *scan, GError **error)
{
    const char *at = scan->at;
    if (at[0] == '#' || (at[0] == '/' && at[1] == '/')) {
        scan->at += strcspn(at, "\n") - 1;
        return true;
    }
    if (at[0] == '/' && at[1] == '*') {
        char *end = strstr(at + 2, "*/");
        if (!end)
            return fail_usage(error, "this comment is never closed, which hides all that follows");
        scan->at = end + 1;
        return true;
    }
    return g_ascii_isspace(*at) || take_token(scan, error);
}

bool syntax_prepare(char *text, unsigned *line, GError **error)
{
    for (Scan scan = {.at = text}; *scan.at; scan.at++) {
        if (take_next(&scan, error))
            continue;
        *line = 1;
        for (const char *at = text; at < scan.at; at++)
            *line += *at == '\n';
        return false;
    }
    return true;
}
