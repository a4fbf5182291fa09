#include "monitor/alerts/holding.h"

#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"
#include "monitor/store/outbox.h"

static char *round_name(const Job *fleet, Kind kind, Event event, bool escalates)
{
    return g_strdup_printf("round %d %d %d %s", kind, event, escalates, fleet->name);
}

/* After one member of a fleet, the same event of the others waits for the next round. Rounds are
 * `pace` apart, and the time of the last or the next is kept as a fact. */
Time holding_due_time(const AlertContext *alerting, Kind kind, const Posting *posting)
{
    const Job *job = posting->job;
    if (!job || !job->fleet || !job->pace)
        return TIME_NONE;
    g_autofree char *name = round_name(job->fleet, kind, posting->event, posting->escalates);
    Time now = alerting->now, round = store_fact(alerting->store, name);
    Time due = now >= round + job->pace ? now : round >= now ? round : round + job->pace;
    store_set_fact(alerting->store, name, due);
    return due;
}

void holding_forget_rounds(const AlertContext *alerting, const Job *fleet)
{
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        for (Event event = 0; event <= EVENT_RESOLVED; event++)
            for (int escalates = 0; escalates < 2; escalates++) {
                g_autofree char *name = round_name(fleet, kind, event, escalates);
                store_set_fact(alerting->store, name, TIME_NONE);
            }
}

static bool had_to_wait(const OutboxEntry *entry)
{
    return entry->due > entry->time;
}

static bool is_paused(const AlertContext *alerting, const char *job)
{
    g_autoptr(GPtrArray) pauses =
        store_pauses(alerting->store, store_find_job(alerting->store, job).id, alerting->now);
    return pauses->len && ((Interval *)pauses->pdata[0])->from <= alerting->now;
}

/* A pause that began while it was held holds it further. */
static bool is_ready(const AlertContext *alerting, const OutboxEntry *entry)
{
    return !entry_is_held(entry, alerting->now) &&
           (!had_to_wait(entry) || entry->event == EVENT_RESOLVED ||
            !is_paused(alerting, entry->job));
}

static bool is_held_reminder(const OutboxEntry *entry)
{
    return entry->event == EVENT_REMINDER && had_to_wait(entry);
}

/* An `ack` cancels a reminder that is being held. Returns the ids of such incidents. */
static GHashTable *acknowledged(Store *store, const GPtrArray *outbox)
{
    GHashTable *uids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    Time since = NEVER;
    for (guint i = 0; i < outbox->len; i++)
        if (is_held_reminder(outbox->pdata[i]))
            since = MIN(since, ((OutboxEntry *)outbox->pdata[i])->time);
    g_autoptr(GPtrArray) incidents = since < NEVER ? store_recent_incidents(store, since) : nullptr;
    for (guint i = 0; incidents && i < incidents->len; i++) {
        const Incident *incident = &((JobIncident *)incidents->pdata[i])->incident;
        if (incident->acked && incident->uid)
            g_hash_table_add(uids, g_strdup(incident->uid));
    }
    return uids;
}

/* The entries about one kind of trouble of one member go out together, or the channel would hear
 * what is no longer so. But an opening waits for its own round, and so does the recovery
 * before it. */
typedef struct {
    int64_t last_ready_opening;
    bool has_held_opening; /* after that one */
    bool any_ready;
} Thread;

static Thread *thread_of(GHashTable *threads, const OutboxEntry *entry)
{
    g_autofree char *name = g_strdup_printf("%d %s %s", entry->kind, entry->job, entry->notifier);
    Thread *thread = g_hash_table_lookup(threads, name);
    if (!thread)
        g_hash_table_insert(threads, g_steal_pointer(&name), thread = g_new0(Thread, 1));
    return thread;
}

void holding_leave_out(const AlertContext *alerting, GPtrArray *outbox)
{
    g_autoptr(GHashTable) threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) acked = acknowledged(alerting->store, outbox);
    g_autofree Thread **thread_at = g_new0(Thread *, outbox->len);
    for (guint i = 0; i < outbox->len; i++) {
        const OutboxEntry *entry = outbox->pdata[i];
        Thread *thread = thread_at[i] = entry->job ? thread_of(threads, entry) : nullptr;
        if (!thread)
            continue;
        bool ready = is_ready(alerting, entry);
        thread->any_ready |= ready;
        if (entry->event == EVENT_OPENED) {
            thread->has_held_opening = !ready;
            thread->last_ready_opening = ready ? entry->id : thread->last_ready_opening;
        }
    }

    guint kept = 0;
    for (guint i = 0; i < outbox->len; i++) {
        const Thread *thread = thread_at[i];
        OutboxEntry *entry = outbox->pdata[i];
        if (is_held_reminder(entry) && g_hash_table_contains(acked, entry->incident)) {
            store_begin(alerting->store);
            store_remove_entry(alerting->store, entry->id);
            continue;
        }
        if (thread && entry->id > thread->last_ready_opening &&
            (thread->has_held_opening || !thread->any_ready))
            continue;
        outbox->pdata[i] = outbox->pdata[kept];
        outbox->pdata[kept++] = entry;
    }
    g_ptr_array_set_size(outbox, (gint)kept);
}
