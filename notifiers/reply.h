/* Reads what a service answered, and words its failures. */
#pragma once

#include "notifiers/channel.h"

/* By HTTP's rules, and then by the channel's own. */
Result reply_judge(const Channel *channel, const Reply *reply);

/* A result's error, fit to show: one short line, without any of the notifier's secrets. */
char *result_wording(const Result *result, const Notifier *notifier);

void result_clear(Result *result);
