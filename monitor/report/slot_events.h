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
} SlotEvent;

/* An array of SlotEvent, in order of time. `slot` is one of the window's. */
GArray *slot_events(const Window *window, const Slot *slot, Time now);

/* A line for each probe, on how much of the row's time it proves. The array owns them. */
GPtrArray *slot_coverage(const Window *window, const Slot *slot, Time now);
