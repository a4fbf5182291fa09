#include "monitor/judge/tracker.h"

static void announce(Tracker *tracker, Notice notice)
{
    Incident *incident = notice.incident;
    incident->changed = true;
    notice.was_paused = incident->id && !incident->told_at;
    if (!incident->told_at)
        incident->opened = tracker->now;
    if (!notice.escalates) {
        incident->told_at = tracker->now;
        notice.more_runs = incident->untold_runs;
        incident->untold_runs = 0;
    }
    g_array_append_val(tracker->notices, notice);
}

static void announce_opening(Tracker *tracker, const Episode *episode)
{
    announce(tracker,
             (Notice){EVENT_OPENED, .incident = episode->incident, .latest = episode->latest});
}

static void announce_ending(Tracker *tracker, const Episode *episode)
{
    announce(tracker,
             (Notice){EVENT_RESOLVED, .incident = episode->incident, .cure = episode->cure});
}

/* Whether the same kind was told as resolved less than `pace` ago. This tick may find the end of
 * one and the beginning of the next long after both, and then the first one's opening counts. */
static bool has_just_resolved(const Tracker *tracker)
{
    const GPtrArray *incidents = tracker->window->incidents;
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *old = incidents->pdata[i];
        Time since = old->resolved < tracker->now ? old->resolved : old->opened;
        if (old->kind == tracker->kind && old->told_at && old->resolved && since < tracker->now &&
            tracker->now < since + tracker->window->job->pace)
            return true;
    }
    return false;
}

void tracker_open(Tracker *tracker, const Slot *slot, char *reason)
{
    Incident *incident = g_new(Incident, 1);
    *incident = (Incident){.kind = tracker->kind,
                           .reason = reason,
                           .opened = tracker->now,
                           .slot = slot ? slot->time : TIME_NONE,
                           .ordinal = slot ? slot->ordinal : ROW_SLOT,
                           .flapping = has_just_resolved(tracker),
                           .changed = true};
    g_ptr_array_add(tracker->window->incidents, incident);
    tracker->open.incident = incident;
}

void tracker_persist(Tracker *tracker)
{
    Incident *incident = tracker->open.incident;
    incident->changed |= incident->fine_since != TIME_NONE;
    incident->fine_since = TIME_NONE;
}

static void merge_into_past(Tracker *tracker)
{
    Episode *past = &tracker->past, *ended = &tracker->open;
    if (!past->incident) {
        *past = *ended;
        return;
    }
    past->incident->slots += ended->incident->slots;
    past->latest = ended->latest;
    past->cure = ended->cure;
}

static void resolve(Tracker *tracker)
{
    Episode *episode = &tracker->open;
    episode->incident->resolved = tracker->now;
    episode->incident->changed = true;
    if (episode->incident->told_at)
        announce_ending(tracker, episode);
    else if (episode->is_news && !tracker->paused)
        merge_into_past(tracker);
    *episode = (Episode){};
}

void tracker_mend(Tracker *tracker, const Slot *cure)
{
    Episode *episode = &tracker->open;
    Incident *incident = episode->incident;
    episode->cure = cure;
    if (!incident->flapping || !(incident->told_at || (episode->is_news && !tracker->paused))) {
        resolve(tracker);
    } else if (!incident->fine_since) {
        incident->fine_since = tracker->now;
        incident->changed = true;
    }
}

bool incident_reminder_due(const Incident *incident, Seconds interval, Time now)
{
    return !incident->acked && incident->kind != KIND_STOPPED &&
           now >= incident->told_at + interval;
}

/* Some job always has a run under way, so a reminder waits for at most one more `remind`. */
static bool may_be_settled_soon(const Tracker *tracker)
{
    const Window *window = tracker->window;
    if (tracker->kind == KIND_BLIND ||
        incident_reminder_due(tracker->open.incident, 2 * window->job->remind, tracker->now))
        return false;
    for (guint i = 0; i < window->slots->len; i++)
        if (((Slot *)window->slots->pdata[i])->verdict.going)
            return true;
    return false;
}

static void follow_up(Tracker *tracker)
{
    const Job *job = tracker->window->job;
    Incident *incident = tracker->open.incident;
    Notice notice = {EVENT_REMINDER, .incident = incident, .latest = tracker->open.latest};
    if (!incident->told_at || tracker->open.has_grown) {
        incident->acked &= !tracker->open.has_grown;
        announce_opening(tracker, &tracker->open);
    } else if (incident->untold_runs
                   ? incident_reminder_due(incident, MIN(job->pace, job->remind), tracker->now)
                   : !incident->fine_since &&
                         incident_reminder_due(incident, job->remind, tracker->now) &&
                         !may_be_settled_soon(tracker)) {
        announce(tracker, notice);
    }

    if (!incident->escalated && !incident->acked && !incident->fine_since &&
        incident->kind != KIND_STOPPED && tracker->now >= incident->opened + job->escalate_after) {
        incident->escalated = notice.escalates = true;
        notice.event = EVENT_OPENED;
        announce(tracker, notice);
    }
}

/* A job that has gone wrong in some other way has not been fine. */
static bool has_other_trouble(const Window *window)
{
    for (guint i = 0; i < window->incidents->len; i++) {
        const Incident *other = window->incidents->pdata[i];
        if (!other->resolved && !other->fine_since && other->kind != KIND_BLIND)
            return true;
    }
    return false;
}

static void track(Tracker *tracker)
{
    if (tracker->kind == KIND_BLIND)
        blindness_follow(tracker);
    else
        problems_follow(tracker);

    Incident *open = tracker->open.incident;
    if (open && open->fine_since && open->kind != KIND_BLIND &&
        has_other_trouble(tracker->window)) {
        open->fine_since = tracker->now;
        open->changed = true;
    }
    if (open && open->fine_since && tracker->now >= open->fine_since + tracker->window->job->pace)
        resolve(tracker);
    if (tracker->past.incident) {
        announce_opening(tracker, &tracker->past);
        announce_ending(tracker, &tracker->past);
    }
    if (tracker->open.incident && !tracker->paused)
        follow_up(tracker);
}

GArray *incidents_update(Window *window, const Timeline *timeline, Time quiet_until, Time now)
{
    GArray *notices = g_array_new(FALSE, FALSE, sizeof(Notice));
    bool paused = timeline_pause_end(timeline, now);
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        if (kind != KIND_WATCHER)
            track(&(Tracker){window, kind, quiet_until, now, paused, notices,
                             .open.incident = window_open_incident(window, kind)});
    return notices;
}
