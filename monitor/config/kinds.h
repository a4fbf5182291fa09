/* The kinds of incident, which a notifier may choose among. Their values are stored. */
#pragma once

typedef enum {
    KIND_MISSING,
    KIND_PARTIAL,
    KIND_FAILED,
    KIND_STUCK,
    KIND_LOOPING,
    KIND_STOPPED,
    KIND_RETRIES,
    KIND_BLIND, /* this and the next are no problems of slots */
    KIND_WATCHER,
    KIND_UNUSUAL,
    KIND_COUNT,
} Kind;

typedef unsigned KindSet;
#define KIND_BIT(kind) ((KindSet)1 << (kind))

/* Ends in NULL. */
extern const char *const kind_names[KIND_COUNT + 1];
