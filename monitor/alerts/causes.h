/* Likely causes of what went wrong in a row. */
#pragma once

#include "monitor/judge/window.h"

/* Sentences, likeliest first, in an array that owns them. */
GPtrArray *causes_of(const Window *window, const Slot *slot, Time now);
