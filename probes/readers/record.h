/* Gathers the facts of a run from named values: a JSON object's members or a table row's cells. */
#pragma once

#include <jansson.h>

#include "probes/readers/keys.h"
#include "probes/readers/stamp.h"
#include "probes/readers/status.h"

typedef struct {
    Stamp stamp;
    int rank; /* 0 while there is none */
    TimeRole role;
} RecordTime;

typedef struct {
    Slice text;
    int rank;
} RecordText;

/* Starts zeroed. Its slices point into the values that it was given. */
typedef struct {
    RecordTime time, start, deadline, failure;
    RecordTime day;   /* a date alone */
    RecordTime guess; /* the first time under an unknown name */
    int guesses;
    bool time_is_blank; /* a time's key is there, with null or the like */
    Slice unreadable;   /* the value of a time's key that is no time */

    RecordText texts[ROLE_COUNT];
    int numbers[ROLE_COUNT];        /* for the roles that count, or are true or false */
    Outcome outcome;                /* of the best status */
    bool flagged;                   /* "failed": true */
    bool no_successes, no_failures; /* as counts: "success": 0 */
    bool contradicted;              /* something else says that this run failed */
} Record;

typedef struct {
    Stamp time, start, deadline; /* zeroed if not stated; a time of day may lack its date */
    Stamp going_since;           /* of a run under way, where all else is about the last one */
    Status status;
    Slice status_text, detail; /* the latter is the question, error or message that fits */
} Facts;

/* The text of a JSON string, number or boolean; empty for anything else. */
typedef struct {
    char digits[24];
} ValueBuffer;
Slice record_json_text(const json_t *value, ValueBuffer *buffer);

void record_add(Record *record, const Key *key, Slice value);
void record_add_json(Record *record, const Key *key, const json_t *value);

/* Whether the record has a time or a start under a known name, or says that there is none yet. */
bool record_knows_time(const Record *record);

/* With `may_guess`, a time under an unknown name serves if no key is known. */
Facts record_facts(const Record *record, bool may_guess);

static inline bool stamp_is_stated(const Stamp *stamp)
{
    return stamp->has_date || stamp->has_clock;
}
