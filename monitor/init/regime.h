/* The rhythm that a job keeps now, which may not be the one that it began with. */
#pragma once

#include "monitor/init/rhythm.h"

typedef struct {
    Rhythm rhythm;
    Time since;  /* the first run that keeps it */
    Score score; /* over the runs since then */
} Regime;

/* With no `zone`, it is UTC unless the runs move with some region's daylight saving. Returns
 * whether there is a rhythm. */
bool regime_find(Regime *regime, Times runs, GTimeZone *zone);
