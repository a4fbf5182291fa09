#include "monitor/judge/judge.h"

#include "base/hash.h"
#include "monitor/judge/loops.h"
#include "monitor/judge/plan.h"
#include "monitor/judge/silence.h"
#include "monitor/judge/steps.h"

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
    if (time < MAX(window->judged_from, window->record.era))
        return NULL;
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
    GHashTable *sources = g_hash_table_new_full(NULL, NULL, NULL, g_free);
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

static bool is_bad(const Verdict *verdict)
{
    return state_kind(verdict->state) != KIND_COUNT || verdict->retry_trouble;
}

static void carry_on(Carry *carry, const Slot *slot, const Judgment *judgment)
{
    const Verdict *verdict = &judgment->verdict;
    carry->reach = MAX(carry->reach, judgment->reach);
    if (judgment->open_start)
        carry->open_start = slot->time;
    if (verdict->state == SLOT_STUCK)
        carry->stuck_at = MAX(carry->stuck_at, verdict->since);
    if (is_bad(verdict))
        carry->bad_streak++;
    else if (state_is_kept(verdict->state))
        carry->bad_streak = 0;
}

static bool same_verdict(const Verdict *a, const Verdict *b)
{
    return a->state == b->state && a->retry_trouble == b->retry_trouble &&
           a->first_seen == b->first_seen && a->last_start == b->last_start &&
           a->since == b->since && a->delay == b->delay && a->retries == b->retries &&
           a->settled == b->settled;
}

static bool same_carry(const Carry *a, const Carry *b)
{
    return a->reach == b->reach && a->open_start == b->open_start && a->stuck_at == b->stuck_at &&
           a->retry_streak == b->retry_streak && a->bad_streak == b->bad_streak;
}

static void record_judgment(Slot *slot, Judgment *judgment, const Carry *carry)
{
    slot->changed |= !same_verdict(&slot->verdict, &judgment->verdict) ||
                     !same_carry(&slot->carry, carry) || g_strcmp0(slot->reason, judgment->reason);
    slot->verdict = judgment->verdict;
    slot->carry = *carry;
    g_free(slot->reason);
    slot->reason = g_steal_pointer(&judgment->reason);
}

static Time next_look(const Slot *slot, Time now)
{
    const Verdict *verdict = &slot->verdict;
    if (verdict->state == SLOT_PENDING)
        return MAX(slot->time, now);
    if (slot->ordinal == ROW_SILENCE)
        return !verdict->settled && verdict->state != SLOT_PAUSED ? now : NEVER;
    return verdict->state == SLOT_RUNNING || (!verdict->settled && slot->ordinal == ROW_SLOT)
               ? now
               : NEVER;
}

static Judgment rule_on(const JudgeContext *context, const RowSource *source, Carry *carry)
{
    if (source->silence) {
        Judgment judgment = source->silence->judgment;
        source->silence->judgment.reason = NULL;
        return judgment;
    }
    Judgment judgment = verdict_for(context, source->row, &carry->retry_streak);
    if (source->row->last_run)
        judgment.reach =
            MAX(judgment.reach, source->row->last_run->newest + loops_memory(context->job));
    return judgment;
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
    Time wake = silences_find(&context, runs, silences);
    loops_find(runs, job);
    g_autoptr(GHashTable) sources = find_sources(window, runs, silences);

    Carry carry = window->before;
    guint next_entry = 0;
    for (guint i = 0; i < window->slots->len; i++) {
        Slot *slot = window->slots->pdata[i];
        if (slot->time < window->judged_from)
            continue;
        if (!slot->deadline)
            slot->deadline = plan_learned_deadline(job, slot->time, window->delays);

        const RowSource *source = g_hash_table_lookup(sources, slot);
        Judgment judgment = rule_on(&context, source, &carry);
        Time next_opens =
            i + 1 < window->slots->len ? ((Slot *)window->slots->pdata[i + 1])->opens : NEVER;
        Time dated_reach = reach_of_dated_entries(window, &next_entry, next_opens);
        carry.reach = MAX(carry.reach, dated_reach);
        carry_on(&carry, slot, &judgment);
        record_judgment(slot, &judgment, &carry);

        if (window->delays && slot->verdict.delay != DELAY_NONE)
            g_array_append_val(window->delays, slot->verdict.delay);
        wake = MIN(wake, next_look(slot, now));
    }
    return job->schedule ? MIN(wake, schedule_next(job->schedule, now)) : wake;
}
