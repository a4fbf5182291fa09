/* Keeps untrusted text inert in services that would act on it. */
#pragma once

#include <glib.h>

typedef enum {
    ESCAPE_PINGS = 1 << 0,      /* @here, <!channel>, <users/all>, <url|label> */
    ESCAPE_LINKS = 1 << 1,      /* addresses, where their previews cannot be turned off */
    ESCAPE_COMMANDS = 1 << 2,   /* /stop, which one tap would send to a bot */
    ESCAPE_ENTITIES = 1 << 3,   /* & < > as in HTML */
    ESCAPE_MARKDOWN = 1 << 4,   /* with backslashes */
    ESCAPE_LOOKALIKES = 1 << 5, /* for markup that has no way to escape it */
} Escapes;

/* Appends one line. Ordinary text, such as a command with a job's name, is left fit to copy. */
void escape_line(GString *out, const char *line, Escapes escapes);
