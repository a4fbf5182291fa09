/* Figures over a job's rows. */
#pragma once

#include "monitor/judge/window.h"

typedef struct {
    guint in_state[SLOT_STATE_COUNT];
    guint due;  /* rows that were kept or missed */
    guint kept; /* ok or late */
    guint retries, retried, unusual;
    Seconds usual_lateness, longest_lateness; /* from a slot to its run, in whole minutes */
} Tally;

Tally tally_of(const GPtrArray *slots);

/* "26 of 28 runs kept (1 late, 1 missing, 1 failed)". Free the result. */
char *tally_in_words(const Tally *tally);
