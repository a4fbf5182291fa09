/* Puts a window's sightings in the order in which runs are built from them. */
#pragma once

#include "monitor/judge/runs.h"

/* `rows` are the window's slots, which decide when an entry with only a date counts. */
GArray *steps_of(const Window *window, const GPtrArray *rows, Time now);

/* Whether an entry has only a date, and no two reads gave it a time. */
bool step_floats(const Observation *observation);

/* How many rows open at or before `time`. */
guint rows_opened_by(const GPtrArray *rows, Time time);
