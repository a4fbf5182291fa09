/* Judges a window, fetching from the store whatever more that turns out to need. It writes nothing,
 * so commands use it too, to say what a tick would make of the time since the last one. */
#pragma once

#include "monitor/judge/judge.h"
#include "monitor/store/store.h"

typedef struct {
    Runs runs;
    Timeline timeline;
    Time wake;
} Assessment;

/* `assessment` starts zeroed. The first only builds its runs and timeline. */
void assessment_gather(Assessment *assessment, const Window *window, Time now);
void assessment_judge(Assessment *assessment, Store *store, Window *window, Time now);
void assessment_clear(Assessment *assessment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assessment, assessment_clear)

constexpr int CONTEXT_ROWS = 5;

/* Widens the window to hold that many rows before `time`, for finding causes. */
void assessment_add_context(Store *store, Window *window, Time time);
