/* The files that a commit changes. */
#pragma once

#include "probes/sources/git/objects.h"

typedef struct {
    char *path; /* ends in a slash for a folder that was not looked into */
    git_oid id; /* of what is now there; zero if it was removed */
} Change;

/* The first few dozen Changes from its parent, shallowest first; none for a merge. `cut` is set if
 * there are more. Returns NULL while it leaves the attempt waiting, and, with no error, if what it
 * needs cannot be had. */
GArray *changes_list(Attempt *attempt, const git_commit *commit, bool *cut);
