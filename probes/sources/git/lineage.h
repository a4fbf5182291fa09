/* How branches stand to the default branch: what it has merged, and what they only inherited. */
#pragma once

#include "probes/sources/git/history.h"

/* Maps each Node of one branch's history (or NULL) to the oldest one in its line of first parents
 * that has it as an ancestor. */
GHashTable *lineage_find_merges(const History *history);

typedef struct {
    const History *trunk;   /* the default branch's, as far back as `further` matters */
    const History *further; /* or NULL */
    const git_oid *earlier; /* the default branch's tip at the last read, or NULL */
    Time now;
} Lineage;

/* Maps the id of each commit that was made on one of `branches` to that Branch. */
GHashTable *lineage_find_owners(const Lineage *lineage, const GPtrArray *branches);
