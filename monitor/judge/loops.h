/* Runs that go in circles. */
#pragma once

#include "monitor/judge/runs.h"

/* Sets `loop` in each run that passes a limit of its slot or, with no schedule, of the hour. */
void loops_find(Runs *runs, const Window *window);

/* How far back those limits look at this run, from beyond its own row. */
Seconds loops_memory(const Run *run);
