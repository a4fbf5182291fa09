/* Proposes when a job is due, and the limits that its normal runs need. */
#pragma once

#include "monitor/init/declared.h"
#include "monitor/init/guess.h"

typedef struct {
    Time now;
    const GPtrArray *declared; /* by the repository */
    GTimeZone *zone;           /* the user's, or NULL */
    char *const *schedule;     /* the user's expressions, or NULL */
    bool by_silence;           /* the user chose max_silence */
    bool dates_only;           /* the traces are at the start of their day */
} Clues;

/* Adds guesses for `schedule`, `timezone`, `grace`, `backfill` and the loop limits, or for
 * `max_silence`, from one job's traces. Returns the declared schedule that it took, or NULL. */
const Declared *timing_guess(GPtrArray *guesses, const GArray *traces, const Clues *clues);
