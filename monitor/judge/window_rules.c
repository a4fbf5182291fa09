#include "monitor/judge/window_rules.h"

#include "base/error.h"
#include "monitor/judge/loops.h"

Time window_stuck_told_by(const Job *job, const Slot *slot)
{
    return slot->verdict.since + (job->remind == NEVER ? DAY : job->remind);
}

static Time reach_of_run(const Run *run)
{
    const Window *window = run->window;
    Time reach = MAX(run->newest + loops_memory(run), run_going_until(run));
    /* Even if one probe's record of it is overwritten, another may yet prove it stuck. */
    if (run_outcome(run) == OUTCOME_RUNNING && run_limit(run) < NEVER)
        reach = MAX(reach, run_limit(run));
    /* A run that has begun by then may take as long again to show how it went. */
    if (run_overdue_at(run) < NEVER)
        reach = MAX(reach, run_overdue_at(run) + window->job->max_silence);
    for (guint id = 0; id < window->probe_count; id++) {
        reach = MAX(reach, run_failing_until(run, id));
        if (!window->job->schedule && window->probes[id].probe)
            reach = MAX(reach, run_joinable_until(run, id));
    }
    return reach;
}

void window_carry_on(Carry *carry, const Window *window, const Slot *slot, const Row *row,
                     Time waits_until)
{
    carry->reach = MAX(carry->reach, waits_until);
    for (const Run *run = row ? row->first_run : nullptr; run; run = run->next) {
        carry->reach = MAX(carry->reach, reach_of_run(run));
        for (guint id = 0; id < window->probe_count; id++)
            carry->open_start = run->by[id].is_open ? slot->time : carry->open_start;
    }
    if (window->job->alert_after > 1 && slot_has_problem(slot, KIND_STUCK))
        carry->reach = MAX(carry->reach, window_stuck_told_by(window->job, slot));

    if (slot->verdict.problems)
        carry->bad_streak++;
    else if (state_is_kept(slot->verdict.state))
        carry->bad_streak = 0;
}

static bool part_ends_before(const WindowWalk *walk, const Slot *row)
{
    return walk->anchored && row->time < walk->time && row->carry.reach < walk->threshold;
}

bool window_walk(WindowWalk *walk, Window *window, const Slot *row)
{
    if (!walk->in_context && part_ends_before(walk, row)) {
        window->judged_from = walk->time;
        window->before = row->carry;
        walk->threshold = walk->opens;
        walk->in_context = true;
    }
    if (walk->in_context && part_ends_before(walk, row))
        return false;
    walk->time = row->time;
    walk->opens = row->opens;
    walk->anchored = row->ordinal != ROW_SILENCE && row->opens <= walk->threshold;
    return true;
}

guint window_first_needed(const Window *window, Time now)
{
    const GPtrArray *slots = window->slots;
    guint needed = slots->len;
    for (guint i = slots->len; i-- > 0;) {
        const Slot *slot = slots->pdata[i];
        if (slot->ordinal != ROW_SILENCE && (needed == slots->len || slot->carry.reach >= now))
            needed = i;
    }
    return needed;
}

/* Returns the rule that the row breaks, or NULL. `before` is the row before it, or NULL. */
static const char *broken_by_row(const Window *window, const Slot *before, const Slot *slot,
                                 Time now)
{
    const Verdict *verdict = &slot->verdict;
    if (before && (before->time > slot->time ||
                   (before->time == slot->time && before->ordinal >= slot->ordinal)))
        return "rows are in order, and none stands twice";
    if (slot->opens > slot->time || slot->deadline < slot->time)
        return "a row opens by its time, and has its deadline after";
    if (slot->time < window->judged_from)
        return slot->new_runs ? "the context is not judged" : nullptr;

    const Carry *handed =
        before && before->time >= window->judged_from ? &before->carry : &window->before;
    if (slot->carry.reach < handed->reach || slot->carry.failed_at < handed->failed_at ||
        slot->carry.stuck_at < handed->stuck_at || slot->carry.open_start < handed->open_start)
        return "what is carried never goes back";
    if (slot->carry.open_start > slot->time)
        return "an open start lies in its row or before";
    if (verdict->state == SLOT_PENDING &&
        (now >= slot->deadline || slot->carry.reach < slot->deadline))
        return "a pending row reaches its deadline, which is still ahead";
    if (state_problems(verdict->state) & ~verdict->problems)
        return "a bad state is a problem";
    if (state_is_kept(verdict->state) && (!verdict->first_seen || !slot->runs_digest))
        return "a kept row has a run";
    if (!slot->unusual != !slot_has_problem(slot, KIND_UNUSUAL))
        return "an unusual row says why";
    return nullptr;
}

static const char *broken_by_window(const Window *window)
{
    const JobRecord *record = &window->record;
    if (record->final_before > record->horizon || record->horizon > record->begin)
        return "the job's clocks do not cross";
    if (window->loaded_from > window->judged_from || window->judged_from < record->final_before)
        return "what is judged is loaded, and is not final";
    for (guint i = 0; i < window->observations->len; i++) {
        const Observation *seen = window->observations->pdata[i];
        const Observation *before = i ? window->observations->pdata[i - 1] : nullptr;
        if (seen->serial > record->serial || (before && before->what.time > seen->what.time))
            return "sightings are in order, and have their numbers from the job";
    }
    for (guint i = 0; i < window->incidents->len; i++) {
        const Incident *incident = window->incidents->pdata[i];
        if (!incident->resolved && window_open_incident(window, incident->kind) != incident)
            return "at most one incident of a kind is open";
    }
    return nullptr;
}

bool window_check(const Window *window, Time now, GError **error)
{
    const char *rule = broken_by_window(window);
    Time where = now;
    for (guint i = 0; !rule && i < window->slots->len; i++) {
        const Slot *slot = window->slots->pdata[i];
        rule = broken_by_row(window, i ? window->slots->pdata[i - 1] : nullptr, slot, now);
        where = slot->time;
    }
    return !rule || fail(error, "%s breaks the rule that %s, at %s", window->job->name, rule,
                         time_iso(where).text);
}
