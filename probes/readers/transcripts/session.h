/* Follows the runs of one transcript. Each dialect turns its program's events into these calls. */
#pragma once

#include "probes/readers/slice.h"
#include "probes/readers/transcript.h"
#include "probes/readers/transcripts/dating.h"

/* A prompt that comes this soon after a turn's end is from the same process. */
constexpr Seconds AT_ONCE = 2;
constexpr Seconds NO_FURTHER_TURN = -1;

#define NO_TURN "it ended without a single turn"

typedef struct {
    /* These outlast a read. */
    uint64_t id; /* a hash of the program's own name for the session */
    Usage total; /* the cost and tokens that the session last stated for all its runs together */
    AgentRun run;

    const Probe *probe;
    const Document *document;
    GArray *sightings;
    GError *error;
    TimeClues clues;
    Time previous_start;      /* of the run before this one */
    const AgentRun *replaced; /* the last run of a file that this one has replaced, or NULL */

    /* The event that is being read. */
    Slice line;
    uint64_t offset;
    Time time;
    bool is_unique; /* it holds a time or a random id */

    /* What this read has shown of the run. */
    Slice news; /* the last line that changed it, if any */
    uint64_t news_offset;
    bool has_moved;  /* by more than a late account of its cost */
    bool has_events; /* by more than the file's growth */
    Slice stray;     /* the last line of other text, not yet copied into the run */
    GString *parts;  /* the parts of a message that the model is still writing, or NULL */
} Session;

void session_clear(Session *session);

/* Names the session that this and the next events belong to. Another than before ends the run. */
void session_name(Session *session, const char *id);

/* The first says that a process has started, and has yet to get a prompt. The second begins a run.
 * The third does too, unless a run is under way or has ended at most `longest_gap` ago. */
void session_prepare(Session *session);
void session_begin(Session *session);
void session_prompt(Session *session, Seconds longest_gap);

/* The event tells of the run, even if that has ended. */
void session_touch(Session *session);

/* The file has grown, so a run that is under way lives. */
void session_grow(Session *session);

/* The model's words, whole or in parts, and its tool calls. NULL words only show that it works. */
void session_say(Session *session, const char *words);
void session_say_part(Session *session, const char *words);
void session_end_parts(Session *session);
void session_call(Session *session, const char *id, const char *caller, const char *tool,
                  const json_t *input);
void session_answer(Session *session, const char *id, const json_t *answer);
void session_deny(Session *session, const char *tool);

/* The words that the turn would end with, where they come apart from the model's messages. */
void session_conclude(Session *session, const char *words);

/* What one step has used, and what the whole session has, with the runs before a resume. */
void session_spend(Session *session, Usage step);
void session_total(Session *session, Usage total);

/* Trouble that the run may get over, with its cause if the program states one. */
void session_warn(Session *session, const char *cause, const char *message);

/* The run has failed, unless the model speaks again. Either text may be NULL. With no `status`,
 * the message is taken for an API's error, and searched for its cause. */
void session_fail(Session *session, const char *status, const char *message);

/* The turn has ended: well, unless session_fail() came first or the last words say otherwise. */
void session_end(Session *session);

/* A line that is no event, such as standard error mixed in. */
void session_stray(Session *session, Slice line);

/* Adds a sighting of the run if this read has shown anything new of it. */
void session_sight(Session *session);
