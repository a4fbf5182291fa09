/* Private folders under $TMPDIR, for what libgit2 and ssh take only from a file. */
#pragma once

#include "base/error.h"

/* Free the result. */
char *scratch_make(GError **error);

/* Its files' paths. */
GPtrArray *scratch_list(const char *folder);

void scratch_remove(const char *folder);
