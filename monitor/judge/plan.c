#include "monitor/judge/plan.h"

#define LEAST_GRACE HOUR
#define DELAYS_NEEDED 3

void plan_adopt(const Job *job, JobRecord *record, Time now)
{
    if (!record->begin) {
        record->begin = now;
        record->horizon = now - MIN(job->backfill, job->keep);
    } else if (!record->fingerprint || record->schedule_fingerprint != job->schedule_fingerprint) {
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
    return next - slot <= LEAST_GRACE ? next : TIME_NONE;
}

/* Adds the slots at or after `from` and before `end` that open by `until`. */
static bool add_slots(Ledger *ledger, Time previous, Time from, Time end, Time until)
{
    const Job *job = ledger->job;
    bool must_learn = false;
    Time time = schedule_next(job->schedule, from - 1);
    if (time >= end || time - job->early > until)
        return false;

    previous = MAX(previous, schedule_previous(job->schedule, time - 1));
    while (time < end && opening(job, previous, time) <= until) {
        Time next = schedule_next(job->schedule, time);
        Slot *slot = g_new(Slot, 1);
        *slot = (Slot){.time = time,
                       .opens = opening(job, previous, time),
                       .deadline = fixed_deadline(job, time, next),
                       .changed = true};
        g_ptr_array_add(ledger->slots, slot);
        must_learn |= !slot->deadline;
        previous = time;
        time = next;
    }
    return must_learn;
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

bool plan_slots(Ledger *ledger, Time now)
{
    JobRecord *record = &ledger->record;
    if (!ledger->job->schedule)
        return false;

    Time first = TIME_NONE, last = TIME_NONE;
    for (guint i = 0; i < ledger->slots->len; i++) {
        const Slot *slot = ledger->slots->pdata[i];
        if (slot->ordinal == ROW_SLOT) {
            first = first ? first : slot->time;
            last = slot->time;
        }
    }

    guint known = ledger->slots->len;
    bool must_learn = false;
    if (first && ledger->judged_from <= record->begin && record->begin < first)
        must_learn = add_slots(ledger, TIME_NONE, record->begin, first, NEVER);

    /* After a leap of the clock, slots that would be pruned at once are not made. */
    Time from = last ? MAX(last + 1, record->schedule_since) : record->begin;
    must_learn |= add_slots(ledger, last, MAX(from, now - ledger->job->keep), NEVER,
                            newest_time(ledger, now));

    if (ledger->slots->len > known) {
        /* So that a later schedule finds no room before the first slot. */
        Time added = ((const Slot *)ledger->slots->pdata[known])->time;
        record->begin = !first || added < first ? added : record->begin;
        ledger_sort(ledger);
    }
    return must_learn;
}

Time plan_learned_deadline(const Job *job, Time slot, const GArray *delays)
{
    Seconds longest = 0, second = 0;
    for (guint i = delays->len - MIN(delays->len, DELAYS_REMEMBERED); i < delays->len; i++) {
        Seconds delay = g_array_index(delays, Seconds, i);
        second = MAX(second, MIN(longest, delay));
        longest = MAX(longest, delay);
    }
    Seconds grace = MAX(delays->len >= DELAYS_NEEDED ? 2 * second : 0, LEAST_GRACE);
    return MIN(slot + grace, schedule_next(job->schedule, slot));
}
