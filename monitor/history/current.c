#include "monitor/history/current.h"

#include "monitor/history/assessment.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"

void current_load(Window *window, Store *store, const Job *job, Time now)
{
    JobRecord record = store_find_job(store, job->name);
    window_init(window, job, &record);
    store_load_probes(store, window);
    if (!record.begin || now <= record.judged || now < record.wake ||
        record.schedule_fingerprint != job->schedule_fingerprint)
        return;

    g_auto(Assessment) assessment = {};
    store_widen(store, window, record.judged);
    assessment_judge(&assessment, store, window, now);
}

GPtrArray *current_slots(const Window *window, Store *store, Span span, int64_t limit)
{
    Span stored = {span.from, MIN(span.until, window->judged_from - 1)};
    GPtrArray *slots = store_slots(store, window->record.id, stored, -limit);
    for (guint i = 0; i < window->slots->len; i++) {
        const Slot *slot = window->slots->pdata[i];
        if (slot->time < MAX(span.from, window->judged_from) || slot->time > span.until)
            continue;
        g_ptr_array_add(slots, slot_copy(slot));
    }
    if (slots->len > limit)
        g_ptr_array_remove_range(slots, 0, slots->len - (guint)limit);
    return slots;
}
