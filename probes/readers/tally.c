#include "probes/readers/tally.h"

#define STEP_GAP MINUTE /* a differently worded start this soon after another is a step of it */

void tally_add(Tally *tally, Log *log, Entry *entry, bool says_ok)
{
    if (entry->outcome != OUTCOME_RUNNING) {
        bool concludes = !entry->outcome && says_ok && (tally->started || tally->in_run) &&
                         entry_concludes(log, entry);
        entry->ends_run = says_ok ? concludes : tally->in_run && !entry->outcome;
        tally->endings += tally->awaits_ending;
        tally->in_run = tally->awaits_ending = false;
        tally->started = entry->outcome || concludes ? TIME_NONE : tally->started;
        return;
    }
    uint64_t wording = entry_wording(log, entry);
    entry->is_step = entry->time - tally->started < STEP_GAP && wording != tally->wording &&
                     !log->options->start;
    if (!entry->retrying && !entry->is_step) {
        tally->starts++;
        tally->awaits_ending = true;
        tally->started = entry->time;
        tally->wording = wording;
    }
    tally->in_run = true;
}

Character tally_character(const Tally *tally, bool says_ok)
{
    if (says_ok)
        return CHARACTER_SAYS_OK;
    return 2 * tally->endings < tally->starts ? CHARACTER_NEVER_ENDS : CHARACTER_ENDS_PLAINLY;
}

Sighting tally_sighting(Log *log, const Entry *entry, Character character)
{
    Sighting sighting = {.time = entry->time,
                         .start = entry->start,
                         .outcome = entry->outcome,
                         .retries = entry->retries,
                         .flags = entry->retrying ? SIGHTING_RETRY : 0,
                         .gist = entry_gist(log, entry),
                         .text = entry_text(log, entry)};
    if (entry->ends_run && character != CHARACTER_NEVER_ENDS)
        sighting.flags |= SIGHTING_ENDS_RUN;

    if (entry->outcome == OUTCOME_RUNNING && character == CHARACTER_NEVER_ENDS) {
        sighting.outcome = OUTCOME_NONE;
        sighting.start = TIME_NONE;
    } else if (entry->outcome == OUTCOME_RUNNING && !sighting.start && !entry->retrying &&
               !entry->is_step && !entry->date_only) {
        sighting.start = entry->time;
    }
    return sighting;
}
