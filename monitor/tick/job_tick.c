#include "monitor/tick/job_tick.h"

#include "monitor/history/assessment.h"
#include "monitor/judge/intake.h"
#include "monitor/judge/plan.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"
#include "monitor/tick/retention.h"

/* Between reads of a job that is fine, or of a probe that has been failing for long. */
#define REST (15 * MINUTE)
#define LONG_FAILURE HOUR

bool job_tick_is_due(const Job *job, const JobRecord *record, Time now)
{
    return record->wake <= now || record->judged > now || record->fingerprint != job->fingerprint;
}

JobTick *job_tick_new(Store *store, const Job *job, const JobRecord *record, Time now)
{
    JobTick *work = g_new0(JobTick, 1);
    work->stored = *record;
    window_init(&work->window, job, record);
    plan_adopt(job, &work->window.record, now);
    store_load_probes(store, &work->window);

    const Window *window = &work->window;
    work->readings = g_new0(Reading, window->probe_count);
    work->waiting_since = NEVER;
    for (guint id = 0; id < window->probe_count; id++)
        if (window->probes[id].probe)
            work->waiting_since = MIN(work->waiting_since, work->window.probes[id].read_at);
    return work;
}

void job_tick_free(JobTick *work)
{
    if (!work)
        return;
    for (guint id = 0; id < work->window.probe_count; id++)
        reading_clear(&work->readings[id]);
    g_free(work->readings);
    window_clear(&work->window);
    g_free(work);
}

static bool rules_changed(const JobTick *work)
{
    return work->stored.fingerprint != work->window.job->fingerprint;
}

void job_tick_order_reads(JobTick *work, bool all, Time now, GArray *orders)
{
    const Window *window = &work->window;
    for (guint id = 0; id < window->probe_count; id++) {
        const Probe *probe = window->probes[id].probe;
        const ProbeRecord *record = &window->probes[id];
        bool is_resting = record->failing_since && now >= record->failing_since + LONG_FAILURE &&
                          now >= record->tried_at && now < record->tried_at + REST;
        if (!probe || (is_resting && !all && !rules_changed(work)))
            continue;

        bool starts_over = intake_starts_over(probe, record);
        ReadOrder order = {probe, starts_over ? NULL : record->cursor,
                           intake_horizon(window->job, &window->record, starts_over, now),
                           &work->readings[id]};
        reading_init(order.reading);
        order.reading->wants_hints = true;
        g_array_append_val(orders, order);
    }
}

bool job_tick_refresh(JobTick *work, Store *store)
{
    JobRecord fresh = store_find_job(store, work->window.job->name);
    work->window.record.id = fresh.id;
    work->window.record.judged = fresh.judged;
    return fresh.begin == work->stored.begin;
}

static bool was_read(const JobTick *work, guint id)
{
    return work->readings[id].sightings != NULL;
}

/* The earliest time about which anything is new. */
static Time earliest_news(const JobTick *work, Store *store, Time now)
{
    const Window *window = &work->window;
    Time from = MIN(window->record.judged, now);
    /* Rows after `now` may be dropped, and the window must still hold the last one before. */
    if (rules_changed(work) || work->stored.judged > now)
        from =
            MIN(from, now - window->job->early - (rules_changed(work) ? window->job->backfill : 0));

    bool any_sighting = false;
    for (guint id = 0; id < window->probe_count; id++) {
        if (!was_read(work, id))
            continue;
        Time reach = intake_reach(window, id, &work->readings[id], now);
        from = MIN(from, reach);
        any_sighting |= work->readings[id].sightings->len > 0;
    }
    /* A sighting ends the silence that it falls into, however long ago that began. */
    if (any_sighting && window->job->max_silence != NEVER)
        from = store_last_sign(store, &window->record, from);
    return from;
}

/* What a first read, a changed setting or a job's return reveals about the past is not news. */
static Time quiet_until(const JobTick *work, Time now)
{
    const Window *window = &work->window;
    Time seen_until = NEVER;
    bool starts_over = rules_changed(work);
    for (guint id = 0; id < window->probe_count; id++) {
        const Probe *probe = window->probes[id].probe;
        if (probe && window->probes[id].read_at)
            seen_until = MIN(seen_until, window->probes[id].covers_until);
        starts_over |= was_read(work, id) && !work->readings[id].error &&
                       intake_starts_over(probe, &window->probes[id]);
    }
    if (seen_until == NEVER || !work->stored.fingerprint)
        return now + CLOCK_TOLERANCE;
    return starts_over ? seen_until : TIME_NONE;
}

static void change_schedule(JobTick *work, Store *store, Time now)
{
    Window *window = &work->window;
    g_autofree char *text =
        store_replace_schedule(store, window->record.id, window->job->schedule_text);
    if (!work->stored.begin)
        return;

    plan_drop_future(window, now);
    g_autoptr(Schedule) old = text ? config_schedule_from_text(text, NULL) : NULL;
    if (work->stored.era < window->record.era)
        store_close_era(store, window->record.id, window->record.era);
    else if (old)
        plan_catch_up(window, old, work->stored.schedule_since, now);
}

static void take_in(JobTick *work, Store *store, Time now)
{
    Window *window = &work->window;
    store_load_incidents(store, window->record.id, window->incidents);
    store_widen(store, window, earliest_news(work, store, now));

    if (work->stored.judged > now)
        intake_rewind(window, now);
    /* Its incidents were closed when it was removed, so what is still wrong must be told again. */
    for (guint i = 0; !work->stored.fingerprint && i < window->slots->len; i++) {
        Slot *slot = window->slots->pdata[i];
        slot->changed = slot->told;
        slot->told = 0;
    }
    if (work->stored.schedule_fingerprint != window->job->schedule_fingerprint)
        change_schedule(work, store, now);
    if (rules_changed(work))
        intake_forget_switches(window, now);

    for (guint id = 0; id < window->probe_count; id++)
        if (was_read(work, id))
            intake(window, id, &work->readings[id], now);
}

static void post_notices(Window *window, const Runs *runs, const GArray *notices,
                         const AlertContext *alerting)
{
    WordingContext context = {window, runs, .now = alerting->now};
    for (guint id = 0; id < window->probe_count; id++)
        if (window->probes[id].probe)
            context.last_seen[id] = store_last_observation(alerting->store, window, id,
                                                           alerting->now + CLOCK_TOLERANCE);

    for (guint i = 0; i < notices->len; i++) {
        const Notice *notice = &g_array_index(notices, Notice, i);
        if (notice->latest && !notice->subject)
            assessment_add_context(alerting->store, window, notice->latest->time);
        g_auto(Wording) wording = wording_of(&context, notice);
        post_event(
            alerting, notice->incident,
            &(Posting){notice->event, window->job->name, window->job, notice->escalates,
                       .slot = notice->subject ? notice->subject->time : notice->incident->slot,
                       .wording = &wording});
    }
    for (guint id = 0; id < window->probe_count; id++)
        observation_free(context.last_seen[id]);
}

static void save_incidents(const Window *window, Store *store)
{
    for (guint i = 0; i < window->incidents->len; i++) {
        Incident *incident = window->incidents->pdata[i];
        bool left_no_trace = !incident->id && incident->resolved && !incident->told_at;
        if (incident->changed && !left_no_trace)
            store_save_incident(store, window->record.id, incident);
    }
}

static Time next_wake(const Window *window, Time wake, Time now)
{
    bool is_troubled = window->record.unknown_since;
    for (guint i = 0; i < window->incidents->len; i++)
        is_troubled |= !((Incident *)window->incidents->pdata[i])->resolved;
    for (guint id = 0; id < window->probe_count; id++)
        is_troubled |= window->probes[id].probe && window->probes[id].failing_since;
    return is_troubled ? now : MIN(wake, now + REST);
}

void job_tick_finish(JobTick *work, const AlertContext *alerting)
{
    Window *window = &work->window;
    JobRecord *record = &window->record;
    Store *store = alerting->store;
    Time now = alerting->now, quiet = quiet_until(work, now);
    if (!record->id)
        store_save_job(store, window->job->name, record);

    take_in(work, store, now);
    g_auto(Assessment) assessment = {0};
    assessment_judge(&assessment, store, window, now);
    g_autoptr(GArray) notices = incidents_update(window, &assessment.timeline, quiet, now);

    retention_archive(store, window, now);
    store_save_probes(store, window);
    store_save_history(store, window);
    if (notices->len)
        post_notices(window, &assessment.runs, notices, alerting);
    save_incidents(window, store);
    retention_prune(store, window, now);

    record->fingerprint = window->job->fingerprint;
    record->judged = now;
    record->wake = next_wake(window, assessment.wake, now);
    store_save_job(store, window->job->name, record);
}
