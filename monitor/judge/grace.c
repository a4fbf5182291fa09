#include "monitor/judge/grace.h"

#include "monitor/judge/plan.h"

constexpr int DELAYS_NEEDED = 3;
constexpr Seconds MARGIN = 30 * MINUTE;
/* A run that is later than this beyond the median was started by hand. */
constexpr Seconds USUAL_SPREAD = 4 * HOUR;
constexpr Seconds LONGEST_LOOK_BACK = 400 * DAY;

Time grace_fixed_deadline(const Job *job, Time slot, Time next)
{
    if (job->grace != LEARNED)
        return slot + job->grace;
    return next - slot <= LEAST_LEARNED_GRACE ? next : TIME_NONE;
}

Time grace_learned_deadline(const Job *job, Time slot, const GArray *delays)
{
    Seconds recent[DELAYS_REMEMBERED] = {};
    guint count = MIN(delays->len, DELAYS_REMEMBERED);
    for (guint i = 0; i < count; i++)
        recent[i] = g_array_index(delays, Seconds, delays->len - 1 - i);

    Seconds median = median_of(recent, count), longest = 0;
    for (guint i = 0; i < count; i++)
        longest = recent[i] <= median + USUAL_SPREAD ? MAX(longest, recent[i]) : longest;
    Seconds grace =
        MAX(count < DELAYS_NEEDED ? 0 : longest + longest / 4 + MARGIN, LEAST_LEARNED_GRACE);
    return MIN(slot + grace, schedule_next(job->schedule, slot));
}

Seconds grace_without_slot(const Job *job)
{
    return job->grace == LEARNED ? LEAST_LEARNED_GRACE : job->grace;
}

Time grace_learning_horizon(const Job *job, Time horizon)
{
    if (!job->schedule || job->grace != LEARNED)
        return horizon;
    Time slot = horizon;
    for (int i = 0; i < DELAYS_REMEMBERED && slot > horizon - LONGEST_LOOK_BACK; i++)
        slot = schedule_previous(job->schedule, slot - 1);
    return MAX(slot - job->early, horizon - LONGEST_LOOK_BACK);
}

GArray *grace_earlier_delays(const Job *job, const GArray *sightings, Time horizon)
{
    GArray *delays = g_array_new(FALSE, FALSE, sizeof(Delay));
    Time last = TIME_NONE;
    for (guint i = 0; i < sightings->len && job->schedule && job->grace == LEARNED; i++) {
        const Observation seen = {g_array_index(sightings, Sighting, i)};
        if (seen.what.time >= horizon)
            break;
        Time slot = plan_slot_of(job, &seen.what);
        if (slot <= last || slot >= horizon || seen.what.day_end || !observation_shows_run(&seen))
            continue;
        Delay delay = {last = slot,
                       MAX((seen.what.start ? seen.what.start : seen.what.time) - slot, 0)};
        g_array_append_val(delays, delay);
    }
    return delays;
}
