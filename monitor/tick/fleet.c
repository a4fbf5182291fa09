#include "monitor/tick/fleet.h"

#include <string.h>

#include "monitor/alerts/holding.h"
#include "monitor/judge/intake.h"
#include "monitor/judge/log_habits.h"
#include "monitor/judge/plan.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"

typedef struct {
    JobTick *work; /* the fleet's own, whose probes are still as they were before the read */
    const AlertContext *alerting;
    WindowInspector inspect;
    GHashTable *news; /* by a member's full name: for each probe, an array of Sighting or NULL */
    guint members, turned_away;
    Time overdue_at;
} Fleet;

static void share_out(Fleet *fleet, guint id)
{
    const Window *window = &fleet->work->window;
    GArray *sightings = fleet->work->readings[id].sightings;
    g_autoptr(GString) name = g_string_new(nullptr);
    for (guint i = 0; i < sightings->len; i++) {
        Sighting *sighting = &g_array_index(sightings, Sighting, i);
        if (!sighting->member)
            continue;
        g_string_printf(name, "%s/%s", window->job->name, sighting->member);
        GPtrArray *news = g_hash_table_lookup(fleet->news, name->str);
        if (!news) {
            news = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
            while (news->len < window->probe_count)
                g_ptr_array_add(news, sightings_new());
            g_hash_table_insert(fleet->news, g_strdup(name->str), news);
        }
        g_array_append_val(news->pdata[id], *sighting);
        *sighting = (Sighting){};
    }
    g_array_set_size(sightings, 0);
}

/* A member is left out of a read that only prolongs what was covered, and catches up later. */
static bool concerns_all(const JobTick *work)
{
    for (guint id = 0; id < work->window.probe_count; id++) {
        const ProbeRecord *before = &work->window.probes[id];
        const Reading *reading = &work->readings[id];
        bool moves_coverage =
            reading->covers_from && (reading->covers_from > before->covers_until ||
                                     reading->covers_from < before->covers_from);
        if (job_tick_was_read(work, id) &&
            (reading->error || before->error || reading->gaps ||
             (reading->switches && reading->switches->len) || moves_coverage ||
             intake_starts_over(before->probe, before)))
            return true;
    }
    return false;
}

/* What a member has missed of the fleet's reads held nothing for it. */
static void catch_up(JobTick *member, ProbeRecord *own, const ProbeRecord *shared)
{
    /* A failing source is tried seldom, so a new member must not wait for its own failed read. */
    if (!own->tried_at && !own->error && shared->error) {
        own->error = g_strdup(shared->error);
        own->failing_since = shared->failing_since;
        own->changed = true;
    }
    if (intake_starts_over(shared->probe, shared))
        return;
    if (!own->read_at) {
        own->fingerprint = shared->fingerprint;
        own->covers_from = shared->covers_from;
        own->says_ok_since = own->ends_runs_since = NEVER;
        own->starts_only_until = shared->starts_only_until;
        member->joins = true;
    }
    own->covers_until = MAX(own->covers_until, shared->covers_until);
    own->read_at = shared->read_at;
    own->changed = true;
}

static void hand_out_readings(const Fleet *fleet, JobTick *member, const GPtrArray *news)
{
    const Window *window = &fleet->work->window;
    for (guint own = 0; own < member->window.probe_count; own++) {
        for (guint id = 0; id < window->probe_count; id++) {
            if (!window->probes[id].probe ||
                window->probes[id].probe != member->window.probes[own].probe)
                continue;
            catch_up(member, &member->window.probes[own], &window->probes[id]);
            if (!job_tick_was_read(fleet->work, id))
                continue;
            member->readings[own] = reading_with_sightings(
                &fleet->work->readings[id], news ? g_array_ref(news->pdata[id]) : sightings_new());
            /* What others wrote is no sign that this one's clock is wrong. */
            member->readings[own].changed &= member->readings[own].sightings->len > 0;
            reading_narrow_to_member(&member->readings[own],
                                     member->window.job->name + strlen(window->job->name) + 1);
        }
    }
}

static void tick_member(Fleet *fleet, const Job *job, const JobRecord *record,
                        const GPtrArray *news)
{
    const AlertContext *alerting = fleet->alerting;
    g_autoptr(JobTick) member = job_tick_new(alerting->store, job, record, alerting->now);
    member->next_poll = fleet->work->next_poll;
    hand_out_readings(fleet, member, news);
    job_tick_take_in(member, alerting->store, alerting->now);
    job_tick_finish(member, alerting, fleet->inspect);
    fleet->overdue_at = MIN(fleet->overdue_at, member->window.record.overdue_at);
}

/* Whether every probe has been edited, and has read the time of that sighting again. */
static bool was_read_anew(const Fleet *fleet, Time time)
{
    const Window *window = &fleet->work->window;
    for (guint id = 0; id < window->probe_count; id++) {
        const ProbeRecord *before = &window->probes[id];
        const Reading *reading = &fleet->work->readings[id];
        if (before->probe &&
            (!job_tick_was_read(fleet->work, id) || reading->error || reading->gaps ||
             !intake_starts_over(before->probe, before) || !reading->covers_from ||
             reading->covers_from > time || reading->covers_until < time))
            return false;
    }
    return time >= fleet->alerting->now - window->job->backfill;
}

/* Under an edited `each`, a member's evidence may name it no longer. Its history is kept, and it
 * returns if the edit is undone. */
static bool retire_if_unnamed(const Fleet *fleet, const Job *job, JobRecord *record)
{
    const AlertContext *alerting = fleet->alerting;
    if (record->fingerprint == job->fingerprint)
        return false;
    Time last = store_last_sign(alerting->store, record, NEVER);
    if (!was_read_anew(fleet, last))
        return false;
    post_closing(alerting, job->name, record->id, "the evidence no longer names it");
    record->retired = last - 1;
    record->fingerprint = 0;
    store_save_job(alerting->store, job->name, record);
    return true;
}

static void tick_members(Fleet *fleet, bool all)
{
    const AlertContext *alerting = fleet->alerting;
    const Window *window = &fleet->work->window;
    g_autoptr(GPtrArray) names = store_members(alerting->store, window->record.id);
    for (guint i = 0; i < names->len; i++) {
        const Job job = job_member(window->job, names->pdata[i]);
        if (config_job(alerting->config, job.name, nullptr))
            continue;
        JobRecord record = store_find_job(alerting->store, job.name);
        const GPtrArray *news = g_hash_table_lookup(fleet->news, job.name);
        if (!news && retire_if_unnamed(fleet, &job, &record))
            continue;
        if (all || news || job_tick_is_due(&job, &record, alerting->now))
            tick_member(fleet, &job, &record, news);
        else
            fleet->overdue_at = MIN(fleet->overdue_at, record.overdue_at);
        g_hash_table_remove(fleet->news, job.name);
        fleet->members++;
    }
}

static Time last_sign_in(const GPtrArray *news, Time now)
{
    Time last = TIME_NONE;
    for (guint id = 0; id < news->len; id++) {
        const GArray *sightings = news->pdata[id];
        for (guint i = 0; i < sightings->len; i++) {
            const Sighting *sighting = &g_array_index(sightings, Sighting, i);
            if (!(sighting->flags & SIGHTING_HINTS) && sighting->time <= now + CLOCK_TOLERANCE)
                last = MAX(last, MAX(sighting_moment(sighting), sighting->day_end));
        }
    }
    return last;
}

/* Who last ran before this has left. If all of a fleet has died, it is counted from the fleet's
 * end. */
static Time membership_horizon(const Fleet *fleet)
{
    const Job *job = fleet->work->window.job;
    Time now = fleet->alerting->now, alive_at = fleet->members ? now : TIME_NONE;
    GHashTableIter each;
    void *news;
    for (g_hash_table_iter_init(&each, fleet->news); g_hash_table_iter_next(&each, nullptr, &news);)
        alive_at = MAX(alive_at, MIN(last_sign_in(news, now), now));
    return plan_first_horizon(job, alive_at ? alive_at : now) - job->early -
           (job->max_silence == NEVER ? 0 : job->max_silence);
}

static void admit(Fleet *fleet, const char *name, const GPtrArray *news, Time horizon)
{
    Store *store = fleet->alerting->store;
    Time now = fleet->alerting->now;
    const Window *window = &fleet->work->window;
    const Job job = job_member(window->job, name);
    JobRecord record = store_find_job(store, name);
    if (config_job(fleet->alerting->config, name, nullptr) ||
        last_sign_in(news, now) <= MAX(record.retired, horizon))
        return;
    if (fleet->members >= MOST_MEMBERS) {
        fleet->turned_away++;
        return;
    }

    record.fleet = window->record.id;
    record.joined = now;
    record.horizon =
        record.begin ? record.horizon : record.retired; /* what it missed since does not count */
    record.retired = TIME_NONE;
    store_save_job(store, name, &record);
    store_join_fleet(store, &record);

    store_copy_switches(store, window->record.id, &record, now);
    tick_member(fleet, &job, &record, news);
    fleet->members++;
}

static void admit_newcomers(Fleet *fleet)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(fleet->news), (GCompareFunc)g_strcmp0);
    Time horizon = names ? membership_horizon(fleet) : TIME_NONE;
    for (const GList *name = names; name; name = name->next)
        admit(fleet, name->data, g_hash_table_lookup(fleet->news, name->data), horizon);
}

/* The fleet's own rows, if it had any, end here. */
static void save_without_judging(const Fleet *fleet)
{
    const AlertContext *alerting = fleet->alerting;
    Window *window = &fleet->work->window;
    JobRecord *record = &window->record;
    if (window->slots->len || window->incidents->len) {
        store_close_rows(alerting->store, record->id, NEVER);
        post_closing(alerting, window->job->name, record->id, "its members are watched now");
    }
    record->final_before = record->horizon = record->begin = alerting->now;
    record->overdue_at = fleet->overdue_at;
    job_tick_save(fleet->work, alerting->store, fleet->work->next_poll, alerting->now);
}

guint fleet_finish(JobTick *work, const AlertContext *alerting, bool all, WindowInspector inspect)
{
    Window *window = &work->window;
    g_autoptr(GHashTable) news =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    Fleet fleet = {work, alerting, inspect, news, .overdue_at = NEVER};
    if (!window->record.id)
        store_save_job(alerting->store, window->job->name, &window->record);
    if (work->stored.judged > alerting->now)
        holding_forget_rounds(alerting, window->job);
    /* All members are polled at the same tick, or some member would be due at every one. */
    if (!job_tick_is_due(window->job, &work->stored, alerting->now))
        work->next_poll = MIN(work->next_poll, work->stored.wake);

    /* If the log as a whole records only starts, so does a newcomer. */
    g_autofree ProbeRecord *whole = g_memdup2(window->probes, window->probe_count * sizeof *whole);
    for (guint id = 0; id < window->probe_count; id++) {
        if (!job_tick_was_read(work, id) || work->readings[id].error)
            continue;
        log_habits_learn(window, &whole[id], &work->readings[id], 0,
                         intake_starts_over(whole[id].probe, &whole[id]));
        share_out(&fleet, id);
    }
    tick_members(&fleet, all || concerns_all(work));
    admit_newcomers(&fleet);

    guint probe_count = window->probe_count;
    job_tick_take_in(work, alerting->store, alerting->now);
    for (guint id = 0; id < probe_count; id++) {

        window->probes[id].starts_only_until = whole[id].starts_only_until;
    }
    if (fleet.members)
        save_without_judging(&fleet);
    else
        job_tick_finish(work, alerting, inspect);
    return fleet.turned_away;
}
