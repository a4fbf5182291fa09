/* A repository as it lies, for working out how to watch it. */
#pragma once

#include "probes/sources/git/history.h"
#include "probes/sources/git/repository.h"

/* Fills the task's sample from the history of the first branch and of all others; either may be
 * NULL. `described` is empty at first, and keeps what has been done from one attempt to
 * the next. */
void sample_take(const GitTask *work, Attempt *attempt, const History *first,
                 const History *further, GArray *described);
