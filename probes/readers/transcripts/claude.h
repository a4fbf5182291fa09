/* What Claude Code's streams and session files have in common: the model's messages. */
#pragma once

#include "probes/readers/transcripts/dialect.h"

#define KILLED_AT_EXIT "background work was killed at exit"

/* Adds an `assistant` event's words and calls, or a `user` event's answers. `caller` names a
 * subagent, or is NULL. */
void claude_add_message(Session *session, const json_t *event, const char *caller);

/* Adds the API's error that an `assistant` event holds in place of a reply; false if none. */
bool claude_add_api_error(Session *session, const json_t *event);

int64_t claude_tokens(const json_t *usage);
