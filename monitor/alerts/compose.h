/* Turns all that waits for one notifier into one message. */
#pragma once

#include "monitor/store/outbox.h"

typedef struct {
    Message message;
    GArray *items, *alerts;
    GStringChunk *strings;
} Draft;

/* `letters` are oldest first, and must outlive the draft. Each that is about an incident becomes
 * an alert, in order. For people they collapse to an item per incident, and per shared cause. */
void draft_compose(Draft *draft, const GPtrArray *letters, Time now);
void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)
