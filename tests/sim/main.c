/* simulate [JOB-YEARS [FIRST-SEED]]: plays seeded scenarios until that much has been watched.
 * `simulate 0 SEED` plays just that one. */
#include <stdio.h>

#include "tests/sim/scenario.h"

constexpr double YEAR = 365.0 * DAY;

int main(int argc, char **argv)
{
    double years = argc > 1 ? g_ascii_strtod(argv[1], nullptr) : 3;
    guint32 first = argc > 2 ? (guint32)g_ascii_strtoull(argv[2], nullptr, 10) : 1, seed = first;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    Totals totals = {};
    do
        scenario_play(seed++, &totals);
    while ((double)totals.watched < years * YEAR);

    int broken = 0;
    for (Claim claim = 0; claim < CLAIM_COUNT; claim++)
        if (totals.broken[claim].scenarios && ++broken)
            printf("broken by %d seeds, first after %.3f job-years: %s\n",
                   totals.broken[claim].scenarios, (double)totals.broken[claim].first_after / YEAR,
                   claim_texts[claim]);
    printf("seeds %u to %u: %.1f job-years, %" G_GUINT64_FORMAT " ticks, %" G_GUINT64_FORMAT
           " faults proven, %" G_GUINT64_FORMAT " alerts, %d claims broken\n",
           first, seed - 1, (double)totals.watched / YEAR, totals.ticks, totals.faults,
           totals.alerts, broken);
    return broken || totals.faults == 0;
}
