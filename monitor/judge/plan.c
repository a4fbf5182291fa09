#include "monitor/judge/plan.h"

#define DELAYS_NEEDED 3

void plan_adopt(const Job *job, JobRecord *record, Time now)
{
    if (!record->begin) {
        record->begin = now;
        record->horizon = now - MIN(job->backfill, job->keep);
    } else if (record->schedule_fingerprint != job->schedule_fingerprint) {
        record->schedule_since = now;
        /* Slots and rows per run do not mix. */
        if (!record->schedule_fingerprint != !job->schedule_fingerprint)
            record->era = record->begin = record->horizon = now;
    }
    record->schedule_fingerprint = job->schedule_fingerprint;
}

static Time opening(const Job *job, Time previous, Time slot)
{
    return slot - MIN(job->early, (slot - previous) / 2);
}

static Time slot_of(const Job *job, const Sighting *sighting)
{
    const Schedule *schedule = job->schedule;
    if (sighting->day_end && schedule_next(schedule, sighting->time - 1) < sighting->day_end)
        return schedule_next(schedule, sighting->time - 1);

    Time time = sighting->start ? sighting->start : sighting->time;
    Time previous = schedule_previous(schedule, time), next = schedule_next(schedule, time);
    return opening(job, previous, next) <= time ? next : previous;
}

void plan_take_in(Ledger *ledger, const Sighting *sighting)
{
    const Job *job = ledger->job;
    JobRecord *record = &ledger->record;
    /* It has a slot already, which may be one of an earlier schedule. */
    if (ledger->slots->len && ((Slot *)ledger->slots->pdata[0])->opens <=
                                  (sighting->start ? sighting->start : sighting->time))
        return;
    Time first = job->schedule ? slot_of(job, sighting) : sighting->time;
    if (first)
        record->begin = MIN(record->begin, MAX(first, record->horizon));
}

static bool lies_ahead(const void *slot, const void *now)
{
    return ((const Slot *)slot)->time > *(const Time *)now;
}

void plan_drop_future(Ledger *ledger, Time now)
{
    ledger_drop(ledger->slots, ledger->dropped_slots, lies_ahead, &now);
}

void plan_rewind(Ledger *ledger, Time now)
{
    JobRecord *record = &ledger->record;
    plan_drop_future(ledger, now);
    record->begin = MIN(record->begin, now);
    record->horizon = MIN(record->horizon, record->begin);
    record->era = MIN(record->era, now);
    record->schedule_since = MIN(record->schedule_since, now);
    record->unknown_since = MIN(record->unknown_since, now);
}

static Time fixed_deadline(const Job *job, Time slot, Time next)
{
    if (job->grace != GRACE_LEARNED)
        return slot + job->grace;
    return next - slot <= LEAST_LEARNED_GRACE ? next : TIME_NONE;
}

/* Adds the slots in `span`, end excluded, that open by `until`. */
static void add_slots(Ledger *ledger, const Schedule *schedule, Time previous, Span span,
                      Time until)
{
    const Job *job = ledger->job;
    Time time = schedule_next(schedule, span.from - 1);
    if (time >= span.until || time - job->early > until)
        return;

    previous = MAX(previous, schedule_previous(schedule, time - 1));
    while (time < span.until && opening(job, previous, time) <= until) {
        Time next = schedule_next(schedule, time);
        Slot *slot = g_new(Slot, 1);
        *slot = (Slot){.time = time,
                       .opens = opening(job, previous, time),
                       .deadline = fixed_deadline(job, time, next),
                       .changed = true};
        g_ptr_array_add(ledger->slots, slot);
        previous = time;
        time = next;
    }
}

/* A sighting from a clock that is a little ahead must find its own slot there. */
static Time newest_time(const Ledger *ledger, Time now)
{
    for (guint i = ledger->observations->len; i-- > 0;) {
        const Observation *observation = ledger->observations->pdata[i];
        if (observation_counts(observation) && observation->what.time <= now + CLOCK_TOLERANCE)
            return MAX(now, observation->what.time);
    }
    return now;
}

/* The times of the first and last slot in the window; TIME_NONE if it has none. */
static Span planned(const Ledger *ledger)
{
    Span span = {TIME_NONE, TIME_NONE};
    for (guint i = 0; i < ledger->slots->len; i++) {
        const Slot *slot = ledger->slots->pdata[i];
        if (slot->ordinal == ROW_SLOT)
            span = (Span){span.from ? span.from : slot->time, slot->time};
    }
    return span;
}

/* `reign` is the time for which the schedule holds. */
static void add_next_slots(Ledger *ledger, const Schedule *schedule, Span reign, Time now)
{
    Time last = planned(ledger).until;
    Time from = last ? MAX(last + 1, reign.from) : ledger->record.begin;
    /* After a leap of the clock, slots that would be pruned at once are not made. */
    from = MAX(from, now - ledger->job->keep);
    add_slots(ledger, schedule, last, (Span){from, reign.until}, newest_time(ledger, now));
}

void plan_catch_up(Ledger *ledger, const Schedule *old, Time since, Time now)
{
    add_next_slots(ledger, old, (Span){since, now}, now);
    ledger_sort(ledger);
    /* Else the new schedule would reach back to the job's beginning. */
    if (ledger->judged_from <= ledger->record.begin)
        ledger->record.begin = planned(ledger).from ? planned(ledger).from : now;
}

void plan_slots(Ledger *ledger, Time now)
{
    JobRecord *record = &ledger->record;
    const Schedule *schedule = ledger->job->schedule;
    if (!schedule)
        return;

    guint known = ledger->slots->len;
    Time first = planned(ledger).from;
    add_next_slots(ledger, schedule, (Span){record->schedule_since, NEVER}, now);
    bool has_beginning = ledger->judged_from <= record->begin;
    if (first && has_beginning)
        add_slots(ledger, schedule, TIME_NONE, (Span){record->begin, first}, NEVER);
    if (ledger->slots->len == known)
        return;

    ledger_sort(ledger);
    /* So that a later schedule finds no room before the first slot. */
    if (has_beginning)
        record->begin = planned(ledger).from;
}

bool plan_needs_delays(const Ledger *ledger)
{
    for (guint i = 0; i < ledger->slots->len; i++)
        if (!((const Slot *)ledger->slots->pdata[i])->deadline)
            return true;
    return false;
}

Time plan_learned_deadline(const Job *job, Time slot, const GArray *delays)
{
    Seconds longest = 0, second = 0;
    for (guint i = delays->len - MIN(delays->len, DELAYS_REMEMBERED); i < delays->len; i++) {
        Seconds delay = g_array_index(delays, Seconds, i);
        second = MAX(second, MIN(longest, delay));
        longest = MAX(longest, delay);
    }
    Seconds grace = MAX(delays->len >= DELAYS_NEEDED ? 2 * second : 0, LEAST_LEARNED_GRACE);
    return MIN(slot + grace, schedule_next(job->schedule, slot));
}
