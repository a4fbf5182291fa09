/* What the agent programs print when they cannot work at all. */
#pragma once

#include <stddef.h>

#define CAUSE_LOGIN "login expired or key invalid"
#define CAUSE_LIMIT "usage limit reached"
#define CAUSE_CREDIT "out of credit"

/* One of the causes above, or NULL. `text` is any bytes, of one line or several. A message counts
 * where it opens a line or follows a time or a label, and not within a sentence. */
const char *fatal_message_cause(const char *text, size_t size);

/* Whether the text is such a message, and not a report that quotes one. */
bool is_fatal_message(const char *text);

/* The cause, or NULL, for text that is known to be an error from a model's API. */
const char *api_error_cause(const char *message);
