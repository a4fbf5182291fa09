#include "monitor/judge/judge.h"

#include "base/hash.h"
#include "monitor/judge/grace.h"
#include "monitor/judge/loops.h"
#include "monitor/judge/silence.h"
#include "monitor/judge/window_rules.h"

/* What a row is to be judged by. */
typedef struct {
    Row *row;
    Silence *silence;
} RowSource;

static guint hash_row(const void *item)
{
    const Slot *slot = item;
    return (guint)hash_number(slot->ordinal, slot->time);
}

static gboolean same_row(const void *left, const void *right)
{
    const Slot *a = left, *b = right;
    return a->time == b->time && a->ordinal == b->ordinal;
}

/* Rows of runs and silences follow from the evidence. One that was there before is used again,
 * since it remembers what has been told. Returns NULL for a row that is not to be judged. */
static Slot *claim_row(Window *window, GHashTable *stored, Time time, int64_t ordinal)
{
    if (time < MAX(window->judged_from, window->record.final_before))
        return nullptr;
    Slot wanted = {
        .time = time, .ordinal = ordinal, .opens = time, .deadline = time, .changed = true};
    Slot *slot = g_hash_table_lookup(stored, &wanted);
    if (!slot) {
        slot = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(window->slots, slot);
        g_hash_table_add(stored, slot);
    }
    return slot;
}

typedef struct {
    const Window *window;
    GHashTable *sources;
} Claims;

static bool is_unclaimed(const void *item, const void *context)
{
    const Slot *slot = item;
    const Claims *claims = context;
    return slot->time >= claims->window->judged_from &&
           !g_hash_table_contains(claims->sources, slot);
}

static void enter(GHashTable *sources, Slot *slot, RowSource source)
{
    if (slot)
        g_hash_table_insert(sources, slot, g_memdup2(&source, sizeof source));
}

static GHashTable *find_sources(Window *window, Runs *runs, GArray *silences)
{
    GHashTable *sources = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(GHashTable) stored = g_hash_table_new(hash_row, same_row);
    for (guint i = 0; i < window->slots->len; i++)
        if (((Slot *)window->slots->pdata[i])->ordinal != ROW_SLOT)
            g_hash_table_add(stored, window->slots->pdata[i]);

    for (guint i = 0; i < runs->rows->len; i++) {
        Row *row = runs->rows->pdata[i];
        if (!row->slot && row->first_run)
            row->slot = claim_row(window, stored, row->first_run->first,
                                  row_ordinal(row->first_run->opener));
        else if (!row->slot && row->stop)
            row->slot = claim_row(window, stored, row->stop_at, row_ordinal(row->stop));
        enter(sources, row->slot, (RowSource){.row = row});
    }
    for (guint i = 0; i < silences->len; i++) {
        Silence *silence = &g_array_index(silences, Silence, i);
        enter(sources, claim_row(window, stored, silence->time, ROW_SILENCE),
              (RowSource){.silence = silence});
    }
    window_drop(window->slots, window->dropped_slots, is_unclaimed, &(Claims){window, sources});
    window_sort(window);
    return sources;
}

/* An entry with only a date is stored at the day's beginning, and bears on slots all through it. */
static Time reach_of_dated_entries(const Window *window, guint *next, Time before)
{
    Time reach = TIME_NONE;
    for (; *next < window->observations->len; ++*next) {
        const Observation *entry = window->observations->pdata[*next];
        if (entry->what.time >= before)
            break;
        if (observation_counts(entry) && step_floats(entry))
            reach = MAX(reach, entry->what.day_end);
    }
    return reach;
}

static bool same_verdict(const Verdict *a, const Verdict *b)
{
    return a->state == b->state && a->problems == b->problems &&
           a->retry_trouble == b->retry_trouble && a->first_seen == b->first_seen &&
           a->last_start == b->last_start && a->well_since == b->well_since &&
           a->since == b->since && a->delay == b->delay && a->retries == b->retries &&
           a->going == b->going && a->settled == b->settled;
}

static bool same_carry(const Carry *a, const Carry *b)
{
    return a->reach == b->reach && a->open_start == b->open_start && a->failed_at == b->failed_at &&
           a->stuck_at == b->stuck_at && a->day == b->day && a->day_cost == b->day_cost &&
           a->retry_streak == b->retry_streak && a->bad_streak == b->bad_streak &&
           a->any_success == b->any_success && a->longest == b->longest;
}

/* Lets a tick tell that the stored runs are still right without loading them. */
static uint64_t digest_of(const GArray *runs)
{
    uint64_t digest = 0;
    for (guint i = 0; runs && i < runs->len; i++) {
        const RunRecord *run = &g_array_index(runs, RunRecord, i);
        const int64_t facts[] = {run->first_seen,    run->start,
                                 run->end,           run->outcome,
                                 run->state,         run->likeness,
                                 run->retries,       run->usage.duration,
                                 run->usage.cost,    run->usage.tokens,
                                 run->usage.denials, (int64_t)run->successes,
                                 run->had_no_work,   run->had_unknown_status};
        for (size_t j = 0; j < G_N_ELEMENTS(facts); j++)
            digest = hash_number(digest, facts[j]);
        digest = hash_text(digest, run->link) | 1;
    }
    return digest;
}

static void replace_text(Slot *slot, char **old, char *text)
{
    slot->changed |= g_strcmp0(*old, text) != 0;
    g_free(*old);
    *old = text;
}

static void record_judgment(Slot *slot, const Judgment *judgment)
{
    slot->changed |= !same_verdict(&slot->verdict, &judgment->verdict);
    slot->verdict = judgment->verdict;
    replace_text(slot, &slot->reason, judgment->reason);
    replace_text(slot, &slot->unusual, judgment->unusual);

    g_autoptr(GArray) runs = judgment->runs;
    uint64_t digest = digest_of(runs);
    if (digest == slot->runs_digest)
        return;
    slot->runs_digest = digest;
    slot->changed = true;
    g_clear_pointer(&slot->new_runs, g_array_unref);
    slot->new_runs = run_records_new();
    for (guint i = 0; runs && i < runs->len; i++) {
        RunRecord run = g_array_index(runs, RunRecord, i);
        run.link = g_strdup(run.link);
        g_array_append_val(slot->new_runs, run);
    }
}

/* `before` is what the row was handed, and `after` what it now hands on. */
static KindSet renewed_problems(const Slot *slot, const Carry *before, const Carry *after)
{
    bool failed = after->failed_at > MAX(before->failed_at, slot->carry.failed_at);
    bool stuck = after->stuck_at > MAX(before->stuck_at, slot->carry.stuck_at);
    return (failed ? KIND_BIT(KIND_FAILED) : 0) | (stuck ? KIND_BIT(KIND_STUCK) : 0);
}

static Time next_look(const Slot *slot, Time now)
{
    const Verdict *verdict = &slot->verdict;
    if (verdict->state == SLOT_PENDING)
        return MAX(slot->time, now);
    if (slot->ordinal == ROW_SILENCE)
        return !verdict->settled && verdict->state != SLOT_PAUSED ? now : NEVER;
    return verdict->going || (!verdict->settled && slot->ordinal == ROW_SLOT) ? now : NEVER;
}

static Judgment rule_on(const JudgeContext *context, const RowSource *source, Carry *carry)
{
    if (!source->silence)
        return verdict_for(context, source->row, carry);
    Judgment judgment = source->silence->judgment;
    source->silence->judgment.reason = nullptr;
    return judgment;
}

/* Asking a repository about its other branches is dear, so a missing run is looked for there once
 * in `poll`. */
static Time overdue_at(const Window *window, Time silence_ends, Time now)
{
    const Job *job = window->job;
    const Slot *newest =
        window->slots->len ? window->slots->pdata[window->slots->len - 1] : nullptr;
    Time time = silence_ends;
    if (job->schedule) {
        Time next = schedule_next(job->schedule, now);
        time = MIN(time,
                   next + (job->grace == LEARNED
                               ? MIN(LEAST_LEARNED_GRACE, schedule_next(job->schedule, next) - next)
                               : job->grace));
    }
    for (guint i = window->slots->len; i-- > 0;) {
        const Slot *slot = window->slots->pdata[i];
        if (slot->verdict.state == SLOT_PENDING ||
            (state_is_kept(slot->verdict.state) && !slot->verdict.settled &&
             slot->ordinal == ROW_SLOT))
            time = MIN(time, slot->deadline);
    }
    bool is_absent =
        newest && !newest->verdict.first_seen && state_is_missed(newest->verdict.state);
    Time again = window->record.overdue_at > now ? window->record.overdue_at : now + job->poll;
    return is_absent ? MIN(time, again) : time;
}

static void clear_silence(Silence *silence)
{
    g_free(silence->judgment.reason);
}

Time judge(Window *window, Runs *runs, const Timeline *timeline, Time now)
{
    const Job *job = window->job;
    const JudgeContext context = {window, job, timeline, now};
    g_autoptr(GArray) silences = g_array_new(FALSE, FALSE, sizeof(Silence));
    g_array_set_clear_func(silences, (GDestroyNotify)clear_silence);
    Time silence_ends = silences_find(&context, runs, silences), wake = silence_ends;
    loops_find(runs, window);
    g_autoptr(GHashTable) sources = find_sources(window, runs, silences);

    Carry carry = window->before;
    guint next_entry = 0;
    for (guint i = 0; i < window->slots->len; i++) {
        Slot *slot = window->slots->pdata[i];
        if (slot->time < window->judged_from)
            continue;
        const Slot *next = i + 1 < window->slots->len ? window->slots->pdata[i + 1] : nullptr;
        /* The next slot may be of an earlier schedule, and so nearer than the job's would be. */
        if (!slot->deadline)
            slot->deadline = MIN(grace_learned_deadline(job, slot->time, window->delays),
                                 next && next->ordinal == ROW_SLOT ? next->time : NEVER);

        const RowSource *source = g_hash_table_lookup(sources, slot);
        const Carry handed = carry;
        Judgment judgment = rule_on(&context, source, &carry);
        slot->renewed = renewed_problems(slot, &handed, &carry);
        /* The start that seemed to end a silence may turn out to be no run. */
        if (source->silence && slot->verdict.settled && !judgment.verdict.settled)
            slot->renewed |= judgment.verdict.problems;
        Time dated_reach = reach_of_dated_entries(window, &next_entry, next ? next->opens : NEVER);
        carry.reach = MAX(carry.reach, dated_reach);
        record_judgment(slot, &judgment);
        window_carry_on(&carry, window, slot, source->row, judgment.waits_until);
        slot->changed |= !same_carry(&slot->carry, &carry);
        slot->carry = carry;

        if (window->delays && slot->verdict.delay != DELAY_NONE)
            g_array_append_val(window->delays, slot->verdict.delay);
        wake = MIN(wake, next_look(slot, now));
    }
    window->record.overdue_at = overdue_at(window, silence_ends, now);
    return job->schedule ? MIN(wake, schedule_next(job->schedule, now)) : wake;
}
