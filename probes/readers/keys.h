/* What the name of a JSON member, a column or a label stands for, in any case style. */
#pragma once

#include "probes/readers/zone_mention.h"

/* What a key gives if its value is a time. */
typedef enum {
    TIME_ROLE_NONE, /* an unknown name, which serves only if nothing better does */
    TIME_ROLE_TIME,
    TIME_ROLE_END,
    TIME_ROLE_SUCCESS, /* of the last run that went well */
    TIME_ROLE_FAILURE,
    TIME_ROLE_START,
    TIME_ROLE_GOING, /* the start of a run under way, where all else is about the last one */
    TIME_ROLE_DEADLINE,
    TIME_ROLE_OTHER, /* never the run's time: next_run, expires_at */
} TimeRole;

/* What it gives otherwise. */
typedef enum {
    ROLE_NONE,
    ROLE_STATUS,
    ROLE_SUCCESS, /* true or false */
    ROLE_RUNNING, /* true or false */
    ROLE_EXIT_CODE,
    ROLE_RETRIES,
    ROLE_ATTEMPTS,
    ROLE_FAILURES, /* true, false or a count */
    ROLE_QUESTION,
    ROLE_ERROR,
    ROLE_LAST_ERROR,
    ROLE_MESSAGE,
    ROLE_LEVEL,
    ROLE_STEP,
    ROLE_RUN_ID,
    ROLE_DURATION,
    ROLE_COST,
    ROLE_TOKENS,
    ROLE_SOME_TOKENS, /* of the input or the output */
    ROLE_COUNT,
} Role;

constexpr int PAST_RANK = 1000; /* is added to the rank of a `past` key */

typedef struct {
    TimeRole time_role;
    Role role;
    int time_rank, rank; /* among keys with one purpose, the lowest wins; from 1 */
    bool past;           /* last_…: it may be about an earlier run */
    bool timely;         /* the name itself says that it holds a time: …_at, …_ms */
    double unit;         /* in seconds, if the name has one; else 0 */
    ZoneMention zone;    /* Timestamp (UTC) */
} Key;

Key key_named(Slice name);

static inline bool key_gives_time(const Key *key)
{
    return key->time_role >= TIME_ROLE_TIME && key->time_role <= TIME_ROLE_START;
}

/* Splits "**Status:** ok", "exit_code=1" or "| Status | ok |". False for any other line. */
bool key_split_label(Slice line, Slice *label, Slice *value);
