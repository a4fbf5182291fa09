/* The third step of judging: verdicts become incidents, and those become things to say. */
#pragma once

#include "monitor/judge/timeline.h"

/* Points into the window. */
typedef struct {
    Event event;
    bool escalates;    /* for the job's further notifiers */
    bool was_paused;   /* a pause held it back */
    int64_t more_runs; /* that have gone wrong since it was last told */
    Incident *incident;
    const Slot *latest; /* the newest slot with the problem, if the window has it */
    const Slot *cure;   /* the row that resolved it, if one did */
} Notice;

/* Opens and resolves the window's incidents, and returns an array of Notice, in the order to tell
 * them. A problem that is already over goes untold if it arose at or before `quiet_until`. */
GArray *incidents_update(Window *window, const Timeline *timeline, Time quiet_until, Time now);

/* Whether an incident that has been told is to be told again. */
bool incident_reminder_due(const Incident *incident, Seconds interval, Time now);
