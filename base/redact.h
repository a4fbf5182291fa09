/* Keeps secrets out of everything that is stored, shown or sent. */
#pragma once

#include <glib.h>

#define REDACTED "[redacted]"

/* Makes a secret known for the life of the process, also as a URL or a login would encode it.
 * Those under four bytes cannot be told from ordinary text, and are ignored. */
void redact_remember(const char *secret);

/* Replaces known secrets, URL credentials and token-shaped text, in time linear in its length. */
void redact(GString *text);
