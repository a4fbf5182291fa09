#include "monitor/judge/incidents.h"

#include "monitor/judge/reason.h"

/* An incident, with what this tick adds to it. */
typedef struct {
    Incident *incident;
    GPtrArray *runs; /* rows that are each to be told of */
    const Slot *latest, *cure;
    bool is_news; /* some of it arose after `quiet_until` */
} Episode;

typedef struct {
    Window *window;
    Kind kind;
    Time quiet_until, now;
    bool paused;
    GArray *notices;
    Episode open;
    Episode past; /* all that began and ended unseen, as one, so that downtime makes no storm */
} Tracker;

static void episode_clear(Episode *episode)
{
    g_clear_pointer(&episode->runs, g_ptr_array_unref);
    *episode = (Episode){0};
}

static void announce(Tracker *tracker, Notice notice)
{
    notice.incident->changed = true;
    if (!notice.incident->told_at)
        notice.incident->opened = tracker->now;
    if (!notice.escalates)
        notice.incident->told_at = tracker->now;
    g_array_append_val(tracker->notices, notice);
}

static void announce_opening(Tracker *tracker, const Episode *episode)
{
    Notice notice = {EVENT_OPENED, .incident = episode->incident, .latest = episode->latest};
    for (guint i = 0; episode->runs && i < episode->runs->len; i++) {
        notice.subject = notice.latest = episode->runs->pdata[i];
        announce(tracker, notice);
    }
    if (!episode->incident->told_at)
        announce(tracker, notice);
}

static void announce_ending(Tracker *tracker, const Episode *episode)
{
    announce(tracker,
             (Notice){EVENT_RESOLVED, .incident = episode->incident, .cure = episode->cure});
}

static void merge_into_past(Tracker *tracker)
{
    Episode *past = &tracker->past, *ended = &tracker->open;
    if (!past->incident) {
        *past = *ended;
        *ended = (Episode){0};
        return;
    }
    past->incident->slots += ended->incident->slots;
    past->latest = ended->latest;
    past->cure = ended->cure;
    if (past->runs && ended->runs)
        g_ptr_array_extend(past->runs, ended->runs, NULL, NULL);
}

static void resolve(Tracker *tracker, const Slot *cure)
{
    Episode *episode = &tracker->open;
    Incident *incident = episode->incident;
    incident->resolved = tracker->now;
    incident->changed = true;
    episode->cure = cure;

    if (incident->told_at) {
        if (!tracker->paused)
            announce_opening(tracker, episode);
        announce_ending(tracker, episode);
    } else if (episode->is_news && !tracker->paused) {
        merge_into_past(tracker);
    }
    episode_clear(episode);
}

static void open_incident(Tracker *tracker, const Slot *slot, char *reason)
{
    Incident *incident = g_new(Incident, 1);
    *incident = (Incident){.kind = tracker->kind,
                           .reason = reason,
                           .opened = tracker->now,
                           .slot = slot ? slot->time : TIME_NONE,
                           .ordinal = slot ? slot->ordinal : ROW_SLOT,
                           .changed = true};
    g_ptr_array_add(tracker->window->incidents, incident);
    tracker->open.incident = incident;
}

static void set_told(Slot *slot, Kind kind, bool told)
{
    slot->told = told ? slot->told | 1U << kind : slot->told & ~(1U << kind);
    slot->changed = true;
}

static bool is_told(const Slot *slot, Kind kind)
{
    return slot->told & 1U << kind;
}

static void take_in(Tracker *tracker, Slot *slot)
{
    const Job *job = tracker->window->job;
    Episode *episode = &tracker->open;
    Kind kind = tracker->kind;
    bool is_ripe = slot->carry.bad_streak >= job->alert_after || slot->ordinal == ROW_SILENCE;
    if (!is_ripe && !(episode->incident && slot->time > episode->incident->slot))
        return;

    if (!episode->incident)
        open_incident(tracker, slot,
                      kind == KIND_RETRIES ? reason_for_retries(job, slot)
                                           : reason_for_state(job, slot));
    episode->incident->slot = MIN(episode->incident->slot, slot->time);
    episode->incident->slots++;
    episode->incident->changed = true;
    set_told(slot, kind, true);

    bool is_news = slot->verdict.since > tracker->quiet_until;
    episode->is_news |= is_news;
    /* A loop or a stop spans many runs, and is still one problem. */
    bool stands_alone = slot->ordinal >= ROW_RUN && kind != KIND_LOOPING && kind != KIND_STOPPED &&
                        !(kind == KIND_RETRIES && slot->verdict.retry_trouble == RETRIES_HABITUAL);
    if (stands_alone && (is_news || !episode->incident->told_at)) {
        episode->runs = episode->runs ? episode->runs : g_ptr_array_new();
        g_ptr_array_add(episode->runs, slot);
    }
}

/* A failed run that is tried again, or a partial one that goes on, is not mended yet. */
static bool is_in_doubt(const Slot *slot, Kind kind)
{
    const Verdict *verdict = &slot->verdict;
    return (kind == KIND_FAILED && verdict->state == SLOT_RUNNING) ||
           (kind == KIND_PARTIAL && state_is_kept(verdict->state) && !verdict->settled);
}

static bool still_counts(const Slot *slot, Kind kind)
{
    return is_told(slot, kind) && (slot_has_problem(slot, kind) || is_in_doubt(slot, kind));
}

/* Returns whether that was the last slot of the open incident. */
static bool release(Tracker *tracker, Slot *slot)
{
    Incident *incident = tracker->open.incident;
    set_told(slot, tracker->kind, false);
    if (!incident || slot->time < incident->slot)
        return false;
    incident->changed = true;
    return --incident->slots <= 0;
}

static bool cures(const Tracker *tracker, const Slot *slot)
{
    const Job *job = tracker->window->job;
    const Verdict *verdict = &slot->verdict;
    if (slot->ordinal == ROW_SILENCE)
        return verdict->settled && slot_has_problem(slot, tracker->kind);

    /* A daemon's run never ends, so being under way is the best that it can do. */
    bool is_well = state_is_kept(verdict->state) ||
                   (verdict->state == SLOT_RUNNING && !job->schedule && job->max_runtime == NEVER);
    return is_well && verdict->settled && !slot_has_problem(slot, tracker->kind) &&
           (tracker->kind != KIND_STUCK || verdict->last_start >= slot->carry.stuck_at);
}

/* A run gets a new row when another probe shows that it began earlier. It is not told of again. */
static bool hand_over(Tracker *tracker, const Slot *dropped)
{
    const GPtrArray *slots = tracker->window->slots;
    for (guint i = slots->len; dropped->ordinal >= ROW_RUN && i-- > 0;) {
        Slot *heir = slots->pdata[i];
        if (heir->time > dropped->time || heir->ordinal < ROW_RUN)
            continue;
        if (!slot_has_problem(heir, tracker->kind) || is_told(heir, tracker->kind))
            return false;
        set_told(heir, tracker->kind, true);
        Incident *incident = tracker->open.incident;
        if (incident && incident->slot == dropped->time) {
            incident->slot = heir->time;
            incident->changed = true;
        }
        return true;
    }
    return false;
}

static void follow_slots(Tracker *tracker)
{
    const Window *window = tracker->window;
    Kind kind = tracker->kind;
    for (guint i = 0; i < window->dropped_slots->len; i++) {
        Slot *dropped = window->dropped_slots->pdata[i];
        if (is_told(dropped, kind) && !hand_over(tracker, dropped))
            release(tracker, dropped);
    }

    guint last_counting = 0;
    for (guint i = 0; i < window->slots->len; i++)
        last_counting = still_counts(window->slots->pdata[i], kind) ? i : last_counting;

    const Slot *last = NULL;
    for (guint i = 0; i < window->slots->len; i++) {
        Slot *slot = window->slots->pdata[i];
        if (slot->time < window->judged_from)
            continue;
        bool emptied = is_told(slot, kind) && !still_counts(slot, kind) && release(tracker, slot);
        if (slot_has_problem(slot, kind) && !is_told(slot, kind))
            take_in(tracker, slot);

        const Incident *incident = tracker->open.incident;
        if (incident && slot_has_problem(slot, kind))
            tracker->open.latest = slot;
        if (emptied || (incident && i >= last_counting && slot->time >= incident->slot &&
                        cures(tracker, slot)))
            resolve(tracker, slot);
        last = slot->verdict.first_seen ? slot : last;
    }
    if (tracker->open.incident && tracker->open.incident->slots <= 0)
        resolve(tracker, last);
}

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
        return unknown ? slot : NULL;
    }
    return NULL;
}

static void follow_sight(Tracker *tracker)
{
    Window *window = tracker->window;
    const Slot *unknown = track_unknown(window, tracker->now);
    Time since = window->record.unknown_since ? window->record.unknown_since : NEVER;
    for (guint id = 0; id < window->probe_count; id++)
        if (window->probes[id].probe && window->probes[id].failing_since)
            since = MIN(since, window->probes[id].failing_since);

    if (tracker->open.incident && since == NEVER)
        resolve(tracker, NULL);
    else if (!tracker->open.incident && tracker->now >= since + window->job->blind_after)
        open_incident(tracker, unknown, unknown ? reason_for_state(window->job, unknown) : NULL);
    tracker->open.latest = unknown;
}

bool incident_reminder_due(const Incident *incident, Seconds interval, Time now)
{
    return !incident->acked && incident->kind != KIND_STOPPED &&
           now >= incident->told_at + interval;
}

static void follow_up(Tracker *tracker)
{
    const Job *job = tracker->window->job;
    Incident *incident = tracker->open.incident;
    Notice notice = {EVENT_REMINDER, .incident = incident, .latest = tracker->open.latest};

    announce_opening(tracker, &tracker->open);
    if (incident_reminder_due(incident, job->remind, tracker->now))
        announce(tracker, notice);
    if (!incident->escalated && !incident->acked && incident->kind != KIND_STOPPED &&
        tracker->now >= incident->opened + job->escalate_after) {
        incident->escalated = notice.escalates = true;
        notice.event = EVENT_OPENED;
        announce(tracker, notice);
    }
}

GArray *incidents_update(Window *window, const Timeline *timeline, Time quiet_until, Time now)
{
    GArray *notices = g_array_new(FALSE, FALSE, sizeof(Notice));
    bool paused = timeline_pause_end(timeline, now);
    for (Kind kind = 0; kind <= KIND_BLIND; kind++) {
        Tracker tracker = {window,
                           kind,
                           quiet_until,
                           now,
                           paused,
                           notices,
                           .open.incident = window_open_incident(window, kind)};
        if (kind == KIND_BLIND)
            follow_sight(&tracker);
        else
            follow_slots(&tracker);

        if (tracker.past.incident) {
            announce_opening(&tracker, &tracker.past);
            announce_ending(&tracker, &tracker.past);
        }
        if (tracker.open.incident && !paused)
            follow_up(&tracker);
        episode_clear(&tracker.open);
        episode_clear(&tracker.past);
    }
    return notices;
}
