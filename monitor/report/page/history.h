/* The part of one job's history that the page shows. */
#pragma once

#include "monitor/report/overview.h"

constexpr int PAGE_DAYS = 30;

typedef struct {
    const Slot *slot;
    const RunRecord *runs;
    guint run_count;
    bool follows_gap; /* the entry before it, if any, may not be the row before it */
    bool is_open;     /* an open incident is about it */
    bool is_listed;   /* it gets a line with its reason, so a link may lead to it */
} PageEntry;

typedef struct {
    const Job *job;
    Store *store;
    Time now;

    PageEntry *entries; /* oldest first */
    guint count;
    guint first_recent; /* those before it are older rows of open incidents */
    bool is_cut;        /* the last PAGE_DAYS may hold more rows */

    /* Private. */
    Window window;
    GPtrArray *rows, *run_arrays;
    GPtrArray *future_sightings; /* loaded when first needed */
} PageHistory;

/* Takes at most `most_recent` of the rows of the last PAGE_DAYS, and at most `most_older` from
 * the beginning of each open incident. The view's own rows count as recent whatever their age. */
void page_history_load(PageHistory *history, Store *store, const JobView *view, guint most_recent,
                       guint most_older, Time now);
void page_history_clear(PageHistory *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageHistory, page_history_clear)

/* What `noshow explain` gives as an entry's likely causes, in an array that owns them. */
GPtrArray *page_history_causes(PageHistory *history, guint index);

/* Whether anything went wrong in it, even if that has been mended since. */
bool slot_had_trouble(const Slot *slot);
bool slot_is_of_incident(const Slot *slot, const Incident *incident);
