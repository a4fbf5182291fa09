#include "probes/readers/pairing.h"

#define STEP_GAP MINUTE /* a differently worded start this soon after another is a step of it */

void pairing_add(Pairing *pairing, Log *log, Entry *entry, bool says_ok)
{
    if (entry->outcome != OUTCOME_RUNNING) {
        bool concludes = !entry->outcome && says_ok && (pairing->started || pairing->in_run) &&
                         entry_concludes(log, entry);
        entry->ends_run = says_ok ? concludes : pairing->in_run && !entry->outcome;
        pairing->endings += pairing->awaits_ending;
        pairing->in_run = pairing->awaits_ending = false;
        pairing->started = entry->outcome || concludes ? TIME_NONE : pairing->started;
        return;
    }
    uint64_t wording = entry_wording(log, entry);
    entry->is_step = entry->time - pairing->started < STEP_GAP && wording != pairing->wording &&
                     !log->options->start;
    if (!entry->retrying && !entry->is_step) {
        pairing->starts++;
        pairing->awaits_ending = true;
        pairing->started = entry->time;
        pairing->wording = wording;
    }
    pairing->in_run = true;
}

Character pairing_character(const Pairing *pairing, bool says_ok)
{
    if (says_ok)
        return CHARACTER_SAYS_OK;
    return 2 * pairing->endings < pairing->starts ? CHARACTER_NEVER_ENDS : CHARACTER_ENDS_PLAINLY;
}

Sighting pairing_sighting(Log *log, const Entry *entry, Character character)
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
