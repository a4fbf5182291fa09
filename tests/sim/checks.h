/* noshow's promises, held against the truth. A broken one aborts, and prints the seed. */
#pragma once

#include "tests/sim/scenario.h"

/* No healthy run is accused, and no recovery comes before its alert. Channel 0 is the witness. */
void check_alert(Scenario *scenario, size_t channel, const Alert *alert);

/* Every fault that has become provable has been told, and so has a source that stays unreadable. */
void check_after_tick(Scenario *scenario);

/* No alert was lost, and judging tick by tick has ended where judging from scratch does. */
void check_at_end(Scenario *scenario);
