/* Runs on branches of their own that wait to be merged. A squash makes a new commit, with the time
 * of the merge, which must not pass for another run. */
#pragma once

#include "probes/sources/git/history.h"

#define UNMERGED_TYPE "a(ayxttt)"

typedef struct Unmerged Unmerged;

Unmerged *unmerged_unpack(GVariant *packed);
GVariant *unmerged_pack(Unmerged *unmerged); /* keeps only the newest few dozen */
void unmerged_free(Unmerged *unmerged);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unmerged, unmerged_free)

/* Notes a further branch's new commit, if a run has been seen on that branch, now or before. */
void unmerged_note(Unmerged *unmerged, const Node *node, bool has_new_run);

/* `candidates` are Nodes of `first`, the first branch's new commits (or NULL), oldest first.
 * Returns the set of those that are squashes, and forgets each branch that was merged or is gone
 * from `refs`. */
GHashTable *unmerged_find_squashes(Unmerged *unmerged, Attempt *attempt, const Refs *refs,
                                   const History *first, const GPtrArray *candidates);
