/* Times as people and models write them. */
#pragma once

#include "base/times.h"

/* Reads text that is one time and nothing else. `zone` serves if it names none; `now` supplies a
 * missing year. A date alone gives that day's beginning, and sets `date_only`. */
bool timestamp_parse(const char *text, GTimeZone *zone, Time now, Time *time, bool *date_only,
                     GError **error);
