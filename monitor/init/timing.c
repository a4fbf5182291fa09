/* Chooses when a job is due: the timetable that the judge finds best kept, or else max_silence. */
#include "monitor/init/replay.h"

#include "base/zone.h"

constexpr int FEWEST_SILENCES = 3; /* from which anything is concluded */
constexpr int PROVING_RUNS = 10;   /* in a row, that a job commits though it need not */
constexpr Seconds PROVING_SPAN = 12 * DAY;
constexpr guint FEWEST_PACED_RUNS = 25;
constexpr int MOST_DAILY_LAPSES = 3;
constexpr Seconds SEASON = 90 * DAY; /* for which silences are thought typical */

/* Rounds up to something that a person would write. */
static const char *setting_text(Seconds duration)
{
    Seconds step = duration > 3 * DAY ? DAY : duration > 2 * HOUR ? HOUR : 5 * MINUTE;
    int count = (int)((duration + step - 1) / step);
    return step == DAY    ? phrase("%dd", count)
           : step == HOUR ? phrase("%dh", count)
                          : phrase("%dm", 5 * count);
}

/* A job that commits only when something has changed leaves empty slots that are no fault. Where
 * its prompt asks for that, it is believed; a script's guard, only if slots are often empty. A
 * long row of full ones outweighs either. */
static bool skips_commits(const Proposal *job, const Replay *result)
{
    if (job->timing != job->commits || !job->declared || job->declared->commits == COMMITS_ALWAYS ||
        (result->streak >= PROVING_RUNS && result->streak_span >= PROVING_SPAN))
        return false;
    const Timetable *kept =
        job->timing->declared.lines ? &job->timing->declared : &job->timing->inferred;
    return job->declared->commits == COMMITS_ON_NEWS ||
           (result->lapses >= 2 && 4 * kept->empty > kept->filled);
}

/* Whether its alarms would be too many to be heeded. */
static bool is_noisy(const Replay *result)
{
    if (result->runs < FEWEST_RUNS && result->states[SLOT_MISSING] > 3 * FEWEST_RUNS)
        return true;
    return result->lapses > 2 && (3 * result->recent_lapses > result->recent_runs ||
                                  result->lapses > MOST_DAILY_LAPSES * (result->span / DAY + 1));
}

/* Each slot with a run is one in which a death would be noticed. */
static double merit_of(const Replay *result)
{
    return is_noisy(result)
               ? 0
               : MAX(result->recent_runs - result->recent_late / 2 - 2 * result->recent_lapses, 0);
}

typedef struct {
    Seconds shortest, longest;
} Gaps;

/* Between the slots of a week, or the first two. */
static Gaps gaps_of(const Timetable *timetable)
{
    const Schedule *schedule = timetable_schedule(timetable);
    Gaps gaps = {NEVER, 0};
    Time first = schedule_next(schedule, DAY);
    for (Time slot = first, next; slot - first < 7 * DAY && slot != NEVER; slot = next) {
        next = schedule_next(schedule, slot);
        gaps = (Gaps){MIN(gaps.shortest, next - slot), MAX(gaps.longest, next - slot)};
    }
    return gaps;
}

/* Whether its zone is a guess, and its slots are so far apart that an hour's error would show. */
static bool may_be_off(const Timetable *timetable)
{
    return !(timetable->declared && timetable->declared->zone) &&
           gaps_of(timetable).shortest >= 6 * HOUR;
}

static void set_schedule(Guesses *guesses, const Timetable *timetable, const Replay *result)
{
    const Declared *declared = timetable->declared;
    g_autofree char *words = schedule_describe(timetable_schedule(timetable));
    const char *kept = result && result->rows
                           ? phrase(" %d of the last %d slots had a run.", result->runs,
                                    result->rows - result->states[SLOT_PENDING])
                           : "";
    guesses_set(guesses, IN_JOB, "schedule", timetable->lines,
                declared ? phrase("From %s: %s.%s", declared->path, words, kept)
                         : phrase("Inferred from the times of the runs: %s.%s", words, kept));
    const char *reason =
        declared && declared->zone ? "From the same file."
        : declared ? "It names no zone. This is the likeliest for its runs; check it."
        : timetable->zone != zone_utc()
            ? "The runs moved when this zone changed its clocks. Another that changes on those dates would do, with its own hours."
            : "Assumed. If the job follows daylight saving, run init again with --set timezone=ZONE.";
    if (!declared || declared->zone != zone_utc())
        guesses_set(guesses, IN_JOB, "timezone", g_time_zone_get_identifier(timetable->zone),
                    reason);

    if (may_be_off(timetable))
        guesses_set(guesses, IN_JOB, "early", setting_text(HOUR + 10 * MINUTE),
                    "The time is a guess, so a run that comes somewhat before it counts.");
    /* A learned grace stays within this, unless most runs were those of an earlier schedule. */
    if (result && result->grace > 2 * timetable->delay + 6 * HOUR)
        guesses_set(guesses, IN_JOB, "grace", setting_text(2 * timetable->delay + 2 * HOUR),
                    "It used to run at other times, from which too long a grace would be learned.");
}

static Replay try_timetable(const Sources *sources, const Proposal *job, const Timetable *timetable)
{
    if (!timetable->lines)
        return (Replay){};
    Guesses *changes = guesses_new();
    set_schedule(changes, timetable, nullptr);
    return replay(sources, job, changes, OWN_COMMITS);
}

/* The silences from the trace `first` on, shortest first; of each member if it is a fleet. */
static GArray *silences_of(const Series *series, guint first)
{
    GArray *silences = g_array_new(FALSE, FALSE, sizeof(Seconds));
    g_autoptr(GHashTable) latest = g_hash_table_new(nullptr, nullptr);
    for (guint i = first; i < series->traces->len; i++) {
        Trace *trace = trace_at(series->traces, i);
        const char *member = trace->commit ? nullptr : trace->who;
        const Trace *before = g_hash_table_lookup(latest, member);
        if (before && trace->time - before->time > MINUTE)
            g_array_append_vals(silences, &(Seconds){trace->time - before->time}, 1);
        g_hash_table_insert(latest, (void *)member, trace);
    }
    g_array_sort(silences, compare_int64);
    return silences;
}

static Seconds longest_but(const GArray *sorted, int64_t spared)
{
    return sorted->len ? g_array_index(sorted, Seconds, MAX(sorted->len - 1 - spared, 0)) : 0;
}

static void choose_silence(Proposal *job, const char *cause)
{
    const Series *series = job->timing;
    guint first = traces_find(series->traces, traces_last(series->traces) - SEASON);
    g_autoptr(GArray) silences = silences_of(series, MIN(first, series_first_recent(series)));
    if (job->declared && job->declared->interval) {
        guesses_set(job->guesses, IN_JOB, "max_silence",
                    setting_text(2 * job->declared->interval + HOUR / 2),
                    phrase("By the scheduler's list, it runs every %s.",
                           duration_text(job->declared->interval).text));
        return;
    }
    if (silences->len < FEWEST_SILENCES) {
        guesses_set(job->guesses, IN_JOB, "schedule", nullptr,
                    "Too few runs to tell when they are due. Until you add a schedule or "
                    "max_silence, a run that never starts goes unnoticed.");
        return;
    }
    g_autoptr(GArray) recent = silences_of(series, series_first_recent(series));
    Seconds usual = quantile(silences, 0.98), median = quantile(silences, 0.5);
    Seconds common = quantile(recent, 0.9), limit;
    if (recent->len >= FEWEST_PACED_RUNS &&
        (common <= 2 * quantile(recent, 0.5) || usual <= 2 * common)) {
        /* Its runs come at a pace, so the few longest silences were outages; but one of over a
         * day that comes every week is a habit. */
        Seconds span = traces_last(series->runs) - trace_at(series->runs, 0)->time;
        usual = longest_but(recent, 1 + span / (12 * DAY));
        usual = usual > DAY ? usual : longest_but(recent, span / (4 * DAY));
        limit = MAX(usual * 5 / 4, common * 3 / 2);
    } else {
        limit = 4 * usual < 5 * median ? usual * 5 / 4 : usual * 2;
        limit = MAX(limit, longest_but(recent, 1) * 5 / 4);
        /* Commits that come in fits follow the work there is, and a day may have none. */
        if (series == job->commits && usual > 4 * median)
            limit = MAX(limit, DAY + 6 * HOUR);
    }
    /* A short history may not have reached its first weekend. */
    if (series->declared.lines)
        limit = MAX(limit, MIN(gaps_of(&series->declared).longest, 7 * DAY) * 5 / 4);
    guesses_set(
        job->guesses, IN_JOB, "max_silence", setting_text(MAX(limit, HOUR)),
        phrase("%s Nearly all of its silences end within %s.", cause, duration_text(usual).text));
}

/* A few bad rows may be real faults, which should be found. Many are the job's habit. */
static void raise_limits(const Sources *sources, Proposal *job, Replay result)
{
    static const char *const limits[][2] = {
        {"max_repeats", "none"}, {"max_commits", "200"}, {"max_runs", "20"}, {"max_runtime", "8h"}};
    if (result.tardy >= 2 && 15 * result.tardy > result.runs)
        guesses_set(job->guesses, IN_JOB, "grace", setting_text(result.tardiness * 5 / 4),
                    phrase("With a learned grace, %d runs would have been late, after up to %s.",
                           result.tardy, duration_text(result.tardiness).text));
    if (25 * (result.states[SLOT_LOOPING] + result.states[SLOT_STUCK] - 1) <= result.runs)
        return;

    /* A slot can be over several limits, so all are raised, and those not needed are put back. */
    Guesses *raised = guesses_new();
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        guesses_set(raised, IN_JOB, limits[i][0], limits[i][1],
                    "Many normal runs are over the default.");
    int fewest = replay(sources, job, raised, OWN_COMMITS).alarms;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        Guesses *fewer = guesses_copy(raised);
        guesses_set(fewer, IN_JOB, limits[i][0], nullptr, nullptr);
        raised = replay(sources, job, fewer, OWN_COMMITS).alarms <= fewest ? fewer : raised;
    }
    guesses_take(job->guesses, raised, IN_ANY);
}

static void take_timetable(const Sources *sources, Proposal *job, const Timetable *timetable,
                           const Replay *result)
{
    set_schedule(job->guesses, timetable, result);
    raise_limits(sources, job, *result);
    if (may_be_off(timetable) && !guesses_get(sources->overrides, IN_JOB, "timezone"))
        job->notes = list_add(
            job->notes, phrase("Its time zone, %s, is a guess. If that is wrong, run init again "
                               "with --set timezone=ZONE.",
                               g_time_zone_get_identifier(timetable->zone)));
}

void choose_timing(const Sources *sources, Proposal *job)
{
    const Series *series = job->timing;
    job->declared = series->declared.declared ? series->declared.declared : job->declared;
    if (guesses_get(sources->overrides, IN_JOB, "max_silence"))
        return;
    if (guesses_get(sources->overrides, IN_JOB, "schedule")) {
        raise_limits(sources, job, replay(sources, job, nullptr, OWN_COMMITS));
        return;
    }

    Replay declared = try_timetable(sources, job, &series->declared);
    Replay inferred = try_timetable(sources, job, &series->inferred);
    /* An outage counts as one lapse, but a guess that is mostly outages is no rhythm. */
    if (inferred.lapses > 1 && inferred.states[SLOT_MISSING] > 2 * inferred.runs)
        inferred = (Replay){};
    bool is_on_change = skips_commits(job, series->declared.lines ? &declared : &inferred);
    /* Weekdays without a change are the habit of the job's input, and no promise. */
    bool is_daily =
        series->inferred.lines && !has_days_off(&series->inferred) && inferred.span >= 7 * DAY;
    if (is_on_change && (!is_daily || (inferred.lapses > 1 && skips_commits(job, &inferred))))
        inferred = (Replay){};

    /* A workflow's cron is what starts it, while a manual may be out of date. */
    double trust = series->declared.tie >= TIE_SUBJECT && job->declared->is_workflow ? 2.2 : 1.2;
    if (series->declared.lines && !is_on_change && !is_noisy(&declared) &&
        merit_of(&declared) * trust + 0.5 >= merit_of(&inferred)) {
        take_timetable(sources, job, &series->declared, &declared);
    } else if (merit_of(&inferred) > 0) {
        take_timetable(sources, job, &series->inferred, &inferred);
    } else {
        choose_silence(job, is_on_change
                                ? phrase("By %s, it commits only when it has changed something.",
                                         job->declared->path)
                                : "The runs keep no schedule closely enough.");
    }
}
