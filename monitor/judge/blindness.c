/* The incident for a job that noshow cannot see. */
#include "monitor/judge/reason.h"
#include "monitor/judge/tracker.h"

/* Stands among the probes for a slot that is unknown though all that could prove it are read. */
#define UNKNOWN_SLOT PROBE_BIT(MOST_PROBES)

/* The window may hold only slots that are not due yet, and then changes nothing. */
static const Slot *track_unknown(Window *window, Time now)
{
    for (guint i = window->slots->len; i-- > 0;) {
        const Slot *slot = window->slots->pdata[i];
        if (slot->verdict.state == SLOT_PENDING)
            continue;
        bool unknown = slot->verdict.state == SLOT_UNKNOWN &&
                       !(slot->ordinal == ROW_SILENCE && slot->verdict.settled);
        if (!unknown || !window->record.unknown_since)
            window->record.unknown_since = unknown ? now : TIME_NONE;
        return unknown ? slot : nullptr;
    }
    return nullptr;
}

/* What has been out of sight since `time` or before. */
static ProbeSet out_of_sight(const Window *window, Time time)
{
    ProbeSet lost = 0;
    bool is_explained = false;
    for (guint id = 0; id < window->probe_count; id++) {
        const ProbeRecord *record = &window->probes[id];
        if (!record->probe || !record->failing_since)
            continue;
        lost |= record->failing_since <= time ? PROBE_BIT(id) : 0;
        is_explained |= !record->probe->optional && record->failing_since <= time;
    }
    Time since = window->record.unknown_since;
    return lost | (since && since <= time && !is_explained ? UNKNOWN_SLOT : 0);
}

static bool is_required(const Window *window, ProbeSet probes)
{
    for (guint id = 0; id < window->probe_count; id++)
        if (probes & PROBE_BIT(id) && window->probes[id].probe &&
            !window->probes[id].probe->optional)
            return true;
    return false;
}

void blindness_follow(Tracker *tracker)
{
    Window *window = tracker->window;
    const Slot *unknown = track_unknown(window, tracker->now);
    ProbeSet lost = out_of_sight(window, tracker->now - window->job->blind_after);
    if (tracker->open.incident && !out_of_sight(window, NEVER))
        tracker_mend(tracker, nullptr);
    else if (!tracker->open.incident && lost)
        tracker_open(tracker, unknown, unknown ? reason_for_state(window->job, unknown) : nullptr);

    Incident *incident = tracker->open.incident;
    tracker->open.latest = unknown;
    if (!incident || !out_of_sight(window, NEVER))
        return;
    tracker_persist(tracker);
    if (tracker->paused)
        return;

    /* Whoever heard that a required probe fails knows that slots will be unknown. */
    ProbeSet told = incident->blind_to | (is_required(window, lost) ? UNKNOWN_SLOT : 0);
    tracker->open.has_grown = incident->told_at && lost & ~told;
    /* One that has come back is news when it fails again, but not within `pace`. */
    if (tracker->now >= incident->told_at + window->job->pace)
        told &= lost | UNKNOWN_SLOT;
    incident->changed |= incident->blind_to != (told | lost);
    incident->blind_to = told | lost;
}
