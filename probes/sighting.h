/* What every probe yields: sightings, and the span in which nothing else happened. */
#pragma once

#include "base/times.h"

/* A stated time further ahead than this never counts. */
constexpr Seconds CLOCK_TOLERANCE = 5 * MINUTE;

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
    SIGHTING_ENDS_RUN = 1 << 1,   /* with no outcome, as "idle" does */
    SIGHTING_MERGE = 1 << 2,      /* a merge commit, which no loop rule counts */
    SIGHTING_CIRCLING = 1 << 3,   /* the reader found a loop, which the text describes */
    SIGHTING_NOTEWORTHY = 1 << 4, /* the text belongs in the slot's reason, whatever its state */
    SIGHTING_ELSEWHERE = 1 << 5,  /* on another branch, which `file` names: a hint, not a run */
    SIGHTING_FUTURE = 1 << 6,     /* set by the monitor: too far ahead when first seen */
    SIGHTING_IGNORED = 1 << 7,    /* a commit that `ignore` leaves out: a hint, not a run */
    SIGHTING_NO_WORK = 1 << 8,    /* the run says that it had nothing to do */
    SIGHTING_UNKNOWN_STATUS = 1 << 9, /* a status field has a value that states no outcome */
    /* The outcome comes from the user's pattern, or an agent program's fatal message. Such a start
     * is always a start, and such a failure holds until a retry or a new start. Such a skip, as
     * one that names a lock, is of the whole run. */
    SIGHTING_FIRM = 1 << 10,
    /* The word says only that something ended. As `ok` ("finished", a step's "done") it undoes no
     * failure of its run. As `stopped` it is the end of an open start, if there is one. As `failed`
     * it was only a warning. */
    SIGHTING_BARE = 1 << 11,
    SIGHTING_UNDATED = 1 << 12,   /* the evidence has no time, so `time` is when it was read */
    SIGHTING_NO_EVENTS = 1 << 13, /* a run's own file holds only other text, which is quoted */
    /* A start or an `ok` that names something other than the run, and so may be a step's. */
    SIGHTING_HAS_SUBJECT = 1 << 14,
} SightingFlags;

/* Sightings with these flags may explain a verdict, but never decide one. */
#define SIGHTING_HINTS (SIGHTING_FUTURE | SIGHTING_ELSEWHERE | SIGHTING_IGNORED)

/* Millionths of a dollar. */
typedef int64_t Cost;
constexpr Cost DOLLAR = 1000000;

/* What a run has used so far. Each is 0 unless the evidence states it. */
typedef struct {
    Seconds duration; /* at least 1 if it is stated */
    Cost cost;
    int64_t tokens;
    int64_t denials; /* permissions that were refused */
} Usage;

constexpr int RETRIES_UNSTATED = -1;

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
    uint64_t run_id; /* a hash of a session, a forge's run or a `run_id` key; 0 if there is none */
    uint64_t gist;   /* of a subject or entry with its times removed; 0 if there is none */
    uint64_t tree;   /* of a commit's tree */
    uint64_t branch; /* a hash of the branch, or of a log's part, if there are several; else 0 */
    Usage usage;
    char *file;   /* which file, where a `*` matches several, each of them a run */
    char *text;   /* from text_excerpt(): the subject, entry, status, question or error */
    char *link;   /* to the run or commit, on the probe's own host; never from the agent's text */
    char *member; /* of a fleet: from probe_member() */
} Sighting;

/* The agent's kill switch (`stop_file`) being thrown. */
typedef struct {
    Time time;
    bool on;
} SwitchChange;

/* The result of one read. */
typedef struct {
    bool wants_hints; /* set beforehand, when a run is overdue: is its work somewhere else? */
    GError *error;    /* names the source and the cause. If set, nothing below counts */
    char *warning;    /* trouble that spoils only a part, as one unreadable file among many */
    bool is_blind;    /* that part is the newest, so the probe counts as failing */
    char *cause;      /* why no run can come, as the source states it: a disabled workflow */

    /* These two count even beside an error. */
    Time not_before;    /* when the source may be asked again, if it has said so */
    Time token_expires; /* if the source has said so */

    GArray *sightings; /* of Sighting, oldest first; may repeat those of earlier reads */
    GArray *switches;  /* of SwitchChange, oldest first; NULL if there are none */
    bool changed;      /* the source differs from what the cursor remembers */

    /* Nothing else happened from `covers_from` to `covers_until`. TIME_NONE for the former means
     * "since the previous good read", or since this one if it is the first. */
    Time covers_from, covers_until;
    GArray *gaps; /* of Span: the parts of that time that were not read after all; or NULL */

    /* Where some of `warning`, `is_blind` and `gaps` concern one member of a fleet alone: by
     * member_mark(), a Reading with just those three, and under 0 one with the rest. Or NULL. */
    GHashTable *troubles;

    bool ok_is_set; /* the settings say how a run ends well, so no plain entry ends one */
    /* Set by a reader that needs nothing before this offset next time, if the file only grows. */
    uint64_t resume_at;

    GBytes *cursor; /* for the next read; NULL keeps the old one. Any text in it is an excerpt */
} Reading;

/* When it counts: a version that is dated by the last run may show that the next has started. */
static inline Time sighting_moment(const Sighting *sighting)
{
    return MAX(sighting->time, sighting->start);
}

/* NULL for OUTCOME_NONE. */
const char *outcome_name(Outcome outcome);

void sighting_clear(Sighting *sighting);

/* An array of Sighting that owns their strings. */
GArray *sightings_new();

/* Oldest first; those of one second keep their order. */
void sightings_sort(GArray *sightings);

/* Its `until` may be NEVER. */
void reading_add_gap(Reading *reading, Span gap);

/* A hash, never 0 unless the member is NULL. */
uint32_t member_mark(const char *member);

/* The entry of `troubles`, which is made if need be. */
Reading *reading_trouble_of(Reading *reading, uint32_t member);

void reading_init(Reading *reading);
/* A copy with no cursor, which takes `sightings` in place of the others. */
Reading reading_with_sightings(const Reading *reading, GArray *sightings);
/* Leaves in such a copy only the trouble that concerns this member, named as in a Sighting. */
void reading_narrow_to_member(Reading *copy, const char *member);
void reading_clear(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)
