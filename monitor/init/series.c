#include "monitor/init/series.h"

#include <string.h>

#include "monitor/config/config.h"
#include "monitor/init/paths.h"

#define FEWEST_RUNS 3
#define FORGOTTEN (60 * DAY)   /* before the last commit, for a job that nothing declares */
#define RELIABLE 0.8           /* the share of its slots in which a job uses its usual words */
#define SAME_STEP (5 * MINUTE) /* commits that always come this close are of one run */
#define BUSY 56                /* recent runs: two a day */
#define MOST_JOBS 40

#define MACHINE                                                                                    \
    "(?i)bot\\b|\\[bot|agent|claude|codex|copilot|claw|auto|cron|action|routine|\\bci\\b|\\bai\\b"
/* A wrapper that commits whatever is left over does so after a failure too. */
#define SAFETY_NET " (safety net|auto commit|uncommitted) "

static void series_measure(Series *series, const Clues *clues)
{
    traces_sort(series->traces);
    series->runs = traces_recent_runs(series->traces);
    series->declared = timetable_declared(clues, series->traces, series->runs);
    series->inferred = timetable_inferred(clues, series->traces, series->runs);
}

Series *series_new(const Clues *clues, Traces *traces, const char *title)
{
    Series *series = keep(g_memdup2(&(Series){traces, .title = title}, sizeof *series));
    series_measure(series, clues);
    return series;
}

guint series_first_recent(const Series *series)
{
    return traces_find(series->traces, trace_at(series->runs, 0)->time);
}

static const Timetable *timetable_of(const Series *series)
{
    bool is_declared = series->declared.likeness + 0.05 >= series->inferred.likeness;
    return is_declared ? &series->declared : &series->inferred;
}

static bool is_regular(const Series *series)
{
    const Traces *runs = series->runs;
    if (runs->len < FEWEST_RUNS || timetable_of(series)->likeness < REGULAR)
        return false;
    /* A person may well work at the same hours for a few days. */
    bool is_brief = traces_last(runs) - trace_at(runs, 0)->time < 6 * DAY;
    return !is_brief || series->declared.tie >= TIE_NAME || !trace_at(runs, 0)->commit ||
           is_machines(runs);
}

static bool is_reliable(const Series *series)
{
    const Timetable *best = series->inferred.lines ? &series->inferred : &series->declared;
    return is_regular(series) && best->filled >= RELIABLE * (best->filled + best->empty);
}

/* Splits traces by a key, in the order of their first appearance. NULL leaves a trace out. */
static GPtrArray *group_by(const Traces *traces, const char *(*key_of)(const Trace *, int),
                           int depth)
{
    GPtrArray *groups = array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < traces->len; i++) {
        const char *key = key_of(trace_at(traces, i), depth);
        Traces *group = g_hash_table_lookup(by_key, key);
        if (key && !group) {
            g_ptr_array_add(groups, group = array_new());
            g_hash_table_insert(by_key, (void *)key, group);
        }
        if (key)
            g_ptr_array_add(group, trace_at(traces, i));
    }
    return groups;
}

static const char *opening_of(const Trace *trace, int depth)
{
    const char *opening = words_of(trace->words, depth);
    return trace->commit->merge || opening == words_of(trace->words, depth - 1) ? NULL : opening;
}

static const char *author_if_unowned(const Trace *trace, G_GNUC_UNUSED int depth)
{
    return trace->owner || trace->commit->merge ? NULL : trace->who;
}

static const char *path_if_unowned(const Trace *trace, G_GNUC_UNUSED int depth)
{
    char **paths = trace->commit->paths;
    return !trace->owner && paths && *paths ? path_family(*paths) : NULL;
}

/* That of most of its recent runs. */
static const char *main_author(const Series *series)
{
    const char *leader = NULL;
    int lead = 0;
    for (guint i = 0; i < series->runs->len; i++) {
        leader = lead ? leader : trace_at(series->runs, i)->who;
        lead += trace_at(series->runs, i)->who == leader ? 1 : -1;
    }
    return leader;
}

/* Whether a trace comes when one of the job's runs would, in a slot that has none. */
static bool is_instead(const Series *series, const Traces *known, Time time)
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

typedef enum {
    UNRELATED,
    SAME_DECLARATION,
    SAME_RUNS
} Kinship;

/* `other` may be the same job: a step of its runs, or its runs under other words. */
static Kinship kinship_of(const Series *other, const Series *series)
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
    bool are_declared = its->declared && own->declared && its->zone == own->zone;
    bool is_same = are_declared && declared_alike(its->declared, own->declared);
    if (is_same && its->lines == own->lines && its->tie >= TIE_NAME)
        return SAME_RUNS;
    if (main_author(other) != main_author(series) ||
        (are_declared && !is_same && MIN(its->tie, own->tie) >= TIE_NAME))
        return UNRELATED;
    if (2 * beside > count &&
        (2 * timetable_of(other)->filled > timetable_of(series)->filled || !is_reliable(other)))
        return SAME_RUNS;
    return (are_declared && its->lines == own->lines && (is_same || its->tie < TIE_NAME)) ||
                   (is_same && !is_regular(other))
               ? SAME_DECLARATION
               : UNRELATED;
}

typedef struct {
    const Clues *clues;
    Time oldest; /* a job that last ran before this is not looked for */
    GPtrArray *found;
} Search;

/* Whether a declared job's subjects begin with these words; if `is_whole`, with no more. */
static bool is_stated(const Clues *clues, const char *opening, bool is_whole)
{
    for (guint i = 0; i < clues->declared->len; i++) {
        const char *subjects = g_array_index(clues->declared, Declared, i).subjects;
        for (const char *at = subjects; at; at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL)
            if (g_str_has_prefix(at, opening) && is_whole == !!strchr("\n", at[strlen(opening)]))
                return true;
    }
    return false;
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

/* People use the same words as a declaration does, so that alone is not enough. */
static bool is_job(const Series *series, bool is_stated)
{
    const Timetable *declared = &series->declared;
    return is_reliable(series) ||
           (declared->tie >= TIE_NAME && (is_stated || series->runs->len >= FEWEST_RUNS) &&
            (is_regular(series) || is_machines(series->traces) ||
             strstr(declared->declared->text, main_author(series))));
}

/* The commits that none of the series from `first` on has. */
static Traces *unclaimed(const Traces *commits, const GPtrArray *found, guint first)
{
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    for (guint s = first; s < found->len; s++)
        for (guint i = 0; i < ((Series *)found->pdata[s])->traces->len; i++)
            g_hash_table_add(claimed, trace_at(((Series *)found->pdata[s])->traces, i));
    Traces *rest = array_new();
    for (guint i = 0; i < commits->len; i++)
        if (!g_hash_table_contains(claimed, trace_at(commits, i)))
            g_ptr_array_add(rest, trace_at(commits, i));
    return rest;
}

/* The largest of the series from `first` on, if the others are parts of the same job. */
static const Series *sole_job(const GPtrArray *found, guint first)
{
    const Series *largest = NULL;
    for (guint i = first; i < found->len; i++)
        if (!largest || ((Series *)found->pdata[i])->traces->len > largest->traces->len)
            largest = found->pdata[i];
    for (guint i = first; i < found->len; i++)
        if (found->pdata[i] != largest && !kinship_of(found->pdata[i], largest))
            return NULL;
    return largest;
}

/* Finds the openings of subjects that are one job's, among commits that share `depth` - 1 words.
 * The shortest is best, unless it joins two jobs or adds much that is not the job's. */
static void find_openings(const Search *search, const Traces *commits, int depth)
{
    GPtrArray *found = search->found;
    const GPtrArray *groups = group_by(commits, opening_of, depth);
    for (guint g = 0; g < groups->len; g++) {
        Traces *group = groups->pdata[g];
        const char *opening = opening_of(trace_at(group, 0), depth);
        bool is_declared = is_stated(search->clues, opening, true);
        bool goes_on = is_stated(search->clues, opening, false);
        if (!is_declared && !goes_on &&
            (group->len < FEWEST_RUNS || traces_last(group) < search->oldest))
            continue;
        guint first = found->len;
        if (depth < OPENING_WORDS && (goes_on || !is_declared))
            find_openings(search, group, depth + 1);
        Traces *rest = unclaimed(group, found, first);
        if (!rest->len)
            continue;
        const Series *longer = 2 * rest->len <= group->len ? sole_job(found, first) : NULL;
        bool is_mostly_longer = longer && 3 * longer->traces->len > 2 * group->len;
        Series *series = series_new(search->clues, longer ? group : rest,
                                    is_mostly_longer ? longer->title : opening);
        if (!is_job(series, is_declared))
            continue;
        if (longer)
            g_ptr_array_set_size(found, (int)first);
        g_ptr_array_add(found, series);
    }
}

static void adopt(Series *series, Trace *trace)
{
    trace->owner = series;
    g_ptr_array_add(series->traces, trace);
}

static int most_runs_first(const void *left, const void *right)
{
    const Series *one = *(Series *const *)left, *other = *(Series *const *)right;
    return COMPARE(timetable_of(other)->filled, timetable_of(one)->filled);
}

/* Makes it a job, or a part of one. Commits with another author or wording than its usual ones are
 * its own only in its slots. */
static void accept_series(GPtrArray *jobs, Series *series)
{
    Series *whole = NULL;
    Kinship closest = UNRELATED;
    for (guint i = 0; i < jobs->len; i++) {
        Kinship kinship = kinship_of(series, jobs->pdata[i]);
        whole = kinship > closest ? jobs->pdata[i] : whole;
        closest = MAX(closest, kinship);
    }
    const Timetable *timetable = timetable_of(series);
    const char *author = main_author(series);
    const Traces *traces = series->traces;
    series->traces = array_new();
    for (guint i = 0; i < traces->len; i++) {
        Trace *trace = trace_at(traces, i);
        bool is_usual = trace->who == author &&
                        (*series->title != ' ' || g_str_has_prefix(trace->words, series->title));
        if (is_usual || !timetable->lines || timetable_slot(timetable, trace->time))
            adopt(whole ? whole : series, trace);
    }
    if (whole)
        traces_sort(whole->traces);
    else if (jobs->len < MOST_JOBS && series->traces->len)
        g_ptr_array_add(jobs, series);
}

/* A model words its subjects freely. Its author's other commits are the job's if they come in the
 * place of a run, or else during one. */
static void adopt_strays(Series *series, const Traces *commits, bool in_empty_slots)
{
    const char *author = main_author(series);
    const Traces *known = keep(g_ptr_array_copy(series->traces, NULL, NULL));
    bool is_machine = is_machines(known);
    for (guint i = 0; i < commits->len; i++) {
        Trace *trace = trace_at(commits, i);
        if (trace->owner || trace->who != author || matches(SAFETY_NET, trace->words) ||
            !(in_empty_slots ? is_instead(series, known, trace->time)
                             : traces_distance(known, trace->time) <= LONGEST_LULL && is_machine))
            continue;
        adopt(series, trace);
    }
    traces_sort(series->traces);
}

static void adopt_all_strays(const GPtrArray *jobs, const Traces *commits)
{
    for (guint i = 0; i < 2 * jobs->len; i++)
        adopt_strays(jobs->pdata[i % jobs->len], commits, i < jobs->len);
}

static bool has_job(const GPtrArray *jobs, const char *author)
{
    for (guint i = 0; i < jobs->len; i++)
        if (main_author(jobs->pdata[i]) == author)
            return true;
    return false;
}

/* Where an author's subjects tell nothing, what the commits change may. */
static void find_paths(const Search *search, const Traces *commits, GPtrArray *jobs)
{
    const GPtrArray *groups = group_by(commits, path_if_unowned, 0);
    const GPtrArray *earlier = keep(g_ptr_array_copy(jobs, NULL, NULL));
    for (guint g = 0; g < groups->len; g++) {
        Traces *group = groups->pdata[g];
        if (group->len < FEWEST_RUNS || traces_last(group) < search->oldest)
            continue;
        Series *series = series_new(search->clues, group, path_if_unowned(trace_at(group, 0), 0));
        if (is_reliable(series) && !has_job(earlier, main_author(series)))
            accept_series(jobs, series);
    }
}

/* What is left is sorted by author. With no rhythm, it takes a busy machine to make a job; or, if
 * there is no other, the busiest author. */
static void find_authors(const Search *search, const Traces *commits, GPtrArray *jobs)
{
    const GPtrArray *groups = group_by(commits, author_if_unowned, 0);
    Series *busiest = NULL;
    guint most = 0;
    for (guint g = 0; g < groups->len; g++) {
        Traces *group = groups->pdata[g];
        Series *series = series_new(search->clues, group, trace_at(group, 0)->who);
        bool is_new = !has_job(jobs, series->title),
             is_alive = traces_last(group) >= search->oldest;
        guint weight = is_new * (is_alive ? series->runs->len : 1) * (is_machines(group) ? 10 : 1);
        if (is_alive &&
            (is_new ? is_regular(series) || (is_machines(group) && series->runs->len >= BUSY)
                    : is_reliable(series)))
            accept_series(jobs, series);
        else
            busiest = weight > most ? series : busiest;
        most = MAX(most, weight);
    }
    for (guint i = 0; i < jobs->len; i++)
        if (traces_last(((Series *)jobs->pdata[i])->traces) >= search->oldest)
            return;
    if (busiest)
        accept_series(jobs, busiest);
}

GPtrArray *series_of_all(const Clues *clues, Traces *commits)
{
    GPtrArray *jobs = array_new();
    if (commits->len)
        g_ptr_array_add(jobs, series_new(clues, commits, "agent"));
    for (guint i = 0; i < commits->len; i++)
        trace_at(commits, i)->owner = jobs->pdata[0];
    return jobs;
}

GPtrArray *series_find(Clues *clues, Traces *commits)
{
    GPtrArray *found = array_new();
    Search search = {clues, traces_last(commits) - FORGOTTEN, found};
    find_openings(&search, commits, 1);
    /* The zone of a job that is surely declared is likely that of the others. */
    guint known_zones = clues->known_zones;
    for (guint i = 0; i < found->len; i++)
        if (((Series *)found->pdata[i])->declared.tie >= TIE_NAME && is_regular(found->pdata[i]))
            clues_know_zone(clues, ((Series *)found->pdata[i])->declared.zone);
    for (guint i = 0; i < found->len && clues->known_zones > known_zones; i++)
        series_measure(found->pdata[i], clues);
    g_ptr_array_sort(found, most_runs_first);

    GPtrArray *jobs = array_new();
    for (guint i = 0; i < found->len; i++)
        accept_series(jobs, found->pdata[i]);
    adopt_all_strays(jobs, commits);
    find_paths(&search, commits, jobs);
    adopt_all_strays(jobs, commits);
    find_authors(&search, commits, jobs);
    for (guint i = 0; i < jobs->len; i++)
        series_measure(jobs->pdata[i], clues);
    return jobs;
}
