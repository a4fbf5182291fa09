#include "monitor/tick/visit.h"

#include "monitor/judge/intake.h"
#include "monitor/judge/plan.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"
#include "monitor/tick/review.h"
#include "monitor/tick/upkeep.h"

/* Between reads of a job that is fine, or of a probe that has been failing for long. */
#define REST (15 * MINUTE)
#define LONG_FAILURE HOUR

bool visit_is_due(const Job *job, const JobRecord *record, Time now)
{
    return record->wake <= now || record->judged > now || record->fingerprint != job->fingerprint;
}

Visit *visit_new(Store *store, const Job *job, const JobRecord *record, Time now)
{
    Visit *visit = g_new0(Visit, 1);
    visit->stored = *record;
    ledger_init(&visit->ledger, job, record);
    plan_adopt(job, &visit->ledger.record, now);
    store_load_probes(store, &visit->ledger);

    visit->waiting_since = NEVER;
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        if (job->probes[id])
            visit->waiting_since = MIN(visit->waiting_since, visit->ledger.probes[id].read_at);
    return visit;
}

void visit_free(Visit *visit)
{
    if (!visit)
        return;
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        reading_clear(&visit->readings[id]);
    ledger_clear(&visit->ledger);
    g_free(visit);
}

static bool rules_changed(const Visit *visit)
{
    return visit->stored.fingerprint != visit->ledger.job->fingerprint;
}

void visit_order_reads(Visit *visit, bool all, Time now, GArray *orders)
{
    const Ledger *ledger = &visit->ledger;
    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
        const Probe *probe = ledger->job->probes[id];
        const ProbeRecord *record = &ledger->probes[id];
        bool is_resting = record->failing_since && now >= record->failing_since + LONG_FAILURE &&
                          now >= record->tried_at && now < record->tried_at + REST;
        if (!probe || (is_resting && !all && !rules_changed(visit)))
            continue;

        bool starts_over = intake_starts_over(probe, record);
        ReadOrder order = {probe, starts_over ? NULL : record->cursor,
                           intake_horizon(ledger->job, &ledger->record, starts_over, now),
                           &visit->readings[id]};
        reading_init(order.reading);
        g_array_append_val(orders, order);
    }
}

bool visit_refresh(Visit *visit, Store *store)
{
    JobRecord fresh = store_find_job(store, visit->ledger.job->name);
    visit->ledger.record.id = fresh.id;
    visit->ledger.record.judged = fresh.judged;
    return fresh.begin == visit->stored.begin;
}

static bool was_read(const Visit *visit, ProbeId id)
{
    return visit->readings[id].sightings != NULL;
}

/* The earliest time about which anything is new. */
static Time earliest_news(const Visit *visit, Store *store, Time now)
{
    const Ledger *ledger = &visit->ledger;
    Time from = MIN(ledger->record.judged, now);
    /* Rows after `now` may be dropped, and the window must still hold the last one before. */
    if (rules_changed(visit) || visit->stored.judged > now)
        from = MIN(from,
                   now - ledger->job->early - (rules_changed(visit) ? ledger->job->backfill : 0));

    bool any_sighting = false;
    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
        if (!was_read(visit, id))
            continue;
        Time reach = intake_reach(ledger, id, &visit->readings[id], now);
        from = MIN(from, reach);
        any_sighting |= visit->readings[id].sightings->len > 0;
    }
    /* A sighting ends the silence that it falls into, however long ago that began. */
    if (any_sighting && ledger->job->max_silence != NEVER)
        from = store_last_sign(store, &ledger->record, from);
    return from;
}

/* What a first read, a changed setting or a job's return reveals about the past is not news. */
static Time quiet_until(const Visit *visit, Time now)
{
    const Ledger *ledger = &visit->ledger;
    Time seen_until = NEVER;
    bool starts_over = rules_changed(visit);
    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
        const Probe *probe = ledger->job->probes[id];
        if (probe && ledger->probes[id].read_at)
            seen_until = MIN(seen_until, ledger->probes[id].covers_until);
        starts_over |= was_read(visit, id) && !visit->readings[id].error &&
                       intake_starts_over(probe, &ledger->probes[id]);
    }
    if (seen_until == NEVER || !visit->stored.fingerprint)
        return now + CLOCK_TOLERANCE;
    return starts_over ? seen_until : TIME_NONE;
}

static void change_schedule(Visit *visit, Store *store, Time now)
{
    Ledger *ledger = &visit->ledger;
    g_autofree char *text =
        store_replace_schedule(store, ledger->record.id, ledger->job->schedule_text);
    if (!visit->stored.begin)
        return;

    plan_drop_future(ledger, now);
    g_autoptr(Schedule) old = text ? config_schedule_from_text(text, NULL) : NULL;
    if (visit->stored.era < ledger->record.era)
        store_close_era(store, ledger->record.id, ledger->record.era);
    else if (old)
        plan_catch_up(ledger, old, visit->stored.schedule_since, now);
}

static void take_in(Visit *visit, Store *store, Time now)
{
    Ledger *ledger = &visit->ledger;
    store_load_incidents(store, ledger->record.id, ledger->incidents);
    store_widen(store, ledger, earliest_news(visit, store, now));

    if (visit->stored.judged > now)
        intake_rewind(ledger, now);
    /* Its incidents were closed when it was removed, so what is still wrong must be told again. */
    for (guint i = 0; !visit->stored.fingerprint && i < ledger->slots->len; i++) {
        Slot *slot = ledger->slots->pdata[i];
        slot->changed = slot->told;
        slot->told = 0;
    }
    if (visit->stored.schedule_fingerprint != ledger->job->schedule_fingerprint)
        change_schedule(visit, store, now);
    if (rules_changed(visit))
        intake_forget_switches(ledger, now);

    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        if (was_read(visit, id))
            intake(ledger, id, &visit->readings[id], now);
}

static void post_notices(Ledger *ledger, const Runs *runs, const GArray *notices,
                         const PostOffice *office)
{
    Briefing briefing = {ledger, runs, .now = office->now};
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        if (ledger->job->probes[id])
            briefing.last_seen[id] = store_last_observation(office->store, ledger->record.id, id,
                                                            office->now + CLOCK_TOLERANCE);

    for (guint i = 0; i < notices->len; i++) {
        const Notice *notice = &g_array_index(notices, Notice, i);
        if (notice->latest && !notice->subject)
            review_add_context(office->store, ledger, notice->latest->time);
        g_auto(Wording) wording = wording_of(&briefing, notice);
        post_event(
            office, notice->incident,
            &(Posting){notice->event, ledger->job->name, ledger->job, notice->escalates,
                       .slot = notice->subject ? notice->subject->time : notice->incident->slot,
                       .wording = &wording});
    }
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        observation_free(briefing.last_seen[id]);
}

static void save_incidents(const Ledger *ledger, Store *store)
{
    for (guint i = 0; i < ledger->incidents->len; i++) {
        Incident *incident = ledger->incidents->pdata[i];
        bool left_no_trace = !incident->id && incident->resolved && !incident->told_at;
        if (incident->changed && !left_no_trace)
            store_save_incident(store, ledger->record.id, incident);
    }
}

static Time next_visit(const Ledger *ledger, Time wake, Time now)
{
    bool is_troubled = ledger->record.unknown_since;
    for (guint i = 0; i < ledger->incidents->len; i++)
        is_troubled |= !((Incident *)ledger->incidents->pdata[i])->resolved;
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        is_troubled |= ledger->job->probes[id] && ledger->probes[id].failing_since;
    return is_troubled ? now : MIN(wake, now + REST);
}

void visit_settle(Visit *visit, const PostOffice *office)
{
    Ledger *ledger = &visit->ledger;
    JobRecord *record = &ledger->record;
    Store *store = office->store;
    Time now = office->now, quiet = quiet_until(visit, now);
    if (!record->id)
        store_save_job(store, ledger->job->name, record);

    take_in(visit, store, now);
    g_auto(Review) review = {0};
    review_ledger(&review, store, ledger, now);
    g_autoptr(GArray) notices = incidents_update(ledger, &review.timeline, quiet, now);

    upkeep_shelve(store, ledger, now);
    store_save_probes(store, ledger);
    store_save_history(store, ledger);
    if (notices->len)
        post_notices(ledger, &review.runs, notices, office);
    save_incidents(ledger, store);
    upkeep_prune(store, ledger, now);

    record->fingerprint = ledger->job->fingerprint;
    record->judged = now;
    record->wake = next_visit(ledger, review.wake, now);
    store_save_job(store, ledger->job->name, record);
}
