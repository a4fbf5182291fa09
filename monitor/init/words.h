/* Texts, as init compares them. Every text in this folder is interned, so equal ones are the same
 * pointer. A list is one text, with an item on each line. */
#pragma once

#include "monitor/init/pool.h"

[[gnu::format(printf, 1, 2)]]
const char *phrase(const char *format, ...);

/* `list` may be NULL. An item is added once. */
const char *list_add(const char *list, const char *item);

/* What the pattern's first group matches, or NULL. */
const char *capture(const char *pattern, const char *text);

/* The pattern, compiled once. */
const GRegex *regex_of(const char *pattern);
bool matches(const char *pattern, const char *text);

/* The first `most` runs of letters, in lower case, each between spaces: " pre market ". */
const char *words_of(const char *text, int most);

/* Whether a word, in lower case, is too common in subjects to stand for a job. */
bool is_common_word(const char *word);

/* A job's name, from its first words or from the telling part of a path or URL. */
const char *name_from_words(const char *text);
const char *name_from_source(const char *label);
