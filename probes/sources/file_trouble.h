/* What the files that were not read, or not wholly, mean for a reading. */
#pragma once

#include "probes/sighting.h"
#include "probes/sources/file_index.h"

/* Sets the reading's `warning`, `is_blind`, `gaps` and `troubles`. Returns why the newest
 * unreadable file is so, as the index holds it; or NULL if there is none. */
const char *report_file_trouble(const FileIndex *index, Reading *reading);
