/* Why a row has its state, in words. Free the results. */
#pragma once

#include "monitor/judge/window.h"

/* Of its state alone. */
char *reason_for_state(const Job *job, const Slot *slot);

/* Of its retries; NULL if they are no trouble. */
char *reason_for_retries(const Job *job, const Slot *slot);

/* Both. */
char *slot_reason(const Job *job, const Slot *slot);
