#include "monitor/tick/review.h"

#include "monitor/alerts/causes.h"
#include "monitor/judge/plan.h"
#include "monitor/store/history.h"

void review_ledger(Review *review, Store *store, Ledger *ledger, Time now)
{
    bool must_learn = plan_slots(ledger, now);
    runs_build(&review->runs, ledger, now);
    while (review->runs.needs_from < ledger->judged_from &&
           review->runs.needs_from >= ledger->record.era) {
        Time judged_from = ledger->judged_from;
        store_widen(store, ledger, review->runs.needs_from);
        runs_clear(&review->runs);
        runs_build(&review->runs, ledger, now);
        if (ledger->judged_from >= judged_from)
            break;
    }
    if (must_learn)
        store_load_delays(store, ledger);
    timeline_init(&review->timeline, ledger);
    review->wake = judge(ledger, &review->runs, &review->timeline, now);
}

void review_clear(Review *review)
{
    runs_clear(&review->runs);
    timeline_clear(&review->timeline);
}

void review_add_context(Store *store, Ledger *ledger, Time time)
{
    g_autoptr(GPtrArray) earlier =
        store_slots(store, ledger->record.id, (Span){TIME_NONE, time - 1}, -CAUSE_CONTEXT_ROWS);
    Time from = earlier->len ? ((Slot *)earlier->pdata[0])->opens : time;
    if (from < ledger->loaded_from)
        store_widen(store, ledger, from);
}
