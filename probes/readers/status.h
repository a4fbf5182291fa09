/* What a line or a value says of how a run went. */
#pragma once

#include "probes/readers/words.h"

typedef struct {
    Outcome outcome;
    bool labelled; /* the outcome is that of a status field or an exit code, not of a bare word */
    bool retrying; /* a retry is announced */
    int retries;
} Status;

#define STATUS_UNSTATED ((Status){.retries = RETRIES_UNSTATED})

/* Of a status field's value: "SKIPPED — backend down", "error_max_turns", "✅ sent". */
Status status_of_value(Slice value);

/* Of an entry's opening line, given as the text before its time and the text after. */
Status status_of_line(Slice before, Slice after);

/* Whether a line ends in "completed successfully", "finished with errors" or the like, and names
 * no step. However long the sentence, that tells that the work is over. */
bool status_is_conclusion(Slice line);
