/* The second step of judging: a row's runs become its verdict. */
#pragma once

#include "monitor/judge/runs.h"
#include "monitor/judge/timeline.h"

typedef struct {
    const Window *window;
    const Job *job;
    const Timeline *timeline;
    Time now;
} JudgeContext;

/* A verdict, before it is written into its row. */
typedef struct {
    Verdict verdict;
    char *reason;
    Time reach; /* evidence about any later time cannot change it */
    bool open_start;
} Judgment;

/* `retry_streak` counts the runs in a row that retried, and is carried from row to row. */
Judgment verdict_for(const JudgeContext *context, const Row *row, int *retry_streak);
