/* "Did you mean": the candidate nearest to what was typed, if any is near enough. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *typed;
    const char *nearest; /* borrowed from the candidates; NULL while none is near */
    size_t distance;
} Spelling;

void spelling_consider(Spelling *spelling, const char *candidate);

/* Fails with: unknown WHAT "typed"; did you mean "nearest"? */
bool spelling_fail(const Spelling *spelling, const char *what, GError **error);
