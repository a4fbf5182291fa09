/* The state of one run, as if it were alone in its slot. */
#pragma once

#include "monitor/judge/runs.h"

typedef struct {
    const Window *window;
    const Job *job;
    const Timeline *timeline;
    Time now;
} JudgeContext;

/* A state, when it was taken, and why. The holder frees the reason, which may be NULL. */
typedef struct {
    SlotState state;
    Time since;
    char *reason;
} Finding;

/* Gives looping, failed, stuck, running, unknown or ok. */
Finding examine(const JudgeContext *context, const Run *run);

/* `lead`, and then the sighting's text in quotes if it has any. Free the result. */
char *quoting(const char *lead, const Observation *observation);
TimeText job_time(const JudgeContext *context, Time time);
