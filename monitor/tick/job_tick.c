#include "monitor/tick/job_tick.h"

#include "monitor/alerts/notices.h"
#include "monitor/judge/grace.h"
#include "monitor/judge/intake.h"
#include "monitor/judge/plan.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"
#include "monitor/store/runs.h"
#include "monitor/tick/retention.h"

/* A probe that has been failing for the one is tried once in the other. */
constexpr Seconds LONG_FAILURE = HOUR;
constexpr Seconds REST = 15 * MINUTE;

bool job_tick_is_due(const Job *job, const JobRecord *record, Time now)
{
    return record->wake <= now || record->judged > now || record->fingerprint != job->fingerprint;
}

JobTick *job_tick_new(Store *store, const Job *job, const JobRecord *record, Time now)
{
    JobTick *work = g_new0(JobTick, 1);
    work->stored = *record;
    work->next_poll = now + job->poll;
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

static bool must_wait(const ProbeRecord *record, bool all, Time now)
{
    bool is_resting = record->failing_since && now >= record->failing_since + LONG_FAILURE &&
                      now < record->tried_at + REST;
    return now >= record->tried_at && (now < record->not_before || (is_resting && !all));
}

static Time read_horizon(const Window *window, const ProbeRecord *record, Time now)
{
    const Job *job = window->job;
    JobRecord clocks = window->record;
    /* A fleet keeps no history of its own, and reads for members that are yet to come. */
    if (job->is_fleet)
        clocks.horizon =
            MIN(plan_first_horizon(job, now), record->read_at ? record->covers_until : now);
    Time horizon = intake_horizon(job, &clocks, intake_starts_over(record->probe, record), now);
    return record->read_at ? horizon : grace_learning_horizon(job, horizon);
}

void job_tick_order_reads(JobTick *work, bool all, Time now, GArray *orders)
{
    const Window *window = &work->window;
    for (guint id = 0; id < window->probe_count; id++) {
        const ProbeRecord *record = &window->probes[id];
        if (!record->probe || (must_wait(record, all, now) && !rules_changed(work)))
            continue;
        ReadOrder order = {record->probe,
                           intake_starts_over(record->probe, record) ? nullptr : record->cursor,
                           read_horizon(window, record, now), &work->readings[id]};
        reading_init(order.reading);
        order.reading->wants_hints = now >= window->record.overdue_at;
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

bool job_tick_was_read(const JobTick *work, guint probe)
{
    return work->readings[probe].sightings != nullptr;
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
        if (!job_tick_was_read(work, id))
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
        starts_over |= job_tick_was_read(work, id) && !work->readings[id].error &&
                       intake_starts_over(probe, &window->probes[id]);
    }
    if (seen_until == NEVER || (!work->stored.fingerprint && !work->joins))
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
    g_autoptr(Schedule) old = text ? config_schedule_from_text(text, nullptr) : nullptr;
    if (work->stored.final_before < window->record.final_before)
        store_close_rows(store, window->record.id, window->record.final_before);
    else if (old)
        plan_catch_up(window, old, work->stored.schedule_since, now);
}

static void take_in_reading(JobTick *work, Store *store, guint id, Time now)
{
    Window *window = &work->window;
    Reading *reading = &work->readings[id];
    if (!window->probes[id].read_at && !reading->error) {
        g_autoptr(GArray) delays =
            grace_earlier_delays(window->job, reading->sightings, window->record.horizon);
        store_save_earlier_delays(store, window->record.id, delays);
    }
    intake(window, id, reading, now);
    /* The window has what it needs, and a long log's reading is large. */
    g_array_unref(reading->sightings);
    reading->sightings = sightings_new();
}

void job_tick_take_in(JobTick *work, Store *store, Time now)
{
    Window *window = &work->window;
    work->quiet_until = quiet_until(work, now);
    if (!window->record.id)
        store_save_job(store, window->job->name, &window->record);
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

    for (guint id = 0; id < window->probe_count; id++) {
        ProbeRecord *record = &window->probes[id];
        if (job_tick_was_read(work, id))
            take_in_reading(work, store, id, now);
        record->changed |= !record->probe && record->token_expires;
        record->token_expires = record->probe ? record->token_expires : TIME_NONE;
    }
    if (work->quiet_until > now)
        plan_take_in_silence(window);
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

static bool is_troubled(const Window *window)
{
    bool troubled = window->record.unknown_since;
    for (guint i = 0; i < window->incidents->len; i++)
        troubled |= !((Incident *)window->incidents->pdata[i])->resolved;
    for (guint id = 0; id < window->probe_count; id++)
        troubled |= window->probes[id].probe && window->probes[id].failing_since;
    return troubled;
}

/* Only a new incident can be flapping, and only a row that is not fine opens one. */
static bool may_open_incident(const Window *window)
{
    for (guint i = 0; i < window->slots->len; i++) {
        const Slot *slot = window->slots->pdata[i];
        if (slot->verdict.problems & ~slot->told || slot->verdict.state == SLOT_UNKNOWN)
            return true;
    }
    return is_troubled(window);
}

static void save_record(JobTick *work, Store *store, Time wake, Time now)
{
    JobRecord *record = &work->window.record;
    record->fingerprint = work->window.job->fingerprint;
    record->judged = now;
    record->wake = wake;
    store_save_job(store, work->window.job->name, record);
}

void job_tick_save(JobTick *work, Store *store, Time wake, Time now)
{
    store_save_probes(store, &work->window);
    store_save_history(store, &work->window);
    save_record(work, store, wake, now);
}

void job_tick_finish(JobTick *work, const AlertContext *alerting, WindowInspector inspect)
{
    Window *window = &work->window;
    Store *store = alerting->store;
    Time now = alerting->now;
    g_auto(Assessment) assessment = {};
    assessment_judge(&assessment, store, window, now);
    /* What a removal or a reset closed was not resolved by the job. */
    if (work->stored.fingerprint && may_open_incident(window))
        store_load_resolved(store, window->record.id, now - window->job->pace, window->incidents);
    g_autoptr(GArray) notices =
        incidents_update(window, &assessment.timeline, work->quiet_until, now);
    if (inspect)
        inspect(window, now);

    retention_archive(store, window, now);
    store_save_probes(store, window);
    store_save_history(store, window);
    notices_post(alerting, window, &assessment, notices);
    save_incidents(window, store);
    retention_prune(store, window, now);
    save_record(work, store, is_troubled(window) ? now : MIN(assessment.wake, work->next_poll),
                now);
}
