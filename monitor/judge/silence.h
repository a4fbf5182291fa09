/* Silences longer than `max_silence`. */
#pragma once

#include "monitor/judge/verdict.h"

typedef struct {
    Time time; /* when it ran out */
    Judgment judgment;
} Silence;

/* Appends those that ran out in the window to `silences`, and returns when the present one will,
 * or NEVER. */
Time silences_find(const JudgeContext *context, const Runs *runs, GArray *silences);
