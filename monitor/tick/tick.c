#include "monitor/tick/tick.h"

#include "monitor/alerts/alarm.h"
#include "monitor/alerts/digest.h"
#include "monitor/history/job_list.h"
#include "monitor/report/terminal.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"
#include "monitor/tick/fleet.h"
#include "monitor/tick/own_trouble.h"
#include "probes/read_batch.h"

constexpr int MOST_COMPLAINTS = 5;

static void read_sources(const Tick *tick, const ReadOrder *orders, size_t count)
{
    g_autoptr(ReadBatch) batch = read_batch_new(tick->loop, tick->now, !tick->pretending);
    for (size_t i = 0; i < count; i++)
        read_batch_add(batch, orders[i].probe, orders[i].cursor, orders[i].horizon,
                       orders[i].reading);
    Progress *progress = progress_start("reading");
    read_batch_run(batch);
    progress_stop(progress);
}

static int longest_waiting_first(const void *left, const void *right)
{
    return COMPARE((*(JobTick *const *)left)->waiting_since,
                   (*(JobTick *const *)right)->waiting_since);
}

/* If the time has gone back to before a job was first watched, and the agent's own evidence is
 * later too, it is this clock that is wrong. Believing it would cost the job its history. */
static bool is_ahead_of_clock(const Tick *tick, const JobRecord *record)
{
    Time limit = tick->now + CLOCK_TOLERANCE;
    return record->begin > limit && record->judged > limit &&
           store_last_sign(tick->store, record, NEVER) > limit;
}

typedef struct {
    bool is_due, is_ahead;
} Standing;

/* Takes the record out of `records`, which in the end hold only the jobs that have been removed. */
static JobRecord take_record(const Tick *tick, const Job *job, GHashTable *records,
                             Standing *standing)
{
    const JobRecord *found = g_hash_table_lookup(records, job->name);
    JobRecord record = found ? *found : (JobRecord){};
    g_hash_table_remove(records, job->name);
    standing->is_ahead |= is_ahead_of_clock(tick, &record);
    standing->is_due |= job_tick_is_due(job, &record, tick->now);
    return record;
}

static bool waits_for_poll(const Job *job, const JobRecord *record)
{
    return record->wake == record->judged + job->poll;
}

static bool any_poll_is_due(const Tick *tick, GHashTable *records)
{
    for (size_t i = 0; i < tick->config->job_count; i++) {
        const Job *job = &tick->config->jobs[i];
        const JobRecord *record = g_hash_table_lookup(records, job->name);
        if (record && waits_for_poll(job, record) && record->wake <= tick->now)
            return true;
    }
    return false;
}

/* A fleet is due if any of its members is. A tick that reads costs twice as much as one that does
 * not, so a poll takes along those that are over half due, and from then on they keep in step. */
static GPtrArray *due_jobs(const Tick *tick, GHashTable *records, bool *clock_is_behind)
{
    bool polls = any_poll_is_due(tick, records);
    GPtrArray *due = g_ptr_array_new_with_free_func((GDestroyNotify)job_tick_free);
    for (size_t i = 0; i < tick->config->job_count; i++) {
        const Job *job = &tick->config->jobs[i];
        Standing standing = {tick->all};
        JobRecord record = take_record(tick, job, records, &standing);
        standing.is_due |= polls && !job->is_fleet && waits_for_poll(job, &record) &&
                           record.wake - tick->now < job->poll / 2;
        g_autoptr(GPtrArray) names =
            job->is_fleet ? store_members(tick->store, record.id) : nullptr;
        for (guint j = 0; names && j < names->len; j++) {
            const Job member = job_member(job, names->pdata[j]);
            if (!config_job(tick->config, member.name, nullptr))
                take_record(tick, &member, records, &standing);
        }
        *clock_is_behind |= standing.is_ahead;
        if (standing.is_due && !standing.is_ahead)
            g_ptr_array_add(due, job_tick_new(tick->store, job, &record, tick->now));
    }
    return due;
}

/* An incident takes `blind_after` to open, and whoever runs a tick by hand should not have
 * to wait. */
static void complain_of_reads(const Tick *tick, const GArray *orders)
{
    guint failed = 0;
    for (guint i = 0; i < orders->len; i++) {
        const GError *error = g_array_index(orders, ReadOrder, i).reading->error;
        if (error && ++failed <= MOST_COMPLAINTS)
            g_ptr_array_add(tick->complaints, g_strdup(error->message));
    }
    if (failed > MOST_COMPLAINTS)
        g_ptr_array_add(tick->complaints,
                        g_strdup_printf("%u reads failed in all; see noshow status", failed));
}

static void read_all(const Tick *tick, GPtrArray *due)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_extend(queue, due, nullptr, nullptr);
    g_ptr_array_sort(queue, longest_waiting_first);
    g_autoptr(GArray) orders = g_array_new(FALSE, FALSE, sizeof(ReadOrder));
    for (guint i = 0; i < queue->len; i++)
        job_tick_order_reads(queue->pdata[i], tick->all, tick->now, orders);
    if (orders->len)
        (tick->read ? tick->read : read_sources)(tick, (ReadOrder *)orders->data, orders->len);
    if (tick->complaints)
        complain_of_reads(tick, orders);
}

/* Returns the name of a fleet that has turned members away, or NULL. */
static const char *finish_all(const Tick *tick, const AlertContext *alerting, GPtrArray *due,
                              int64_t version)
{
    store_begin(tick->store);
    bool was_disturbed = store_version(tick->store) != version;
    const char *full_fleet = nullptr;
    for (guint i = 0; i < due->len; i++) {
        g_autoptr(JobTick) work = g_steal_pointer(&due->pdata[i]);
        const Job *job = work->window.job;
        if (was_disturbed && !job_tick_refresh(work, tick->store))
            continue;
        if (job->is_fleet) {
            full_fleet =
                fleet_finish(work, alerting, tick->all, tick->inspect) ? job->name : full_fleet;
            continue;
        }
        job_tick_take_in(work, tick->store, tick->now);
        job_tick_finish(work, alerting, tick->inspect);
    }
    alarm_resolve(alerting);
    return full_fleet;
}

static void retire_jobs(const AlertContext *alerting, GHashTable *records)
{
    GHashTableIter each;
    void *name, *value;
    for (g_hash_table_iter_init(&each, records); g_hash_table_iter_next(&each, &name, &value);) {
        JobRecord *record = value;
        if (!record->fingerprint)
            continue;
        store_begin(alerting->store);
        post_closing(alerting, name, record->id, "it was removed from the config");
        record->fingerprint = 0;
        store_save_job(alerting->store, name, record);
    }
}

/* After a small step back of the clock, time stands still. Otherwise a run that has just passed its
 * limit would be within it again, and be told as resolved. */
static Time time_to_judge_at(GHashTable *records, Time now)
{
    Time latest = now;
    GHashTableIter each;
    void *record;
    for (g_hash_table_iter_init(&each, records); g_hash_table_iter_next(&each, nullptr, &record);) {
        Time judged = ((JobRecord *)record)->judged;
        latest = judged <= now + CLOCK_TOLERANCE ? MAX(latest, judged) : latest;
    }
    return latest;
}

bool tick_judge(Tick *tick, GError **error)
{
    Store *store = tick->store;
    jobs_rename(store, tick->config);
    store_begin_reading(store);
    g_autoptr(GHashTable) records = store_all_jobs(store);
    tick->now = time_to_judge_at(records, tick->now);
    bool clock_is_behind = false;
    g_autoptr(GPtrArray) due = due_jobs(tick, records, &clock_is_behind);
    int64_t version = store_version(store);
    if (!store_commit(store, error))
        return false;

    const AlertContext alerting = {store, tick->config, tick->now};
    const char *full_fleet = nullptr;
    if (due->len) {
        read_all(tick, due);
        full_fleet = finish_all(tick, &alerting, due, version);
    }
    retire_jobs(&alerting, records);
    own_trouble_report(tick, &alerting, clock_is_behind, full_fleet);
    digest_post_if_due(&alerting);
    return store_commit(store, error);
}

bool tick_deliver(Tick *tick, GError **error)
{
    const AlertContext alerting = {tick->store, tick->config, tick->now};
    g_auto(Watcher) watcher = {};
    watcher_init(&watcher, &alerting);
    g_autoptr(GPtrArray) unheard =
        tick->complaints ? nullptr : g_ptr_array_new_with_free_func(g_free);
    return sender_run(&watcher, tick->loop, tick->send ? tick->send : deliver,
                      unheard ? unheard : tick->complaints, &tick->overdue, error);
}
