/* Gives every row of a ledger's window its verdict. */
#pragma once

#include "monitor/judge/runs.h"
#include "monitor/judge/timeline.h"

/* `runs` were built from this ledger. Adds and drops the rows that stand for runs and silences.
 * Returns when a verdict must next be looked at: `now` while any row is waiting for evidence. */
Time judge(Ledger *ledger, Runs *runs, const Timeline *timeline, Time now);
