/* The claims that hold after every tick that ran to its end. */
#pragma once

#include "tests/sim/scenario.h"

void check_tick(Scenario *scenario, Subject *subject);
