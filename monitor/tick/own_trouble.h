/* Opens and resolves the incidents about noshow itself that a tick can see. */
#pragma once

#include "monitor/tick/tick.h"

/* `full_fleet` names one that has just turned members away, or is NULL. */
void own_trouble_report(const Tick *tick, const AlertContext *alerting, bool clock_is_behind,
                        const char *full_fleet);
