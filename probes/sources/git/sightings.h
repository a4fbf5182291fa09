/* Which of the commits that a read came upon are the job's. */
#pragma once

#include "probes/sources/git/repository.h"
#include "probes/sources/git/unmerged.h"

/* Sets the reading's sightings from the new commits of the first branch and of the further ones;
 * either may be NULL. Both that and `unmerged` are right only if the attempt stays complete. */
void sightings_find(const GitTask *work, Attempt *attempt, const History *first,
                    const History *further, Unmerged *unmerged);
