/* Chooses the entries of a log that become sightings. */
#pragma once

#include "probes/readers/entry.h"

/* The entries are in the order of writing, and are left in that of time. Moves `covers_from` on if
 * there are too many to report. */
void log_add_sightings(Log *log, const Document *document, Reading *reading);
