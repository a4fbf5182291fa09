#include "monitor/history/assessment.h"

#include "monitor/judge/plan.h"
#include "monitor/judge/unusual.h"
#include "monitor/store/history.h"
#include "monitor/store/runs.h"

void assessment_gather(Assessment *assessment, const Window *window, Time now)
{
    assessment_clear(assessment);
    timeline_init(&assessment->timeline, window);
    runs_build(&assessment->runs, window, &assessment->timeline, now);
}

void assessment_judge(Assessment *assessment, Store *store, Window *window, Time now)
{
    plan_slots(window, now);
    assessment_gather(assessment, window, now);
    for (Time judged_from = NEVER; window->judged_from < judged_from;) {
        judged_from = window->judged_from;
        Time needed = assessment->runs.needs_from;
        if (needed >= window->record.final_before && needed < judged_from) {
            store_widen(store, window, needed);
            assessment_gather(assessment, window, now);
        }
    }
    if (plan_needs_delays(window))
        store_load_delays(store, window);
    if (unusual_needs_past(window, &assessment->runs))
        store_load_good_runs(store, window);
    assessment->wake = judge(window, &assessment->runs, &assessment->timeline, now);
}

void assessment_clear(Assessment *assessment)
{
    runs_clear(&assessment->runs);
    timeline_clear(&assessment->timeline);
}

void assessment_add_context(Store *store, Window *window, Time time)
{
    g_autoptr(GPtrArray) earlier =
        store_slots(store, window->record.id, (Span){TIME_NONE, time - 1}, -CONTEXT_ROWS);
    Time from = earlier->len ? ((Slot *)earlier->pdata[0])->opens : time;
    if (from < window->loaded_from)
        store_widen(store, window, from);
}
