#include "monitor/store/outbox.h"

#include "monitor/store/query.h"

static const Field entry_fields[] = {
    FIELD(OutboxEntry, id),
    REQUIRED_FIELD(OutboxEntry, notifier),
    FIELD(OutboxEntry, time),
    FIELD(OutboxEntry, incident),
    FIELD(OutboxEntry, job),
    ENUM_FIELD(OutboxEntry, kind, "kind", KIND_COUNT),
    ENUM_FIELD(OutboxEntry, event, "event", EVENT_RESOLVED + 1),
    FIELD(OutboxEntry, slot),
    FIELD(OutboxEntry, opened),
    REQUIRED_FIELD(OutboxEntry, summary),
    REQUIRED_FIELD(OutboxEntry, details),
    FIELD(OutboxEntry, cause),
    FIELD(OutboxEntry, due),
    FIELD(OutboxEntry, link),
    FIELD(OutboxEntry, page_link),
    {},
};

static const Field channel_fields[] = {
    FIELD(ChannelRecord, notifier),      FIELD(ChannelRecord, tried_at),
    FIELD(ChannelRecord, failing_since), FIELD(ChannelRecord, retry_at),
    FIELD(ChannelRecord, error),         {},
};

void store_post(Store *store, const OutboxEntry *entry)
{
    Query *post = query(
        store,
        "INSERT INTO outbox VALUES (NULL, :notifier, :time, :incident, :job, :kind, :event, :slot,"
        " :opened, :summary, :details, :cause, :due, :link, :page_link)",
        entry_fields);
    query_run(with_fields(post, entry));
}

static void entry_free(OutboxEntry *entry)
{
    g_free(entry->notifier);
    g_free(entry->incident);
    g_free(entry->job);
    g_free(entry->summary);
    g_free(entry->details);
    g_free(entry->cause);
    g_free(entry->link);
    g_free(entry->page_link);
    g_free(entry);
}

GPtrArray *store_outbox(Store *store)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    query_collect(query(store, "SELECT * FROM outbox ORDER BY id", entry_fields),
                  sizeof(OutboxEntry), entries);
    return entries;
}

void store_remove_entry(Store *store, int64_t id)
{
    query_run(with_int(query(store, "DELETE FROM outbox WHERE id = ?", nullptr), id));
}

void store_remove_digests(Store *store)
{
    store_execute(store, "DELETE FROM outbox WHERE incident IS NULL");
}

ChannelRecord store_channel(Store *store, const char *notifier)
{
    ChannelRecord channel = {};
    g_autoptr(Query) find =
        query(store, "SELECT * FROM channel WHERE notifier = ?", channel_fields);
    if (!query_row(with_text(find, notifier), &channel))
        channel.notifier = g_strdup(notifier);
    return channel;
}

void store_save_channel(Store *store, const ChannelRecord *channel)
{
    Query *save = query(
        store,
        "REPLACE INTO channel VALUES (:notifier, :tried_at, :failing_since, :retry_at, :error)",
        channel_fields);
    query_run(with_fields(save, channel));
}

void channel_record_clear(ChannelRecord *channel)
{
    g_clear_pointer(&channel->notifier, g_free);
    g_clear_pointer(&channel->error, g_free);
}
