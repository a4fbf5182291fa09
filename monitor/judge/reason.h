/* Why a row has its state, in words. Free the results. */
#pragma once

#include "monitor/judge/window.h"

/* Begins the stored reason of a slot that a second run has recovered. */
#define RECOVERED "recovered by the run of "

/* Of its state alone. */
char *reason_for_state(const Job *job, const Slot *slot);

/* Of one of its problems. */
char *reason_for_problem(const Job *job, const Slot *slot, Kind kind);

/* Of its state, its retries and what is unusual. */
char *slot_reason(const Job *job, const Slot *slot);

/* "$0.62", or "$0.0055" for less than ten cents. */
TimeText cost_text(Cost cost);

/* "12 min, $0.62, 48100 tokens", as far as they are stated; NULL if none is. */
char *usage_text(const Usage *usage);
