#include "monitor/alerts/causes.h"

#include "monitor/history/assessment.h"

/* A run this close after a whole hour from its slot looks like one in the wrong zone. */
constexpr Seconds ON_THE_HOUR = 20 * MINUTE;
constexpr Seconds LARGEST_ZONE_ERROR = 14 * HOUR;
constexpr int PATTERN_LENGTH = 3;

typedef struct {
    const Window *window;
    const Job *job;
    const Slot *slot;
    guint index;
    guint first; /* the earliest row that counts, however many more the window holds */
    Span span;   /* in which sightings bear on the row */
    bool is_absence;
} CauseSearch;

static TimeText local(const CauseSearch *search, Time time)
{
    return time_local(time, search->job->timezone);
}

static const Slot *row(const CauseSearch *search, guint index)
{
    return search->window->slots->pdata[index];
}

static const Observation *newest_where(const CauseSearch *search,
                                       bool (*fits)(const CauseSearch *, const Observation *))
{
    for (guint i = search->window->observations->len; i-- > 0;)
        if (fits(search, search->window->observations->pdata[i]))
            return search->window->observations->pdata[i];
    return nullptr;
}

static bool within(const CauseSearch *search, Time time)
{
    return time >= search->span.from && time < search->span.until;
}

static bool is_elsewhere(const CauseSearch *search, const Observation *seen)
{
    return seen->what.flags & SIGHTING_ELSEWHERE && within(search, seen->what.time);
}

static char *other_branch(const CauseSearch *search)
{
    const Observation *commit = search->is_absence ? newest_where(search, is_elsewhere) : nullptr;
    return commit ? g_strdup_printf("work landed on another branch, %s, at %s", commit->what.file,
                                    local(search, commit->what.time).text)
                  : nullptr;
}

static bool shows_run(const CauseSearch *, const Observation *seen)
{
    return observation_shows_run(seen);
}

/* It holds now, so it says nothing of a slot that a run has followed. */
static char *stated_by_source(const CauseSearch *search)
{
    const Observation *last = newest_where(search, shows_run);
    if (last && last->what.time >= search->span.until)
        return nullptr;
    for (guint id = 0; id < search->window->probe_count && search->is_absence; id++)
        if (search->window->probes[id].probe && search->window->probes[id].cause)
            return g_strdup(search->window->probes[id].cause);
    return nullptr;
}

static bool is_ignored(const CauseSearch *search, const Observation *seen)
{
    return seen->what.flags & SIGHTING_IGNORED && within(search, seen->what.time);
}

static char *ignored_commit(const CauseSearch *search)
{
    const Observation *commit = search->is_absence ? newest_where(search, is_ignored) : nullptr;
    return commit ? g_strdup_printf("the commit of %s is one that ignore leaves out: “%s”",
                                    local(search, commit->what.time).text,
                                    commit->what.text ? commit->what.text : "")
                  : nullptr;
}

static bool is_skip(const CauseSearch *search, const Observation *seen)
{
    return seen->what.outcome == OUTCOME_SKIPPED && within(search, seen->what.time);
}

static char *held_lock(const CauseSearch *search)
{
    if (!search->is_absence)
        return nullptr;
    for (guint i = search->index; i-- > search->first;) {
        const Verdict *earlier = &row(search, i)->verdict;
        if (earlier->state == SLOT_STUCK || earlier->state == SLOT_RUNNING ||
            earlier->state == SLOT_LOOPING)
            return g_strdup_printf("the run that began at %s has not ended, and may hold the lock",
                                   local(search, earlier->last_start).text);
        if (earlier->first_seen)
            break;
    }
    const Observation *skip = newest_where(search, is_skip);
    return skip ? g_strdup_printf("it was started, but skipped its work: “%s”",
                                  skip->what.text ? skip->what.text : "skipped")
                : nullptr;
}

static bool came_from_the_future(const CauseSearch *search, const Observation *seen)
{
    return seen->what.flags & SIGHTING_FUTURE &&
           (within(search, seen->seen) || within(search, seen->what.time));
}

static char *future_time(const CauseSearch *search)
{
    const Observation *seen =
        search->is_absence ? newest_where(search, came_from_the_future) : nullptr;
    return seen ? g_strdup_printf(
                      "%s gave a time, %s, that lay %s in the future when it was read, and "
                      "does not count; check the agent's clock and the timezone setting",
                      window_probe_name(search->window, seen->probe),
                      local(search, seen->what.time).text,
                      duration_text(seen->what.time - seen->seen).text)
                : nullptr;
}

/* Positive after the slot and negative before the next, whichever is nearer; 0 if it is no whole
 * number of hours from either. */
static Seconds whole_hours_off(const CauseSearch *search, const Slot *slot)
{
    Seconds after = slot->verdict.first_seen - slot->time;
    Seconds gap = schedule_next(search->job->schedule, slot->time) - slot->time;
    if (after < HOUR || after % HOUR > ON_THE_HOUR)
        return 0;
    after -= after % HOUR;
    return gap - after < after && gap % HOUR == 0 ? after - gap : after;
}

static bool is_before_slot(const CauseSearch *search, const Observation *seen)
{
    return observation_shows_run(seen) && seen->what.time < search->slot->opens;
}

/* After a change of daylight saving time, the first early run is a second one in the
 * slot before. */
static Seconds one_run_early(const CauseSearch *search)
{
    const Observation *last = newest_where(search, is_before_slot);
    if (!last || !search->index || search->slot->verdict.first_seen)
        return 0;
    Time time = last->what.start ? last->what.start : last->what.time;
    Seconds early = (search->slot->time - time + ON_THE_HOUR) / HOUR * HOUR;
    Seconds after = time - row(search, search->index - 1)->time;
    return early < after && time >= search->slot->time - early ? -early : 0;
}

static char *wrong_zone(const CauseSearch *search)
{
    SlotState state = search->slot->verdict.state;
    if (search->slot->ordinal != ROW_SLOT || !search->job->schedule ||
        (state != SLOT_MISSING && state != SLOT_LATE))
        return nullptr;

    Seconds offset = 0;
    int alike = 0;
    for (guint i = search->index + 1; i-- > search->first && alike < PATTERN_LENGTH;) {
        if (!row(search, i)->verdict.first_seen)
            continue;
        Seconds each = whole_hours_off(search, row(search, i));
        if (!each || (alike && each != offset))
            break;
        offset = each;
        alike++;
    }
    const char *runs = alike < PATTERN_LENGTH ? "a run arrived" : "runs keep arriving";
    offset = alike < PATTERN_LENGTH ? one_run_early(search) : offset;
    if (!offset || ABS(offset) > LARGEST_ZONE_ERROR)
        return nullptr;
    return g_strdup_printf("%s %d hour%s %s; check the timezone of the schedule and of the agent",
                           runs, (int)(ABS(offset) / HOUR), ABS(offset) == HOUR ? "" : "s",
                           offset > 0 ? "late" : "early");
}

static char *old_time(const CauseSearch *search)
{
    for (guint id = 0; id < search->window->probe_count && search->is_absence; id++) {
        Time changed = search->window->probes[id].idle_change;
        if (!search->window->probes[id].probe || !within(search, changed))
            continue;
        if (search->window->probes[id].probe->kind->form == EVIDENCE_COMMITS)
            return g_strdup_printf(
                "the branch moved by %s, but no new commit counts as a run; check "
                "author, subject, ignore and paths",
                local(search, changed).text);
        return g_strdup_printf(
            "the %s file changed by %s, but its time is old; check the agent's clock, "
            "and what `noshow read` makes of the file",
            window_probe_name(search->window, id), local(search, changed).text);
    }
    return nullptr;
}

static bool is_error(const CauseSearch *search, const Observation *seen)
{
    Time from = search->span.from;
    if (!search->slot->verdict.first_seen && search->index)
        from = row(search, search->index - 1)->verdict.state == SLOT_FAILED
                   ? row(search, search->index - 1)->opens
                   : from;
    return observation_counts(seen) && seen->what.text && seen->what.time >= from &&
           seen->what.time < search->span.until &&
           (seen->what.outcome == OUTCOME_FAILED || seen->what.flags & SIGHTING_RETRY);
}

static char *last_error(const CauseSearch *search)
{
    /* A failed slot's reason has quoted it already. */
    const Observation *error =
        search->slot->verdict.state != SLOT_FAILED ? newest_where(search, is_error) : nullptr;
    return error ? g_strdup_printf("its last error, at %s: “%s”",
                                   local(search, error->what.time).text, error->what.text)
                 : nullptr;
}

static bool is_in_repository(const CauseSearch *search, guint id)
{
    const Probe *probe = search->window->probes[id].probe;
    return probe && (probe->kind->place == PLACE_REPOSITORY || probe->path);
}

static bool was_pushed(const CauseSearch *search, const Observation *seen)
{
    return is_in_repository(search, seen->probe) && within(search, seen->what.time);
}

static char *not_pushed(const CauseSearch *search)
{
    bool pushes = false;
    for (guint id = 0; id < search->window->probe_count; id++)
        pushes |= is_in_repository(search, id);
    if (!search->is_absence || !pushes || newest_where(search, was_pushed))
        return nullptr;
    if (search->slot->verdict.first_seen)
        return g_strdup("it ran, and may have failed to push");
    for (guint id = 0; id < search->window->probe_count; id++)
        if (search->window->probes[id].probe && !is_in_repository(search, id))
            return nullptr;
    return g_strdup("it did not start, or it ran and could not push");
}

static Span span_of(const CauseSearch *search, Time now)
{
    const Slot *slot = search->slot;
    Span span = {slot->ordinal == ROW_SILENCE ? slot->time - search->job->max_silence + 1
                                              : slot->opens,
                 now + CLOCK_TOLERANCE};
    for (guint i = search->window->slots->len; i-- > search->index + 1;)
        if (row(search, i)->ordinal != ROW_SILENCE)
            span.until = MAX(row(search, i)->opens, slot->verdict.since + 1);
    return span;
}

GPtrArray *causes_of(const Window *window, const Slot *slot, Time now)
{
    static char *(*const guesses[])(const CauseSearch *) = {
        stated_by_source, other_branch, ignored_commit, held_lock,  future_time,
        wrong_zone,       old_time,     last_error,     not_pushed,
    };
    GPtrArray *causes = g_ptr_array_new_with_free_func(g_free);
    SlotState state = slot->verdict.state;
    CauseSearch search = {window, window->job, slot,
                          .is_absence = state == SLOT_MISSING || state == SLOT_PARTIAL ||
                                        state == SLOT_UNKNOWN};
    if ((!state_is_missed(state) && !slot->verdict.retries) ||
        !g_ptr_array_find(window->slots, slot, &search.index))
        return causes;

    search.first = search.index - MIN(search.index, CONTEXT_ROWS);
    search.span = span_of(&search, now);
    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++) {
        /* The last guess is the weakest, and fits almost any absence. */
        char *cause = guesses[i] == not_pushed && (causes->len || state == SLOT_UNKNOWN)
                          ? nullptr
                          : guesses[i](&search);
        if (cause)
            g_ptr_array_add(causes, cause);
    }
    return causes;
}
