/* Finds the jobs in a repository's history, and the filters that pick out each one's commits. */
#pragma once

#include "monitor/init/guess.h"

typedef struct {
    char *title;        /* words that tell it from the others */
    GPtrArray *filters; /* guesses for the git probe's `author`, `subject` and `ignore` */
} Group;

/* `commits` are Traces, in order. `zone` is the user's, or NULL. The job with the most runs comes
 * first; there is none only if there are no commits but merges. */
GPtrArray *groups_find(const GArray *commits, GTimeZone *zone);
