/* Work that landed on a branch that is not watched. */
#pragma once

#include "probes/sources/git/hashes.h"
#include "probes/sources/git/repository.h"

/* Adds a hint for each such tip that is not in `seen`, and brings that up to date; or leaves the
 * attempt waiting. It never fails: what cannot be had yields no hint. */
void elsewhere_look(const GitTask *work, Attempt *attempt, HashList *seen);
