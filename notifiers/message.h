/* What is to be said, before any channel has shaped it. All text is plain, valid UTF-8, free of
 * secrets and control characters, and otherwise untrusted. */
#pragma once

#include "base/times.h"

typedef enum {
    SEVERITY_GOOD,     /* a recovery */
    SEVERITY_INFO,     /* a digest, a test, a job that was stopped on purpose */
    SEVERITY_WARNING,  /* retries, partial runs, blindness */
    SEVERITY_CRITICAL, /* a run that is missing, failed, stuck or looping; noshow's own trouble */
} Severity;

/* Stored in the database. */
typedef enum {
    EVENT_OPENED = 0,
    EVENT_REMINDER = 1,
    EVENT_RESOLVED = 2,
} Event;

/* One event of one incident, for services that track incidents. */
typedef struct {
    const char *id; /* the incident's: the same in all its events, and never used again */
    Event event;
    Severity severity; /* the incident's, even when it resolves */
    const char *kind;
    const char *job; /* NULL for noshow's own trouble */
    Time slot;       /* or TIME_NONE */
    Time opened;
    const char *summary; /* one line that stands alone */
    const char *details; /* further lines; may be empty */
    /* The run or commit, and the slot on noshow's page. Made by noshow; each may be NULL. */
    const char *link, *page_link;
} Alert;

/* One paragraph for a person. It may speak for many alerts. */
typedef struct {
    Severity severity;
    const char *headline;         /* one line */
    const char *details;          /* further lines; may be empty */
    const char *link, *page_link; /* as in an alert */
} Item;

typedef struct {
    const char *id; /* the same when the same message is tried again, and otherwise unique */
    Time now;
    Severity severity;
    const char *title; /* one short line that counts everything, so it survives any cut */
    const Item *items; /* most important first */
    size_t item_count;
    const Alert *alerts; /* oldest first; none in a digest */
    size_t alert_count;
} Message;
