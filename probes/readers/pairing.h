/* Relates a log's entries to each other: which begin a run, and which end one. */
#pragma once

#include "probes/readers/entry.h"

/* How the entries so far relate to each other. */
typedef struct {
    int64_t starts, endings;
    int64_t in_run;        /* the last entry was running */
    int64_t awaits_ending; /* nothing else has followed the last start */
    Time started;
    uint64_t wording;
} Pairing;

typedef enum {
    CHARACTER_SAYS_OK,
    CHARACTER_ENDS_PLAINLY, /* a run ends with an entry that states nothing */
    CHARACTER_NEVER_ENDS,   /* "started" is all that a run ever writes */
} Character;

/* Takes the judged entries in order of time, and marks each with its part in a run. */
void pairing_add(Pairing *pairing, Log *log, Entry *entry, bool says_ok);

Character pairing_character(const Pairing *pairing, bool says_ok);

/* All but the key and the end of the day. The caller owns its text. */
Sighting pairing_sighting(Log *log, const Entry *entry, Character character);
