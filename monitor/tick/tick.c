#include "monitor/tick/tick.h"

#include "monitor/alerts/alarm.h"
#include "monitor/alerts/digest.h"
#include "monitor/report/terminal.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"
#include "probes/survey.h"

/* How long the loss of a database stays on show as an open incident. */
#define MOURNING DAY
#define MOST_COMPLAINTS 5

static void read_sources(const Tick *tick, const ReadOrder *orders, size_t count)
{
    g_autoptr(Survey) survey = survey_new(tick->loop, tick->now, !tick->pretending);
    for (size_t i = 0; i < count; i++)
        survey_add(survey, orders[i].probe, orders[i].cursor, orders[i].horizon, orders[i].reading);
    Progress *progress = progress_start("reading");
    survey_run(survey);
    progress_stop(progress);
}

static int longest_waiting_first(const void *left, const void *right)
{
    return COMPARE((*(Visit *const *)left)->waiting_since, (*(Visit *const *)right)->waiting_since);
}

/* If the time has gone back to before a job was first watched, and the agent's own evidence is
 * later too, it is this clock that is wrong. Believing it would cost the job its history. */
static bool is_ahead_of_clock(const Tick *tick, const JobRecord *record)
{
    Time limit = tick->now + CLOCK_TOLERANCE;
    return record->begin > limit && record->judged > limit &&
           store_last_sign(tick->store, record, NEVER) > limit;
}

/* Takes the config's jobs out of `records`, which leaves those that have been removed. */
static GPtrArray *due_visits(const Tick *tick, GHashTable *records, bool *clock_is_behind)
{
    GPtrArray *visits = g_ptr_array_new_with_free_func((GDestroyNotify)visit_free);
    for (size_t i = 0; i < tick->config->job_count; i++) {
        const Job *job = &tick->config->jobs[i];
        const JobRecord *found = g_hash_table_lookup(records, job->name);
        JobRecord record = found ? *found : (JobRecord){0};
        if (is_ahead_of_clock(tick, &record))
            *clock_is_behind = true;
        else if (tick->all || visit_is_due(job, &record, tick->now))
            g_ptr_array_add(visits, visit_new(tick->store, job, &record, tick->now));
        g_hash_table_remove(records, job->name);
    }
    return visits;
}

/* An incident takes `blind_after` to open, and whoever runs a tick by hand should not have to wait.
 */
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

static void read_all(const Tick *tick, GPtrArray *visits)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_extend(queue, visits, NULL, NULL);
    g_ptr_array_sort(queue, longest_waiting_first);
    g_autoptr(GArray) orders = g_array_new(FALSE, FALSE, sizeof(ReadOrder));
    for (guint i = 0; i < queue->len; i++)
        visit_order_reads(queue->pdata[i], tick->all, tick->now, orders);
    if (orders->len)
        (tick->read ? tick->read : read_sources)(tick, (ReadOrder *)orders->data, orders->len);
    if (tick->complaints)
        complain_of_reads(tick, orders);
}

static void settle_all(const Tick *tick, const PostOffice *office, GPtrArray *visits,
                       int64_t version)
{
    store_begin(tick->store);
    bool was_disturbed = store_version(tick->store) != version;
    for (guint i = 0; i < visits->len; i++) {
        Visit *visit = g_steal_pointer(&visits->pdata[i]);
        if (!was_disturbed || visit_refresh(visit, tick->store))
            visit_settle(visit, office);
        visit_free(visit);
    }
    alarm_stand_down(office);
}

static void retire_jobs(const PostOffice *office, GHashTable *records)
{
    GHashTableIter each;
    void *name, *value;
    for (g_hash_table_iter_init(&each, records); g_hash_table_iter_next(&each, &name, &value);) {
        JobRecord *record = value;
        if (!record->fingerprint)
            continue;
        store_begin(office->store);
        post_closing(office, name, record->id, "it was removed from the config");
        record->fingerprint = 0;
        store_save_job(office->store, name, record);
    }
}

/* A probe that lacks its secret makes its job blind. Nothing else would tell of these. */
static const char *missing_secret(const Config *config)
{
    for (size_t i = 0; i < config->notifier_count; i++)
        if (config->notifiers[i].trouble)
            return config->notifiers[i].trouble;
    return config->ping_trouble;
}

static void report_own_trouble(const Tick *tick, const PostOffice *office, bool clock_is_behind)
{
    g_auto(Watcher) watcher = {0};
    watcher_init(&watcher, office);

    if (tick->config_breakage) {
        g_autofree char *details =
            g_strdup_printf("%s\nThe last good config is in use until this is mended.\n"
                            "More: noshow check",
                            tick->config_breakage);
        watcher_report(&watcher, "config", "its config is broken", details);
    } else {
        watcher_resolve(&watcher, "config", "its config is good again");
    }

    const char *secret = missing_secret(tick->config);
    if (secret)
        watcher_report(&watcher, "secret", "it cannot read a secret that it needs to be heard",
                       secret);
    else
        watcher_resolve(&watcher, "secret", "it can read its secrets again");

    if (clock_is_behind)
        watcher_report(&watcher, "clock", "its clock has gone back to before its jobs began",
                       "They are not watched until it is right.\nMore: timedatectl");
    else
        watcher_resolve(&watcher, "clock", "its clock is right again");

    const Incident *loss = watcher_find(&watcher, "database");
    if (tick->database_loss)
        watcher_report(&watcher, "database", "it has lost its database, and has begun a new one",
                       tick->database_loss);
    else if (loss && tick->now >= loss->opened + MOURNING)
        watcher_resolve(&watcher, "database", "its new database has worked for a day");
}

bool tick_judge(Tick *tick, GError **error)
{
    Store *store = tick->store;
    store_begin_reading(store);
    g_autoptr(GHashTable) records = store_all_jobs(store);
    bool clock_is_behind = false;
    g_autoptr(GPtrArray) visits = due_visits(tick, records, &clock_is_behind);
    int64_t version = store_version(store);
    if (!store_commit(store, error))
        return false;

    const PostOffice office = {store, tick->config, tick->now};
    if (visits->len) {
        read_all(tick, visits);
        settle_all(tick, &office, visits, version);
    }
    retire_jobs(&office, records);
    report_own_trouble(tick, &office, clock_is_behind);
    digest_post_if_due(&office);
    return store_commit(store, error);
}

bool tick_deliver(Tick *tick, GError **error)
{
    const PostOffice office = {tick->store, tick->config, tick->now};
    g_auto(Watcher) watcher = {0};
    watcher_init(&watcher, &office);
    g_autoptr(GPtrArray) unheard = tick->complaints ? NULL : g_ptr_array_new_with_free_func(g_free);
    return courier_run(&watcher, tick->loop, tick->carrier ? tick->carrier : deliver,
                       unheard ? unheard : tick->complaints, &tick->overdue, error);
}
