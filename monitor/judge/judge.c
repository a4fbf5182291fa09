#include "monitor/judge/judge.h"

#include "base/hash.h"
#include "monitor/judge/loops.h"
#include "monitor/judge/plan.h"
#include "monitor/judge/silence.h"
#include "monitor/judge/steps.h"

/* What a row is to be judged by. */
typedef struct {
    Case *row;
    Silence *silence;
} Docket;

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
static Slot *claim_row(Ledger *ledger, GHashTable *stored, Time time, int64_t ordinal)
{
    if (time < MAX(ledger->judged_from, ledger->record.era))
        return NULL;
    Slot wanted = {
        .time = time, .ordinal = ordinal, .opens = time, .deadline = time, .changed = true};
    Slot *slot = g_hash_table_lookup(stored, &wanted);
    if (!slot) {
        slot = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(ledger->slots, slot);
        g_hash_table_add(stored, slot);
    }
    return slot;
}

typedef struct {
    const Ledger *ledger;
    GHashTable *dockets;
} Claims;

static bool is_unclaimed(const void *item, const void *context)
{
    const Slot *slot = item;
    const Claims *claims = context;
    return slot->time >= claims->ledger->judged_from &&
           !g_hash_table_contains(claims->dockets, slot);
}

static void enter(GHashTable *dockets, Slot *slot, Docket docket)
{
    if (slot)
        g_hash_table_insert(dockets, slot, g_memdup2(&docket, sizeof docket));
}

static GHashTable *draw_up_dockets(Ledger *ledger, Runs *runs, GArray *silences)
{
    GHashTable *dockets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) stored = g_hash_table_new(hash_row, same_row);
    for (guint i = 0; i < ledger->slots->len; i++)
        if (((Slot *)ledger->slots->pdata[i])->ordinal != ROW_SLOT)
            g_hash_table_add(stored, ledger->slots->pdata[i]);

    for (guint i = 0; i < runs->cases->len; i++) {
        Case *row = runs->cases->pdata[i];
        if (!row->slot && row->first_run)
            row->slot = claim_row(ledger, stored, row->first_run->first,
                                  row_ordinal(row->first_run->opener));
        else if (!row->slot && row->stop)
            row->slot = claim_row(ledger, stored, row->stop_at, row_ordinal(row->stop));
        enter(dockets, row->slot, (Docket){.row = row});
    }
    for (guint i = 0; i < silences->len; i++) {
        Silence *silence = &g_array_index(silences, Silence, i);
        enter(dockets, claim_row(ledger, stored, silence->time, ROW_SILENCE),
              (Docket){.silence = silence});
    }
    ledger_drop(ledger->slots, ledger->dropped_slots, is_unclaimed, &(Claims){ledger, dockets});
    ledger_sort(ledger);
    return dockets;
}

/* An entry with only a date is stored at the day's beginning, and bears on slots all through it. */
static Time reach_of_dated_entries(const Ledger *ledger, guint *next, Time before)
{
    Time reach = TIME_NONE;
    for (; *next < ledger->observations->len; ++*next) {
        const Observation *entry = ledger->observations->pdata[*next];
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

static void carry_on(Carry *carry, const Slot *slot, const Ruling *ruling)
{
    const Verdict *verdict = &ruling->verdict;
    carry->reach = MAX(carry->reach, ruling->reach);
    if (ruling->open_start)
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

static void record_ruling(Slot *slot, Ruling *ruling, const Carry *carry)
{
    slot->changed |= !same_verdict(&slot->verdict, &ruling->verdict) ||
                     !same_carry(&slot->carry, carry) || g_strcmp0(slot->reason, ruling->reason);
    slot->verdict = ruling->verdict;
    slot->carry = *carry;
    g_free(slot->reason);
    slot->reason = g_steal_pointer(&ruling->reason);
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

static Ruling rule_on(const Court *court, const Docket *docket, Carry *carry)
{
    if (docket->silence) {
        Ruling ruling = docket->silence->ruling;
        docket->silence->ruling.reason = NULL;
        return ruling;
    }
    Ruling ruling = verdict_for(court, docket->row, &carry->retry_streak);
    if (docket->row->last_run)
        ruling.reach = MAX(ruling.reach, docket->row->last_run->newest + loops_memory(court->job));
    return ruling;
}

static void clear_silence(Silence *silence)
{
    g_free(silence->ruling.reason);
}

Time judge(Ledger *ledger, Runs *runs, const Timeline *timeline, Time now)
{
    const Job *job = ledger->job;
    const Court court = {ledger, job, timeline, now};
    g_autoptr(GArray) silences = g_array_new(FALSE, FALSE, sizeof(Silence));
    g_array_set_clear_func(silences, (GDestroyNotify)clear_silence);
    Time wake = silences_find(&court, runs, silences);
    loops_find(runs, job);
    g_autoptr(GHashTable) dockets = draw_up_dockets(ledger, runs, silences);

    Carry carry = ledger->before;
    guint next_entry = 0;
    for (guint i = 0; i < ledger->slots->len; i++) {
        Slot *slot = ledger->slots->pdata[i];
        if (slot->time < ledger->judged_from)
            continue;
        if (!slot->deadline)
            slot->deadline = plan_learned_deadline(job, slot->time, ledger->delays);

        const Docket *docket = g_hash_table_lookup(dockets, slot);
        Ruling ruling = rule_on(&court, docket, &carry);
        Time next_opens =
            i + 1 < ledger->slots->len ? ((Slot *)ledger->slots->pdata[i + 1])->opens : NEVER;
        Time dated_reach = reach_of_dated_entries(ledger, &next_entry, next_opens);
        carry.reach = MAX(carry.reach, dated_reach);
        carry_on(&carry, slot, &ruling);
        record_ruling(slot, &ruling, &carry);

        if (ledger->delays && slot->verdict.delay != DELAY_NONE)
            g_array_append_val(ledger->delays, slot->verdict.delay);
        wake = MIN(wake, next_look(slot, now));
    }
    return job->schedule ? MIN(wake, schedule_next(job->schedule, now)) : wake;
}
