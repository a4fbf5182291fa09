/* Invents histories from known jobs, and checks what init makes of them. */
#include <math.h>

#include "base/zone.h"
#include "monitor/init/groups.h"
#include "monitor/init/timing.h"
#include "monitor/init/trial.h"

#define NOW ((Time)1795176000) /* Friday 2026-11-20 12:00 UTC */
#define SEEDS 3
#define BOT "github-actions[bot] <bot@example.com>"
#define OWNER "Ada L. <ada@example.com>"

/* Someone who commits. Each # in the subject becomes a number, and each ? a word. */
typedef struct {
    const char *author, *subject;
    const char *schedule, *zone;
    int every;             /* with no schedule: the mean minutes between runs */
    bool is_steady;        /* those minutes vary little, as on an interval timer */
    int soonest, latest;   /* minutes of delay */
    int lost;              /* per cent of the runs */
    int commits;           /* more in each run, a minute apart */
    int from_day, end_day; /* before now */
    int job;               /* 1, 2, …: the proposal that it belongs to; 0 for none */
} Source;

typedef struct {
    const char *name;
    Source sources[4];
    /* Of job 1: "key=value", "key" for any value, or "!key". */
    const char *expected[4];
} Case;

static const Case cases[] = {
    {"cron-wrapper",
     {{OWNER, "Wake #: ? ?", "8 7,11,15,19 * * *", .latest = 20, .lost = 3, .from_day = 15,
       .job = 1},
      {OWNER, "safety net: leftovers of wake #", .every = 3000, .from_day = 15},
      {OWNER, "? the ?", .every = 900, .from_day = 15}},
     {"subject=^Wake \\d+:", "ignore=safety net", "!grace", "timezone=UTC"}},
    {"punctual",
     {{OWNER, "Backup #", "7 3 * * *", .from_day = 9, .job = 1}},
     {"schedule=7 3 * * *"}},
    {"actions-daily",
     {{BOT, "Scan #-#-#", "0 14 * * *", .soonest = 30, .latest = 240, .lost = 3, .from_day = 120,
       .job = 1},
      {OWNER, "? ?", .every = 1500, .from_day = 120},
      {"dependabot[bot] <d@example.com>", "Bump ? to #", "0 4 * * 1", .from_day = 120}},
     {"author=^github-actions\\[bot\\] <", "grace", "!subject"}},
    {"actions-hourly",
     {{BOT, "Update data", "0 * * * *", .soonest = 4, .latest = 40, .lost = 4, .from_day = 40,
       .job = 1}},
     {"schedule=0 * * * *"}},
    {"six-hourly",
     {{BOT, "? ? ?", "0 */6 * * *", .soonest = 20, .latest = 100, .lost = 4, .commits = 3,
       .from_day = 30, .job = 1}},
     {"schedule=0 */6 * * *", "grace"}},
    {"quarter-hourly",
     {{BOT, "Poll #", "*/15 * * * *", .latest = 2, .lost = 1, .from_day = 10, .job = 1}},
     {"schedule=*/15 * * * *"}},
    {"alerting-hours",
     {{BOT, "Triage #", "*/30 9-17 * * 1-5", .latest = 4, .lost = 1, .from_day = 18, .job = 1}},
     {"schedule=*/30 9-17 * * 1-5"}},
    {"weekdays-past-midnight",
     {{BOT, "Close #", "30 23 * * 1-5", .soonest = 10, .latest = 70, .lost = 3, .from_day = 60,
       .job = 1}},
     {"schedule"}},
    {"weekly",
     {{BOT, "Digest #", "0 9 * * 1", .latest = 25, .from_day = 80, .job = 1}},
     {"schedule=0 9 * * 1"}},
    {"monthly",
     {{BOT, "Invoice #", "0 6 1 * *", .latest = 25, .from_day = 300, .job = 1}},
     {"schedule=0 6 1 * *"}},
    {"new-york",
     {{OWNER, "Brief #", "30 7 * * 1-5", "America/New_York", .latest = 12, .lost = 2,
       .from_day = 60, .job = 1}},
     {"schedule=30 7 * * 1-5", "timezone=America/New_York"}},
    {"berlin",
     {{BOT, "Run #", "0 6,18 * * *", "Europe/Berlin", .latest = 20, .lost = 2, .from_day = 90,
       .job = 1}},
     {"schedule=0 6,18 * * *", "timezone=Europe/Berlin"}},
    {"moved",
     {{BOT, "Run #", "0 6 * * *", .latest = 15, .from_day = 80, .end_day = 12, .job = 1},
      {BOT, "Run #", "0 9 * * *", .latest = 15, .from_day = 12, .job = 1}},
     {"schedule=0 9 * * *", "backfill"}},
    {"slowed-down",
     {{BOT, "Run #", "0 */4 * * *", .latest = 15, .from_day = 60, .end_day = 14, .job = 1},
      {BOT, "Run #", "0 8 * * *", .latest = 15, .from_day = 14, .job = 1}},
     {"schedule=0 8 * * *"}},
    {"sped-up",
     {{BOT, "Run #", "0 8 * * *", .latest = 15, .from_day = 60, .end_day = 10, .job = 1},
      {BOT, "Run #", "0 8,13,21 * * *", .latest = 15, .from_day = 10, .job = 1}},
     {"schedule=0 8,13,21 * * *", "backfill"}},
    {"outage",
     {{BOT, "Run #", "0 8,17 * * *", .latest = 15, .from_day = 28, .end_day = 14, .job = 1},
      {BOT, "Run #", "0 8,17 * * *", .lost = 100, .from_day = 14, .end_day = 7, .job = 1},
      {BOT, "Run #", "0 8,17 * * *", .latest = 15, .from_day = 7, .job = 1}},
     {"schedule=0 8,17 * * *", "!backfill"}},
    {"reworded",
     {{BOT, "Nightly build #", "0 2 * * *", .latest = 15, .from_day = 50, .end_day = 15, .job = 1},
      {BOT, "chore: nightly #", "0 2 * * *", .latest = 15, .from_day = 15, .job = 1}},
     {"schedule=0 2 * * *"}},
    {"two-jobs",
     {{BOT, "Sync prices #", "0 */4 * * *", .latest = 20, .lost = 3, .from_day = 40, .job = 1},
      {BOT, "Daily report: ? ?", "30 9 * * *", .latest = 20, .lost = 3, .from_day = 40, .job = 2},
      {OWNER, "? ?", .every = 600, .from_day = 40}},
     {"subject=^Sync prices", "schedule=0 */4 * * *"}},
    {"chatty",
     {{BOT, "Save progress", "0 5 * * *", .latest = 10, .commits = 60, .from_day = 20, .job = 1}},
     {"max_commits=125", "max_repeats=125"}},
    {"irregular",
     {{BOT, "Handle event #", .every = 200, .from_day = 60, .job = 1},
      {OWNER, "? ?", .every = 150, .from_day = 60}},
     {"max_silence", "!schedule"}},
    {"interval-timer",
     {{BOT, "Tick #", .every = 67, .is_steady = true, .from_day = 30, .job = 1}},
     {"max_silence"}},
    {"mostly-dropped",
     {{BOT, "Update", "*/5 * * * *", .latest = 9, .lost = 78, .from_day = 30, .job = 1}},
     {"max_silence"}},
    {"only-on-change",
     {{BOT, "Prices changed", "0 */4 * * *", .latest = 9, .lost = 60, .from_day = 40, .job = 1}},
     {"max_silence"}},
};

typedef struct {
    Trace trace; /* first, for times_sort() */
    const Source *source;
} Commit;

typedef struct {
    Time slot, run; /* TIME_NONE if it was lost */
    int job;
} Due;

typedef struct {
    GRand *random;
    GStringChunk *texts;
    GArray *commits, *dues;
} History;

static const char *invent_subject(History *history, const char *form)
{
    static const char *const words[] = {"Add",  "Fix",    "Tidy",  "Rework", "Drop",  "Explain",
                                        "docs", "parser", "tests", "cache",  "index", "styles"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *form; form++) {
        if (*form == '#')
            g_string_append_printf(text, "%d", g_rand_int_range(history->random, 1, 999));
        else if (*form == '?')
            g_string_append(text, words[g_rand_int_range(history->random, 0, G_N_ELEMENTS(words))]);
        else
            g_string_append_c(text, *form);
    }
    return g_string_chunk_insert(history->texts, text->str);
}

static void invent_run(History *history, const Source *source, Time slot)
{
    /* Most delays are short, and a few long. */
    double luck = g_rand_double(history->random);
    Time run =
        slot + 5 +
        (Seconds)(MINUTE * (source->soonest + luck * luck * (source->latest - source->soonest)));
    bool is_lost = g_rand_int_range(history->random, 0, 100) < source->lost;
    g_array_append_val(history->dues, ((Due){slot, is_lost ? TIME_NONE : run, source->job}));
    for (int i = 0; !is_lost && i <= source->commits; i++) {
        const char *subject = invent_subject(history, source->subject);
        Commit commit = {{run + i * MINUTE, source->author, subject, g_str_hash(subject)}, source};
        g_array_append_val(history->commits, commit);
    }
}

static void invent_source(History *history, const Source *source)
{
    g_autoptr(Schedule) schedule =
        schedule_new(zone_find(source->zone ? source->zone : "UTC", NULL));
    g_assert_true(!source->schedule || schedule_add(schedule, source->schedule, NULL));
    for (Time time = NOW - source->from_day * DAY;;) {
        double luck = g_rand_double(history->random);
        double gaps = source->is_steady ? 0.97 + luck * 0.06 : -log1p(-luck);
        time = source->schedule ? schedule_next(schedule, time)
                                : time + (Seconds)(gaps * source->every * MINUTE);
        if (time > NOW - source->end_day * DAY)
            break;
        invent_run(history, source, time);
    }
}

static bool passes(const GPtrArray *filters, const char *key, const char *text, bool otherwise)
{
    const Guess *guess = guesses_find(filters, key);
    return guess ? g_regex_match_simple(guess->values[0], text, 0, 0) : otherwise;
}

/* The commits that the filters let through, which must be those of the job. */
static GArray *filter(const History *history, const GPtrArray *filters, int job)
{
    GArray *traces = traces_new();
    for (guint i = 0; i < history->commits->len; i++) {
        const Commit *commit = &g_array_index(history->commits, Commit, i);
        bool is_kept = passes(filters, "author", commit->trace.author, true) &&
                       passes(filters, "subject", commit->trace.subject, true) &&
                       !passes(filters, "ignore", commit->trace.subject, false);
        g_assert_cmpint(is_kept, ==, commit->source->job == job);
        if (is_kept)
            g_array_append_val(traces, commit->trace);
    }
    return traces;
}

static Seconds duration_of(const GPtrArray *guesses, const char *key, Seconds otherwise)
{
    const Guess *guess = guesses_find(guesses, key);
    g_assert_true(!guess || duration_parse(guess->values[0], &otherwise, NULL));
    return otherwise;
}

/* Each lost run leaves a slot empty; hardly any other slot is empty, or filled late. */
static void check_verdicts(const History *history, int job, const GPtrArray *guesses, Times seen)
{
    const Guess *lines = guesses_find(guesses, "schedule"),
                *zone = guesses_find(guesses, "timezone");
    g_autoptr(Schedule) schedule =
        schedule_of_lines(lines->values, zone_find(zone ? zone->values[0] : "UTC", NULL));
    Time from = MAX(NOW - duration_of(guesses, "backfill", 30 * DAY), seen.at[0]);
    Seconds grace = duration_of(guesses, "grace", HOUR);

    int lost = 0, empty = 0, late = 0, slots = 0;
    for (guint i = 0; i < history->dues->len; i++) {
        const Due *due = &g_array_index(history->dues, Due, i);
        lost += due->job == job && !due->run && due->slot > from && due->slot < times_last(seen);
    }
    for (Time slot = schedule_next(schedule, from); slot < times_last(seen); slots++) {
        Time run = times_first_from(seen, slot - DEFAULT_EARLY),
             next = schedule_next(schedule, slot);
        empty += run >= next - DEFAULT_EARLY;
        late += run < next - DEFAULT_EARLY && run > slot + grace;
        slot = next;
    }
    g_assert_cmpint(empty, >=, lost);
    g_assert_cmpint(empty - lost + late, <=, slots / 50);
}

static void check_expectation(const char *expected, const GPtrArray *filters,
                              const GPtrArray *guesses)
{
    g_auto(GStrv) parts = g_strsplit(expected + (*expected == '!'), "=", 2);
    const Guess *guess = guesses_find(filters, parts[0]);
    guess = guess ? guess : guesses_find(guesses, parts[0]);
    g_assert_cmpstr(guess ? guess->key : NULL, ==, *expected == '!' ? NULL : parts[0]);
    g_autofree char *value = guess ? g_strjoinv("; ", guess->values) : NULL;
    if (parts[1])
        g_assert_cmpstr(value, ==, parts[1]);
}

static void check_case(const Case *test, History *history)
{
    int jobs = 0;
    for (const Source *source = test->sources; source->author; source++) {
        invent_source(history, source);
        jobs = MAX(jobs, source->job);
    }
    times_sort(history->commits);
    g_autoptr(GArray) commits = traces_new();
    for (guint i = 0; i < history->commits->len; i++)
        g_array_append_val(commits, g_array_index(history->commits, Commit, i).trace);

    g_autoptr(GPtrArray) groups = groups_find(commits, NULL), declared = declared_list_new();
    g_assert_cmpint(groups->len, ==, jobs);
    for (int job = 1; job <= jobs; job++) {
        const Group *group = groups->pdata[job - 1];
        g_autoptr(GArray) traces = filter(history, group->filters, job),
                          seen = traces_times(traces);
        g_autoptr(GPtrArray) guesses = guesses_new();
        timing_guess(guesses, traces, &(Clues){NOW, declared});
        for (size_t i = 0; job == 1 && i < G_N_ELEMENTS(test->expected) && test->expected[i]; i++)
            check_expectation(test->expected[i], group->filters, guesses);
        if (job > 1 || guesses_find(guesses, "schedule"))
            check_verdicts(history, job, guesses, times_of(seen));
    }
}

static void test_case(const void *test)
{
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        g_test_message("seed %u", seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
        g_autoptr(GArray) commits = g_array_new(FALSE, FALSE, sizeof(Commit));
        g_autoptr(GArray) dues = g_array_new(FALSE, FALSE, sizeof(Due));
        check_case(test, &(History){random, texts, commits, dues});
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/guessing/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}
