/* A fleet's part in a tick: one read, shared out among members that are ordinary jobs from there
 * on.
 *
 * The fleet's own record holds the cursors. While it has no member it is judged as a job that has
 * never run, so that a source which fails, or an `each` which matches nothing, is not silent. */
#pragma once

#include "monitor/tick/job_tick.h"

constexpr int MOST_MEMBERS = 5000;

/* Takes the place of job_tick_take_in() and job_tick_finish(). Judges the members that are due or
 * have news, or `all`. Returns how many new ones were turned away. */
guint fleet_finish(JobTick *work, const AlertContext *alerting, bool all, WindowInspector inspect);
