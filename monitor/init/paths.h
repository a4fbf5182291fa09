/* Tells from a repository's file names where its evidence may be. */
#pragma once

#include "probes/probe.h"

/* The paths that are most likely to suit a kind of probe, best first. Files whose names differ
 * only by a date or number become one path with a `*`. */
GPtrArray *paths_suggest(const GPtrArray *paths, ProbeKindId id);

/* The agent's kill switch, if it is on: a file with a name such as STOP. Borrowed, or NULL. */
const char *paths_find_stop_file(const GPtrArray *paths);

/* The kill switch that a script or README mentions, as a path in the repository, or NULL. */
char *paths_mentioned_stop_file(const GPtrArray *paths, const char *text);
