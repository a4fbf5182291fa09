/* Speaking without the database: when that has failed, or the tick has crashed. */
#pragma once

#include "monitor/alerts/post.h"
#include "notifiers/delivery.h"

/* Tells every notifier, unless that was done in the last hour. Appends a line to `complaints` for
 * each that could not be told. */
void alarm_raise(const Config *config, const char *problem, const char *details, Time now,
                 GPtrArray *complaints);

/* After a tick that could write: posts the all-clear, once the last alarm is an hour old. */
void alarm_resolve(const AlertContext *alerting);

/* Sends a message to every notifier at once, and returns the results in the config's order. A
 * service that tracks incidents gets one that opens and resolves. */
Delivery *alarm_test(const Config *config, Time now);
