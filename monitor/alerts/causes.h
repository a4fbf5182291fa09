/* Likely causes of what went wrong in a row. */
#pragma once

#include "monitor/judge/window.h"

/* How many earlier rows the window should hold for the best guess. */
#define CAUSE_CONTEXT_ROWS 5

/* Sentences, likeliest first, in an array that owns them. */
GPtrArray *causes_of(const Window *window, const Slot *slot, Time now);
