/* Adds a reading's sightings to those of the window, so that reading one again adds nothing. */
#pragma once

#include "monitor/judge/window.h"

/* Merges those from `first` on, and takes their strings. `replaces_from` is NEVER, unless the probe
 * has read from the start: what it saw before then gives way, from that time on. Returns whether
 * there was anything recent and new. */
bool merge_sightings(Window *window, guint id, GArray *sightings, guint first, Time replaces_from,
                     Time now);
