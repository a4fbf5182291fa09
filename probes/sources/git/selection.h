/* What the settings `branch` and `paths` choose, as far as names can tell. */
#pragma once

#include "probes/readers/commits.h"

/* `default_name` is that of the branch which HEAD names, or NULL. */
bool selects_branch(const GitOptions *options, const char *name, const char *default_name);

/* Whether `branch` takes in a commit of a sample whose first branch is the default. */
bool selects_commit(const GitOptions *options, const Commit *commit, const char *default_name);

/* For a commit of a sample. One whose paths were not looked up is not chosen by any. */
bool selects_paths(const GitOptions *options, const Commit *commit);
