#include "monitor/tick/review.h"

#include "monitor/alerts/causes.h"
#include "monitor/judge/plan.h"
#include "monitor/store/history.h"

void review_gather(Review *review, const Ledger *ledger, Time now)
{
    review_clear(review);
    timeline_init(&review->timeline, ledger);
    runs_build(&review->runs, ledger, &review->timeline, now);
}

void review_ledger(Review *review, Store *store, Ledger *ledger, Time now)
{
    plan_slots(ledger, now);
    review_gather(review, ledger, now);
    for (Time judged_from = NEVER; ledger->judged_from < judged_from;) {
        judged_from = ledger->judged_from;
        Time needed = review->runs.needs_from;
        if (needed >= ledger->record.era && needed < judged_from) {
            store_widen(store, ledger, needed);
            review_gather(review, ledger, now);
        }
    }
    if (plan_needs_delays(ledger))
        store_load_delays(store, ledger);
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
