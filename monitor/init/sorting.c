/* Sorts a repository's commits into the jobs that made them: by the opening of their subjects, then
 * by author. */
#include "monitor/init/series.h"

#include <string.h>

#include "monitor/init/paths.h"

constexpr Seconds FORGOTTEN =
    60 * DAY; /* before the last commit, for a job that nothing declares */
constexpr int MOST_JOBS = 40;

/* A wrapper that commits whatever is left over does so after a failure too. */
#define SAFETY_NET " (safety net|auto commit|uncommitted) "

/* Splits traces by a key, in the order of their first appearance. NULL leaves a trace out. */
static GPtrArray *group_by(const Traces *traces, const char *(*key_of)(const Trace *, int),
                           int depth)
{
    GPtrArray *groups = array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(nullptr, nullptr);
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
    return trace->commit->merge || opening == words_of(trace->words, depth - 1) ? nullptr : opening;
}

static const char *author_if_unowned(const Trace *trace, int)
{
    return trace->owner || trace->commit->merge ? nullptr : trace->who;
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
        for (const char *at = subjects; at; at = strchr(at, '\n') ? strchr(at, '\n') + 1 : nullptr)
            if (g_str_has_prefix(at, opening) && is_whole == !!strchr("\n", at[strlen(opening)]))
                return true;
    }
    return false;
}

/* People use the same words as a declaration does, so that alone is not enough. */
static bool is_job(const Series *series, bool is_stated)
{
    const Timetable *declared = &series->declared;
    return is_reliable(series) ||
           (declared->tie >= TIE_NAME && !is_common_word(series->title) &&
            (is_stated || series->runs->len >= FEWEST_RUNS) &&
            (is_regular(series) || is_machines(series->traces) ||
             (declared->tie >= TIE_SUBJECT && declared->declared->is_workflow &&
              strstr(declared->declared->text, main_author(series)))));
}

/* Whether a script words its commits, and so signs them all alike. */
static bool is_scripts(const Series *series)
{
    return series->declared.tie >= TIE_SUBJECT && series->declared.declared->is_scripted;
}

/* The commits that none of the series from `first` on has. */
static Traces *unclaimed(const Traces *commits, const GPtrArray *found, guint first)
{
    g_autoptr(GHashTable) claimed = g_hash_table_new(nullptr, nullptr);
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
static const Series *sole_job(const GPtrArray *found, guint first, const char *opening)
{
    const Series *largest = nullptr;
    for (guint i = first; i < found->len; i++)
        if (!largest || ((Series *)found->pdata[i])->traces->len > largest->traces->len)
            largest = found->pdata[i];
    for (guint i = first; i < found->len; i++)
        if (found->pdata[i] != largest && !kinship_of(found->pdata[i], largest) &&
            (is_common_word(opening) || !takes_turns(found->pdata[i], largest)))
            return nullptr;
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
        const Series *longer = sole_job(found, first, opening);
        if (longer && 2 * rest->len > group->len &&
            !takes_turns(series_new(search->clues, rest, opening), longer))
            longer = nullptr;
        /* Others use the words with which a script's subjects begin. */
        bool is_settled = longer && is_scripts(longer);
        if (longer ? is_settled || longer->traces->len == group->len : !rest->len)
            continue;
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
    Series *whole = nullptr;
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
                        (series->title == author || g_str_has_prefix(trace->words, series->title));
        bool is_foreign = trace->who != author && is_scripts(series);
        if (is_usual ||
            (!is_foreign && (!timetable->lines || timetable_slot(timetable, trace->time))))
            adopt(whole ? whole : series, trace);
    }
    if (whole)
        traces_sort(whole->traces);
    else if (jobs->len < MOST_JOBS && series->traces->len)
        g_ptr_array_add(jobs, series);
}

static const char *first_path(const Trace *trace)
{
    char **paths = trace->commit->paths;
    return paths && *paths ? path_family(*paths) : nullptr;
}

/* A model words its subjects freely, and may change its name. A commit in the place of a run is the
 * job's if it has the usual author or path; one during a run, if that author is a machine. */
static void adopt_strays(Series *series, const Traces *commits, bool in_empty_slots)
{
    const char *author = main_author(series),
               *path = first_path(trace_at(series->runs, series->runs->len - 1));
    g_autoptr(GPtrArray) known = g_ptr_array_copy(series->traces, nullptr, nullptr);
    bool is_machine = is_machines(known);
    for (guint i = 0; i < commits->len; i++) {
        Trace *trace = trace_at(commits, i);
        bool is_alike =
            trace->who == author || (in_empty_slots && path && first_path(trace) == path);
        if (trace->owner || !is_alike || matches(SAFETY_NET, trace->words))
            continue;
        if (in_empty_slots ? is_instead(series, known, trace->time)
                           : is_machine && traces_distance(known, trace->time) <= LONGEST_LULL)
            adopt(series, trace);
    }
    traces_sort(series->traces);
}

static bool has_job(const GPtrArray *jobs, const char *author)
{
    for (guint i = 0; i < jobs->len; i++)
        if (main_author(jobs->pdata[i]) == author)
            return true;
    return false;
}

/* What is left is sorted by author. One with no rhythm is a job only if there is no other, and
 * it is the busiest. */
static void find_authors(const Search *search, const Traces *commits, GPtrArray *jobs)
{
    const GPtrArray *groups = group_by(commits, author_if_unowned, 0);
    Series *busiest = nullptr;
    guint most = 0;
    for (guint g = 0; g < groups->len; g++) {
        Traces *group = groups->pdata[g];
        Series *series = series_new(search->clues, group, trace_at(group, 0)->who);
        bool is_new = !has_job(jobs, series->title),
             is_alive = traces_last(group) >= search->oldest;
        guint weight = is_new * (is_alive ? series->runs->len : 1) * (is_machines(group) ? 10 : 1);
        if (is_alive && (is_new ? is_regular(series) : is_reliable(series)))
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

/* Whether the words by which it was found are only a habit, which its runs often depart from. */
static bool is_loose(const Series *series)
{
    guint count = 0;
    for (guint i = 0; i < series->runs->len; i++)
        count += g_str_has_prefix(trace_at(series->runs, i)->words, series->title);
    return 10 * count < 9 * series->runs->len;
}

/* No filter will tell apart the jobs of an author who words subjects freely. One job with all of
 * their times needs none, and misses no death as long as each run keeps a slot of its own. */
static void join_loose(const Clues *clues, const Traces *commits, GPtrArray *jobs,
                       const char *author)
{
    Traces *all = array_new();
    for (guint i = 0; i < commits->len; i++)
        if (author_if_unowned(trace_at(commits, i), 0) == author &&
            !matches(SAFETY_NET, trace_at(commits, i)->words))
            g_ptr_array_add(all, trace_at(commits, i));
    const Series rest = {.runs = traces_recent_runs(all)};
    GPtrArray *parts = array_new();
    double filled = 0;
    for (guint i = 0; i < jobs->len; i++) {
        Series *job = jobs->pdata[i];
        if (main_author(job) != author || job->declared.tie >= TIE_NAME ||
            !(is_loose(job) || takes_turns(&rest, job)))
            continue;
        g_ptr_array_add(parts, job);
        g_ptr_array_extend(all, job->traces, nullptr, nullptr);
        filled += timetable_of(job)->filled;
    }
    Series *whole = parts->len ? series_new(clues, all, author) : nullptr;
    if (!whole || !is_reliable(whole) ||
        timetable_of(whole)->filled < filled * (parts->len > 1 ? 0.6 : 1.2))
        return;
    for (guint i = 0; i < parts->len; i++)
        g_ptr_array_remove(jobs, parts->pdata[i]);
    for (guint i = 0; i < all->len; i++)
        trace_at(all, i)->owner = whole;
    g_ptr_array_add(jobs, whole);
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
    for (guint i = 0; i < found->len; i++)
        if (((Series *)found->pdata[i])->declared.tie >= TIE_NAME && is_regular(found->pdata[i]))
            clues_know_zone(clues, ((Series *)found->pdata[i])->declared.zone);
    g_ptr_array_sort(found, most_runs_first);

    GPtrArray *jobs = array_new();
    for (guint i = 0; i < found->len; i++)
        accept_series(jobs, found->pdata[i]);
    for (guint i = 0; i < jobs->len; i++)
        adopt_strays(jobs->pdata[i], commits, true);
    for (guint i = 0; i < jobs->len; i++)
        adopt_strays(jobs->pdata[i], commits, false);
    find_authors(&search, commits, jobs);
    for (guint i = 0; i < jobs->len; i++) {
        adopt_strays(jobs->pdata[i], commits, true);
        series_measure(jobs->pdata[i], clues);
    }
    GPtrArray *authors = array_new();
    for (guint i = 0; i < jobs->len; i++)
        if (!g_ptr_array_find(authors, main_author(jobs->pdata[i]), nullptr))
            g_ptr_array_add(authors, (void *)main_author(jobs->pdata[i]));
    for (guint i = 0; i < authors->len; i++)
        join_loose(clues, commits, jobs, authors->pdata[i]);
    for (guint i = jobs->len; i-- > 0;)
        if (is_shared_step(jobs->pdata[i], jobs))
            g_ptr_array_remove_index(jobs, i);
    return jobs;
}
