/* Sightings from any part of a job's history, without the cost of a window that reaches the
 * present.
 */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* An array of Observation, oldest first: those in a span, without its end, that have
 * all `flags`. */
GPtrArray *store_sightings(Store *store, Window *window, Span span, SightingFlags flags);
