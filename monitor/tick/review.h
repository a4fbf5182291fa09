/* Judges a ledger, fetching from the store whatever more that turns out to need. It writes nothing,
 * so commands use it too, to say what a tick would make of the time since the last one. */
#pragma once

#include "monitor/judge/judge.h"
#include "monitor/store/store.h"

typedef struct {
    Runs runs;
    Timeline timeline;
    Time wake;
} Review;

/* `review` starts zeroed. The first only builds its runs and timeline. */
void review_gather(Review *review, const Ledger *ledger, Time now);
void review_ledger(Review *review, Store *store, Ledger *ledger, Time now);
void review_clear(Review *review);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

/* Widens the window to hold a few rows before `time`, for finding causes. */
void review_add_context(Store *store, Ledger *ledger, Time time);
