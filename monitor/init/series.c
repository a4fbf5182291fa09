#include "monitor/init/series.h"

#include <math.h>

#define LONGEST_LULL (45 * MINUTE) /* within one run */
#define SHORTEST_LULL (2 * MINUTE)
#define LONGEST_USUAL_RUN (3 * HOUR)

GArray *times_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Time));
}

void times_add(GArray *times, Time time)
{
    g_array_append_val(times, time);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const Time *)a, *(const Time *)b);
}

void times_sort(GArray *times)
{
    g_array_sort(times, compare_times);
}

Times times_of(const GArray *times)
{
    return (Times){(const Time *)times->data, times->len};
}

Times times_from(Times times, Time from)
{
    size_t low = 0, high = times.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (times.at[middle] < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (Times){times.at + low, times.count - low} : times;
}

Time times_first_from(Times times, Time from)
{
    times = times_from(times, from);
    return times.count ? times.at[0] : NEVER;
}

Time times_last(Times times)
{
    return times.count ? times.at[times.count - 1] : TIME_NONE;
}

Seconds quantile(GArray *values, double share)
{
    times_sort(values);
    return values->len ? g_array_index(values, Seconds, (guint)ceil(share * values->len) - 1) : 0;
}

/* Half of the recent time is spent in gaps this long or shorter. */
static Seconds usual_gap(Times times)
{
    times = times_from(times, times_last(times) - 30 * DAY);
    g_autoptr(GArray) gaps = times_new();
    for (size_t i = 1; i < times.count; i++)
        times_add(gaps, times.at[i] - times.at[i - 1]);
    times_sort(gaps);

    Seconds total = 0;
    for (guint i = 0; i < gaps->len; i++) {
        total += g_array_index(gaps, Seconds, i);
        if (2 * total >= times_last(times) - times.at[0])
            return g_array_index(gaps, Seconds, i);
    }
    return NEVER;
}

/* Fills `starts`, and returns the usual length of a burst. */
static Seconds split_at_lulls(Times sightings, Seconds lull, GArray *starts)
{
    g_autoptr(GArray) lengths = times_new();
    g_array_set_size(starts, 0);
    for (size_t first = 0, last; first < sightings.count; first = last + 1) {
        last = first;
        while (last + 1 < sightings.count && sightings.at[last + 1] - sightings.at[last] <= lull)
            last++;
        times_add(starts, sightings.at[first]);
        times_add(lengths, sightings.at[last] - sightings.at[first]);
    }
    return quantile(lengths, 0.75);
}

GArray *runs_find(Times sightings)
{
    GArray *starts = times_new();
    Seconds lull = usual_gap(sightings) / 4;
    lull = CLAMP(lull, SHORTEST_LULL, LONGEST_LULL);
    /* A burst that lasts all the working day is many runs. */
    while (split_at_lulls(sightings, lull, starts) > LONGEST_USUAL_RUN && lull > SHORTEST_LULL)
        lull /= 4;
    return starts;
}
