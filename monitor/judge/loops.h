/* Runs that go in circles. */
#pragma once

#include "monitor/judge/runs.h"

/* Sets `loop` in each run that passes a limit of its slot or, with no schedule, of the hour. */
void loops_find(Runs *runs, const Job *job);

/* How far back from a sighting those limits look, beyond its own row. */
Seconds loops_memory(const Job *job);
