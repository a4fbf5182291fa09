/* What a tick leaves behind to show that noshow is alive. */
#pragma once

#include "monitor/tick/tick.h"

/* Writes the files that the config asks for and, if the tick was `sound`, fetches `ping_url`. What
 * fails in a way that will not pass becomes an incident. Returns false if the database fails. */
bool liveness_report(const Tick *tick, bool sound, GError **error);
