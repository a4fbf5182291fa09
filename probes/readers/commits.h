/* The git probe's settings, and the sighting that a commit makes. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const char *branch; /* NULL for the repository's HEAD */
    const GRegex *author, *subject, *ignore, *failed;
    const char *const *paths;
    const char *stop_file;
} GitOptions;

typedef struct {
    Time time;         /* the committer's */
    uint64_t id, tree; /* hashes of their object ids */
    bool merge;
    char *author, *subject; /* valid UTF-8; the author is "Name <email>" */
} Commit;

extern const ProbeKind git_probe;

void commit_clear(Commit *commit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Commit, commit_clear)

/* Whether it passes `author`, `subject` and `ignore`. Both functions set the error as
 * pattern_matches() does, so it may be checked after a whole loop. */
bool commit_counts(const GitOptions *options, const Commit *commit, GError **error);
Sighting commit_sighting(const GitOptions *options, const Commit *commit, GError **error);
