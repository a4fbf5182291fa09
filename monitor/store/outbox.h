/* What has yet to be said, and how each channel is doing. */
#pragma once

#include "monitor/judge/states.h"
#include "monitor/store/store.h"
#include "notifiers/message.h"

/* One event, waiting for one notifier. */
typedef struct {
    int64_t id;
    char *notifier;
    Time time;
    char *incident; /* its uid; NULL for a line of a digest */
    char *job;
    Kind kind;
    Event event;
    Time slot, opened;
    char *summary, *details;
    char *cause; /* the same for jobs that share one; or NULL */
    Time due;    /* `pace` holds it back until then; or TIME_NONE */
    char *link, *page_link;
} OutboxEntry;

/* A clock that has gone back holds nothing. */
static inline bool entry_is_held(const OutboxEntry *entry, Time now)
{
    return entry->time <= now && now < entry->due;
}

typedef struct {
    char *notifier;
    Time tried_at, failing_since, retry_at;
    char *error;
} ChannelRecord;

void store_post(Store *store, const OutboxEntry *entry);

/* Every OutboxEntry, oldest first. */
GPtrArray *store_outbox(Store *store);
void store_remove_entry(Store *store, int64_t id);
void store_remove_digests(Store *store);

/* A notifier that has never been tried has a zeroed record, but for its name. */
ChannelRecord store_channel(Store *store, const char *notifier);
void store_save_channel(Store *store, const ChannelRecord *channel);
void channel_record_clear(ChannelRecord *channel);
