/* Splits a line into words and fields, and knows what the words of a run log mean. */
#pragma once

#include "probes/readers/slice.h"
#include "probes/sighting.h"

typedef enum {
    WORD_NOUN = 1 << 0,         /* states its outcome only if no other word hangs on it */
    WORD_BARE = 1 << 1,         /* says only that something ended, and so gives way to others */
    WORD_VALUE = 1 << 2,        /* states its outcome only as the value of a status field */
    WORD_RUN = 1 << 3,          /* names a run: job, cycle, session */
    WORD_STEP = 1 << 4,         /* names a part of one */
    WORD_LEVEL = 1 << 5,        /* a log level that says nothing of the outcome */
    WORD_LINK = 1 << 6,         /* may follow a status word: "failed because" */
    WORD_NEGATION = 1 << 7,     /* undoes the word after it */
    WORD_PROSE = 1 << 8,        /* makes a sentence of the words around it */
    WORD_OTHER_TIME = 1 << 9,   /* marks a time as not the entry's own: "next run" */
    WORD_POINTS_AWAY = 1 << 10, /* does so when just before the time: "waiting for" */
    WORD_NO_WORK = 1 << 11,
    WORD_STATUS = 1 << 12, /* labels an outcome */
    WORD_EXIT = 1 << 13,   /* labels an exit code */
    WORD_FILLER = 1 << 14, /* may stand between such a label and its number */
    WORD_RETRY = 1 << 15,
    WORD_RETRYING = 1 << 16,
    WORD_ATTEMPT = 1 << 17,
    WORD_TALLY = 1 << 18, /* counts tries that are past: "after 2 retries" */
    WORD_GIVES_UP = 1 << 19,
    WORD_SWITCH = 1 << 20,    /* the kill switch */
    WORD_SWITCH_ON = 1 << 21, /* says that it is thrown */
    WORD_NOTHING = 1 << 22,   /* none, null */
    WORD_JOINS = 1 << 23,     /* may make one term with the next: "timed out" */
    WORD_SYMBOL = 1 << 24,    /* an emoji */
    WORD_TEMPLATE = 1 << 25,  /* announces a specimen of an entry */
    WORD_IDLE = 1 << 26,      /* says that no run is going, and not how the last one went */
    WORD_WARNING = 1 << 27,   /* the level of trouble that a run can survive */
    WORD_LOCK = 1 << 28,      /* says that another run is in the way */
} WordTraits;

typedef struct {
    Outcome outcome;
    WordTraits traits;
} Meaning;

typedef struct {
    Slice text; /* empty at the end of the line */
    Meaning meaning;
    bool opens_field; /* a separator such as | , — [ comes before it, or nothing does */
    char sign;        /* the : = or # between it and the word before, if any */
    int number;       /* the value of 3 or 3/5; -1 for any other word */
} Word;

/* Letter case, blanks and ASCII punctuation do not count: "No-Op" is "noop". */
Meaning meaning_of(Slice text);

/* Steps over the next word. Markup, and emoji that mean nothing here, are no words. */
Word word_take(Slice *text);

static inline bool word_is(const Word *word, WordTraits traits)
{
    return (word->meaning.traits & traits) != 0;
}

static inline bool word_exists(const Word *word)
{
    return !slice_is_empty(word->text);
}
