#include "monitor/alerts/reroute.h"

#include "monitor/store/incidents.h"
#include "monitor/store/outbox.h"

typedef struct {
    const Watcher *watcher;
    const GPtrArray *outbox;
    GHashTable *waiting;   /* what each notifier is to get anyway */
    GHashTable *incidents; /* of JobIncident by uid: those that are rerouted */
} Reroute;

static bool is_failing(const Watcher *watcher, const char *notifier)
{
    g_autofree char *subject = g_strconcat(CHANNEL_SUBJECT, notifier, nullptr);
    return watcher_find(watcher, subject);
}

static bool is_gone(const Watcher *watcher, const char *notifier)
{
    return !config_notifier(watcher->alerting->config, notifier, nullptr);
}

static void forget_removed_channels(Watcher *watcher)
{
    for (guint i = 0; i < watcher->incidents->len; i++) {
        const Incident *incident = watcher->incidents->pdata[i];
        const char *notifier = watcher_failing_channel(incident);
        if (notifier && is_gone(watcher, notifier))
            watcher_resolve(watcher, incident->reason,
                            "the failing notifier is no longer in the config");
    }
}

static bool reaches_nobody(const Watcher *watcher, const Incident *incident)
{
    const Config *config = watcher->alerting->config;
    for (size_t i = 0; i < config->notifier_count; i++)
        if (post_was_told(incident, config->notifiers[i].name) &&
            !is_failing(watcher, config->notifiers[i].name))
            return false;
    return true;
}

/* Returns whether it was not there yet. */
static bool note_waiting(GHashTable *waiting, const OutboxEntry *entry)
{
    return g_hash_table_add(
        waiting, g_strdup_printf("%s %d %s", entry->incident, entry->event, entry->notifier));
}

/* Those who get it join the incident's audience, and so hear of its end. */
static bool copy_to_others(const Reroute *reroute, OutboxEntry entry, JobIncident *item,
                           bool to_all)
{
    const AlertContext *alerting = reroute->watcher->alerting;
    bool any = false;
    for (size_t i = 0; i < alerting->config->notifier_count; i++) {
        entry.notifier = (char *)alerting->config->notifiers[i].name;
        if ((!to_all && is_failing(reroute->watcher, entry.notifier)) ||
            !note_waiting(reroute->waiting, &entry))
            continue;
        any = true;
        store_begin(alerting->store);
        store_post(alerting->store, &entry);
        if (item) {
            post_note_told(&item->incident, entry.notifier);
            store_save_incident(alerting->store, item->job_id, &item->incident);
        }
    }
    return any;
}

static bool reroute_entries(const Reroute *reroute, const GPtrArray *incidents)
{
    const Watcher *watcher = reroute->watcher;
    g_autoptr(GHashTable) unheard = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < incidents->len; i++) {
        JobIncident *item = incidents->pdata[i];
        if (item->incident.uid)
            g_hash_table_insert(reroute->incidents, item->incident.uid, item);
        if (item->job && reaches_nobody(watcher, &item->incident))
            g_hash_table_add(unheard, item);
    }

    bool any = false;
    for (guint i = 0; i < reroute->outbox->len; i++) {
        const OutboxEntry *entry = reroute->outbox->pdata[i];
        JobIncident *item =
            entry->incident ? g_hash_table_lookup(reroute->incidents, entry->incident) : nullptr;
        bool has_no_notifier = is_gone(watcher, entry->notifier);
        if (has_no_notifier) {
            any = true;
            store_begin(watcher->alerting->store);
            store_remove_entry(watcher->alerting->store, entry->id);
        }
        if (entry->incident && (has_no_notifier || g_hash_table_contains(unheard, item)))
            any |= copy_to_others(reroute, *entry, item, has_no_notifier);
    }
    return any;
}

GPtrArray *reroute_outbox(Watcher *watcher)
{
    Store *store = watcher->alerting->store;
    forget_removed_channels(watcher);
    g_autoptr(GPtrArray) outbox = store_outbox(store);
    Time oldest = NEVER;
    for (guint i = 0; i < outbox->len; i++) {
        const OutboxEntry *entry = outbox->pdata[i];
        if (is_gone(watcher, entry->notifier) || is_failing(watcher, entry->notifier))
            oldest = MIN(oldest, entry->time);
    }
    if (oldest == NEVER)
        return g_steal_pointer(&outbox);

    g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) by_uid = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < outbox->len; i++)
        if (((OutboxEntry *)outbox->pdata[i])->incident)
            note_waiting(waiting, outbox->pdata[i]);
    g_autoptr(GPtrArray) incidents = store_recent_incidents(store, oldest);
    if (!reroute_entries(&(Reroute){watcher, outbox, waiting, by_uid}, incidents))
        return g_steal_pointer(&outbox);

    /* The audience of noshow's own incidents may have grown. */
    g_ptr_array_set_size(watcher->incidents, 0);
    store_load_incidents(store, WATCHER_ID, watcher->incidents);
    return store_outbox(store);
}
