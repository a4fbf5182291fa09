/* What a transcript has shown of one run so far, and how that is told. */
#pragma once

#include "probes/readers/transcripts/calls.h"

typedef enum {
    PHASE_NO_EVENTS,
    PHASE_PREPARING, /* as hooks do before the first prompt */
    PHASE_WORKING,
    PHASE_ENDED, /* its latest turn has; another may follow */
} Phase;

typedef enum {
    RUN_FAILED = 1 << 0,         /* before its end, this holds only until the model speaks again */
    RUN_WORKED = 1 << 1,         /* the model has spoken, or called a tool */
    RUN_MATCHES_OK = 1 << 2,     /* its last words match the user's pattern */
    RUN_MATCHES_FAILED = 1 << 3, /* likewise */
    RUN_FIRM = 1 << 4,           /* one of those patterns failed it */
    RUN_IN_BACKGROUND = 1 << 5,  /* tasks are under way that the program waits for */
    RUN_AWOKEN = 1 << 6,         /* such a task has ended, which starts another turn */
    RUN_MARKS_TURNS = 1 << 7,    /* its program's version writes an event at each turn's end */
    RUN_STEP_HAS_CALL = 1 << 8,  /* the model's latest reply has called a tool */
    RUN_NO_EARLIER_TOTAL = 1 << 9, /* it resumes a session from another file */
} RunFlags;

/* Starts zeroed. Its texts come from text_excerpt(), and are NULL if there are none. */
typedef struct {
    Phase phase;
    RunFlags flags;
    uint64_t offset;   /* in its file */
    uint64_t identity; /* a hash of its first event, if that cannot recur in another run */
    uint64_t process;  /* a hash of whatever tells its process from others, or 0 */
    uint64_t id;
    Time oldest, newest; /* of its events */
    Time start, time;    /* of its latest sighting */

    int64_t turns;
    Usage usage;
    uint64_t reply; /* a hash of the id of the model's latest reply, and what that has used */
    int64_t reply_tokens;
    Calls calls;

    char *cause;    /* one of those in fatal_message.h */
    Time resets_at; /* of a usage limit */
    char *error;    /* why it failed; with no events, the first line of text */
    char *warning;  /* the latest trouble or stray line since the model last spoke */
    char *words;    /* the model's last, if they would fail it */
    char *refused;  /* the names of tools */
} AgentRun;

void agent_run_clear(AgentRun *run);

/* Whether it has an outcome: it has ended and waits for nothing, or has failed. */
bool agent_run_is_over(const AgentRun *run);

/* Sets the sighting's outcome, usage and text, and adds to its flags. */
void agent_run_describe(const AgentRun *run, int64_t max_denials, GTimeZone *zone,
                        Sighting *sighting);

#define AGENT_RUN_TYPE "((uuttttxxxx)(xxxxxtx)(msxmsmsmsms)" CALLS_TYPE ")"
GVariant *agent_run_pack(const AgentRun *run);
void agent_run_unpack(AgentRun *run, GVariant *packed);
