#include "monitor/alerts/sender.h"

#include "base/text.h"
#include "monitor/alerts/compose.h"
#include "monitor/alerts/holding.h"
#include "monitor/alerts/reroute.h"
#include "monitor/store/incidents.h"

/* A service that asks for a longer rest is tried again all the same. */
constexpr Seconds LONGEST_REST = HOUR;
/* How long a service that forgets goes on being told that an incident is resolved. */
constexpr Seconds RESOLVED_REPEAT = 5 * MINUTE;

typedef struct {
    const Notifier *notifier;
    ChannelRecord channel;
    GPtrArray *entries; /* borrowed from the outbox, then made up from `standing` */
    guint waiting;      /* how many are from the outbox */
    GArray *standing;
    Composition composition;
} Batch;

/* All else of such an entry is borrowed from its incident. */
static void standing_clear(OutboxEntry *entry)
{
    g_free(entry->page_link);
}

static void batch_clear(Batch *batch)
{
    composition_clear(&batch->composition);
    channel_record_clear(&batch->channel);
    g_clear_pointer(&batch->entries, g_ptr_array_unref);
    g_clear_pointer(&batch->standing, g_array_unref);
}

static void add_standing(Batch *batch, const Config *config, const GPtrArray *incidents)
{
    batch->standing = g_array_new(FALSE, FALSE, sizeof(OutboxEntry));
    g_array_set_clear_func(batch->standing, (GDestroyNotify)standing_clear);
    for (guint i = 0; i < incidents->len; i++) {
        const JobIncident *item = incidents->pdata[i];
        const Incident *incident = &item->incident;
        OutboxEntry entry = {.incident = incident->uid,
                             .job = item->job,
                             .kind = incident->kind,
                             .event = incident->resolved ? EVENT_RESOLVED : EVENT_REMINDER,
                             .slot = incident->slot,
                             .opened = incident->opened,
                             .summary = incident->summary,
                             .details = incident->details,
                             .link = incident->link};
        if (!post_was_told(incident, batch->notifier->name))
            continue;
        entry.page_link = post_page_link(config, item->job, incident->slot);
        g_array_append_val(batch->standing, entry);
    }
    for (guint i = 0; i < batch->standing->len; i++)
        g_ptr_array_add(batch->entries, &g_array_index(batch->standing, OutboxEntry, i));
}

/* Returns whether there is anything to send now. */
static bool prepare(Batch *batch, const AlertContext *alerting, const GPtrArray *outbox,
                    GPtrArray **incidents)
{
    const Notifier *notifier = batch->notifier;
    batch->entries = g_ptr_array_new();
    for (guint i = 0; i < outbox->len; i++)
        if (g_str_equal(((OutboxEntry *)outbox->pdata[i])->notifier, notifier->name))
            g_ptr_array_add(batch->entries, outbox->pdata[i]);
    batch->waiting = batch->entries->len;

    if (notifier->kind->forgets) {
        *incidents = *incidents
                         ? *incidents
                         : store_recent_incidents(alerting->store, alerting->now - RESOLVED_REPEAT);
        add_standing(batch, alerting->config, *incidents);
    }
    if (!batch->entries->len)
        return false;

    batch->channel = store_channel(alerting->store, notifier->name);
    Time retry_at = batch->channel.retry_at;
    if (retry_at > alerting->now && retry_at <= alerting->now + LONGEST_REST)
        return false;

    /* A database that cannot record this could not record the delivery either, and the same
     * message would go out every minute. */
    batch->channel.tried_at = alerting->now;
    store_begin(alerting->store);
    store_save_channel(alerting->store, &batch->channel);
    compose(&batch->composition, batch->entries, alerting->now);
    return true;
}

static void report_failure(Watcher *watcher, const Batch *batch, const char *subject)
{
    const ChannelRecord *channel = &batch->channel;
    g_autofree char *problem = g_strdup_printf("alerts are not reaching “%s”", channel->notifier);
    g_autofree char *details = g_strdup_printf(
        "%s\nThey are kept, and tried again every minute.\nMore: noshow check --notify",
        channel->error);
    watcher_report(watcher, subject, problem, details);
}

/* What one service will never take may have reached nobody else. */
static void report_dropped(Watcher *watcher, const Delivery *delivery)
{
    const char *name = delivery->notifier->name;
    g_autofree char *subject = g_strconcat("rejections by ", name, nullptr);
    g_autofree char *problem =
        g_strdup_printf("“%s” rejected %zu alert%s for good", name, delivery->alerts_dropped,
                        plural((gint64)delivery->alerts_dropped));
    g_autofree char *news = g_strdup_printf("“%s” takes all alerts again", name);
    if (delivery->alerts_dropped)
        watcher_report(watcher, subject, problem, "More: noshow status");
    else if (delivery->delivered && watcher_find(watcher, subject) &&
             watcher->alerting->now >= watcher_find(watcher, subject)->opened + HOUR)
        watcher_resolve(watcher, subject, news);
}

static void record_result(Watcher *watcher, Batch *batch, Delivery *delivery)
{
    Store *store = watcher->alerting->store;
    Time now = watcher->alerting->now;
    size_t taken =
        MIN(batch->waiting, delivery->delivered ? batch->waiting : delivery->alerts_accepted);
    for (guint i = 0; i < taken; i++)
        store_remove_entry(store, ((OutboxEntry *)batch->entries->pdata[i])->id);

    ChannelRecord *channel = &batch->channel;
    g_free(channel->error);
    channel->error = g_steal_pointer(&delivery->error);
    channel->retry_at =
        delivery->retry_after ? now + MIN(delivery->retry_after, LONGEST_REST) : TIME_NONE;
    bool is_working = delivery->delivered || taken;
    channel->failing_since = is_working               ? TIME_NONE
                             : channel->failing_since ? MIN(channel->failing_since, now)
                                                      : now;
    store_save_channel(store, channel);

    g_autofree char *subject = g_strconcat(CHANNEL_SUBJECT, channel->notifier, nullptr);
    g_autofree char *news = g_strdup_printf("alerts are reaching “%s” again", channel->notifier);
    if (is_working)
        watcher_resolve(watcher, subject, news);
    else if (delivery->permanent || now >= channel->failing_since + OVERDUE)
        report_failure(watcher, batch, subject);
    report_dropped(watcher, delivery);
    batch->waiting -= (guint)taken;
    g_ptr_array_remove_range(batch->entries, 0, (guint)taken);
}

static void check_waiting(const Batch *batch, Time now, GPtrArray *complaints, bool *overdue)
{
    if (!batch->waiting)
        return;
    for (guint i = 0; i < batch->waiting; i++) {
        const OutboxEntry *entry = batch->entries->pdata[i];
        *overdue |= now >= MAX(entry->time, entry->due) + OVERDUE;
    }
    g_ptr_array_add(complaints,
                    g_strdup_printf("%u alert%s for “%s” still waiting: %s", batch->waiting,
                                    plural(batch->waiting), batch->notifier->name,
                                    batch->channel.error ? batch->channel.error
                                                         : "more follow at the next tick"));
}

bool sender_run(Watcher *watcher, TransferLoop *loop, SendFunction send, GPtrArray *complaints,
                bool *overdue, GError **error)
{
    const AlertContext *alerting = watcher->alerting;
    size_t count = alerting->config->notifier_count, ready = 0;
    g_autoptr(GPtrArray) outbox = reroute_outbox(watcher);
    holding_leave_out(alerting, outbox);
    g_autoptr(GPtrArray) incidents = nullptr;
    g_autofree Batch *batches = g_new0(Batch, count);
    g_autofree Delivery *deliveries = g_new0(Delivery, count);

    for (size_t i = 0; i < count; i++) {
        batches[i].notifier = &alerting->config->notifiers[i];
        if (prepare(&batches[i], alerting, outbox, &incidents))
            deliveries[ready++] = (Delivery){batches[i].notifier, &batches[i].composition.message};
    }

    if (store_commit(alerting->store, nullptr) && ready) {
        send(loop, deliveries, ready);
        store_begin(alerting->store);
        for (size_t i = 0; i < ready; i++)
            record_result(watcher, &batches[deliveries[i].notifier - alerting->config->notifiers],
                          &deliveries[i]);
    }
    for (size_t i = 0; i < count; i++) {
        check_waiting(&batches[i], alerting->now, complaints, overdue);
        batch_clear(&batches[i]);
    }
    return store_commit(alerting->store, error);
}

void sender_print(const AlertContext *alerting)
{
    g_autoptr(GPtrArray) outbox = store_outbox(alerting->store);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < outbox->len; i++)
        if (g_hash_table_add(seen, ((OutboxEntry *)outbox->pdata[i])->summary))
            g_ptr_array_add(entries, outbox->pdata[i]);
    if (!entries->len)
        return;

    g_auto(Composition) composition = {};
    compose(&composition, entries, alerting->now);
    Delivery delivery = {&stdout_notifier, &composition.message};
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    deliver(loop, &delivery, 1);
    g_free(delivery.error);
}
