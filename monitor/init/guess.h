/* What `noshow init` reasons from, and what it concludes.  */
#pragma once

#include "monitor/init/series.h"

/* A commit or a log entry. Its texts are borrowed, and valid UTF-8. */
typedef struct {
    Time time;                    /* first, for times_sort() */
    const char *author, *subject; /* of a commit: `Name <email>` and the first line */
    uint64_t gist;                /* as in a Sighting */
    bool is_merge;
    bool is_start; /* an entry that announces a run */
} Trace;

/* A proposed setting. */
typedef struct {
    char *key;
    GStrv values; /* several make a list; NULL leaves only the reason, as a comment */
    bool is_bare; /* written with no quotes */
    char *reason; /* a sentence, which may quote the agent; or NULL */
} Guess;

GArray *traces_new(void);

/* The times of traces, which are in order. */
GArray *traces_times(const GArray *traces);

GPtrArray *guesses_new(void);

/* `value` may be NULL. */
Guess *guesses_add(GPtrArray *guesses, const char *key, const char *value, const char *reason, ...)
    G_GNUC_PRINTF(4, 5);

/* Replaces the guess about `key`, or adds one, with no reason. */
Guess *guesses_set(GPtrArray *guesses, const char *key, const char *value);

/* Copies those of `others`, which may be NULL, whose keys have no value yet. */
void guesses_adopt(GPtrArray *guesses, const GPtrArray *others);

/* The guess that gives `key` a value, or NULL. */
Guess *guesses_find(const GPtrArray *guesses, const char *key);

void strv_append(GStrv *list, const char *text);
