/* What every probe yields: sightings, and the span in which nothing else happened. */
#pragma once

#include "base/times.h"

/* A stated time further ahead than this never counts. */
#define CLOCK_TOLERANCE (5 * MINUTE)

/* The values of these two enums are stored in the database. */
typedef enum {
    OUTCOME_NONE = 0,
    OUTCOME_OK = 1,
    OUTCOME_FAILED = 2,
    OUTCOME_RUNNING = 3,
    OUTCOME_BLOCKED = 4,
    OUTCOME_SKIPPED = 5,
    OUTCOME_STOPPED = 6,
} Outcome;

typedef enum {
    SIGHTING_RETRY = 1 << 0,      /* announces a retry, numbered or not */
    SIGHTING_ENDS_RUN = 1 << 1,   /* with no outcome: "idle", or in a log that never says ok */
    SIGHTING_MERGE = 1 << 2,      /* a merge commit, which no loop rule counts */
    SIGHTING_CIRCLING = 1 << 3,   /* the reader found a loop, which the text describes */
    SIGHTING_NOTEWORTHY = 1 << 4, /* the text belongs in the slot's reason even if all went well */
    SIGHTING_ELSEWHERE = 1 << 5,  /* on another branch, which `file` names: a hint, not a run */
    SIGHTING_FUTURE = 1 << 6,     /* set by the monitor: too far ahead when first seen */
} SightingFlags;

#define RETRIES_UNSTATED (-1)

typedef struct {
    Time time;
    Time start;          /* of its run, if stated. A log's start entry has start == time */
    Time deadline;       /* the run's own, if stated */
    Time day_end;        /* set if only a date is stated; `time` is then that day's beginning */
    Time progress_since; /* the time of the first heartbeat with the present `progress_key` value */
    Outcome outcome;
    SightingFlags flags;
    int retries;
    /* The same whenever the same commit, entry or version is read, whatever the probe's settings
     * and whatever was appended to the entry since; different for any other. */
    uint64_t key;
    uint64_t gist; /* of a subject or entry with its times removed; 0 if there is none */
    uint64_t tree; /* of a commit's tree */
    char *file;    /* which file, where a `*` matches several, each of them a run */
    char *text;    /* from text_excerpt(): the subject, entry, status, question or error */
} Sighting;

/* The agent's kill switch (`stop_file`) being thrown. */
typedef struct {
    Time time;
    bool on;
} SwitchChange;

/* The result of one read. */
typedef struct {
    GError *error; /* names the source and the cause. If set, nothing below counts */
    char *warning; /* trouble that spoils only a part, as one unreadable file among many */

    GArray *sightings; /* of Sighting, oldest first; may repeat those of earlier reads */
    GArray *switches;  /* of SwitchChange, oldest first; NULL if there are none */
    bool changed;      /* the source differs from what the cursor remembers */

    /* Nothing else happened from `covers_from` to `covers_until`. TIME_NONE for the former means
     * "since the previous good read", or since this one if it is the first. */
    Time covers_from, covers_until;

    GBytes *cursor; /* for the next read; NULL keeps the old one. Holds none of the agent's text */
} Reading;

/* When it counts: a version that is dated by the last run may show that the next has started. */
static inline Time sighting_moment(const Sighting *sighting)
{
    return MAX(sighting->time, sighting->start);
}

/* NULL for OUTCOME_NONE. */
const char *outcome_name(Outcome outcome);

void sighting_clear(Sighting *sighting);

/* Oldest first; those of one second keep their order. */
void sightings_sort(GArray *sightings);

void reading_init(Reading *reading);
void reading_clear(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)
