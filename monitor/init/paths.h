/* What the names of a repository's files tell. */
#pragma once

#include "probes/probe.h"

/* With a `*` for each date, counter or hash: the name of a file that each run writes anew. NULL if
 * the path is not fit to stand in a config. */
const char *path_family(const char *path);

/* The kind of probe that its name suggests, or PROBE_KIND_COUNT. */
ProbeKindId path_kind(const char *path);

/* The agent's kill switch, if it is on: a file with a name such as STOP. Or NULL. */
const char *paths_find_stop_file(const GPtrArray *paths);

/* The kill switch that a script or README mentions, as a path in the repository, or NULL. */
const char *paths_mentioned_stop_file(const GPtrArray *paths, const char *text);
