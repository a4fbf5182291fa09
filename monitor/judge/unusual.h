/* Holds a run that did not fail against the job's own past. */
#pragma once

#include "monitor/judge/examine.h"

/* How many earlier runs it is held against. Unusual ones count only once a usual one has followed
 * them, so that trouble which lasts never becomes the norm. */
constexpr int BASELINE_RUNS = 20;

typedef struct {
    Likeness likeness;
    char *reason;    /* if it is unusual; the holder frees it */
    Time decided_at; /* when a run that states no success is, or was, found unusual */
} Comparison;

/* Whether any of these runs needs the window's `good_runs`. */
bool unusual_needs_past(const Window *window, const Runs *runs);

/* `day_cost` includes the run's own. */
Comparison unusual_compare(const JudgeContext *context, const Run *run, const RunRecord *record,
                           Seconds grace, Cost day_cost);
