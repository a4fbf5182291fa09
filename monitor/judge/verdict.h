/* The second step of judging: a row's runs become its verdict. */
#pragma once

#include "monitor/judge/runs.h"
#include "monitor/judge/timeline.h"

typedef struct {
    const Ledger *ledger;
    const Job *job;
    const Timeline *timeline;
    Time now;
} Court;

/* A verdict, before it is written into its row. */
typedef struct {
    Verdict verdict;
    char *reason;
    Time reach; /* evidence about any later time cannot change it */
    bool open_start;
} Ruling;

/* `retry_streak` counts the runs in a row that retried, and is carried from row to row. */
Ruling verdict_for(const Court *court, const Case *row, int *retry_streak);
