#include "monitor/report/page/history.h"

#include "base/zone.h"
#include "monitor/alerts/causes.h"
#include "monitor/history/assessment.h"
#include "monitor/history/current.h"
#include "monitor/judge/reason.h"
#include "monitor/store/history.h"
#include "monitor/store/runs.h"
#include "monitor/store/sightings.h"

constexpr int LISTED_BAD = 300;
constexpr int LISTED_OTHERS = 10;

constexpr int RUNS_PER_ROW = 4;
constexpr int ROWS_BEFORE = CONTEXT_ROWS + 1; /* for finding the causes of a row */
bool slot_had_trouble(const Slot *slot)
{
    return slot->verdict.state > SLOT_OK || slot->verdict.problems || slot->told ||
           (slot->reason && g_str_has_prefix(slot->reason, RECOVERED));
}

bool slot_is_of_incident(const Slot *slot, const Incident *incident)
{
    return slot->time == incident->slot ||
           (slot->time > incident->slot && slot_has_problem(slot, incident->kind));
}

static Time time_at(const GPtrArray *rows, guint index)
{
    return ((const Slot *)rows->pdata[index])->time;
}

static int compare_run(const RunRecord *run, const Slot *slot)
{
    return run->slot != slot->time ? COMPARE(run->slot, slot->time)
                                   : COMPARE(run->ordinal, slot->ordinal);
}

/* Takes `rows`, which follow one another in the history. */
static void append_rows(PageHistory *history, GPtrArray *rows, bool follows_gap)
{
    if (rows->len) {
        GArray *runs = store_runs(history->store, history->window.record.id,
                                  (Span){time_at(rows, 0), time_at(rows, rows->len - 1)},
                                  (int64_t)RUNS_PER_ROW * MAX(rows->len, LISTED_BAD));
        g_ptr_array_add(history->run_arrays, runs);
        history->entries = g_renew(PageEntry, history->entries, history->count + rows->len);
        for (guint i = 0, next = 0; i < rows->len; i++) {
            PageEntry *entry = &history->entries[history->count++];
            *entry = (PageEntry){rows->pdata[i], .follows_gap = follows_gap && i == 0};
            for (; next < runs->len; next++) {
                const RunRecord *run = &g_array_index(runs, RunRecord, next);
                int order = compare_run(run, entry->slot);
                if (order > 0)
                    break;
                if (order == 0 && !entry->run_count++)
                    entry->runs = run;
            }
        }
    }
    g_ptr_array_extend_and_steal(history->rows, rows);
}

/* The earliest slot after `time` at which an open incident began, or NEVER. */
static Time next_beginning(const JobView *view, Time time)
{
    Time next = NEVER;
    for (guint i = 0; i < view->incidents->len; i++) {
        const Incident *incident = view->incidents->pdata[i];
        next = incident->slot > time ? MIN(next, incident->slot) : next;
    }
    return next;
}

/* Returns whether rows may be left out between these and `before`. */
static bool append_older(PageHistory *history, const JobView *view, Time before, guint most)
{
    for (Time from = next_beginning(view, TIME_NONE); from < before;) {
        GPtrArray *rows = store_slots(history->store, view->id, (Span){from, before - 1}, most);
        bool is_whole = rows->len < most;
        from = is_whole ? NEVER : next_beginning(view, time_at(rows, rows->len - 1));
        append_rows(history, rows, true);
        if (is_whole)
            return false;
    }
    return true;
}

static void choose_listed(PageHistory *history, const JobView *view)
{
    guint bad = 0, others = 0;
    for (guint i = history->count; i-- > 0;) {
        PageEntry *entry = &history->entries[i];
        for (guint j = 0; j < view->incidents->len; j++) {
            const Incident *incident = view->incidents->pdata[j];
            entry->is_open |= slot_is_of_incident(entry->slot, incident);
            entry->is_listed |= entry->slot->time == incident->slot;
        }
        if (i < history->first_recent)
            entry->is_listed |= entry->is_open;
        else if (slot_had_trouble(entry->slot))
            entry->is_listed |= bad++ < LISTED_BAD;
        else
            entry->is_listed |= others++ < LISTED_OTHERS;
    }
}

void page_history_load(PageHistory *history, Store *store, const JobView *view, guint most_recent,
                       guint most_older, Time now)
{
    const Job *job = view->job;
    *history = (PageHistory){
        job, store, now, .rows = g_ptr_array_new_with_free_func((GDestroyNotify)slot_free),
        .run_arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    current_load(&history->window, store, job, now);

    /* From the middle of today, so that a change of the clocks cannot tip it into another day. */
    Time noon = zone_day(job->timezone, now).from + DAY / 2;
    Time from = zone_day(job->timezone, noon - (PAGE_DAYS - 1) * DAY).from;
    from = view->slots->len ? MIN(from, time_at(view->slots, 0)) : from;
    GPtrArray *recent = current_slots(&history->window, store, (Span){from, now}, most_recent);
    history->is_cut = recent->len == most_recent;

    bool has_gap = append_older(history, view, recent->len ? time_at(recent, 0) : now, most_older);
    history->first_recent = history->count;
    append_rows(history, recent, has_gap || !history->count);
    choose_listed(history, view);
}

void page_history_clear(PageHistory *history)
{
    window_clear(&history->window);
    g_clear_pointer(&history->entries, g_free);
    g_clear_pointer(&history->rows, g_ptr_array_unref);
    g_clear_pointer(&history->run_arrays, g_ptr_array_unref);
    g_clear_pointer(&history->future_sightings, g_ptr_array_unref);
}

/* Adds to `rows` those of the store, as store_slots() chooses them. `history` owns them. */
static void fetch_rows(PageHistory *history, GPtrArray *rows, Span span, int64_t limit)
{
    GPtrArray *fetched = store_slots(history->store, history->window.record.id, span, limit);
    g_ptr_array_extend(rows, fetched, nullptr, nullptr);
    g_ptr_array_extend_and_steal(history->rows, fetched);
}

/* An entry's row, a few before it, and two after it: the first of those may be a silence. */
static GPtrArray *rows_around(PageHistory *history, guint index)
{
    const PageEntry *entries = history->entries;
    guint first = index, last = index;
    while (index - first < ROWS_BEFORE && !entries[first].follows_gap)
        first--;
    while (last - index < 2 && last + 1 < history->count && !entries[last + 1].follows_gap)
        last++;

    GPtrArray *rows = g_ptr_array_new();
    if (index - first < ROWS_BEFORE)
        fetch_rows(history, rows, (Span){TIME_NONE, entries[first].slot->time - 1},
                   (int64_t)(index - first) - ROWS_BEFORE);
    for (guint i = first; i <= last; i++)
        g_ptr_array_add(rows, (Slot *)entries[i].slot);
    if (last - index < 2)
        fetch_rows(history, rows, (Span){entries[last].slot->time + 1, NEVER}, 2);
    return rows;
}

/* From the row before `slot` to the next that is no silence. */
static Span evidence_span(const Job *job, const GPtrArray *rows, const Slot *slot)
{
    guint index = 0;
    g_ptr_array_find((GPtrArray *)rows, slot, &index);
    Span span = {((const Slot *)rows->pdata[index - (index > 0)])->opens, NEVER};
    if (slot->ordinal == ROW_SILENCE)
        span.from = MIN(span.from, slot->time - job->max_silence);
    for (guint i = rows->len; i-- > index + 1;) {
        const Slot *later = rows->pdata[i];
        if (later->ordinal != ROW_SILENCE)
            span.until = MAX(later->opens, slot->verdict.since + 1);
    }
    return span;
}

/* A real window reaches the present, so its cost would grow with the row's age. */
GPtrArray *page_history_causes(PageHistory *history, guint index)
{
    const Slot *slot = history->entries[index].slot;
    g_autoptr(GPtrArray) rows = rows_around(history, index);
    Span span = evidence_span(history->job, rows, slot);
    g_autoptr(GPtrArray) within = store_sightings(history->store, &history->window, span, 0);
    g_autoptr(GPtrArray) sightings = g_ptr_array_new();
    g_ptr_array_extend(sightings, within, nullptr, nullptr);

    /* One from the future bears on the row in which it was seen. */
    if (!history->future_sightings)
        history->future_sightings = store_sightings(
            history->store, &history->window,
            (Span){history->entries[history->first_recent].slot->time, NEVER}, SIGHTING_FUTURE);
    for (guint i = 0; i < history->future_sightings->len; i++) {
        Observation *seen = history->future_sightings->pdata[i];
        if (seen->what.time >= span.until && seen->seen < span.until)
            g_ptr_array_add(sightings, seen);
    }

    Window around = history->window;
    around.slots = rows;
    around.observations = sightings;
    return causes_of(&around, slot, history->now);
}
