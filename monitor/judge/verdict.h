/* The second step of judging: a row's runs become its verdict. */
#pragma once

#include "monitor/judge/examine.h"

/* A verdict, before it is written into its row. */
typedef struct {
    Verdict verdict;
    char *reason, *unusual;
    GArray *runs;     /* of RunRecord, whose links are borrowed; or NULL */
    Time waits_until; /* for evidence that the verdict still depends on, beyond that of its runs */
} Judgment;

/* Takes the row's runs into `carry`, and the good ones into the window's `good_runs`. */
Judgment verdict_for(const JudgeContext *context, const Row *row, Carry *carry);
