/* The walk from the tips of branches down to the commits that are known already, or past the
 * horizon. */
#pragma once

#include "probes/readers/commits.h"
#include "probes/sources/git/hashes.h"
#include "probes/sources/git/objects.h"

typedef struct Node Node;
struct Node {
    git_oid id;
    git_commit *commit;   /* NULL for one that is known already, or that cannot be had */
    Time time;            /* the committer's */
    const Branch *branch; /* from whose tip the walk first came to it */
    const Node *child;    /* through which it did; NULL for a tip */
    unsigned level;       /* how many such steps it lies below the tip */
    unsigned stale; /* how many commits in a row, ending with it, are older than the horizon */
    bool inherited; /* its branch has it only from the default branch, which is not watched */
};

typedef struct {
    const Branch *const *branches;
    unsigned count;
    Time horizon;
    /* Clocks can be wrong, so a line of history is left only after this many old commits. */
    unsigned patience;
    GHashTable *known; /* id_hash() of commits at which to stop, or NULL */
    Time known_time;   /* of the newest of those: a guess at how far there is to go */
    Asking asking;     /* its depth is that of the first fetch */
    bool passive;      /* go only as far as the commits that are here */
} Walk;

typedef struct {
    GPtrArray *nodes; /* the tips, loaded even if they are known, and then their ancestors */
    GHashTable *by_id;
    bool passed_horizon; /* on some line, before it met a known commit or the root */
    Time gap;            /* history before this time could not all be had; or TIME_NONE */
} History;

/* NULL unless the walk is complete. */
History *history_walk(Attempt *attempt, const Walk *walk);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* NULL if the walk did not come to it. */
const Node *history_find(const History *history, const git_oid *id);

Time committer_time(const git_commit *commit);
Commit commit_describe(git_commit *commit, const Branch *branch);
