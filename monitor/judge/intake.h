/* Takes a probe's reading into the window. */
#pragma once

#include "monitor/judge/window.h"

/* Whether the probe must be read from the start: it is new, or its settings have changed. */
bool intake_starts_over(const Probe *probe, const ProbeRecord *record);

/* How far back sightings are kept. */
Time intake_horizon(const Job *job, const JobRecord *record, bool starts_over, Time now);

/* The earliest time that the reading says anything new about. The window must reach back to it
 * before intake(). */
Time intake_reach(const Window *window, guint id, const Reading *reading, Time now);

/* Takes the reading's strings for itself. */
void intake(Window *window, guint id, Reading *reading, Time now);

/* Turns off the kill switches of probes that the job no longer has. */
void intake_forget_switches(Window *window, Time now);

/* After the clock went back: forgets all that only the old clock put after `now`. */
void intake_rewind(Window *window, Time now);
