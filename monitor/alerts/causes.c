#include "monitor/alerts/causes.h"

/* A run this close after a whole hour from its slot looks like one in the wrong zone. */
#define ON_THE_HOUR (20 * MINUTE)
#define LARGEST_ZONE_ERROR (14 * HOUR)
#define PATTERN_LENGTH 3

typedef struct {
    const Ledger *ledger;
    const Job *job;
    const Slot *slot;
    guint index;
    Span span; /* in which sightings bear on the row */
    bool is_absence;
} Inquiry;

static TimeText local(const Inquiry *inquiry, Time time)
{
    return time_local(time, inquiry->job->timezone);
}

static const Slot *row(const Inquiry *inquiry, guint index)
{
    return inquiry->ledger->slots->pdata[index];
}

static const Observation *newest_where(const Inquiry *inquiry,
                                       bool (*fits)(const Inquiry *, const Observation *))
{
    for (guint i = inquiry->ledger->observations->len; i-- > 0;)
        if (fits(inquiry, inquiry->ledger->observations->pdata[i]))
            return inquiry->ledger->observations->pdata[i];
    return NULL;
}

static bool within(const Inquiry *inquiry, Time time)
{
    return time >= inquiry->span.from && time < inquiry->span.until;
}

static bool is_elsewhere(const Inquiry *inquiry, const Observation *seen)
{
    return seen->what.flags & SIGHTING_ELSEWHERE && within(inquiry, seen->what.time);
}

static char *other_branch(const Inquiry *inquiry)
{
    const Observation *commit = inquiry->is_absence ? newest_where(inquiry, is_elsewhere) : NULL;
    return commit ? g_strdup_printf("work landed on another branch, %s, at %s", commit->what.file,
                                    local(inquiry, commit->what.time).text)
                  : NULL;
}

static bool is_skip(const Inquiry *inquiry, const Observation *seen)
{
    return seen->what.outcome == OUTCOME_SKIPPED && within(inquiry, seen->what.time);
}

static char *held_lock(const Inquiry *inquiry)
{
    if (!inquiry->is_absence)
        return NULL;
    for (guint i = inquiry->index; i-- > 0;) {
        const Verdict *earlier = &row(inquiry, i)->verdict;
        if (earlier->state == SLOT_STUCK || earlier->state == SLOT_RUNNING ||
            earlier->state == SLOT_LOOPING)
            return g_strdup_printf("the run that began at %s has not ended, and may hold the lock",
                                   local(inquiry, earlier->last_start).text);
        if (earlier->first_seen)
            break;
    }
    const Observation *skip = newest_where(inquiry, is_skip);
    return skip ? g_strdup_printf("it was started, but skipped its work: “%s”",
                                  skip->what.text ? skip->what.text : "skipped")
                : NULL;
}

static bool came_from_the_future(const Inquiry *inquiry, const Observation *seen)
{
    return seen->what.flags & SIGHTING_FUTURE &&
           (within(inquiry, seen->seen) || within(inquiry, seen->what.time));
}

static char *future_time(const Inquiry *inquiry)
{
    const Observation *seen =
        inquiry->is_absence ? newest_where(inquiry, came_from_the_future) : NULL;
    return seen ? g_strdup_printf(
                      "%s gave a time, %s, that lay %s in the future when it was read, and "
                      "does not count; check the agent's clock and the timezone setting",
                      probe_kinds[seen->probe]->name, local(inquiry, seen->what.time).text,
                      duration_text(seen->what.time - seen->seen).text)
                : NULL;
}

/* Positive after the slot and negative before the next, whichever is nearer; 0 if it is no whole
 * number of hours from either. */
static Seconds whole_hours_off(const Inquiry *inquiry, const Slot *slot)
{
    Seconds after = slot->verdict.first_seen - slot->time;
    Seconds gap = schedule_next(inquiry->job->schedule, slot->time) - slot->time;
    if (after < HOUR || after % HOUR > ON_THE_HOUR)
        return 0;
    after -= after % HOUR;
    return gap - after < after && gap % HOUR == 0 ? after - gap : after;
}

static bool is_before_slot(const Inquiry *inquiry, const Observation *seen)
{
    return observation_shows_run(seen) && seen->what.time < inquiry->slot->opens;
}

/* After a change of daylight saving time, the first early run is a second one in the slot before.
 */
static Seconds one_run_early(const Inquiry *inquiry)
{
    const Observation *last = newest_where(inquiry, is_before_slot);
    if (!last || !inquiry->index || inquiry->slot->verdict.first_seen)
        return 0;
    Time time = last->what.start ? last->what.start : last->what.time;
    Seconds early = (inquiry->slot->time - time + ON_THE_HOUR) / HOUR * HOUR;
    Seconds after = time - row(inquiry, inquiry->index - 1)->time;
    return early < after && time >= inquiry->slot->time - early ? -early : 0;
}

static char *wrong_zone(const Inquiry *inquiry)
{
    SlotState state = inquiry->slot->verdict.state;
    if (inquiry->slot->ordinal != ROW_SLOT || !inquiry->job->schedule ||
        (state != SLOT_MISSING && state != SLOT_LATE))
        return NULL;

    Seconds offset = 0;
    int alike = 0;
    for (guint i = inquiry->index + 1; i-- > 0 && alike < PATTERN_LENGTH;) {
        if (!row(inquiry, i)->verdict.first_seen)
            continue;
        Seconds each = whole_hours_off(inquiry, row(inquiry, i));
        if (!each || (alike && each != offset))
            break;
        offset = each;
        alike++;
    }
    const char *runs = alike < PATTERN_LENGTH ? "a run arrived" : "runs keep arriving";
    offset = alike < PATTERN_LENGTH ? one_run_early(inquiry) : offset;
    if (!offset || ABS(offset) > LARGEST_ZONE_ERROR)
        return NULL;
    return g_strdup_printf("%s %d hour%s %s; check the timezone of the schedule and of the agent",
                           runs, (int)(ABS(offset) / HOUR), ABS(offset) == HOUR ? "" : "s",
                           offset > 0 ? "late" : "early");
}

static char *old_time(const Inquiry *inquiry)
{
    for (ProbeId id = 0; id < PROBE_COUNT && inquiry->is_absence; id++) {
        Time changed = inquiry->ledger->probes[id].idle_change;
        if (!inquiry->job->probes[id] || !within(inquiry, changed))
            continue;
        if (probe_kinds[id]->form == EVIDENCE_COMMITS)
            return g_strdup_printf(
                "the branch moved by %s, but no new commit counts as a run; check "
                "author, subject, ignore and paths",
                local(inquiry, changed).text);
        return g_strdup_printf(
            "the %s file changed by %s, but its time is old; check the agent's clock, "
            "and what `noshow read` makes of the file",
            probe_kinds[id]->name, local(inquiry, changed).text);
    }
    return NULL;
}

static bool is_error(const Inquiry *inquiry, const Observation *seen)
{
    Time from = inquiry->span.from;
    if (!inquiry->slot->verdict.first_seen && inquiry->index)
        from = row(inquiry, inquiry->index - 1)->verdict.state == SLOT_FAILED
                   ? row(inquiry, inquiry->index - 1)->opens
                   : from;
    return observation_counts(seen) && seen->what.text && seen->what.time >= from &&
           seen->what.time < inquiry->span.until &&
           (seen->what.outcome == OUTCOME_FAILED || seen->what.flags & SIGHTING_RETRY);
}

static char *last_error(const Inquiry *inquiry)
{
    /* A failed slot's reason has quoted it already. */
    const Observation *error =
        inquiry->slot->verdict.state != SLOT_FAILED ? newest_where(inquiry, is_error) : NULL;
    return error ? g_strdup_printf("its last error, at %s: “%s”",
                                   local(inquiry, error->what.time).text, error->what.text)
                 : NULL;
}

static bool is_in_repository(const Inquiry *inquiry, ProbeId id)
{
    const Probe *probe = inquiry->job->probes[id];
    return probe && (id == PROBE_GIT || probe->path);
}

static bool was_pushed(const Inquiry *inquiry, const Observation *seen)
{
    return is_in_repository(inquiry, seen->probe) && within(inquiry, seen->what.time);
}

static char *not_pushed(const Inquiry *inquiry)
{
    if (!inquiry->is_absence || !inquiry->job->probes[PROBE_GIT] ||
        newest_where(inquiry, was_pushed))
        return NULL;
    if (inquiry->slot->verdict.first_seen)
        return g_strdup("it ran, and may have failed to push");
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        if (inquiry->job->probes[id] && !is_in_repository(inquiry, id))
            return NULL;
    return g_strdup("it did not start, or it ran and could not push");
}

static Span span_of(const Inquiry *inquiry, Time now)
{
    const Slot *slot = inquiry->slot;
    Span span = {slot->ordinal == ROW_SILENCE ? slot->time - inquiry->job->max_silence + 1
                                              : slot->opens,
                 now + CLOCK_TOLERANCE};
    for (guint i = inquiry->ledger->slots->len; i-- > inquiry->index + 1;)
        if (row(inquiry, i)->ordinal != ROW_SILENCE)
            span.until = MAX(row(inquiry, i)->opens, slot->verdict.since + 1);
    return span;
}

GPtrArray *causes_of(const Ledger *ledger, const Slot *slot, Time now)
{
    static char *(*const guesses[])(const Inquiry *) = {
        other_branch, held_lock, future_time, wrong_zone, old_time, last_error, not_pushed,
    };
    GPtrArray *causes = g_ptr_array_new_with_free_func(g_free);
    SlotState state = slot->verdict.state;
    Inquiry inquiry = {ledger, ledger->job, slot,
                       .is_absence =
                           state == SLOT_MISSING || state == SLOT_PARTIAL || state == SLOT_UNKNOWN};
    if ((!state_is_missed(state) && !slot->verdict.retries) ||
        !g_ptr_array_find(ledger->slots, slot, &inquiry.index))
        return causes;

    inquiry.span = span_of(&inquiry, now);
    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++) {
        /* The last guess is the weakest, and fits almost any absence. */
        char *cause = guesses[i] == not_pushed && (causes->len || state == SLOT_UNKNOWN)
                          ? NULL
                          : guesses[i](&inquiry);
        if (cause)
            g_ptr_array_add(causes, cause);
    }
    return causes;
}
