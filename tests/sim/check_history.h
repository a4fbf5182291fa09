/* The claims about what the store holds. */
#pragma once

#include "tests/sim/scenario.h"

/* Judging all the stored evidence again, in one window, changes nothing. True after any tick. */
void check_in_one_go(Scenario *scenario, const Subject *subject);

/* At the end: the verdicts fit the truth, and are those of `fresh`. */
void check_against_truth(Scenario *scenario, const Subject *subject);
void check_against_fresh(Scenario *scenario, const Subject *subject, Store *fresh);
