/* A job's history as of now, for those who only read. If ticks have stopped, the slots since then
 * appear too, as pending or unknown, so that their absence cannot pass for good news. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* Loads the job's record and probes, and judges in memory the time since its last tick. */
void current_load(Window *window, Store *store, const Job *job, Time now);

/* Copies of the last `limit` rows in a span, ends included, oldest first. */
GPtrArray *current_slots(const Window *window, Store *store, Span span, int64_t limit);
