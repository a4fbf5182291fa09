/* A tick as the timer runs it: alone, and heard of even when the database fails. */
#pragma once

#include "monitor/tick/tick.h"

/* Opens the store and the loop for `tick`, which must have `complaints`. Returns whether noshow did
 * its own job; only bad usage sets the error. */
bool guarded_tick(Tick *tick, GError **error);
