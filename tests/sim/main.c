/* simulate [JOB-YEARS [FIRST-SEED]]: plays seeded scenarios until that much has been watched. */
#include <stdio.h>

#include "tests/sim/scenario.h"

#define YEAR (365.0 * DAY)

int main(int argc, char **argv)
{
    double years = argc > 1 ? g_ascii_strtod(argv[1], NULL) : 3;
    guint32 first = argc > 2 ? (guint32)g_ascii_strtoull(argv[2], NULL, 10) : 1, seed = first;
    Totals totals = {0};
    do
        scenario_play(seed++, &totals);
    while ((double)totals.watched < years * YEAR);

    printf("seeds %u to %u: %.1f job-years, %" G_GUINT64_FORMAT " ticks, %" G_GUINT64_FORMAT
           " faults proven, %" G_GUINT64_FORMAT " alerts\n",
           first, seed - 1, (double)totals.watched / YEAR, totals.ticks, totals.faults,
           totals.alerts);
    return totals.faults == 0;
}
