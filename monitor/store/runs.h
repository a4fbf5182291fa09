/* Stored runs, and the delays that grace is learned from. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* An array of RunRecord, oldest first: the last `limit` of those whose rows lie in a span, ends
 * included. */
GArray *store_runs(Store *store, int64_t job, Span rows, int64_t limit);

/* Each loads what the judge needs from before the rows that the window judges. */
void store_load_good_runs(Store *store, Window *window);
void store_load_delays(Store *store, Window *window);

/* Takes an array of Delay, of slots from before the job's history. */
void store_save_earlier_delays(Store *store, int64_t job, const GArray *delays);
