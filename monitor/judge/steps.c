#include "monitor/judge/steps.h"

bool step_floats(const Observation *observation)
{
    return observation->what.day_end && observation->what.time != observation->seen;
}

static const Slot *slot_of(const GPtrArray *rows, guint index)
{
    return ((const Row *)rows->pdata[index])->slot;
}

guint rows_opened_by(const GPtrArray *rows, Time time)
{
    guint low = 0, high = rows->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (slot_of(rows, middle)->opens <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Picks among the slots of its date that had begun when it was seen: the earliest in which only
 * other probes saw a run, else the earliest empty one, else the last. `shown` has, for each case,
 * a bit for each probe that saw something in it. */
static Time place_on_its_date(const Step *step, const GPtrArray *rows, ProbeSet *shown)
{
    const Observation *entry = step->observation;
    ProbeSet own = PROBE_BIT(entry->probe);
    guint first = MAX(rows_opened_by(rows, MAX(entry->what.time, entry->unseen_until)), 1) - 1;
    gint best = -1, best_rank = 0;

    for (guint i = first; i < rows->len; i++) {
        const Slot *slot = slot_of(rows, i);
        if (slot->time >= entry->what.day_end || slot->opens > entry->seen)
            break;
        int rank = shown[i] & own ? 0 : shown[i] ? 2 : 1;
        if (slot->time >= entry->what.time && (rank > best_rank || best_rank == 0)) {
            best = (gint)i;
            best_rank = rank;
        }
    }
    if (best < 0)
        return entry->what.time;
    shown[best] |= own;
    return MIN(slot_of(rows, best)->time, entry->seen);
}

static void place_dated_entries(GArray *steps, const Window *window, const GPtrArray *rows)
{
    g_autofree ProbeSet *shown = g_new0(ProbeSet, rows->len + 1);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        guint opened = rows_opened_by(rows, step->at);
        if (opened && !step_floats(step->observation))
            shown[opened - 1] |= PROBE_BIT(step->observation->probe);
    }
    for (guint i = 0; i < steps->len; i++) {
        Step *step = &g_array_index(steps, Step, i);
        const Observation *entry = step->observation;
        /* With no slots to fill, it counts as late as it can, so that no silence is overstated. */
        if (step_floats(entry))
            step->at = window->job->schedule ? place_on_its_date(step, rows, shown)
                                             : MIN(entry->what.day_end - 1, entry->seen);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const Step *a = left, *b = right;
    if (a->at != b->at)
        return COMPARE(a->at, b->at);
    if (a->is_start != b->is_start)
        return a->is_start ? -1 : 1;
    /* Which probe was read first must make no difference. */
    if (a->observation->probe != b->observation->probe)
        return COMPARE(a->observation->probe, b->observation->probe);
    return COMPARE(a->observation->serial, b->observation->serial);
}

static void mark_preambles(GArray *steps)
{
    Time next_start[MOST_PROBES] = {};
    for (guint i = steps->len; i-- > 0;) {
        Step *step = &g_array_index(steps, Step, i);
        const Observation *entry = step->observation;
        if (observation_form(entry) != EVIDENCE_ENTRIES)
            continue;
        Time *next = &next_start[entry->probe];
        bool is_plain = !step->outcome && !step->start && !entry->what.run_id &&
                        !(entry->what.flags & (SIGHTING_ENDS_RUN | SIGHTING_UNKNOWN_STATUS));
        step->precedes_start = is_plain && *next && *next - step->at < STEP_GAP;
        if (!is_plain)
            *next = step->start == step->at ? step->at : TIME_NONE;
    }
}

static bool is_plain_by_habit(const Observation *observation, const ProbeRecord *log)
{
    const Sighting *entry = &observation->what;
    if (observation_form(observation) != EVIDENCE_ENTRIES)
        return false;
    switch (entry->outcome) {
    case OUTCOME_RUNNING:
        return entry->time < log->starts_only_until;
    case OUTCOME_OK:
        return entry->flags & SIGHTING_HAS_SUBJECT && entry->time >= log->ends_runs_since;
    case OUTCOME_FAILED: /* a warning, in a log that will say how the run ends */
        return entry->flags & SIGHTING_BARE && entry->time >= log->says_ok_since;
    default:
        return false;
    }
}

GArray *steps_of(const Window *window, const GPtrArray *rows, Time now)
{
    GArray *steps = g_array_sized_new(FALSE, FALSE, sizeof(Step), window->observations->len);
    bool any_floats = false;
    for (guint i = 0; i < window->observations->len; i++) {
        const Observation *observation = window->observations->pdata[i];
        const Sighting *sighting = &observation->what;
        if (!observation_counts(observation) || sighting->time > now + CLOCK_TOLERANCE)
            continue;

        Step step = {sighting->time, observation, i, sighting->outcome, sighting->start};
        if (is_plain_by_habit(observation, &window->probes[observation->probe]))
            step = (Step){sighting->time, observation, i};
        g_array_append_val(steps, step);
        any_floats |= step_floats(observation);
        if (step.start && step.start < step.at && !sighting->day_end &&
            observation_shows_run(observation)) {
            step.at = step.start;
            step.is_start = true;
            g_array_append_val(steps, step);
        }
    }
    if (any_floats)
        place_dated_entries(steps, window, rows);
    g_array_sort(steps, compare_steps);
    mark_preambles(steps);
    return steps;
}
