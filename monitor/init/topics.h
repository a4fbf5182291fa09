/* Sorts one author's commits by how their subjects begin, and writes patterns that tell some
 * topics from the others. */
#pragma once

#include "monitor/init/guess.h"

typedef struct {
    char *opening; /* words, with a mark for each number or date; empty for all the rest */
    GArray *times;
    GArray *runs;
    int job; /* for the caller to set: which job it belongs to, counted from 1 */
} Topic;

/* Each commit belongs to the longest opening that it shares with enough others. Those with the
 * most runs come first. */
GPtrArray *topics_find(const GArray *commits);

/* A pattern for the subjects of `job`, or NULL if they can begin in any way. */
char *topics_subject_pattern(const GPtrArray *topics, int job);

/* A pattern for the other topics which that one lets through, or NULL. */
char *topics_ignore_pattern(const GPtrArray *topics, int job);

/* Appends `text` so that a pattern matches it literally. */
void pattern_append_literal(GString *pattern, const char *text, size_t size);
