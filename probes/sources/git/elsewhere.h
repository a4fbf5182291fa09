/* Work that landed on a branch other than the watched one. */
#pragma once

#include "probes/sources/git/repository.h"

/* Adds a hint for each such tip that is new since `seen` (from the last call, or NULL), and
 * returns what to pass next time. Returns NULL while it leaves the attempt waiting. It never
 * fails: what cannot be had yields no hint. */
GBytes *elsewhere_look(const GitTask *work, Attempt *attempt, GBytes *seen);
