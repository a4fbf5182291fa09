/* The timeline of one row: what `explain` shows. */
#pragma once

#include "monitor/judge/runs.h"
#include "monitor/report/table.h"

typedef struct {
    Time time;
    const char *source; /* a probe's name, or NULL for the schedule and noshow's own notes */
    const char *what;
    char *text;
    bool date_only;
} StoryLine;

/* An array of StoryLine, in order of time. `slot` is one of the ledger's. */
GArray *story_of(const Ledger *ledger, const Slot *slot, Time now);

/* A line for each probe, on how much of the row's time it proves. The array owns them. */
GPtrArray *story_coverage(const Ledger *ledger, const Slot *slot, Time now);
