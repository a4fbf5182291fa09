/* Gathers the facts of a run from named values: a JSON object's members or a table row's cells. */
#pragma once

#include <jansson.h>

#include "probes/readers/keys.h"
#include "probes/readers/stamp.h"
#include "probes/readers/status.h"

constexpr int MOST_STATUSES = 8;

typedef struct {
    Stamp stamp;
    int rank; /* 0 while there is none */

} RecordTime;

typedef struct {
    Slice text;
    double number;
    int rank; /* 0 while there is none */
    bool past, is_count;
} RecordValue;

/* Starts zeroed. Its slices point into the values that it was given. */
typedef struct {
    RecordTime times[TIME_ROLE_OTHER]; /* under TIME_ROLE_NONE, the first with an unknown name */
    RecordTime day;                    /* a date alone */
    int guesses;        /* times under unknown names; a mere date is too weak to be the only one */
    bool awaits_run;    /* it gives the time of a next one */
    bool time_is_blank; /* a time's key is there, with null or the like */
    Slice unreadable;   /* the value of a time's key that is no time */

    RecordValue values[ROLE_COUNT], statuses[MOST_STATUSES];
    int status_count;
    uint64_t run_id;
    bool has_phase; /* that is a step, and not a status */
} Record;

typedef struct {
    Stamp time, start, deadline, going_since; /* zeroed if not stated; a time may lack its date */
    Status status;
    Slice status_text, detail; /* the latter is the question, error or message that fits */
    Usage usage;
    uint64_t run_id;
    bool names_step;
} Facts;

/* The text of a JSON string, number or boolean; empty for anything else. */
typedef struct {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
} ValueBuffer;
Slice record_json_text(const json_t *value, ValueBuffer *buffer);

void record_add(Record *record, const Key *key, Slice value);
void record_add_json(Record *record, const Key *key, const json_t *value);

/* Whether the record has a time or a start under a known name, or says that there is none yet. */
bool record_knows_time(const Record *record);

/* With `may_guess`, a time under an unknown name serves if no key is known. */
Facts record_facts(const Record *record, bool may_guess);

/* Appends "status: detail". */
void facts_quote(const Facts *facts, GString *text);

static inline bool facts_are_timed(const Facts *facts)
{
    return stamp_is_stated(&facts->time) || stamp_is_stated(&facts->start);
}
