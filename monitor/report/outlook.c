#include "monitor/report/outlook.h"

#include "monitor/store/history.h"
#include "monitor/store/jobs.h"
#include "monitor/tick/review.h"

void outlook_load(Ledger *ledger, Store *store, const Job *job, Time now)
{
    JobRecord record = store_find_job(store, job->name);
    ledger_init(ledger, job, &record);
    store_load_probes(store, ledger);
    if (!record.begin || now <= record.judged || now < record.wake ||
        record.schedule_fingerprint != job->schedule_fingerprint)
        return;

    g_auto(Review) review = {0};
    store_widen(store, ledger, record.judged);
    review_ledger(&review, store, ledger, now);
}

GPtrArray *outlook_slots(const Ledger *ledger, Store *store, Span span, int64_t limit)
{
    Span stored = {span.from, MIN(span.until, ledger->judged_from - 1)};
    GPtrArray *slots = store_slots(store, ledger->record.id, stored, -limit);
    for (guint i = 0; i < ledger->slots->len; i++) {
        const Slot *slot = ledger->slots->pdata[i];
        if (slot->time < MAX(span.from, ledger->judged_from) || slot->time > span.until)
            continue;
        Slot *copy = g_memdup2(slot, sizeof *slot);
        copy->reason = g_strdup(slot->reason);
        g_ptr_array_add(slots, copy);
    }
    if (slots->len > limit)
        g_ptr_array_remove_range(slots, 0, slots->len - (guint)limit);
    return slots;
}
