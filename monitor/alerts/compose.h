/* Turns all that waits for one notifier into one message. */
#pragma once

#include "monitor/store/outbox.h"

typedef struct {
    Message message;
    GArray *items, *alerts;
    GStringChunk *strings;
} Composition;

/* `entries` are oldest first, and must outlive the composition. Each that is about an incident
 * becomes an alert, in order. For people they collapse to an item per incident, and per shared
 * cause. */
void compose(Composition *composition, const GPtrArray *entries, Time now);
void composition_clear(Composition *composition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Composition, composition_clear)
