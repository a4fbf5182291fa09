#include "monitor/judge/log_habits.h"

#include "monitor/judge/steps.h"

constexpr int LEAST_STARTS = 5;
constexpr Time ALWAYS = 1;

typedef struct {
    guint starts, run_starts, run_ends; /* the last two have no other subject than the run */
    bool any_firm;
    Time first_ok, first_end, first_run_end;
} Habits;

static Habits habits_in(const GArray *sightings, guint first, Time started, Seconds longest_run)
{
    Habits habits = {.first_ok = NEVER, .first_end = NEVER, .first_run_end = NEVER};
    Time plain = NEVER; /* the first plain entry since the last start */
    for (guint i = first; i < sightings->len; i++) {
        const Sighting *entry = &g_array_index(sightings, Sighting, i);
        if (entry->outcome == OUTCOME_RUNNING) {
            /* Lines just before a start are its own, and end nothing. */
            if (entry->time - plain >= STEP_GAP)
                habits.first_end = MIN(habits.first_end, plain);
            habits.starts += entry->start && entry->time - started >= STEP_GAP;
            habits.run_starts += entry->start && !(entry->flags & SIGHTING_HAS_SUBJECT);
            habits.any_firm |= (entry->flags & SIGHTING_FIRM) != 0;
            started = entry->time;
            plain = NEVER;
        } else if (entry->outcome == OUTCOME_OK || entry->outcome == OUTCOME_FAILED ||
                   entry->flags & SIGHTING_BARE) {
            habits.first_end = MIN(habits.first_end, entry->time);
        } else if (!entry->outcome && started && entry->time - started <= longest_run) {
            plain = MIN(plain, entry->time);
        }
        if (entry->outcome == OUTCOME_OK && !(entry->flags & SIGHTING_HAS_SUBJECT) && started &&
            !habits.run_ends++)
            habits.first_run_end = entry->time;
        if (entry->outcome == OUTCOME_OK)
            habits.first_ok = MIN(habits.first_ok, entry->time);
    }
    habits.first_end = MIN(habits.first_end, plain);
    return habits;
}

static Time last_start(const Window *window, const ProbeRecord *log)
{
    for (guint i = window->observations->len; i-- > 0;) {
        const Observation *entry = window->observations->pdata[i];
        if (window->probes[entry->probe].probe == log->probe && entry->what.start)
            return entry->what.start;
    }
    return TIME_NONE;
}

void log_habits_learn(const Window *window, ProbeRecord *log, const Reading *reading, guint first,
                      bool starts_over)
{
    Habits habits =
        habits_in(reading->sightings, first, starts_over ? TIME_NONE : last_start(window, log),
                  MIN(window->job->max_runtime, DEFAULT_MAX_RUNTIME));
    if (starts_over) {
        bool may_be_so = !log->read_at || log->starts_only_until == NEVER;
        bool is_so = habits.starts >= LEAST_STARTS && habits.first_end == NEVER &&
                     !habits.any_firm && !reading->ok_is_set;
        log->starts_only_until = may_be_so && is_so                ? NEVER
                                 : log->starts_only_until == NEVER ? TIME_NONE
                                                                   : log->starts_only_until;
        log->says_ok_since = habits.first_ok < NEVER ? ALWAYS : NEVER;
        log->ends_runs_since =
            habits.run_ends && 3 * habits.run_ends >= habits.run_starts ? ALWAYS : NEVER;
    } else {
        log->starts_only_until =
            log->starts_only_until == NEVER ? habits.first_end : log->starts_only_until;
        log->ends_runs_since = MIN(log->ends_runs_since, habits.first_run_end);
    }
    log->says_ok_since = reading->ok_is_set ? ALWAYS : MIN(log->says_ok_since, habits.first_ok);
}
