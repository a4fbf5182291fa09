#include "monitor/init/traces.h"

#include <math.h>
#include <string.h>

#include "monitor/init/declared.h"
#include "probes/sources/git/selection.h"

constexpr Seconds SHORTEST_INTERVAL = 4 * MINUTE; /* between two runs of a job */
constexpr int MOST_RUNS = 1000;
constexpr Seconds LONGEST_RUN = 2 * HOUR;

Time traces_last(const Traces *traces)
{
    return traces->len ? trace_at(traces, traces->len - 1)->time : TIME_NONE;
}

guint traces_find(const Traces *traces, Time time)
{
    guint low = 0, high = traces->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (trace_at(traces, middle)->time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Traces *traces_recent_runs(const Traces *traces)
{
    Traces *runs = array_new();
    const Trace *first = nullptr;
    for (guint i = 0; i < traces->len; i++) {
        Trace *trace = trace_at(traces, i);
        Seconds lull = first ? trace->time - trace_at(traces, i - 1)->time : NEVER;
        bool begins_again =
            first && lull >= SHORTEST_INTERVAL && (trace->is_start || trace->words == first->words);
        if (begins_again || lull > (first && first->is_start ? LONGEST_RUN : LONGEST_LULL)) {
            g_ptr_array_add(runs, trace);
            first = trace;
        }
    }
    guint count = runs->len - traces_find(runs, traces_last(runs) - 28 * DAY);
    return g_ptr_array_remove_range(runs, 0,
                                    runs->len - MIN(runs->len, CLAMP(count, 10, MOST_RUNS)));
}

double recency(const Traces *runs, Time time)
{
    Time last = traces_last(runs);
    Seconds half_life = last - trace_at(runs, runs->len - MIN(runs->len, 5))->time;
    return exp2((double)MIN(time - last, 0) / (double)MAX(half_life, 7 * DAY));
}

Seconds traces_distance(const Traces *traces, Time time)
{
    guint after = traces_find(traces, time);
    return MIN(after ? time - trace_at(traces, after - 1)->time : NEVER,
               after < traces->len ? trace_at(traces, after)->time - time : NEVER);
}

static int compare_traces(const void *left, const void *right)
{
    return COMPARE((*(Trace *const *)left)->time, (*(Trace *const *)right)->time);
}

void traces_sort(Traces *traces)
{
    g_ptr_array_sort(traces, compare_traces);
}

const char *name_of_person(const char *person)
{
    return phrase("%.*s", (int)MAX(strcspn(person, "<"), 1) - 1, person);
}

static void add(Traces *traces, Trace trace, Time now)
{
    if (trace.time > TIME_NONE && trace.time <= now + CLOCK_TOLERANCE)
        g_ptr_array_add(traces, pool_copy(&trace, sizeof trace));
}

Traces *traces_of_commits(const GArray *commits, const GitOptions *filters,
                          const char *default_branch, Time now)
{
    Traces *traces = array_new();
    for (guint i = 0; i < commits->len; i++) {
        const Commit *commit = &g_array_index(commits, Commit, i);
        if (commit_counts(filters, commit, nullptr) && selects_paths(filters, commit) &&
            (!filters->branch || selects_commit(filters, commit, default_branch)))
            add(traces,
                (Trace){commit->time, words_of(commit->subject, OPENING_WORDS),
                        name_of_person(commit->author), commit},
                now);
    }
    traces_sort(traces);
    return traces;
}

Traces *traces_of_sightings(const GArray *sightings, Time now)
{
    Traces *traces = array_new();
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *seen = &g_array_index(sightings, Sighting, i);
        if (seen->outcome != OUTCOME_SKIPPED)
            add(traces,
                (Trace){seen->start ? seen->start : seen->time,
                        words_of(seen->text ? seen->text : "", OPENING_WORDS), intern(seen->member),
                        .is_start = seen->start},
                now);
    }
    traces_sort(traces);
    return traces;
}

Seconds quantile(GArray *values, double share)
{
    g_array_sort(values, compare_int64);
    return values->len ? g_array_index(values, Seconds, (guint)ceil(share * values->len) - 1) : 0;
}
