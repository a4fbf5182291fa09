#include "monitor/init/tracking.h"

#define RECENT_RUNS 30
#define LONGEST_LEAD (2 * HOUR)  /* from a run's word in a file to its first commit */
#define CLOCK_SLIP (10 * MINUTE) /* the agent writes the time by hand, or as the next step */

static Span span_of(const Sighting *sighting)
{
    if (sighting->day_end)
        return (Span){sighting->time, sighting->day_end};
    return (Span){sighting->start ? MIN(sighting->start, sighting->time) : sighting->time,
                  sighting->time};
}

/* The time in which a file would speak of the run that begins at runs.at[index]. */
static Span reach_of(Times runs, size_t index, Times commits)
{
    Time start = runs.at[index], next = index + 1 < runs.count ? runs.at[index + 1] : NEVER;
    Time last_commit = times_from(commits, next).at[-1];
    Seconds room = index ? (start - runs.at[index - 1]) / 2 : NEVER;
    return (Span){start - MIN(room, LONGEST_LEAD), last_commit + CLOCK_SLIP};
}

Tracking tracking_measure(const GArray *sightings, Times commits)
{
    Tracking tracking = {0};
    g_autoptr(GArray) starts = runs_find(commits);
    Times runs = times_of(starts);
    size_t first = runs.count - MIN(runs.count, RECENT_RUNS);
    if (!sightings->len || !runs.count)
        return tracking;

    const Sighting *all = (const Sighting *)sightings->data;
    Time began = span_of(&all[0]).from, from = reach_of(runs, first, commits).from;
    guint oldest = 0;
    while (oldest < sightings->len && span_of(&all[oldest]).until < from)
        oldest++;
    tracking.entries = (int)(sightings->len - oldest);

    for (size_t i = first; i < runs.count; i++) {
        Span reach = reach_of(runs, i, commits);
        Seconds nearest = NEVER;
        for (guint s = oldest; s < sightings->len; s++) {
            Span span = span_of(&all[s]);
            if (span.until < reach.from || span.from > reach.until)
                continue;
            tracking.own++;
            nearest = MIN(nearest, ABS(CLAMP(runs.at[i], span.from, span.until) - runs.at[i]));
        }
        tracking.runs += reach.until >= began;
        tracking.shown += nearest < NEVER;
        tracking.distance += nearest < NEVER ? nearest : 0;
    }
    return tracking;
}

bool tracking_is_good(Tracking tracking)
{
    return tracking.shown && 2 * tracking.shown >= tracking.runs &&
           tracking.own >= 0.6 * tracking.entries;
}

bool tracking_sees_more(Tracking tracking)
{
    return tracking.shown && tracking.shown >= 0.9 * tracking.runs &&
           tracking.entries - tracking.own >= MAX(3, 0.15 * tracking.entries);
}

bool tracking_is_better(Tracking tracking, Tracking other)
{
    if (tracking_is_good(tracking) != tracking_is_good(other))
        return tracking_is_good(tracking);
    return tracking.shown != other.shown ? tracking.shown > other.shown
                                         : tracking.distance < other.distance;
}
