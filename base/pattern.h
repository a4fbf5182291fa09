/* The user's regular expressions (PCRE), with a cap on the work that one match may do. */
#pragma once

#include <glib.h>

GRegex *pattern_compile(const char *pattern, GError **error);

/* Whether the pattern occurs in `text`, which must be valid UTF-8. A match that exceeds the cap
 * is false and sets the error; once that is set, further calls return false at once, so a caller
 * may check it after a whole loop. `match` may be NULL; free it otherwise. */
bool pattern_matches(const GRegex *pattern, const char *text, gssize size, GMatchInfo **match,
                     GError **error);
