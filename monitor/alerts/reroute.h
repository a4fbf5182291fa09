/* Alerts that cannot go where they were meant to. */
#pragma once

#include "monitor/alerts/watcher.h"

/* Returns the outbox, after two changes. What waited for a notifier that has left the config goes
 * to all that there are now. What only failing notifiers were to get goes to the others too. */
GPtrArray *reroute_outbox(Watcher *watcher);
