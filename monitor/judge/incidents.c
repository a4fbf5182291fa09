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
    Ledger *ledger;
    Kind kind;
    Time quiet_until, now;
    bool paused;
    GArray *notices;
    Episode open;
    Episode past; /* all that began and ended unseen, as one, so that downtime makes no storm */
} Review;

static void episode_clear(Episode *episode)
{
    g_clear_pointer(&episode->runs, g_ptr_array_unref);
    *episode = (Episode){0};
}

static void announce(Review *review, Notice notice)
{
    notice.incident->changed = true;
    if (!notice.incident->told_at)
        notice.incident->opened = review->now;
    if (!notice.escalates)
        notice.incident->told_at = review->now;
    g_array_append_val(review->notices, notice);
}

static void announce_opening(Review *review, const Episode *episode)
{
    Notice notice = {EVENT_OPENED, .incident = episode->incident, .latest = episode->latest};
    for (guint i = 0; episode->runs && i < episode->runs->len; i++) {
        notice.subject = notice.latest = episode->runs->pdata[i];
        announce(review, notice);
    }
    if (!episode->incident->told_at)
        announce(review, notice);
}

static void announce_ending(Review *review, const Episode *episode)
{
    announce(review,
             (Notice){EVENT_RESOLVED, .incident = episode->incident, .cure = episode->cure});
}

static void merge_into_past(Review *review)
{
    Episode *past = &review->past, *ended = &review->open;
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

static void resolve(Review *review, const Slot *cure)
{
    Episode *episode = &review->open;
    Incident *incident = episode->incident;
    incident->resolved = review->now;
    incident->changed = true;
    episode->cure = cure;

    if (incident->told_at) {
        if (!review->paused)
            announce_opening(review, episode);
        announce_ending(review, episode);
    } else if (episode->is_news && !review->paused) {
        merge_into_past(review);
    }
    episode_clear(episode);
}

static void open_incident(Review *review, const Slot *slot, char *reason)
{
    Incident *incident = g_new(Incident, 1);
    *incident = (Incident){.kind = review->kind,
                           .reason = reason,
                           .opened = review->now,
                           .slot = slot ? slot->time : TIME_NONE,
                           .ordinal = slot ? slot->ordinal : ROW_SLOT,
                           .changed = true};
    g_ptr_array_add(review->ledger->incidents, incident);
    review->open.incident = incident;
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

static void take_in(Review *review, Slot *slot)
{
    const Job *job = review->ledger->job;
    Episode *episode = &review->open;
    Kind kind = review->kind;
    bool is_ripe = slot->carry.bad_streak >= job->alert_after || slot->ordinal == ROW_SILENCE;
    if (!is_ripe && !(episode->incident && slot->time > episode->incident->slot))
        return;

    if (!episode->incident)
        open_incident(review, slot,
                      kind == KIND_RETRIES ? reason_for_retries(job, slot)
                                           : reason_for_state(job, slot));
    episode->incident->slot = MIN(episode->incident->slot, slot->time);
    episode->incident->slots++;
    episode->incident->changed = true;
    set_told(slot, kind, true);

    bool is_news = slot->verdict.since > review->quiet_until;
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
static bool release(Review *review, Slot *slot)
{
    Incident *incident = review->open.incident;
    set_told(slot, review->kind, false);
    if (!incident || slot->time < incident->slot)
        return false;
    incident->changed = true;
    return --incident->slots <= 0;
}

static bool cures(const Review *review, const Slot *slot)
{
    const Job *job = review->ledger->job;
    const Verdict *verdict = &slot->verdict;
    if (slot->ordinal == ROW_SILENCE)
        return verdict->settled && slot_has_problem(slot, review->kind);

    /* A daemon's run never ends, so being under way is the best that it can do. */
    bool is_well = state_is_kept(verdict->state) ||
                   (verdict->state == SLOT_RUNNING && !job->schedule && job->max_runtime == NEVER);
    return is_well && verdict->settled && !slot_has_problem(slot, review->kind) &&
           (review->kind != KIND_STUCK || verdict->last_start >= slot->carry.stuck_at);
}

/* A run gets a new row when another probe shows that it began earlier. It is not told of again. */
static bool hand_over(Review *review, const Slot *dropped)
{
    const GPtrArray *slots = review->ledger->slots;
    for (guint i = slots->len; dropped->ordinal >= ROW_RUN && i-- > 0;) {
        Slot *heir = slots->pdata[i];
        if (heir->time > dropped->time || heir->ordinal < ROW_RUN)
            continue;
        if (!slot_has_problem(heir, review->kind) || is_told(heir, review->kind))
            return false;
        set_told(heir, review->kind, true);
        Incident *incident = review->open.incident;
        if (incident && incident->slot == dropped->time) {
            incident->slot = heir->time;
            incident->changed = true;
        }
        return true;
    }
    return false;
}

static void follow_slots(Review *review)
{
    const Ledger *ledger = review->ledger;
    Kind kind = review->kind;
    for (guint i = 0; i < ledger->dropped_slots->len; i++) {
        Slot *dropped = ledger->dropped_slots->pdata[i];
        if (is_told(dropped, kind) && !hand_over(review, dropped))
            release(review, dropped);
    }

    guint last_counting = 0;
    for (guint i = 0; i < ledger->slots->len; i++)
        last_counting = still_counts(ledger->slots->pdata[i], kind) ? i : last_counting;

    const Slot *last = NULL;
    for (guint i = 0; i < ledger->slots->len; i++) {
        Slot *slot = ledger->slots->pdata[i];
        if (slot->time < ledger->judged_from)
            continue;
        bool emptied = is_told(slot, kind) && !still_counts(slot, kind) && release(review, slot);
        if (slot_has_problem(slot, kind) && !is_told(slot, kind))
            take_in(review, slot);

        const Incident *incident = review->open.incident;
        if (incident && slot_has_problem(slot, kind))
            review->open.latest = slot;
        if (emptied ||
            (incident && i >= last_counting && slot->time >= incident->slot && cures(review, slot)))
            resolve(review, slot);
        last = slot->verdict.first_seen ? slot : last;
    }
    if (review->open.incident && review->open.incident->slots <= 0)
        resolve(review, last);
}

/* The window may hold only slots that are not due yet, and then changes nothing. */
static const Slot *track_unknown(Ledger *ledger, Time now)
{
    for (guint i = ledger->slots->len; i-- > 0;) {
        const Slot *slot = ledger->slots->pdata[i];
        if (slot->verdict.state == SLOT_PENDING)
            continue;
        bool unknown = slot->verdict.state == SLOT_UNKNOWN &&
                       !(slot->ordinal == ROW_SILENCE && slot->verdict.settled);
        if (!unknown || !ledger->record.unknown_since)
            ledger->record.unknown_since = unknown ? now : TIME_NONE;
        return unknown ? slot : NULL;
    }
    return NULL;
}

static void follow_sight(Review *review)
{
    Ledger *ledger = review->ledger;
    const Slot *unknown = track_unknown(ledger, review->now);
    Time since = ledger->record.unknown_since ? ledger->record.unknown_since : NEVER;
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        if (ledger->job->probes[id] && ledger->probes[id].failing_since)
            since = MIN(since, ledger->probes[id].failing_since);

    if (review->open.incident && since == NEVER)
        resolve(review, NULL);
    else if (!review->open.incident && review->now >= since + ledger->job->blind_after)
        open_incident(review, unknown, unknown ? reason_for_state(ledger->job, unknown) : NULL);
    review->open.latest = unknown;
}

bool incident_reminder_due(const Incident *incident, Seconds interval, Time now)
{
    return !incident->acked && incident->kind != KIND_STOPPED &&
           now >= incident->told_at + interval;
}

static void follow_up(Review *review)
{
    const Job *job = review->ledger->job;
    Incident *incident = review->open.incident;
    Notice notice = {EVENT_REMINDER, .incident = incident, .latest = review->open.latest};

    announce_opening(review, &review->open);
    if (incident_reminder_due(incident, job->remind, review->now))
        announce(review, notice);
    if (!incident->escalated && !incident->acked && incident->kind != KIND_STOPPED &&
        review->now >= incident->opened + job->escalate_after) {
        incident->escalated = notice.escalates = true;
        notice.event = EVENT_OPENED;
        announce(review, notice);
    }
}

GArray *incidents_update(Ledger *ledger, const Timeline *timeline, Time quiet_until, Time now)
{
    GArray *notices = g_array_new(FALSE, FALSE, sizeof(Notice));
    bool paused = timeline_pause_end(timeline, now);
    for (Kind kind = 0; kind <= KIND_BLIND; kind++) {
        Review review = {ledger,
                         kind,
                         quiet_until,
                         now,
                         paused,
                         notices,
                         .open.incident = ledger_open_incident(ledger, kind)};
        if (kind == KIND_BLIND)
            follow_sight(&review);
        else
            follow_slots(&review);

        if (review.past.incident) {
            announce_opening(&review, &review.past);
            announce_ending(&review, &review.past);
        }
        if (review.open.incident && !paused)
            follow_up(&review);
        episode_clear(&review.open);
        episode_clear(&review.past);
    }
    return notices;
}
