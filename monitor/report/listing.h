/* The table of slots that `slots` and `missed` print. */
#pragma once

#include "monitor/report/table.h"

typedef struct {
    const Job *job;
    Slot *slot;
} ListedSlot;

/* An array of ListedSlot, which owns the slots. */
GArray *listing_new();

/* Takes from `slots` those whose state has its bit set in `states`. */
void listing_take(GArray *listing, const Job *job, GPtrArray *slots, unsigned states);

/* Oldest first. */
void listing_print(GArray *listing, Format format, Time now, FILE *out);
