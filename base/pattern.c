#include "base/pattern.h"

#include <string.h>

#include "base/error.h"

constexpr int LONGEST_PATTERN = 16000;
#define WORK_CAP "(*LIMIT_MATCH=1000000)(*LIMIT_HEAP=16384)"

GRegex *pattern_compile(const char *pattern, GError **error)
{
    if (strlen(pattern) > LONGEST_PATTERN) {
        fail_usage(error, "the regular expression is longer than %d bytes", LONGEST_PATTERN);
        return nullptr;
    }
    g_autofree char *capped = g_strconcat(WORK_CAP, pattern, nullptr);
    GRegex *regex = g_regex_new(capped, 0, 0, nullptr);
    if (regex)
        return regex;

    /* Compiled again so that the message quotes, and counts from, what the user wrote. */
    g_autoptr(GError) cause = nullptr;
    [[maybe_unused]] g_autoptr(GRegex) plain = g_regex_new(pattern, 0, 0, &cause);
    fail_usage(error, "%s", cause ? cause->message : "the regular expression is too large");
    return nullptr;
}

bool pattern_matches(const GRegex *pattern, const char *text, gssize size, GMatchInfo **match,
                     GError **error)
{
    if (error && *error)
        return false;
    g_autoptr(GError) cause = nullptr;
    bool matches = g_regex_match_full(pattern, text, size, 0, 0, match, &cause);
    if (cause)
        return fail(error, "the regular expression \"%s\" takes too much work; simplify it",
                    g_regex_get_pattern(pattern) + strlen(WORK_CAP));
    return matches;
}
