/* The programs whose transcripts are read. Each way of writing one is a file and a row. */
#pragma once

#include "probes/readers/transcripts/session.h"

typedef struct {
    const char *program;
    const char *filler; /* how lines begin that show only that the run lives, or NULL */

    /* Whether the event can be this dialect's and no other's. */
    bool (*is_own)(const json_t *event);
    void (*add)(Session *session, const json_t *event);
} Dialect;

extern const Dialect claude_session_dialect, claude_stream_dialect, codex_exec_dialect,
    codex_rollout_dialect, gemini_dialect, openclaw_dialect, opencode_dialect;

/* NULL if the JSON is no dialect's event. */
const Dialect *dialect_of(const json_t *event);

/* For cursors. NULL is number 0. */
guint8 dialect_number(const Dialect *dialect);
const Dialect *dialect_numbered(guint8 number);

/* The program that has an event among the text's first few lines, or NULL. */
const char *transcript_program(Slice text);
