/* What a line or a value says of how a run went. */
#pragma once

#include "probes/readers/words.h"

typedef struct {
    Outcome outcome;
    SightingFlags flags;
    bool labelled; /* by a status field or an exit code, and not by a word alone */
    int retries;
} Status;

#define STATUS_UNSTATED ((Status){.retries = RETRIES_UNSTATED})

/* Of a status field's value: "SKIPPED — backend down", "error_max_turns", "✅ sent". */
Status status_of_value(Slice value);

/* Of an entry's opening line, given as the text before its time and the text after. */
Status status_of_line(Slice before, Slice after);

/* Gives the status an outcome from another source, which its old words no longer describe. */
void status_overrule(Status *status, Outcome outcome, SightingFlags flags);
