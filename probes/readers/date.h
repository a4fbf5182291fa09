/* The spelling of calendar dates. Each function steps over what it reads, if it reads anything. */
#pragma once

#include "probes/readers/stamp.h"

/* Sets the stamp's date, and leaves its time of day and zone. A weekday may come first. */
bool date_take(Slice *text, Stamp *stamp);

bool date_take_weekday(Slice *text);
bool date_take_year(Slice *text, int *year);
