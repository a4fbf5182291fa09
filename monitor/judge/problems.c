/* The incidents for rows that have a problem. */
#include "monitor/judge/reason.h"
#include "monitor/judge/tracker.h"
#include "monitor/judge/window_rules.h"

/* A loop begins like a good run, so the newest row must have been quiet this long to end one. */
constexpr Seconds QUIET_AFTER_LOOP = 15 * MINUTE;

static void set_told(Slot *slot, Kind kind, bool told)
{
    slot->told = told ? slot->told | KIND_BIT(kind) : slot->told & ~KIND_BIT(kind);
    slot->changed = true;
}

static bool is_told(const Slot *slot, Kind kind)
{
    return slot->told & KIND_BIT(kind);
}

/* The problem no longer shows, but nothing has shown that it is over. */
static bool is_in_doubt(const Slot *slot, Kind kind)
{
    const Verdict *verdict = &slot->verdict;
    bool is_kept = state_is_kept(verdict->state);
    switch (kind) {
    case KIND_FAILED:
        return (is_kept || verdict->state == SLOT_RUNNING || verdict->state == SLOT_UNKNOWN) &&
               (verdict->well_since < verdict->last_start ||
                (verdict->going && slot->ordinal == ROW_SLOT));
    case KIND_STUCK:
    case KIND_LOOPING:
        return verdict->state == SLOT_UNKNOWN;
    case KIND_PARTIAL:
    case KIND_UNUSUAL:
        return is_kept && !verdict->settled;
    default:
        return false;
    }
}

static bool still_counts(const Slot *slot, Kind kind)
{
    return is_told(slot, kind) && (slot_has_problem(slot, kind) || is_in_doubt(slot, kind));
}

/* Whether the row shows that the problem of the rows before it is over. */
static bool cures(const Slot *slot, Kind kind)
{
    const Verdict *verdict = &slot->verdict;
    if (slot->ordinal == ROW_SILENCE)
        return verdict->settled && slot_has_problem(slot, kind);
    /* Of the rows that are running, only a daemon's has proven anything. */
    bool is_well =
        state_is_kept(verdict->state) ||
        (verdict->state == SLOT_RUNNING && slot->ordinal != ROW_SLOT && verdict->well_since);
    if (!is_well || !verdict->settled || slot_has_problem(slot, kind) || still_counts(slot, kind))
        return false;
    switch (kind) {
    case KIND_FAILED:
        return verdict->well_since >= MAX(slot->carry.failed_at, 1);
    case KIND_STUCK:
        return verdict->well_since >= MAX(slot->carry.stuck_at, 1);
    case KIND_LOOPING:
    case KIND_RETRIES:
    case KIND_UNUSUAL:
        return verdict->well_since;
    default:
        return true;
    }
}

/* `is_cured` says whether a later row has shown the problem to be over. */
static bool is_ripe(const Tracker *tracker, const Slot *slot, bool is_cured)
{
    const Job *job = tracker->window->job;
    const Incident *incident = tracker->open.incident;
    return slot->carry.bad_streak >= job->alert_after || slot->ordinal == ROW_SILENCE ||
           (incident && slot->time > incident->slot) ||
           (tracker->kind == KIND_STUCK && !is_cured &&
            tracker->now >= window_stuck_told_by(job, slot));
}

/* A loop, a stop or a habit spans many runs, and is still one problem. */
static bool is_news_by_itself(const Slot *slot, Kind kind)
{
    return slot->ordinal >= ROW_RUN && kind != KIND_LOOPING && kind != KIND_STOPPED &&
           !(kind == KIND_RETRIES && slot->verdict.retry_trouble == RETRIES_HABITUAL);
}

static void take_in(Tracker *tracker, Slot *slot)
{
    const Job *job = tracker->window->job;
    Kind kind = tracker->kind;
    if (!tracker->open.incident)
        tracker_open(tracker, slot, reason_for_problem(job, slot, kind));
    Incident *incident = tracker->open.incident;
    incident->slot = MIN(incident->slot, slot->time);
    incident->slots++;
    incident->changed = true;
    tracker_persist(tracker);
    set_told(slot, kind, true);

    bool is_news = slot->verdict.since > tracker->quiet_until;
    tracker->open.is_news |= is_news;
    if (is_news && incident->told_at && !incident->acked && is_news_by_itself(slot, kind)) {
        incident->untold_runs++;
        g_free(incident->untold_reason);
        incident->untold_reason = reason_for_problem(job, slot, kind);
    }
}

/* A row whose incident is over, or nearly so, is news again if another of its runs goes wrong, or
 * if the evidence that cured it is withdrawn. */
static void renew(Tracker *tracker, Slot *slot)
{
    const Incident *incident = tracker->open.incident;
    if (!incident || slot->time < incident->slot) {
        set_told(slot, tracker->kind, false);
        return;
    }
    tracker_persist(tracker);
    tracker->open.is_news |= slot->verdict.since > tracker->quiet_until;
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

/* A run gets a new row when another probe shows that it began earlier. It is not told of again. */
static bool hand_over(Tracker *tracker, const Slot *dropped)
{
    const GPtrArray *slots = tracker->window->slots;
    for (guint i = slots->len; dropped->ordinal >= ROW_RUN && i-- > 0;) {
        Slot *successor = slots->pdata[i];
        if (successor->time > dropped->time || successor->ordinal < ROW_RUN)
            continue;
        if (!slot_has_problem(successor, tracker->kind) || is_told(successor, tracker->kind))
            return false;
        set_told(successor, tracker->kind, true);
        Incident *incident = tracker->open.incident;
        if (incident && incident->slot == dropped->time) {
            incident->slot = successor->time;
            incident->changed = true;
        }
        return true;
    }
    return false;
}

void problems_follow(Tracker *tracker)
{
    const Window *window = tracker->window;
    Kind kind = tracker->kind;
    for (guint i = 0; i < window->dropped_slots->len; i++) {
        Slot *dropped = window->dropped_slots->pdata[i];
        if (is_told(dropped, kind) && !hand_over(tracker, dropped))
            release(tracker, dropped);
    }

    guint last_counting = 0, last_cure = 0, last_due = 0;
    for (guint i = 0; i < window->slots->len; i++) {
        last_counting = still_counts(window->slots->pdata[i], kind) ? i : last_counting;
        last_cure = cures(window->slots->pdata[i], kind) ? i : last_cure;
        last_due = ((Slot *)window->slots->pdata[i])->verdict.state != SLOT_PENDING ? i : last_due;
    }

    const Slot *last = nullptr;
    for (guint i = 0; i < window->slots->len; i++) {
        Slot *slot = window->slots->pdata[i];
        if (slot->time < window->judged_from)
            continue;
        bool is_uncured = i == last_due && slot_has_problem(slot, kind) && !cures(slot, kind);
        if (is_told(slot, kind) && (slot->renewed & KIND_BIT(kind) || is_uncured))
            renew(tracker, slot);
        bool emptied = is_told(slot, kind) && !still_counts(slot, kind) && release(tracker, slot);
        if (slot_has_problem(slot, kind) && !is_told(slot, kind) &&
            is_ripe(tracker, slot, i < last_cure))
            take_in(tracker, slot);

        const Incident *incident = tracker->open.incident;
        if (incident && slot_has_problem(slot, kind))
            tracker->open.latest = slot;
        bool may_yet_loop = kind == KIND_LOOPING && i == last_due && !slot->verdict.going &&
                            tracker->now < slot->verdict.since + QUIET_AFTER_LOOP;
        if (emptied || (incident && i >= last_counting && slot->time >= incident->slot &&
                        cures(slot, kind) && !may_yet_loop))
            tracker_mend(tracker, slot);
        last = slot->verdict.first_seen ? slot : last;
    }
    if (tracker->open.incident && tracker->open.incident->slots <= 0)
        tracker_mend(tracker, last);
}
