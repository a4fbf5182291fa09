/* Whether a line of text, taken alone, looks like the opening line of a log entry. */
#pragma once

#include "probes/readers/keys.h"
#include "probes/readers/stamp.h"

/* What stands before the line's first time, from the weakest sign of an entry to the strongest. */
typedef enum {
    LEAD_TIMELESS, /* there is no time */
    LEAD_PROSE,    /* a sentence, or words that give the time to something else: "Next run:" */
    LEAD_UNKNOWN,  /* a few words or fields: "myjob" */
    LEAD_LABEL,    /* a time's key, and nothing else on the line: "Started:" */
    LEAD_RUN,      /* words about a run: "=== Run 12 started at" */
    LEAD_NOTHING,  /* markup at most */
} Lead;

typedef struct {
    int indent;
    int level;      /* of a Markdown heading; else 0 */
    bool is_bullet; /* or a line of a block quotation */
    bool is_banner; /* set between rules, as a wrapper announces the output that follows */
    Lead lead;
    TimeRole role; /* of a label */
    Stamp stamp;
    Slice where; /* of the stamp */
} Opening;

Opening opening_read(Slice line);

/* Whether anything but markup and punctuation is there. */
bool has_words(Slice text);
bool has_digit(Slice text);
