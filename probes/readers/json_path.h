/* Paths into JSON: jobs.0.state, runs.-1, runs[-1], jobs[name=backup].state */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Returns a borrowed value, or NULL and an error that names the step that leads nowhere. A path
 * that runs into null or an empty list gives null: the agent has yet to write that part. */
json_t *json_path_find(json_t *root, const char *path, GError **error);
