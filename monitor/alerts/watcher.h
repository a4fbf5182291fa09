/* Incidents about noshow itself. Each has a subject, such as "config", and at most one is open. */
#pragma once

#include "monitor/alerts/post.h"

/* The subject of a failing channel is this, followed by its name. It is not told of itself. */
#define CHANNEL_SUBJECT "notifier "

typedef struct {
    const AlertContext *alerting;
    GPtrArray *incidents; /* the open ones */
} Watcher;

/* These take the store's write lock only if they have something to write. The caller commits. */
void watcher_init(Watcher *watcher, const AlertContext *alerting);
void watcher_clear(Watcher *watcher);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watcher, watcher_clear)

const Incident *watcher_find(const Watcher *watcher, const char *subject);

/* The name of the notifier that the incident is about, or NULL. */
const char *watcher_failing_channel(const Incident *incident);

/* Opens the incident, or reminds of it when that is due. */
void watcher_report(Watcher *watcher, const char *subject, const char *problem,
                    const char *details);

/* Resolves the incident, if one is open. */
void watcher_resolve(Watcher *watcher, const char *subject, const char *news);
