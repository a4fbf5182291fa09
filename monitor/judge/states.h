/* The states of a slot and the kinds of incident. The values of both are stored. */
#pragma once

#include <stdbool.h>

typedef enum {
    SLOT_PENDING,
    SLOT_RUNNING,
    SLOT_OK,
    SLOT_LATE,
    SLOT_UNKNOWN,
    SLOT_PAUSED,
    SLOT_STOPPED,
    SLOT_MISSING,
    SLOT_PARTIAL,
    SLOT_FAILED,
    SLOT_STUCK,
    SLOT_LOOPING,
    SLOT_STATE_COUNT,
} SlotState;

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

/* Both end in NULL. */
extern const char *const state_names[SLOT_STATE_COUNT + 1];
extern const char *const kind_names[KIND_COUNT + 1];

/* The kind of incident that a state opens, or KIND_COUNT. */
Kind state_kind(SlotState state);
KindSet state_problems(SlotState state);

/* A run came and did not go wrong. */
bool state_is_kept(SlotState state);

/* What `noshow missed` lists. */
bool state_is_missed(SlotState state);
