#include "monitor/init/series.h"

#include "monitor/config/config.h"

constexpr double RELIABLE = 0.8; /* the share of its slots in which a job uses its usual words */
constexpr Seconds SAME_STEP = 5 * MINUTE; /* commits that always come this close are of one run */
#define MACHINE                                                                                    \
    "(?i)bot\\b|\\[bot|agent|claude|codex|copilot|claw|auto|cron|action|routine|\\bci\\b|\\bai\\b"

void series_measure(Series *series, const Clues *clues)
{
    traces_sort(series->traces);
    series->runs = traces_recent_runs(series->traces);
    series->declared = timetable_declared(clues, series->traces, series->runs);
    series->inferred = timetable_inferred(clues, series->traces, series->runs);
}

Series *series_new(const Clues *clues, Traces *traces, const char *title)
{
    Series *series = pool_copy(&(Series){traces, .title = title}, sizeof *series);
    series_measure(series, clues);
    return series;
}

guint series_first_recent(const Series *series)
{
    return traces_find(series->traces, trace_at(series->runs, 0)->time);
}

const Timetable *timetable_of(const Series *series)
{
    bool is_declared = series->declared.likeness + 0.05 >= series->inferred.likeness;
    return is_declared ? &series->declared : &series->inferred;
}

bool is_machines(const Traces *commits)
{
    guint count = MIN(commits->len, 9), by_machine = 0;
    for (guint i = commits->len - count; i < commits->len; i++) {
        const Commit *commit = trace_at(commits, i)->commit;
        by_machine +=
            matches(MACHINE, commit->author) || matches(MACHINE, name_of_person(commit->committer));
    }
    return 2 * by_machine > count;
}

bool is_regular(const Series *series)
{
    const Traces *runs = series->runs;
    if (runs->len < FEWEST_RUNS || timetable_of(series)->likeness < REGULAR)
        return false;
    /* A person may well work at the same hours for a few days, and with an agent for a
     * few hours. */
    Seconds span = traces_last(runs) - trace_at(runs, 0)->time;
    return span >= 6 * DAY || series->declared.tie >= TIE_NAME || !trace_at(runs, 0)->commit ||
           (is_machines(runs) && (span > DAY || runs->len > 2 * FEWEST_RUNS));
}

bool is_reliable(const Series *series)
{
    const Timetable *best = series->inferred.lines ? &series->inferred : &series->declared;
    return is_regular(series) && best->filled >= RELIABLE * (best->filled + best->empty);
}

const char *main_author(const Series *series)
{
    const char *leader = nullptr;
    int lead = 0;
    for (guint i = 0; i < series->runs->len; i++) {
        leader = lead ? leader : trace_at(series->runs, i)->who;
        lead += trace_at(series->runs, i)->who == leader ? 1 : -1;
    }
    return leader;
}

bool is_instead(const Series *series, const Traces *known, Time time)
{
    const Timetable *both[] = {&series->declared, &series->inferred};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        Time slot = both[i]->likeness >= REGULAR ? timetable_slot(both[i], time) : TIME_NONE;
        guint next = traces_find(known, slot - DEFAULT_EARLY);
        if (slot && time - slot <= 2 * both[i]->delay + LONGEST_LULL &&
            (next == known->len || timetable_slot(both[i], trace_at(known, next)->time) != slot))
            return true;
    }
    return false;
}

Kinship kinship_of(const Series *other, const Series *series)
{
    guint count = other->runs->len, beside = 0, instead = 0;
    for (guint i = 0; i < count; i++) {
        Time time = trace_at(other->runs, i)->time;
        beside += traces_distance(series->traces, time) <= SAME_STEP;
        instead += is_instead(series, series->traces, time);
    }
    if (4 * instead > 3 * count && is_machines(other->runs) == is_machines(series->runs))
        return SAME_RUNS;

    const Timetable *its = &other->declared, *own = &series->declared;
    bool is_same = its->declared && own->declared && declared_alike(its->declared, own->declared);
    bool is_same_time = its->lines && its->lines == own->lines && its->zone == own->zone;
    bool is_step = 2 * beside > count;
    if (is_same &&
        (is_same_time ? is_step || !is_reliable(other) : its->tie > 0 && !is_regular(other)))
        return SAME_DECLARATION;
    if (main_author(other) != main_author(series) || MIN(its->tie, own->tie) >= TIE_NAME)
        return UNRELATED;
    Time from = MAX(trace_at(other->runs, 0)->time, trace_at(series->runs, 0)->time) - SAME_STEP;
    bool is_as_frequent = 3 * (count - traces_find(other->runs, from)) >
                          2 * (series->runs->len - traces_find(series->runs, from));
    if (is_step && (is_as_frequent || !is_reliable(other)))
        return SAME_RUNS;
    return is_same_time ? SAME_DECLARATION : UNRELATED;
}

bool takes_turns(const Series *other, const Series *series)
{
    guint turns = 0;
    for (guint i = 0; i < other->runs->len; i++) {
        Time time = trace_at(other->runs, i)->time;
        Seconds distance = traces_distance(series->traces, time);
        turns += distance > DAY / 2 && (distance + LONGEST_LULL) % DAY <= 2 * LONGEST_LULL;
    }
    return 3 * turns > 2 * other->runs->len;
}

bool is_shared_step(const Series *series, const GPtrArray *jobs)
{
    guint beside = 0;
    for (guint i = 0; i < series->runs->len; i++) {
        bool is_beside = false;
        for (guint j = 0; j < jobs->len; j++) {
            const Series *other = jobs->pdata[j];
            is_beside |=
                2 * other->runs->len < series->runs->len &&
                traces_distance(other->traces, trace_at(series->runs, i)->time) <= SAME_STEP;
        }
        beside += is_beside;
    }
    return 4 * beside > 3 * series->runs->len;
}
