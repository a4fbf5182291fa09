/* What the simulation holds noshow to, and how a broken claim is reported. */
#pragma once

#include "base/times.h"

typedef enum {
    CLAIM_READ_IN_TIME,
    CLAIM_FAULT_TOLD,
    CLAIM_BLINDNESS_TOLD,
    CLAIM_NEWEST_SLOT,
    CLAIM_FAIR,
    CLAIM_NO_FALSE_RECOVERY,
    CLAIM_RECOVERY_TOLD,
    CLAIM_IN_ORDER,
    CLAIM_NOTHING_LOST,
    CLAIM_QUIET,
    CLAIM_NO_STORM,
    CLAIM_TRUE_VERDICT,
    CLAIM_TRUE_RUNS,
    CLAIM_SAME_IN_ONE_GO,
    CLAIM_SAME_AFRESH,
    CLAIM_WINDOW,
    CLAIM_COUNT,
} Claim;

extern const char *const claim_texts[CLAIM_COUNT];

typedef struct {
    uint64_t ticks, faults, alerts;
    Seconds watched;
    struct {
        int scenarios;
        Seconds first_after; /* how much had been watched when it first broke */
    } broken[CLAIM_COUNT];
} Totals;

typedef struct Scenario Scenario;
typedef struct Subject Subject;

/* Counts the claim as broken in this scenario, and prints its seed. The first time for each claim,
 * it also prints the truth, the rows and the alerts around `about`. */
[[gnu::format(printf, 5, 6)]]
void claim_broken(Scenario *scenario, const Subject *subject, Claim claim, Time about,
                  const char *format, ...);
