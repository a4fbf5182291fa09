#include "monitor/judge/states.h"

const char *const state_names[SLOT_STATE_COUNT + 1] = {
    [SLOT_PENDING] = "pending", [SLOT_RUNNING] = "running", [SLOT_OK] = "ok",
    [SLOT_LATE] = "late",       [SLOT_UNKNOWN] = "unknown", [SLOT_PAUSED] = "paused",
    [SLOT_STOPPED] = "stopped", [SLOT_MISSING] = "missing", [SLOT_PARTIAL] = "partial",
    [SLOT_FAILED] = "failed",   [SLOT_STUCK] = "stuck",     [SLOT_LOOPING] = "looping",
};

Kind state_kind(SlotState state)
{
    switch (state) {
    case SLOT_MISSING:
        return KIND_MISSING;
    case SLOT_PARTIAL:
        return KIND_PARTIAL;
    case SLOT_FAILED:
        return KIND_FAILED;
    case SLOT_STUCK:
        return KIND_STUCK;
    case SLOT_LOOPING:
        return KIND_LOOPING;
    case SLOT_STOPPED:
        return KIND_STOPPED;
    default:
        return KIND_COUNT;
    }
}

KindSet state_problems(SlotState state)
{
    return state_kind(state) == KIND_COUNT ? 0 : KIND_BIT(state_kind(state));
}

bool state_is_kept(SlotState state)
{
    return state == SLOT_OK || state == SLOT_LATE;
}

bool state_is_missed(SlotState state)
{
    return state == SLOT_LATE || state == SLOT_UNKNOWN ||
           (state != SLOT_STOPPED && state_kind(state) != KIND_COUNT);
}
