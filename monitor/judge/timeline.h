/* When each probe was looking, when the kill switch was on, and when the job was paused. */
#pragma once

#include "monitor/judge/window.h"

typedef struct {
    const Window *window;
    GArray *intervals; /* by kind and time, with those that touch joined */
} Timeline;

void timeline_init(Timeline *timeline, const Window *window);
void timeline_clear(Timeline *timeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timeline, timeline_clear)

/* The last interval of a kind that begins at or before `time`, or NULL. */
const Interval *timeline_latest(const Timeline *timeline, int kind, Time time);

/* How far the probe's unbroken coverage runs on from `time`; TIME_NONE if it does not
 * cover that. */
Time timeline_covered_until(const Timeline *timeline, guint id, Time time);

/* Whether some probe that is not optional covers the whole span. */
bool timeline_proves(const Timeline *timeline, Time from, Time until);

bool timeline_stopped_between(const Timeline *timeline, Time from, Time until);

/* The end of the maintenance window, or of any kind of pause, that holds `time`; else TIME_NONE. */
Time maintenance_end(const Job *job, Time time);
Time timeline_pause_end(const Timeline *timeline, Time time);
