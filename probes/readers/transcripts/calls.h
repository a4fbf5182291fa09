/* A run's tool calls: those that wait for an answer, and whether the answered ones go round. */
#pragma once

#include "probes/readers/transcripts/event.h"

constexpr int LONGEST_CYCLE = 5;
#define CYCLE_REPEATS 5
constexpr int MOST_OPEN_CALLS = 16;

typedef struct {
    uint64_t id;
    uint64_t hash;  /* of the caller, tool and input, and of the answer once there is one */
    int64_t streak; /* for the Nth latest: how long each call has equalled the one N before it */
    char *label;    /* "Bash (make test)"; NULL in a place that is not used */
} Call;

/* Starts zeroed. Both lists have the newest first. */
typedef struct {
    int64_t count;
    Call open[MOST_OPEN_CALLS], answered[LONGEST_CYCLE];
} Calls;

void calls_clear(Calls *calls);

/* A call that is open already is ignored. `caller` names a subagent, or is NULL. */
void calls_add(Calls *calls, const char *id, const char *caller, const char *tool,
               const json_t *input);
void calls_answer(Calls *calls, const char *id, const json_t *answer);

/* Forgets the open calls, and the answered ones too unless they end in a loop. */
void calls_settle(Calls *calls);

/* The label of the newest call that has no answer, or NULL. */
const char *calls_awaited(const Calls *calls);

/* Describes the loop that the calls end in; NULL if there is none. Free the result. */
char *calls_loop(const Calls *calls);

#define CALLS_TYPE "(xa(ttxs)a(ttxs))"
GVariant *calls_pack(const Calls *calls);
void calls_unpack(Calls *calls, GVariant *packed);
