/* Makes text from outside safe to keep and show. */
#pragma once

#include <glib.h>

constexpr int EXCERPT_LENGTH = 240; /* bytes kept of anything that an agent wrote */

/* One line of valid UTF-8 with no escape sequences, control or direction characters, or secrets,
 * cut with "…" to at most `limit` bytes. `size` is -1 for a terminated string. Free the result. */
char *text_excerpt(const char *bytes, gssize size, size_t limit);

/* The length of the terminal escape sequence at `at`, or 0 if none begins there. */
size_t text_escape_length(const char *at, const char *end);

/* Cuts valid UTF-8 between characters, with "…", to at most `limit` bytes. */
void text_shorten(GString *text, size_t limit);

/* "s" unless the count is one. */
const char *plural(gint64 count);
