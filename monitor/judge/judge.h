/* Gives every row of a window's window its verdict. */
#pragma once

#include "monitor/judge/runs.h"
#include "monitor/judge/timeline.h"

/* `runs` were built from this window. Adds and drops the rows that stand for runs and silences.
 * Returns when a verdict must next be looked at: `now` while any row is waiting for evidence. */
Time judge(Window *window, Runs *runs, const Timeline *timeline, Time now);
