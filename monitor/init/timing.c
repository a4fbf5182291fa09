#include "monitor/init/timing.h"

#include "base/zone.h"
#include "monitor/config/config.h"
#include "monitor/init/regime.h"
#include "monitor/init/trial.h"

#define NEARLY_ALL 0.99
#define FEWEST_RUNS 5 /* from which anything is concluded */
#define RECENT_RUNS 20
#define SEASON (90 * DAY) /* for which delays and silences are thought typical */

typedef struct {
    GPtrArray *guesses;
    const Clues *clues;
    Times sightings, runs;
    Schedule *schedule;
    GTimeZone *zone;
    Time since;
} Timing;

/* Rounds up to something that a person would write. */
static TimeText setting_text(Seconds duration)
{
    Seconds step = duration > 3 * DAY ? DAY : duration > 2 * HOUR ? HOUR : 5 * MINUTE;
    Seconds rounded = (duration + step - 1) / step * step;
    Seconds unit = step == DAY ? DAY : rounded % HOUR ? MINUTE : HOUR;
    TimeText out;
    g_snprintf(out.text, sizeof out.text, "%" G_GINT64_FORMAT "%c", rounded / unit,
               unit == DAY    ? 'd'
               : unit == HOUR ? 'h'
                              : 'm');
    return out;
}

static TimeText roughly(Seconds duration)
{
    return duration_text((duration + MINUTE - 1) / MINUTE * MINUTE);
}

static Times recent(Times times, Seconds span)
{
    Times last = times_from(times, times_last(times) - span);
    size_t count = MIN(MAX(last.count, RECENT_RUNS), times.count);
    return count ? (Times){times.at + times.count - count, count} : times;
}

static Seconds usual_silence(Times sightings, Times runs, double share)
{
    g_autoptr(GArray) silences = times_new();
    for (size_t i = 1; i < runs.count; i++)
        times_add(silences, runs.at[i] - times_from(sightings, runs.at[i]).at[-1]);
    return quantile(silences, share);
}

static void guess_silence(const Timing *timing)
{
    if (timing->runs.count < FEWEST_RUNS) {
        guesses_add(timing->guesses, "schedule", NULL,
                    "Too few runs (%zu) to tell when they are due. Until you add a schedule or "
                    "max_silence, a run that never starts goes unnoticed.",
                    timing->runs.count);
        return;
    }
    Seconds longer = usual_silence(timing->sightings, recent(timing->runs, SEASON), 0.98);
    Seconds lately =
        usual_silence(timing->sightings, recent(timing->runs, DEFAULT_BACKFILL), NEARLY_ALL);
    Seconds silence = MIN(MAX(longer, lately), 2 * lately);
    guesses_add(timing->guesses, "max_silence", setting_text(silence * 3 / 2).text,
                "The runs keep no schedule closely enough. Nearly all follow the one before "
                "within %s.",
                roughly(silence).text);
}

static void set_schedule(Timing *timing, GStrv lines, GTimeZone *zone, const char *origin)
{
    timing->zone = zone;
    timing->schedule = schedule_of_lines(lines, zone);
    g_auto(Trial) trial = {0};
    trial_run(&trial, timing->schedule, times_from(timing->sightings, timing->since));
    g_autofree char *words = schedule_describe(timing->schedule);
    guesses_add(timing->guesses, "schedule", NULL, "%s: %s. %d of %d slots had a run.", origin,
                words, trial.filled, trial.due)
        ->values = g_strdupv(lines);
}

static void take_declared(Timing *timing, const Declared *declared, GTimeZone *zone)
{
    g_autofree char *origin = g_strconcat("From ", declared->path, NULL);
    set_schedule(timing, declared->lines, zone, origin);
    if (zone != (timing->clues->zone ? timing->clues->zone : zone_utc()))
        guesses_add(timing->guesses, "timezone", g_time_zone_get_identifier(zone), "%s",
                    declared->zone ? "From the same file."
                                   : "The file names no zone. The runs fit this one; check it.");
}

static void take_inferred(Timing *timing, GStrv lines, GTimeZone *zone)
{
    set_schedule(timing, lines, zone, "Inferred from the times of the runs");
    if (timing->clues->zone)
        return;
    if (zone != zone_utc())
        guesses_add(timing->guesses, "timezone", g_time_zone_get_identifier(zone),
                    "The runs moved when this zone changed its clocks. Another zone that changes "
                    "on those dates would do, with its own hours.");
    else if (timing->clues->now - timing->since < 240 * DAY)
        guesses_add(timing->guesses, "timezone", "UTC",
                    "Assumed. If the job follows daylight saving, run init again with "
                    "--set timezone=ZONE.");
}

/* How many slots with a run the lines give, or 0 if the job does not keep them, or no longer. */
static int slots_kept(char *const *lines, GTimeZone *zone, Times runs)
{
    g_autoptr(Schedule) schedule = schedule_of_lines(lines, zone);
    g_auto(Trial) whole = {0}, lately = {0};
    trial_run(&whole, schedule, runs);
    trial_run(&lately, schedule, recent(runs, 7 * DAY));
    return trial_is_kept(&whole) && 2 * lately.lapses <= lately.filled ? whole.filled : 0;
}

static const Declared *guess_schedule(Timing *timing)
{
    const Clues *clues = timing->clues;
    Regime regime;
    bool has_rhythm = regime_find(&regime, timing->runs, clues->zone);
    Times runs = has_rhythm ? times_from(timing->runs, regime.since)
                            : recent(timing->runs, DEFAULT_BACKFILL);
    timing->since = runs.count ? runs.at[0] : TIME_NONE;
    g_auto(GStrv) inferred = has_rhythm ? rhythm_cron_lines(&regime.rhythm, runs) : NULL;
    int inferred_slots = inferred ? slots_kept(inferred, regime.rhythm.zone, runs) : 0;

    GTimeZone *zone = clues->zone;
    const Declared *declared = declared_choose(clues->declared, runs, &zone);
    if (!runs.count && clues->declared->len == 1) {
        declared = clues->declared->pdata[0];
        zone = declared->zone ? declared->zone : zone ? zone : zone_utc();
    }
    /* A file can be out of date, or be about another job. */
    if (declared && slots_kept(declared->lines, zone, runs) >= 0.9 * inferred_slots) {
        take_declared(timing, declared, zone);
        return declared;
    }
    if (inferred_slots)
        take_inferred(timing, inferred, regime.rhythm.zone);
    return NULL;
}

static void guess_grace(const Timing *timing)
{
    if (timing->clues->dates_only) {
        guesses_add(timing->guesses, "grace", "24h", "The entries give only a date.");
        return;
    }
    Times sightings = times_from(recent(timing->sightings, SEASON), timing->since);
    g_auto(Trial) whole = {0}, lately = {0};
    trial_run(&whole, timing->schedule, sightings);
    trial_run(&lately, timing->schedule,
              times_from(sightings, timing->clues->now - DEFAULT_BACKFILL));
    Seconds delay = quantile(whole.delays, NEARLY_ALL), late = quantile(lately.delays, NEARLY_ALL);
    delay = MAX(delay, late);
    if (delay <= LEAST_LEARNED_GRACE)
        return;
    guesses_add(timing->guesses, "grace", setting_text(MIN(delay * 5 / 4, whole.shortest_gap)).text,
                "Half of the runs showed within %s of their slot, and nearly all within %s.",
                roughly(quantile(whole.delays, 0.5)).text, roughly(delay).text);
}

static void guess_backfill(const Timing *timing)
{
    Time slot = schedule_previous(timing->schedule, timing->since + DEFAULT_EARLY);
    Seconds age = timing->clues->now - slot;
    if (!slot || age >= DEFAULT_BACKFILL || age <= 0 ||
        timing->sightings.at[0] >= slot - DEFAULT_EARLY)
        return;
    g_autofree char *hours = g_strdup_printf("%" G_GINT64_FORMAT "h", (age + HOUR - 1) / HOUR);
    guesses_add(timing->guesses, "backfill", hours,
                "The runs have kept this schedule only since %s.",
                time_local(slot, timing->zone).text);
}

static void guess_limit(const Timing *timing, const char *key, int64_t preset, GArray *counts,
                        const char *what)
{
    /* A few slots over the limit may be real loops, which should be found. */
    int64_t usual = quantile(counts, counts->len < 50 ? 0.9 : 0.98);
    if (usual <= preset)
        return;
    g_autofree char *limit = g_strdup_printf("%" G_GINT64_FORMAT, (usual * 2 + 4) / 5 * 5);
    guesses_add(timing->guesses, key, limit,
                "A normal slot has up to %" G_GINT64_FORMAT " %s, which would pass for a loop.",
                usual, what)
        ->is_bare = true;
}

static void guess_limits(const Timing *timing, const GArray *traces)
{
    g_autoptr(GArray) starts = times_new(), commits = times_new(), repeats = times_new();
    const Trace *all = (const Trace *)traces->data;
    for (guint i = traces->len - (guint)times_from(timing->sightings, timing->since).count;
         i < traces->len;) {
        Time next = schedule_next(timing->schedule, all[i].time + DEFAULT_EARLY);
        int64_t start_count = 0, commit_count = 0, streak = 0, longest = 0;
        for (uint64_t gist = 0; i < traces->len && all[i].time + DEFAULT_EARLY < next; i++) {
            if (all[i].is_merge)
                continue;
            start_count += all[i].is_start;
            commit_count += all[i].author != NULL;
            streak = gist && gist == all[i].gist ? streak + 1 : 1;
            longest = MAX(longest, streak);
            gist = all[i].gist;
        }
        times_add(starts, start_count);
        times_add(commits, commit_count);
        times_add(repeats, longest);
    }
    guess_limit(timing, "max_runs", DEFAULT_MAX_RUNS, starts, "starts");
    guess_limit(timing, "max_commits", DEFAULT_MAX_COMMITS, commits, "commits");
    guess_limit(timing, "max_repeats", DEFAULT_MAX_REPEATS, repeats, "like messages in a row");
}

/* Where runs announce their start, what follows is part of them, however long it takes. */
static GArray *run_starts(const GArray *traces)
{
    g_autoptr(GArray) times = times_new();
    Time start = TIME_NONE;
    for (guint i = 0; i < traces->len; i++) {
        const Trace *trace = &g_array_index(traces, Trace, i);
        start = trace->is_start ? trace->time : start;
        if (trace->is_start || trace->time > start + DEFAULT_MAX_RUNTIME)
            times_add(times, trace->time);
    }
    return runs_find(times_of(times));
}

const Declared *timing_guess(GPtrArray *guesses, const GArray *traces, const Clues *clues)
{
    g_autoptr(GArray) sightings = traces_times(traces), runs = run_starts(traces);
    Timing timing = {guesses, clues, times_of(sightings), times_of(runs)};
    const Declared *declared = NULL;
    if (clues->schedule) {
        timing.schedule =
            schedule_of_lines(clues->schedule, clues->zone ? clues->zone : zone_utc());
        timing.since = clues->now - DEFAULT_BACKFILL;
    } else if (!clues->by_silence) {
        declared = guess_schedule(&timing);
        if (!timing.schedule)
            guess_silence(&timing);
    }

    if (timing.schedule && traces->len) {
        guess_grace(&timing);
        if (!clues->schedule)
            guess_backfill(&timing);
        guess_limits(&timing, traces);
    }
    schedule_free(timing.schedule);
    return declared;
}
