/* A notifier is one configured channel; its kind knows the service. */
#pragma once

#include "base/setting.h"
#include "base/transfer.h"
#include "notifiers/message.h"

typedef struct NotifierKind NotifierKind;
typedef struct Channel Channel;

typedef struct {
    const NotifierKind *kind;
    const char *name;
    const char *const *kinds; /* of incident that it takes; NULL for all */
    Access access;            /* only `ca_file` and `timeout` are common to all kinds */
    void *options;            /* the struct that the kind's settings describe */
    const char *trouble;      /* why it cannot be used at all, as when its URL file is missing */
} Notifier;

struct NotifierKind {
    const char *name;
    const Setting *settings;
    size_t options_size;
    bool by_incident; /* takes a message's alerts and not its items, so it has no use for digests */
    bool forgets;     /* must be told of open and just resolved incidents again at every tick */
    /* Finds what the table of settings cannot, once `options` is filled. Not for a notifier in
     * `trouble`. May be NULL. */
    bool (*check)(const Notifier *notifier, GError **error);
    const Channel *channel; /* how it is spoken to: see channel.h */
};

/* The types that a config can name, ending in NULL. */
extern const NotifierKind *const notifier_kinds[];

/* Serves when none is configured. */
extern const Notifier stdout_notifier;
