/* Guards libconfig against the text that it misreads, or blames on the wrong line. */
#pragma once

#include "base/error.h"

/* Blanks trailing commas, which only newer releases of libconfig accept. On failure, `line` says
 * where the trouble begins. */
bool syntax_prepare(char *text, unsigned *line, GError **error);
