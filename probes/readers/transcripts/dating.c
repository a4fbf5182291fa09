#include "probes/readers/transcripts/dating.h"

#include "probes/readers/timestamp.h"

void time_clues_from_name(TimeClues *clues, const Document *document, GTimeZone *zone)
{
    Stamp stamp;
    Time time;
    if (!stamp_find_in_name(document->name, &stamp) ||
        !timestamp_resolve(&stamp, &(TimeContext){zone, document->now}, &time, nullptr))
        return;
    /* A date alone is worth less than the time of a read that finds the file new. */
    bool is_past_day = !stamp.has_clock && document->first_read && time + DAY <= document->now;
    if (is_past_day || (stamp.has_clock && time <= document->now + CLOCK_TOLERANCE))
        clues->named = time;
    clues->day_end = is_past_day ? time + DAY : TIME_NONE;
}

static Time find_start(const AgentRun *run, const TimeClues *clues)
{
    Time named = clues->day_end ? TIME_NONE : clues->named;
    /* The name wins where both agree, so that the start is the same as when the file was empty. */
    if (named &&
        (!run->oldest || (named <= run->oldest && run->oldest <= named + LONGEST_START_UP)))
        return named;
    if (run->oldest)
        return run->oldest;
    return clues->changed ? MAX(clues->changed - run->usage.duration, 1) : clues->created;
}

/* TIME_NONE if all that is known is that the run did something before this read. */
static Time find_time(const AgentRun *run, const TimeClues *clues, Time start, Time now)
{
    bool is_over = agent_run_is_over(run);
    Time newest = is_over ? run->newest : MAX(run->newest, clues->heard);
    if (newest > run->time)
        return newest;
    if (!start)
        return TIME_NONE;
    if (is_over && run->usage.duration)
        return MIN(MAX(start + run->usage.duration, run->time), now);
    if (run->phase == PHASE_NO_EVENTS && !run->error)
        return start;
    if (clues->changed)
        return clues->changed;
    /* A run that was never seen under way may have ended at any time since its start. */
    return is_over && !run->time ? start : TIME_NONE;
}

void date_sighting(const AgentRun *run, const TimeClues *clues, bool has_moved, Time now,
                   Sighting *sighting)
{
    Time start = run->start ? run->start : find_start(run, clues);
    if (!start && clues->day_end) {
        sighting->start = sighting->time = clues->named;
        sighting->day_end = clues->day_end;
        return;
    }
    Time time = run->time && !has_moved ? run->time : find_time(run, clues, start, now);
    sighting->flags |= time ? 0 : SIGHTING_UNDATED;
    sighting->time = time ? time : now;
    sighting->start = start ? start : sighting->time;
    sighting->time = sighting_moment(sighting);
}

void date_by_order(GArray *sightings)
{
    for (guint i = sightings->len; i > 1; i--) {
        Sighting *later = &g_array_index(sightings, Sighting, i - 1), *earlier = later - 1;
        if (!(earlier->flags & SIGHTING_UNDATED) || earlier->time <= later->start)
            continue;
        bool is_start_known = earlier->start < earlier->time;
        earlier->time = is_start_known ? MAX(earlier->start, later->start) : later->start;
        earlier->start = MIN(earlier->start, earlier->time);
    }
}
