/* A topic with a rhythm of its own founds a job. Another joins it if its commits come in that
 * job's windows or beside that job's commits, far more often than chance would have them. */
#include "monitor/init/job_split.h"

#define NEARBY (30 * MINUTE)
#define CHANCE_SAMPLES 200
#define GOLDEN_RATIO 0.6180339887 /* spreads the samples without falling into step with a cycle */
#define MOST_FITTED 24            /* topics, the largest, that may found a job */

GArray *strand_times(const GPtrArray *topics, int job)
{
    GArray *times = times_new();
    for (guint i = 0; i < topics->len; i++) {
        const Topic *topic = topics->pdata[i];
        if (topic->job == job)
            g_array_append_vals(times, topic->times->data, topic->times->len);
    }
    times_sort(times);
    return times;
}

/* When a job is at work. */
typedef struct {
    Rhythm windows;
    Times commits;
    Seconds nearby;
} Presence;

static bool is_present(const Presence *presence, Time time)
{
    if (times_first_from(presence->commits, time - presence->nearby) <= time + presence->nearby)
        return true;
    return rhythm_holds(&presence->windows, time);
}

static bool goes_with(const Topic *topic, const Regime *regime, Times commits)
{
    Seconds spacing = regime->rhythm.cycle / regime->rhythm.count;
    Presence presence = {regime->rhythm, commits, MIN(NEARBY, spacing / 12)};
    if (spacing > 2 * HOUR)
        presence.windows = rhythm_loosened(&regime->rhythm);

    Times runs = times_of(topic->runs);
    double share = 0, chance = 0, span = (double)(times_last(runs) - runs.at[0] + DAY);
    for (size_t i = 0; i < runs.count; i++)
        share += is_present(&presence, runs.at[i]) / (double)runs.count;
    for (int i = 0; i < CHANCE_SAMPLES; i++) {
        Time time = runs.at[0] + (Time)(fmod(i * GOLDEN_RATIO, 1) * span);
        chance += is_present(&presence, time) / (double)CHANCE_SAMPLES;
    }
    /* Of a few runs, more have to agree. */
    return share >= MIN((1 + chance) / 2 + 0.7 / (double)runs.count, 0.99);
}

static double slots_a_day(const Rhythm *rhythm)
{
    double slots = 0;
    for (int i = 0; i < rhythm->count; i++) {
        Days days = rhythm->windows[i].days;
        slots += days == EVERY_DAY ? 1 : __builtin_popcount(days) / (rhythm->monthly ? 31.0 : 7.0);
    }
    return slots * (double)DAY / (double)rhythm->cycle;
}

/* Whether nearly every window has a run of the topic, and nearly every run is in a window. */
static bool is_whole(const Regime *regime, const Topic *topic)
{
    Tally tally = regime->score.tally;
    return regime->rhythm.count && tally.filled >= 5 &&
           tally.filled >= 0.75 * MAX(tally.due, (int)topic->runs->len);
}

/* `own` has the regimes of the first topics, or is NULL. */
static void gather(GPtrArray *topics, const Regime *own, const Regime *regime, int job)
{
    g_autoptr(GArray) commits = strand_times(topics, job);
    /* Twice, since a topic may go with one that comes after it. */
    for (guint turn = 0; turn < 2 * topics->len; turn++) {
        guint i = turn % topics->len;
        Topic *topic = topics->pdata[i];
        /* A daily job is always beside an hourly one, and is no part of it. */
        bool is_rarer = own && i < MOST_FITTED && is_whole(&own[i], topic) &&
                        slots_a_day(&own[i].rhythm) < slots_a_day(&regime->rhythm) / 3;
        if (topic->job || is_rarer || !goes_with(topic, regime, times_of(commits)))
            continue;
        topic->job = job;
        g_array_append_vals(commits, topic->times->data, topic->times->len);
        times_sort(commits);
    }
}

static bool fit_job(Regime *regime, const GPtrArray *topics, int job, GTimeZone *zone)
{
    g_autoptr(GArray) commits = strand_times(topics, job), runs = runs_find(times_of(commits));
    return regime_find(regime, times_of(runs), zone);
}

/* A topic that turns up in some runs of a job can show a brief rhythm of its own by chance. */
static void fit_topic(Regime *regime, const Topic *topic, GTimeZone *zone)
{
    regime_find(regime, times_of(topic->runs), zone);
    if (regime->score.tally.filled < 25 && !is_whole(regime, topic))
        regime->rhythm.count = 0;
}

static void found_jobs(GArray *regimes, GPtrArray *topics, GTimeZone *zone)
{
    g_autofree Regime *own = g_new0(Regime, MOST_FITTED);
    guint fitted = MIN(topics->len, MOST_FITTED);
    for (guint i = 0; i < fitted; i++)
        fit_topic(&own[i], topics->pdata[i], zone);

    for (guint i = 0; i < fitted; i++) {
        Topic *topic = topics->pdata[i];
        if (topic->job || !own[i].rhythm.count)
            continue;
        topic->job = (int)regimes->len + 1;
        gather(topics, own, &own[i], topic->job);
        Regime whole;
        g_array_append_vals(regimes, fit_job(&whole, topics, topic->job, zone) ? &whole : &own[i],
                            1);
    }
}

/* An agent that words each subject afresh has a rhythm only in all its topics together. */
static void pool_the_rest(GArray *regimes, GPtrArray *topics, GTimeZone *zone)
{
    Regime pool;
    if (!fit_job(&pool, topics, 0, zone))
        return;
    g_array_append_val(regimes, pool);
    gather(topics, NULL, &pool, (int)regimes->len);

    /* Where the topics that were left out are needed for the rhythm, a person's commits and the
     * agent's cannot be told apart. */
    g_autoptr(GArray) commits = strand_times(topics, (int)regimes->len);
    if (rhythm_score(&pool.rhythm, times_from(times_of(commits), pool.since)).tally.filled >=
        0.9 * pool.score.tally.filled)
        return;
    for (guint i = 0; i < topics->len; i++) {
        Topic *topic = topics->pdata[i];
        topic->job = topic->job ? topic->job : (int)regimes->len;
    }
}

static double total_gain(const GArray *regimes)
{
    double gain = 0;
    for (guint i = 0; i < regimes->len; i++)
        gain += g_array_index(regimes, Regime, i).score.gain;
    return gain;
}

GArray *job_split_separate(GPtrArray *topics, GTimeZone *zone)
{
    GArray *regimes = g_array_new(FALSE, FALSE, sizeof(Regime));
    Regime as_one;
    bool is_one = topics->len > 1 && fit_job(&as_one, topics, 0, zone);
    found_jobs(regimes, topics, zone);
    pool_the_rest(regimes, topics, zone);

    /* Topics that take turns can each seem to have a part of one job's rhythm. */
    if (is_one && as_one.score.gain > 1.2 * total_gain(regimes)) {
        g_array_set_size(regimes, 0);
        for (guint i = 0; i < topics->len; i++)
            ((Topic *)topics->pdata[i])->job = 0;
        pool_the_rest(regimes, topics, zone);
    }
    return regimes;
}
