/* Picks values out of a transcript's events. Any of them may be absent, or of another type. */
#pragma once

#include "base/json.h"
#include "probes/sighting.h"

/* `path` is keys joined by dots. Absent values give NULL, false or 0. */
json_t *value_at(const json_t *event, const char *path);
const char *text_at(const json_t *event, const char *path);
bool is_true_at(const json_t *event, const char *path);
bool says(const json_t *event, const char *path, const char *text);

/* These are never negative, and small enough to be summed. */
int64_t count_at(const json_t *event, const char *path);
Cost dollars_at(const json_t *event, const char *path);
Seconds milliseconds_at(const json_t *event, const char *path); /* at least 1 if stated */

/* The text of a message's `content`, which is a string or a list of blocks: that of the last block
 * that has any. */
const char *content_text(const json_t *content);
