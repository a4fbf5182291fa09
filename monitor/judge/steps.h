/* Puts a ledger's sightings in the order in which runs are built from them. */
#pragma once

#include "monitor/judge/runs.h"

/* `cases` are the window's slots, which decide when an entry with only a date counts. */
GArray *steps_of(const Ledger *ledger, const GPtrArray *cases, Time now);

/* Whether an entry has only a date, and no two reads gave it a time. */
bool step_floats(const Observation *observation);

/* How many cases open at or before `time`. */
guint cases_opened_by(const GPtrArray *cases, Time time);
