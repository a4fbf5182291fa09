/* The states of a slot. Their values are stored. */
#pragma once

#include "monitor/config/kinds.h"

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

/* Ends in NULL. */
extern const char *const state_names[SLOT_STATE_COUNT + 1];

/* The kind of incident that a state opens, or KIND_COUNT. */
Kind state_kind(SlotState state);
KindSet state_problems(SlotState state);

/* A run came and did not go wrong. */
bool state_is_kept(SlotState state);

/* What `noshow missed` lists. */
bool state_is_missed(SlotState state);
