#include "monitor/judge/plan.h"

#include "monitor/judge/grace.h"

Time plan_first_horizon(const Job *job, Time now)
{
    Time due =
        job->schedule ? schedule_previous(job->schedule, now - grace_without_slot(job)) : TIME_NONE;
    return MAX(MIN(now - job->backfill, due ? due : now), now - job->keep);
}

void plan_adopt(const Job *job, JobRecord *record, Time now)
{
    if (!record->begin) {
        record->begin = now;
        record->horizon = CLAMP(record->horizon, plan_first_horizon(job, now), now);
    } else if (record->schedule_fingerprint != job->schedule_fingerprint) {
        record->schedule_since = now;
        /* Slots and rows per run do not mix. */
        if (!record->schedule_fingerprint != !job->schedule_fingerprint)
            record->final_before = record->begin = record->horizon = now;
    }
    record->schedule_fingerprint = job->schedule_fingerprint;
}

static Time opening(const Job *job, Time previous, Time slot)
{
    return slot - MIN(job->early, (slot - previous) / job->early_share);
}

Time plan_slot_of(const Job *job, const Sighting *sighting)
{
    const Schedule *schedule = job->schedule;
    if (sighting->day_end && schedule_next(schedule, sighting->time - 1) < sighting->day_end)
        return schedule_next(schedule, sighting->time - 1);

    Time time = sighting->start ? sighting->start : sighting->time;
    Time previous = schedule_previous(schedule, time), next = schedule_next(schedule, time);
    return opening(job, previous, next) <= time ? next : previous;
}

void plan_take_in(Window *window, const Sighting *sighting)
{
    const Job *job = window->job;
    JobRecord *record = &window->record;
    /* It has a slot already, which may be one of an earlier schedule. */
    if (window->slots->len && ((Slot *)window->slots->pdata[0])->opens <=
                                  (sighting->start ? sighting->start : sighting->time))
        return;
    Time first = job->schedule ? plan_slot_of(job, sighting) : sighting->time;
    if (first)
        record->begin = MIN(record->begin, MAX(first, record->horizon));
}

void plan_take_in_silence(Window *window)
{
    JobRecord *record = &window->record;
    if (window->job->schedule || window->job->max_silence == NEVER || record->final_before)
        return;
    for (guint i = window->observations->len; i-- > 0;) {
        const Observation *last = window->observations->pdata[i];
        if (!observation_counts(last))
            continue;
        if (last->what.time < record->horizon)
            record->horizon = record->begin = last->what.time;
        return;
    }
}

static bool lies_ahead(const void *slot, const void *now)
{
    return ((const Slot *)slot)->time > *(const Time *)now;
}

void plan_drop_future(Window *window, Time now)
{
    window_drop(window->slots, window->dropped_slots, lies_ahead, &now);
}

void plan_rewind(Window *window, Time now)
{
    JobRecord *record = &window->record;
    plan_drop_future(window, now);
    record->begin = MIN(record->begin, now);
    record->horizon = MIN(record->horizon, record->begin);
    record->final_before = MIN(record->final_before, now);
    record->schedule_since = MIN(record->schedule_since, now);
    record->unknown_since = record->unknown_since > now ? TIME_NONE : record->unknown_since;
}

/* Adds the slots in `span`, end excluded, that open by `until`. */
static void add_slots(Window *window, const Schedule *schedule, Time previous, Span span,
                      Time until)
{
    const Job *job = window->job;
    Time time = schedule_next(schedule, span.from - 1);
    if (time >= span.until || time - job->early > until)
        return;

    previous = MAX(previous, schedule_previous(schedule, time - 1));
    while (time < span.until && opening(job, previous, time) <= until) {
        Time next = schedule_next(schedule, time);
        Slot *slot = g_new(Slot, 1);
        *slot = (Slot){.time = time,
                       .opens = opening(job, previous, time),
                       .deadline = grace_fixed_deadline(job, time, next),
                       .changed = true};
        g_ptr_array_add(window->slots, slot);
        previous = time;
        time = next;
    }
}

/* A sighting from a clock that is a little ahead must find its own slot there. */
static Time newest_time(const Window *window, Time now)
{
    for (guint i = window->observations->len; i-- > 0;) {
        const Observation *observation = window->observations->pdata[i];
        if (observation_counts(observation) && observation->what.time <= now + CLOCK_TOLERANCE)
            return MAX(now, observation->what.time);
    }
    return now;
}

/* The times of the first and last slot in the window; TIME_NONE if it has none. */
static Span planned(const Window *window)
{
    Span span = {TIME_NONE, TIME_NONE};
    for (guint i = 0; i < window->slots->len; i++) {
        const Slot *slot = window->slots->pdata[i];
        if (slot->ordinal == ROW_SLOT)
            span = (Span){span.from ? span.from : slot->time, slot->time};
    }
    return span;
}

/* `reign` is the time for which the schedule holds. */
static void add_next_slots(Window *window, const Schedule *schedule, Span reign, Time now)
{
    Time last = planned(window).until;
    Time from = last ? MAX(last + 1, reign.from) : window->record.begin;
    /* After a leap of the clock, slots that would be pruned at once are not made. */
    from = MAX(from, now - window->job->keep);
    add_slots(window, schedule, last, (Span){from, reign.until}, newest_time(window, now));
}

void plan_catch_up(Window *window, const Schedule *old, Time since, Time now)
{
    add_next_slots(window, old, (Span){since, now}, now);
    window_sort(window);
    /* Else the new schedule would reach back to the job's beginning. */
    if (window->judged_from <= window->record.begin)
        window->record.begin = planned(window).from ? planned(window).from : now;
}

void plan_slots(Window *window, Time now)
{
    JobRecord *record = &window->record;
    const Schedule *schedule = window->job->schedule;
    if (!schedule)
        return;

    guint known = window->slots->len;
    Time first = planned(window).from;
    add_next_slots(window, schedule, (Span){record->schedule_since, NEVER}, now);
    bool has_beginning = window->judged_from <= record->begin;
    if (first && has_beginning)
        add_slots(window, schedule, TIME_NONE, (Span){record->begin, first}, NEVER);
    if (window->slots->len == known)
        return;

    window_sort(window);
    /* So that a later schedule finds no room before the first slot. */
    if (has_beginning)
        record->begin = planned(window).from;
}

bool plan_needs_delays(const Window *window)
{
    for (guint i = 0; i < window->slots->len; i++)
        if (!((const Slot *)window->slots->pdata[i])->deadline)
            return true;
    return false;
}
