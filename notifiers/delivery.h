/* Sends messages. Escaping, fitting to size and the reading of replies are written once, here. */
#pragma once

#include "notifiers/notifier.h"

constexpr Seconds DELIVERY_BUDGET = 15;

typedef struct {
    const Notifier *notifier;
    const Message *message;

    /* Filled by deliver(). */
    bool delivered;
    bool missed_recipient;  /* it reached only some of those that the notifier names */
    size_t alerts_accepted; /* the leading alerts that the service took: all, if delivered */
    size_t alerts_dropped;  /* those of them that it rejected twice, while it took later ones */
    char *error;            /* why not: fit to show, and the caller's to free */
    bool permanent;         /* trying again will not help until someone mends something */
    Seconds retry_after;    /* what the service asked for, or 0 */
} Delivery;

/* Makes all deliveries side by side, within DELIVERY_BUDGET. A message that a service rejects is
 * sent again at once as a minimal text, and counts as delivered if that is taken.
 * A notifier that goes by incident sends nothing for a message without alerts, so its test message
 * needs some. */
void deliver(TransferLoop *loop, Delivery *deliveries, size_t count);
