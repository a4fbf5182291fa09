/* Empties the outbox: one message per notifier, and nothing is removed until it has been taken. */
#pragma once

#include "monitor/alerts/watcher.h"
#include "notifiers/delivery.h"

/* An alert that has waited this long means that noshow is not doing its job. */
constexpr Seconds OVERDUE = 15 * MINUTE;

/* deliver(), or a test's stand-in for it. */
typedef void (*SendFunction)(TransferLoop *loop, Delivery *deliveries, size_t count);

/* Appends a line to `complaints` for each delivery that failed, and sets `overdue`. Returns false
 * only if the database fails. */
bool sender_run(Watcher *watcher, TransferLoop *loop, SendFunction send, GPtrArray *complaints,
                bool *overdue, GError **error);

/* Prints the outbox as one message on standard output, and leaves it as it is. */
void sender_print(const AlertContext *alerting);
