#include "monitor/store/outbox.h"

#include "monitor/store/query.h"

static const Field letter_fields[] = {
    FIELD(Letter, id),
    REQUIRED_FIELD(Letter, notifier),
    FIELD(Letter, time),
    FIELD(Letter, incident),
    FIELD(Letter, job),
    ENUM_FIELD(Letter, kind, "kind", KIND_COUNT),
    ENUM_FIELD(Letter, event, "event", EVENT_RESOLVED + 1),
    FIELD(Letter, slot),
    FIELD(Letter, opened),
    REQUIRED_FIELD(Letter, summary),
    REQUIRED_FIELD(Letter, details),
    FIELD(Letter, cause),
    {0},
};

static const Field channel_fields[] = {
    FIELD(ChannelRecord, notifier),      FIELD(ChannelRecord, tried_at),
    FIELD(ChannelRecord, failing_since), FIELD(ChannelRecord, retry_at),
    FIELD(ChannelRecord, error),         {0},
};

void store_post(Store *store, const Letter *letter)
{
    Query *post = query(
        store,
        "INSERT INTO outbox VALUES (NULL, :notifier, :time, :incident, :job, :kind, :event, :slot,"
        " :opened, :summary, :details, :cause)",
        letter_fields);
    query_run(with_fields(post, letter));
}

static void letter_free(Letter *letter)
{
    g_free(letter->notifier);
    g_free(letter->incident);
    g_free(letter->job);
    g_free(letter->summary);
    g_free(letter->details);
    g_free(letter->cause);
    g_free(letter);
}

GPtrArray *store_outbox(Store *store)
{
    GPtrArray *letters = g_ptr_array_new_with_free_func((GDestroyNotify)letter_free);
    query_collect(query(store, "SELECT * FROM outbox ORDER BY id", letter_fields), sizeof(Letter),
                  letters);
    return letters;
}

void store_remove_letter(Store *store, int64_t id)
{
    query_run(with_int(query(store, "DELETE FROM outbox WHERE id = ?", NULL), id));
}

void store_remove_digests(Store *store)
{
    store_execute(store, "DELETE FROM outbox WHERE incident IS NULL");
}

ChannelRecord store_channel(Store *store, const char *notifier)
{
    ChannelRecord channel = {0};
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
