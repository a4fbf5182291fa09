/* Adds jobs to a config that the user has written, and leaves its text alone. */
#pragma once

#include "base/error.h"

/* `text` is a valid config, and `jobs` some items of a list. NULL if it has no list of jobs. */
char *append_jobs(const char *text, const char *jobs);

/* Replaces a file at one stroke, through any link, and keeps its owner and mode. */
bool replace_file(const char *path, const char *text, GError **error);
