#include "monitor/init/trial.h"

#define LONGEST_COUNTED_LAPSE 1000 /* slots; keeps the work in proportion to the sightings */

void trial_run(Trial *trial, const Schedule *schedule, Times sightings)
{
    *trial = (Trial){.shortest_gap = NEVER, .delays = times_new()};
    Time expected = TIME_NONE;
    while (sightings.count) {
        Time slot = schedule_previous(schedule, sightings.at[0] + DEFAULT_EARLY);
        Time next = schedule_next(schedule, slot);
        if (expected && expected < slot) {
            trial->lapses++;
            for (int i = 0; expected < slot && i < LONGEST_COUNTED_LAPSE; i++, trial->due++)
                expected = schedule_next(schedule, expected);
        }
        if (slot) {
            trial->due++;
            trial->filled++;
            trial->shortest_gap = MIN(trial->shortest_gap, next - slot);
            times_add(trial->delays, MAX(sightings.at[0] - slot, 0));
            expected = next;
        }
        sightings = times_from(sightings, next - DEFAULT_EARLY);
    }
}

void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->delays, g_array_unref);
}

bool trial_is_kept(const Trial *trial)
{
    return trial->filled && 2 * trial->filled >= trial->due && 4 * trial->lapses <= trial->filled;
}

Schedule *schedule_of_lines(char *const *expressions, GTimeZone *zone)
{
    g_autoptr(Schedule) schedule = schedule_new(zone);
    for (; *expressions; expressions++)
        if (!schedule_add(schedule, *expressions, NULL))
            return NULL;
    return g_steal_pointer(&schedule);
}
