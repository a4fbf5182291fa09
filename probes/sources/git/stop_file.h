/* The comings and goings of the agent's kill switch on the first branch. */
#pragma once

#include "probes/sources/git/history.h"
#include "probes/sources/git/repository.h"

/* Sets the reading's switches from the commits since `last`, the tip of the last read (zero if
 * there was none), when it was `stopped`. Returns whether it is so now. */
bool stop_file_follow(const GitTask *work, Attempt *attempt, const History *history, Base last,
                      bool stopped);
