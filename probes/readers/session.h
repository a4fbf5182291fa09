/* Follows one run through the events of a Claude Code transcript. */
#pragma once

#include <jansson.h>

#include "probes/readers/timestamp.h"
#include "probes/sighting.h"

#define LONGEST_CYCLE 5
#define CYCLE_REPEATS 5
#define MOST_OPEN_CALLS 16

/* All that a later read needs to go on from here. Numbers only: it is part of the cursor. */
typedef struct {
    uint64_t id;       /* hash of the session's id; 0 until one is seen */
    uint64_t identity; /* hash of the run's first event */
    int64_t events;
    Time oldest, newest;
    int64_t finished; /* a result is the last that was said */

    struct {
        uint64_t id, call;
    } open_calls[MOST_OPEN_CALLS];
    int64_t calls_made, calls_answered;
    uint64_t answered[LONGEST_CYCLE]; /* the latest calls with their results, as a ring */
    int64_t streaks[LONGEST_CYCLE];   /* how long each has equalled the one 1, 2… before it */
    int64_t cycle;                    /* the length of the first loop that was found */
} Progress;

/* Starts zeroed, or with the progress of an earlier read. */
typedef struct {
    Progress progress;
    json_t *result;
    json_t *open_uses[MOST_OPEN_CALLS], *answered_uses[LONGEST_CYCLE];
    char *loop; /* describes the cycle */
} Session;

void session_clear(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

/* Whether the JSON is an event of a transcript at all, and whether it begins another run. */
bool session_is_event(const json_t *event);
bool session_is_over(const Session *session, const json_t *event);

/* `line` is the event's own text. */
void session_add(Session *session, json_t *event, Slice line, const TimeContext *context);

/* False if the text would need events that only an earlier read saw. */
bool session_can_describe(const Session *session);

/* Sets the sighting's outcome, flags and text. */
void session_describe(const Session *session, int64_t max_denials, Sighting *sighting);

/* How long a finished run says that it took; else 0. */
Seconds session_duration(const Session *session);
