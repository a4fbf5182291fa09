#include "monitor/alerts/courier.h"

#include <string.h>

#include "base/text.h"
#include "monitor/alerts/compose.h"
#include "monitor/store/incidents.h"

/* A service that asks for a longer rest is tried again all the same. */
#define LONGEST_REST HOUR
/* How long a service that forgets goes on being told that an incident is resolved. */
#define ECHO (5 * MINUTE)

typedef struct {
    const Notifier *notifier;
    ChannelRecord channel;
    GPtrArray *letters; /* borrowed from the outbox, then made up from `standing` */
    guint waiting;      /* how many are from the outbox */
    GArray *standing;
    Composition composition;
} Round;

static void round_clear(Round *round)
{
    composition_clear(&round->composition);
    channel_record_clear(&round->channel);
    g_clear_pointer(&round->letters, g_ptr_array_unref);
    g_clear_pointer(&round->standing, g_array_unref);
}

/* What waited for a notifier that has been renamed or removed goes to all that there are now. */
static bool forward_strays(const PostOffice *office, const GPtrArray *outbox)
{
    const Config *config = office->config;
    bool any = false;
    for (guint i = 0; i < outbox->len; i++) {
        Letter letter = *(Letter *)outbox->pdata[i];
        if (config_notifier(config, letter.notifier, NULL))
            continue;
        any = true;
        store_begin(office->store);
        store_remove_letter(office->store, letter.id);
        for (size_t j = 0; j < config->notifier_count && letter.incident; j++) {
            letter.notifier = (char *)config->notifiers[j].name;
            store_post(office->store, &letter);
        }
    }
    return any;
}

static void add_standing(Round *round, const GPtrArray *incidents)
{
    round->standing = g_array_new(FALSE, FALSE, sizeof(Letter));
    for (guint i = 0; i < incidents->len; i++) {
        const JobIncident *item = incidents->pdata[i];
        const Incident *incident = &item->incident;
        Letter letter = {.incident = incident->uid,
                         .job = item->job,
                         .kind = incident->kind,
                         .event = incident->resolved ? EVENT_RESOLVED : EVENT_REMINDER,
                         .slot = incident->slot,
                         .opened = incident->opened,
                         .summary = incident->summary,
                         .details = incident->details};
        if (post_was_told(incident, round->notifier->name))
            g_array_append_val(round->standing, letter);
    }
    for (guint i = 0; i < round->standing->len; i++)
        g_ptr_array_add(round->letters, &g_array_index(round->standing, Letter, i));
}

/* Returns whether there is anything to send now. */
static bool prepare(Round *round, const PostOffice *office, const GPtrArray *outbox,
                    GPtrArray **incidents)
{
    const Notifier *notifier = round->notifier;
    round->letters = g_ptr_array_new();
    for (guint i = 0; i < outbox->len; i++)
        if (g_str_equal(((Letter *)outbox->pdata[i])->notifier, notifier->name))
            g_ptr_array_add(round->letters, outbox->pdata[i]);
    round->waiting = round->letters->len;

    if (notifier->kind->forgets) {
        *incidents =
            *incidents ? *incidents : store_recent_incidents(office->store, office->now - ECHO);
        add_standing(round, *incidents);
    }
    if (!round->letters->len)
        return false;

    round->channel = store_channel(office->store, notifier->name);
    Time retry_at = round->channel.retry_at;
    if (retry_at > office->now && retry_at <= office->now + LONGEST_REST)
        return false;

    /* A database that cannot record this could not record the delivery either, and the same
     * message would go out every minute. */
    round->channel.tried_at = office->now;
    store_begin(office->store);
    store_save_channel(office->store, &round->channel);
    compose(&round->composition, round->letters, office->now);
    return true;
}

static void report_failure(Watcher *watcher, const Round *round, const char *subject)
{
    const ChannelRecord *channel = &round->channel;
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
    g_autofree char *subject = g_strconcat("rejections by ", name, NULL);
    g_autofree char *problem =
        g_strdup_printf("“%s” rejected %zu alert%s for good", name, delivery->alerts_dropped,
                        plural((gint64)delivery->alerts_dropped));
    g_autofree char *news = g_strdup_printf("“%s” takes all alerts again", name);
    if (delivery->alerts_dropped)
        watcher_report(watcher, subject, problem, "More: noshow status");
    else if (delivery->delivered && watcher_find(watcher, subject) &&
             watcher->office->now >= watcher_find(watcher, subject)->opened + HOUR)
        watcher_resolve(watcher, subject, news);
}

static void record_result(Watcher *watcher, Round *round, Delivery *delivery)
{
    Store *store = watcher->office->store;
    Time now = watcher->office->now;
    size_t taken =
        MIN(round->waiting, delivery->delivered ? round->waiting : delivery->alerts_accepted);
    for (guint i = 0; i < taken; i++)
        store_remove_letter(store, ((Letter *)round->letters->pdata[i])->id);

    ChannelRecord *channel = &round->channel;
    g_free(channel->error);
    channel->error = g_steal_pointer(&delivery->error);
    channel->retry_at =
        delivery->retry_after ? now + MIN(delivery->retry_after, LONGEST_REST) : TIME_NONE;
    bool is_working = delivery->delivered || taken;
    channel->failing_since = is_working               ? TIME_NONE
                             : channel->failing_since ? MIN(channel->failing_since, now)
                                                      : now;
    store_save_channel(store, channel);

    g_autofree char *subject = g_strconcat(CHANNEL_SUBJECT, channel->notifier, NULL);
    g_autofree char *news = g_strdup_printf("alerts are reaching “%s” again", channel->notifier);
    if (is_working)
        watcher_resolve(watcher, subject, news);
    else if (delivery->permanent || now >= channel->failing_since + OVERDUE)
        report_failure(watcher, round, subject);
    report_dropped(watcher, delivery);
    round->waiting -= (guint)taken;
    g_ptr_array_remove_range(round->letters, 0, (guint)taken);
}

static void forget_removed_channels(Watcher *watcher)
{
    for (guint i = 0; i < watcher->incidents->len; i++) {
        const char *subject = ((Incident *)watcher->incidents->pdata[i])->reason;
        if (g_str_has_prefix(subject, CHANNEL_SUBJECT) &&
            !config_notifier(watcher->office->config, subject + strlen(CHANNEL_SUBJECT), NULL))
            watcher_resolve(watcher, subject, "the failing notifier is no longer in the config");
    }
}

static GPtrArray *load_outbox(Watcher *watcher)
{
    forget_removed_channels(watcher);
    g_autoptr(GPtrArray) outbox = store_outbox(watcher->office->store);
    return forward_strays(watcher->office, outbox) ? store_outbox(watcher->office->store)
                                                   : g_steal_pointer(&outbox);
}

static void check_waiting(const Round *round, Time now, GPtrArray *complaints, bool *overdue)
{
    if (!round->waiting)
        return;
    Time oldest = ((Letter *)round->letters->pdata[0])->time;
    *overdue |= now >= oldest + OVERDUE;
    g_ptr_array_add(complaints,
                    g_strdup_printf("%u alert%s for “%s” still waiting: %s", round->waiting,
                                    plural(round->waiting), round->notifier->name,
                                    round->channel.error ? round->channel.error
                                                         : "more follow at the next tick"));
}

bool courier_run(Watcher *watcher, TransferLoop *loop, Carrier carrier, GPtrArray *complaints,
                 bool *overdue, GError **error)
{
    const PostOffice *office = watcher->office;
    size_t count = office->config->notifier_count, ready = 0;
    g_autoptr(GPtrArray) outbox = load_outbox(watcher);
    g_autoptr(GPtrArray) incidents = NULL;
    g_autofree Round *rounds = g_new0(Round, count);
    g_autofree Delivery *deliveries = g_new0(Delivery, count);

    for (size_t i = 0; i < count; i++) {
        rounds[i].notifier = &office->config->notifiers[i];
        if (prepare(&rounds[i], office, outbox, &incidents))
            deliveries[ready++] = (Delivery){rounds[i].notifier, &rounds[i].composition.message};
    }

    if (store_commit(office->store, NULL) && ready) {
        carrier(loop, deliveries, ready);
        store_begin(office->store);
        for (size_t i = 0; i < ready; i++)
            record_result(watcher, &rounds[deliveries[i].notifier - office->config->notifiers],
                          &deliveries[i]);
    }
    for (size_t i = 0; i < count; i++) {
        check_waiting(&rounds[i], office->now, complaints, overdue);
        round_clear(&rounds[i]);
    }
    return store_commit(office->store, error);
}

void courier_rehearse(const PostOffice *office)
{
    g_autoptr(GPtrArray) outbox = store_outbox(office->store);
    g_autoptr(GPtrArray) letters = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < outbox->len; i++)
        if (g_hash_table_add(seen, ((Letter *)outbox->pdata[i])->summary))
            g_ptr_array_add(letters, outbox->pdata[i]);
    if (!letters->len)
        return;

    g_auto(Composition) composition = {0};
    compose(&composition, letters, office->now);
    Delivery delivery = {&stdout_notifier, &composition.message};
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    deliver(loop, &delivery, 1);
    g_free(delivery.error);
}
