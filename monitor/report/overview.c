#include "monitor/report/overview.h"

#include "monitor/history/current.h"
#include "monitor/judge/timeline.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/lock.h"
#include "monitor/store/outbox.h"

static void view_free(JobView *view)
{
    for (guint id = 0; id < view->probe_count; id++)
        probe_record_clear(&view->probes[id]);
    g_free(view->probes);
    g_ptr_array_unref(view->slots);
    g_ptr_array_unref(view->incidents);
    g_free(view);
}

static void find_pause(JobView *view, Store *store, int64_t id, Time now)
{
    g_autoptr(GPtrArray) pauses = store_pauses(store, id, now);
    const Interval *pause = pauses->len ? pauses->pdata[0] : nullptr;
    Time resumes = maintenance_end(view->job, now);
    if (resumes && !(pause && pause->from <= now))
        view->pause = (Span){now, resumes};
    else if (pause)
        view->pause = (Span){pause->from, pause->until};
    view->is_paused = view->pause.until && view->pause.from <= now;
}

static JobView *view_of(Overview *overview, Store *store, const Job *job, Time since, int64_t limit)
{
    Time now = overview->now;
    g_auto(Window) window = {};
    current_load(&window, store, job, now);
    overview->last_tick = MAX(overview->last_tick, window.record.judged);

    JobView *view = g_new(JobView, 1);
    *view = (JobView){job, .slots = current_slots(&window, store, (Span){since, now}, limit),
                      .incidents = g_steal_pointer(&window.incidents),
                      .next_slot = job->schedule ? schedule_next(job->schedule, now) : NEVER};
    for (guint i = 0; i < view->slots->len; i++) {
        const Slot *slot = view->slots->pdata[i];
        bool is_ended_silence = slot->ordinal == ROW_SILENCE && slot->verdict.settled;
        if (!view->newest || (slot->verdict.state != SLOT_PENDING && !is_ended_silence))
            view->newest = slot;
    }
    view->id = window.record.id;
    view->probes = g_new(ProbeRecord, job->probe_count);
    for (guint id = 0; id < window.probe_count; id++) {
        if (!window.probes[id].probe)
            continue;
        view->probes[view->probe_count++] = window.probes[id];
        window.probes[id] = (ProbeRecord){};
    }
    if (window.record.id != WATCHER_ID)
        store_load_incidents(store, window.record.id, view->incidents);
    find_pause(view, store, window.record.id, now);
    return view;
}

/* The states are declared from harmless to grave. */
static int badness(const JobView *view)
{
    SlotState state = view->newest ? view->newest->verdict.state : SLOT_PENDING;
    return (view->incidents->len ? SLOT_STATE_COUNT : 0) + (int)MAX(state, SLOT_OK);
}

/* A fleet stays together, in the place of its worst member. The sort is stable. */
static int worst_first(const void *left, const void *right)
{
    const JobView *a = *(JobView *const *)left, *b = *(JobView *const *)right;
    const Job *a_entry = a->job->fleet ? a->job->fleet : a->job,
              *b_entry = b->job->fleet ? b->job->fleet : b->job;
    if (a_entry == b_entry)
        return badness(b) - badness(a);
    return a->rank != b->rank ? b->rank - a->rank : COMPARE(a_entry, b_entry);
}

static void sort_views(GPtrArray *views, const Config *config)
{
    g_autofree int *worst = g_new0(int, config->job_count);
    for (guint i = 0; i < views->len; i++) {
        JobView *view = views->pdata[i];
        view->rank = badness(view);
        if (view->job->fleet)
            worst[view->job->fleet - config->jobs] =
                MAX(worst[view->job->fleet - config->jobs], view->rank);
    }
    for (guint i = 0; i < views->len; i++) {
        JobView *view = views->pdata[i];
        view->rank = view->job->fleet ? worst[view->job->fleet - config->jobs] : view->rank;
    }
    g_ptr_array_sort(views, worst_first);
}

void overview_load(Overview *overview, Store *store, const Config *config, const GPtrArray *jobs,
                   Time since, int64_t limit, Time now)
{
    *overview =
        (Overview){config, now, lock_last_tick(config->database),
                   .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)view_free),
                   .incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free)};
    if (!jobs) {
        job_list_load(&overview->all, store, config);
        jobs = overview->all.jobs;
    }
    for (guint i = 0; i < jobs->len; i++)
        g_ptr_array_add(overview->jobs, view_of(overview, store, jobs->pdata[i], since, limit));
    sort_views(overview->jobs, config);
    overview->is_stale = overview->last_tick < now - STALE_AFTER;

    store_load_incidents(store, WATCHER_ID, overview->incidents);
    g_autoptr(GPtrArray) outbox = store_outbox(store);
    for (guint i = 0; i < outbox->len; i++) {
        const OutboxEntry *entry = outbox->pdata[i];
        if (!entry_is_held(entry, now) && !overview->waiting++)
            overview->waiting_since = entry->time;
    }
}

void overview_clear(Overview *overview)
{
    g_clear_pointer(&overview->jobs, g_ptr_array_unref);
    job_list_clear(&overview->all);
    g_clear_pointer(&overview->incidents, g_ptr_array_unref);
}

bool overview_is_calm(const Overview *overview)
{
    bool calm = !overview->is_stale && !overview->incidents->len;
    for (guint i = 0; i < overview->jobs->len; i++)
        calm &= !((JobView *)overview->jobs->pdata[i])->incidents->len;
    return calm;
}

const char *incident_status(const Incident *incident)
{
    return incident->acked        ? ", acknowledged"
           : !incident->told_at   ? ", held back by a pause"
           : incident->fine_since ? ", fine for now"
                                  : "";
}

const char *probe_status(const ProbeRecord *probe)
{
    return probe->error ? "cannot be read" : "is read only in part";
}
