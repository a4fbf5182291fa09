#include "monitor/init/rhythm.h"

#include <time.h>

#include "monitor/schedule/zone_period.h"

#define EPOCH_WEEKDAY 3 /* Thursday */

int rhythm_day_class(const Rhythm *rhythm, Time wall)
{
    struct tm date;
    if (rhythm->monthly && gmtime_r(&(time_t){wall}, &date))
        return date.tm_mday - 1;
    return (int)((wall / DAY + EPOCH_WEEKDAY) % 7);
}

Seconds rhythm_room_before(const Rhythm *rhythm, int window)
{
    const Window *before = &rhythm->windows[(window ? window : rhythm->count) - 1];
    Seconds room = rhythm->windows[window].start - before->start - before->width;
    return window ? room : room + rhythm->cycle;
}

Seconds rhythm_widest(const Rhythm *rhythm)
{
    Seconds widest = 0;
    for (int i = 0; i < rhythm->count; i++)
        widest = MAX(widest, rhythm->windows[i].width);
    return widest;
}

bool rhythm_holds(const Rhythm *rhythm, Time time)
{
    Time wall = time + zone_period_at(rhythm->zone, time).offset;
    for (int i = 0; i < rhythm->count; i++) {
        const Window *window = &rhythm->windows[i];
        if ((wall - window->start) % rhythm->cycle < window->width &&
            window->days >> rhythm_day_class(rhythm, wall - window->start) & 1)
            return true;
    }
    return false;
}

/* Right but for the hour in which the clocks change, which no statistic here depends on. */
static Time instant_of(GTimeZone *zone, Time wall)
{
    return wall - zone_period_at(zone, wall - zone_period_at(zone, wall).offset).offset;
}

GArray *rhythm_visits(const Rhythm *rhythm, Times runs)
{
    GArray *visits = g_array_new(FALSE, FALSE, sizeof(Visit));
    if (!rhythm->count || !runs.count)
        return visits;

    Time first = runs.at[0], last = times_last(runs);
    for (Time wall = (first / DAY - 2) * DAY; wall < last + 2 * DAY; wall += rhythm->cycle) {
        for (int i = 0; i < rhythm->count; i++) {
            const Window *window = &rhythm->windows[i];
            Time opens = instant_of(rhythm->zone, wall + window->start);
            if (opens + window->width <= first || opens > last ||
                !(window->days >> rhythm_day_class(rhythm, wall) & 1))
                continue;
            Time run = times_first_from(runs, opens);
            Visit visit = {i, opens, run < opens + window->width ? run : TIME_NONE};
            g_array_append_val(visits, visit);
        }
    }
    return visits;
}

double tally_likelihood(Tally tally, Seconds width)
{
    /* A window that is mostly empty is no window, so its emptiness is never free. */
    double chance = MAX((tally.filled + 0.5) / (tally.due + 1), 0.5);
    return tally.filled * log(chance / (double)width) + (tally.due - tally.filled) * log1p(-chance);
}

static double random_likelihood(double count, Seconds span)
{
    return count > 0 ? count * log(count / (double)span) - count : 0;
}

Score rhythm_score(const Rhythm *rhythm, Times runs)
{
    Tally tallies[MOST_WINDOWS] = {0};
    g_autoptr(GArray) visits = rhythm_visits(rhythm, runs);
    for (guint i = 0; i < visits->len; i++) {
        const Visit *visit = &g_array_index(visits, Visit, i);
        tallies[visit->window].due++;
        tallies[visit->window].filled += visit->run != TIME_NONE;
    }

    Score score = {0};
    for (int i = 0; i < rhythm->count; i++) {
        score.tally.due += tallies[i].due;
        score.tally.filled += tallies[i].filled;
        score.gain += tally_likelihood(tallies[i], rhythm->windows[i].width);
    }
    Seconds span = runs.count ? times_last(runs) - runs.at[0] + 1 : 1;
    score.gain += random_likelihood((double)runs.count - score.tally.filled, span) -
                  random_likelihood((double)runs.count, span);
    return score;
}

Rhythm rhythm_loosened(const Rhythm *rhythm)
{
    Rhythm loose = *rhythm;
    for (int i = 0; i < rhythm->count; i++) {
        Seconds width = rhythm->windows[i].width;
        Seconds before = rhythm_room_before(rhythm, i) / 3;
        Seconds after = rhythm_room_before(rhythm, (i + 1) % rhythm->count) / 2;
        before = MIN(before, MAX(width / 2, 10 * MINUTE));
        after = MIN(after, MAX(width, 30 * MINUTE));
        loose.windows[i].start -= before;
        loose.windows[i].width += before + after;
    }
    return loose;
}
