#include "monitor/init/regime.h"

#include "base/zone.h"
#include "monitor/schedule/zone_period.h"

#define MOST_RUNS 3000 /* a week and more of the most frequent schedule */
#define SHORTEST_REGIME (3 * DAY - 6 * HOUR)
#define FEW_RUNS 60
#define PRICE_OF_ZONE 6.0
#define PRICE_OF_CHANGE 8.0
#define OUTAGE_COST 2 /* the empty windows in a row that speak against a rhythm */

/* One for each set of dates on which many people change their clocks. */
static const char *const shifting_zones[] = {"America/New_York", "Europe/Berlin",
                                             "Australia/Sydney", "Pacific/Auckland",
                                             "America/Santiago"};

/* Among runs that wander, drift would pass for a shift of the clocks. */
static bool is_steady(const Rhythm *rhythm, Times runs)
{
    Tally tally = rhythm_score(rhythm, runs).tally;
    return rhythm_widest(rhythm) <= 90 * MINUTE && tally.filled >= 0.75 * tally.due;
}

static double fit_in_any_zone(Rhythm *rhythm, Times runs, GTimeZone *given)
{
    double gain = rhythm_fit(rhythm, runs, given ? given : zone_utc()), to_beat = PRICE_OF_ZONE;
    if (given)
        return gain;

    to_beat += gain;
    for (size_t i = 0; i < G_N_ELEMENTS(shifting_zones); i++) {
        GTimeZone *zone = zone_find(shifting_zones[i], NULL);
        if (!zone || zone_period_at(zone, runs.at[0]).until > times_last(runs))
            continue;
        Rhythm local;
        double local_gain = rhythm_fit(&local, runs, zone);
        if (local_gain > to_beat && is_steady(&local, runs)) {
            *rhythm = local;
            gain = to_beat = local_gain;
        }
    }
    return gain;
}

/* Whether recent runs show another schedule, and not the same one under other delays. */
static bool supersedes(const Rhythm *recent, double gain, const Rhythm *former, Times runs)
{
    Rhythm loose = rhythm_loosened(former);
    Tally theirs = rhythm_score(&loose, runs).tally, ours = rhythm_score(recent, runs).tally;
    bool is_same = theirs.filled >= 0.9 * ours.filled && theirs.due <= 1.1 * ours.due + 1;
    return !is_same && gain > rhythm_score(former, runs).gain + PRICE_OF_CHANGE;
}

typedef struct {
    Time time; /* first, for times_sort() */
    int weight;
    Time run; /* if the regime could begin with it */
} Vote;

/* A filled window votes for its rhythm, and an empty one against. */
static void add_votes(GArray *votes, const Rhythm *rhythm, Times runs, int side, bool has_rival)
{
    Rhythm loose = rhythm_loosened(rhythm);
    g_autoptr(GArray) visits = rhythm_visits(&loose, runs);
    Time next_run = TIME_NONE;
    int silent = 0;
    for (guint i = 0; i < visits->len; i++) {
        const Visit *visit = &g_array_index(visits, Visit, i);
        silent = visit->opens <= next_run ? silent + 1 : 0;
        next_run = times_first_from(runs, visit->opens);
        Vote vote = {visit->opens, visit->run ? side : -side, side > 0 ? visit->run : TIME_NONE};
        if (visit->run || has_rival || silent < OUTAGE_COST)
            g_array_append_val(votes, vote);
    }
}

/* The run from which the votes are most in favour of the present rhythm. */
static Time find_beginning(const Rhythm *present, const Rhythm *former, Times runs)
{
    g_autoptr(GArray) votes = g_array_new(FALSE, FALSE, sizeof(Vote));
    add_votes(votes, former, runs, -1, true);
    add_votes(votes, present, runs, 1, former->count);
    times_sort(votes);

    Time since = runs.at[0];
    int lead = 0, best = INT_MIN;
    for (guint i = votes->len; i-- > 0;) {
        const Vote *vote = &g_array_index(votes, Vote, i);
        lead += vote->weight;
        if (vote->run && lead >= best) {
            best = lead;
            since = vote->run;
        }
    }
    return since;
}

/* Among many short stretches, one will show a rhythm by chance, but seldom a clean one. */
static bool is_clean(const Rhythm *rhythm, Times runs)
{
    Tally tally = rhythm_score(rhythm, runs).tally;
    return tally.filled >= 0.8 * tally.due && tally.filled >= 0.75 * (double)runs.count;
}

static Times last_runs(Times runs, size_t count)
{
    return count < runs.count ? (Times){runs.at + runs.count - count, count} : runs;
}

/* Fits ever shorter stretches of the latest runs, and follows each change that they show. */
static void follow_changes(Rhythm *present, Rhythm *former, Times runs, GTimeZone *zone)
{
    present->count = former->count = 0;
    for (Times recent = runs; recent.count; recent = last_runs(recent, recent.count * 7 / 10)) {
        if (recent.count < runs.count && times_last(recent) - recent.at[0] < SHORTEST_REGIME)
            break;
        Rhythm rhythm;
        double gain = fit_in_any_zone(&rhythm, recent, zone);
        bool is_short = recent.count < MIN(runs.count, FEW_RUNS);
        if (!rhythm.count || (is_short && !is_clean(&rhythm, recent)))
            continue;
        if (!present->count || supersedes(&rhythm, gain, present, recent)) {
            *former = *present;
            *present = rhythm;
        }
    }
}

bool regime_find(Regime *regime, Times runs, GTimeZone *zone)
{
    *regime = (Regime){0};
    runs = last_runs(runs, MOST_RUNS);
    Rhythm former = {0};
    /* A rhythm in any zone shows for a while in UTC too, so most runs need no other tried. */
    follow_changes(&regime->rhythm, &former, runs, zone ? zone : zone_utc());
    if (!zone && regime->rhythm.count && regime->rhythm.cycle > HOUR)
        follow_changes(&regime->rhythm, &former, runs, NULL);
    if (!regime->rhythm.count)
        return false;
    regime->since = find_beginning(&regime->rhythm, &former, runs);
    regime->score = rhythm_score(&regime->rhythm, times_from(runs, regime->since));
    return true;
}
