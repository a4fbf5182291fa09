/* When a file came to be as it is at a branch's tip. */
#pragma once

#include "probes/sources/git/objects.h"

/* The time of the commit that made it so, or TIME_NONE if that is not among the newest few. It asks
 * for folders, but for no commit: the job's git probe fetches those. At `differs_at`, which may be
 * NULL, the file is known to have been otherwise. */
Time version_time(Attempt *attempt, const Branch *branch, const git_oid *differs_at,
                  const char *path);
