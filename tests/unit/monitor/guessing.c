/* Invents histories from known jobs, and checks what init makes of them. */
#include <math.h>
#include <string.h>

#include "base/zone.h"
#include "monitor/init/proposal.h"

constexpr Time NOW = 1795176000; /* Friday 2026-11-20 12:00 UTC */
constexpr int SEEDS = 3;
#define BOT "github-actions[bot] <bot@example.com>"
#define WORKFLOW(cron, script) ".github/workflows/a.yml", "- cron: " cron "\n- run: " script "\n"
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
    const char *branch;    /* if it is never merged */
} Source;

typedef struct {
    const char *name;
    Source sources[5];
    /* Of job 1: "key=value", "key<duration", "key" for any value, "!key", or "~words" of its notes.
     */
    const char *expected[4];
    const char *path, *text; /* of a file in the repository */
} Case;

static const Case cases[] = {
    {"cron-wrapper",
     {{OWNER, "Wake #: ? ?", "8 7,11,15,19 * * *", .latest = 20, .lost = 3, .from_day = 15,
       .job = 1},
      {OWNER, "safety net: leftovers of wake #", .every = 3000, .from_day = 15},
      {OWNER, "? the ?", .every = 900, .from_day = 15}},
     {"subject", "!grace", "timezone=UTC"}},
    {"punctual",
     {{OWNER, "Backup #", "7 3 * * *", .from_day = 9, .job = 1}},
     {"schedule=0 3 * * *"}},
    {"actions-daily",
     {{BOT, "Scan #-#-#", "0 14 * * *", .soonest = 30, .latest = 240, .lost = 3, .from_day = 120,
       .job = 1},
      {OWNER, "? ?", .every = 1500, .from_day = 120},
      {"dependabot[bot] <d@example.com>", "Bump ? to #", "0 4 * * 1", .from_day = 120}},
     {"schedule", "subject=(?i)^scan\\b", "!author"}},
    {"actions-hourly",
     {{BOT, "Update data", "0 * * * *", .soonest = 4, .latest = 40, .lost = 4, .from_day = 40,
       .job = 1}},
     {"schedule=0 * * * *"}},
    {"six-hourly",
     {{BOT, "? ? ?", "0 */6 * * *", .soonest = 20, .latest = 100, .lost = 4, .commits = 3,
       .from_day = 30, .job = 1}},
     {"schedule=0 0,6,12,18 * * *", "author=^github-actions\\[bot\\] <", "!subject"}},
    {"quarter-hourly",
     {{BOT, "Poll #", "*/15 * * * *", .latest = 2, .lost = 1, .from_day = 10, .job = 1}},
     {"schedule=0 * * * *\n15 * * * *\n30 * * * *\n45 * * * *"}},
    {"alerting-hours",
     {{BOT, "Triage #", "*/30 9-17 * * 1-5", .latest = 4, .lost = 1, .from_day = 18, .job = 1}},
     {"schedule=0 9-17 * * 1-5\n30 9-17 * * 1-5"}},
    {"weekdays-past-midnight",
     {{BOT, "Close #", "30 23 * * 1-5", .soonest = 10, .latest = 70, .lost = 3, .from_day = 60,
       .job = 1}},
     {"schedule"}},
    {"weekly",
     {{BOT, "Digest #", "0 9 * * 1", .latest = 25, .from_day = 80, .job = 1}},
     {"schedule=0 9 * * 1"}},
    {"monthly",
     {{BOT, "Invoice #", "0 6 1 * *", .latest = 25, .from_day = 300, .job = 1}},
     {"max_silence"}},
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
     {"schedule=0 9 * * *"}},
    {"slowed-down",
     {{BOT, "Run #", "0 */4 * * *", .latest = 15, .from_day = 60, .end_day = 14, .job = 1},
      {BOT, "Run #", "0 8 * * *", .latest = 15, .from_day = 14, .job = 1}},
     {"schedule=0 8 * * *"}},
    {"sped-up",
     {{BOT, "Run #", "0 8 * * *", .latest = 15, .from_day = 60, .end_day = 10, .job = 1},
      {BOT, "Run #", "0 8,13,21 * * *", .latest = 15, .from_day = 10, .job = 1}},
     {"schedule=0 8,13,21 * * *"}},
    {"outage",
     {{BOT, "Run #", "0 8,17 * * *", .latest = 15, .from_day = 28, .end_day = 14, .job = 1},
      {BOT, "Run #", "0 8,17 * * *", .lost = 100, .from_day = 14, .end_day = 7, .job = 1},
      {BOT, "Run #", "0 8,17 * * *", .latest = 15, .from_day = 7, .job = 1}},
     {"schedule=0 8,17 * * *"}},
    {"reworded",
     {{BOT, "Nightly build #", "0 2 * * *", .latest = 15, .from_day = 50, .end_day = 15, .job = 1},
      {BOT, "chore: nightly #", "0 2 * * *", .latest = 15, .from_day = 15, .job = 1}},
     {"schedule=0 2 * * *"}},
    {"two-jobs",
     {{BOT, "Sync prices #", "0 */4 * * *", .latest = 20, .lost = 3, .from_day = 40, .job = 1},
      {BOT, "Daily report: ? ?", "30 9 * * *", .latest = 20, .lost = 3, .from_day = 40, .job = 2},
      {OWNER, "? ?", .every = 600, .from_day = 40}},
     {"subject=(?i)^sync\\W+prices\\b", "schedule=0 0,4,8,12,16,20 * * *"}},
    {"a-step-of-each-run",
     {{BOT, "Fetch feeds #", "0 5 * * *", .soonest = 3, .latest = 4, .from_day = 30, .job = 1},
      {BOT, "Publish site #", "0 5 * * *", .soonest = 5, .latest = 6, .from_day = 30, .job = 1}},
     {"schedule=0 5 * * *"}},
    {"weekly-beside-daily",
     {{BOT, "Brief #", "0 7 * * *", .latest = 15, .from_day = 50, .job = 1},
      {BOT, "Deep dive #", "0 7 * * 0", .latest = 15, .from_day = 50, .job = 2}},
     {"schedule=0 7 * * *"}},
    {"weekly-just-after-daily",
     {{BOT, "Close #", "0 20 * * 1-5", .latest = 1, .from_day = 90, .job = 1},
      {BOT, "Review #", "3 20 * * 5", .latest = 1, .from_day = 90, .job = 2}},
     {"schedule=0 20 * * 1-5"}},
    {"a-trial-beside-a-job",
     {{BOT, "Brief #", "0 7 * * *", .latest = 15, .from_day = 50, .job = 1},
      {BOT, "Noon check #", "0 12 * * *", .latest = 9, .from_day = 16, .end_day = 12}},
     {"schedule=0 7 * * *"},
     "routines/noon.md",
     "Cron: `0 12 * * *`\ngit commit -m 'Noon check'\n"},
    {"spells-of-work",
     {{BOT, "Sort #", "0 6,18 * * *", .latest = 9, .from_day = 27, .end_day = 26, .job = 1},
      {BOT, "Sort #", "0 6,18 * * *", .latest = 9, .from_day = 17, .end_day = 16, .job = 1},
      {BOT, "Sort #", "0 6,18 * * *", .latest = 9, .from_day = 6, .job = 1}},
     {"max_silence", "!schedule"}},
    {"words-that-take-turns",
     {{BOT, "Review held #", "0 7 * * 1-3", .latest = 15, .from_day = 50, .job = 1},
      {BOT, "Review traded #", "0 7 * * 4,5", .latest = 15, .from_day = 50, .job = 1}},
     {"schedule=0 7 * * 1-5", "subject=(?i)^review\\b"}},
    {"a-shared-step",
     {{BOT, "Scan #", "0 7 * * *", .latest = 1, .from_day = 40, .job = 1},
      {BOT, "Report #", "0 12 * * *", .latest = 1, .from_day = 40, .job = 2},
      {BOT, "Backup #", "0 20 * * *", .latest = 1, .from_day = 40, .job = 3},
      {"pages-bot <p@example.com>", "Status page", "1 7,12,20 * * *", .latest = 1, .from_day = 40}},
     {"schedule"}},
    {"retired",
     {{BOT, "Brief #", "0 7 * * *", .latest = 15, .from_day = 50, .job = 1},
      {BOT, "Migrate #", "0 19 * * *", .latest = 15, .from_day = 50, .end_day = 20}},
     {"schedule=0 7 * * *"}},
    {"a-branch-for-each-run",
     {{BOT, "Brief #", "0 7 * * *", .latest = 15, .from_day = 30, .job = 1, .branch = "main-?"}},
     {"schedule=0 7 * * *", "branch=main\nmain-*"}},
    {"chatty",
     {{BOT, "Save progress", "0 5 * * *", .latest = 10, .commits = 60, .from_day = 20, .job = 1}},
     {"max_commits=200", "max_repeats=none"}},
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
    {"a-workflow-that-is-hours-late",
     {{BOT, "Scan #", "0 3 * * *", .soonest = 400, .latest = 520, .from_day = 40, .job = 1}},
     {"schedule=0 3 * * *", "!early", "!grace"},
     WORKFLOW("0 3 * * *", "git commit -m 'Scan'")},
    {"a-backup-cron-that-commits-too",
     {{BOT, "Scan #", "0 3,4 * * *", .soonest = 150, .latest = 170, .from_day = 40, .job = 1}},
     {"schedule=0 3 * * *"},
     WORKFLOW("0 3 * * *\n- cron: 0 4 * * *", "git commit -m 'Scan'")},
    {"a-script's-words-in-another's-mouth",
     {{BOT, "Sync feeds #", "0 3 * * *", .soonest = 20, .latest = 40, .from_day = 40, .job = 1},
      {OWNER, "Sync ? ?", .every = 2000, .from_day = 40}},
     {"schedule=0 3 * * *", "subject=(?i)^sync\\W+feeds\\b"},
     WORKFLOW("0 3 * * *", "git commit -m 'Sync feeds'")},
    {"hourly-with-lost-runs-and-outages",
     {{BOT, "Scan #", "0 * * * *", .latest = 40, .lost = 30, .from_day = 40, .end_day = 20,
       .job = 1},
      {BOT, "Scan #", "0 * * * *", .latest = 40, .lost = 30, .from_day = 17, .end_day = 9,
       .job = 1},
      {BOT, "Scan #", "0 * * * *", .latest = 40, .lost = 30, .from_day = 7, .job = 1}},
     {"max_silence<7h"},
     WORKFLOW("0 * * * *", "git commit -m 'Scan' || true")},
    {"a-guard-that-no-longer-applies",
     {{BOT, "Scan #", "0 3 * * 1,2,5", .latest = 20, .from_day = 40, .end_day = 15, .job = 1},
      {BOT, "Scan #", "0 3 * * *", .latest = 20, .from_day = 15, .job = 1}},
     {"schedule=0 3 * * *"},
     WORKFLOW("0 3 * * *", "git commit -m 'Scan' || true")},
    {"told-to-skip-the-commit",
     {{OWNER, "Noon check #", "0 11 * * 1-5", .latest = 9, .from_day = 5, .job = 1}},
     {"max_silence=4d", "!schedule"},
     "routines/noon.md",
     "Cron: `0 11 * * 1-5`\ngit commit -m 'Noon check'\nWith no news, skip the commit.\n"},
    {"slots-that-follow-no-rule",
     {{BOT, "Scan #", "10 0,3,9,14,17,20 * * *", .latest = 2, .from_day = 30, .job = 1},
      {BOT, "Scan #", "25 1,5,12,22 * * *", .latest = 2, .from_day = 30, .job = 1},
      {BOT, "Scan #", "50 6,10,15,18 * * *", .latest = 2, .from_day = 30, .job = 1}},
     {"max_silence<5h"}},
    {"a-guessed-time",
     {{OWNER, "Backup #", "0 3 * * *", .from_day = 9, .job = 1}},
     {"early=70m", "~time zone, UTC, is a guess"}},
    {"moved-lately",
     {{BOT, "Run #", "0 6 * * *", .latest = 15, .from_day = 60, .end_day = 10, .job = 1},
      {BOT, "Run #", "0 16 * * *", .latest = 15, .from_day = 10, .job = 1}},
     {"schedule=0 16 * * *", "grace<4h"}},
    {"a-name-of-its-own",
     {{"Scribe <s@example.com>", "Backup #", "0 3 * * *", .from_day = 30, .job = 1}},
     {"author=^Scribe <", "!subject"}},
    {"a-favourite-word",
     {{OWNER, "Sketch ? ?", "0 7 * * *", .latest = 5, .from_day = 40, .end_day = 12, .job = 1},
      {OWNER, "? ? ?", "0 7 * * *", .latest = 5, .from_day = 12, .job = 1},
      {OWNER, "? ? ?", "0 15 * * *", .latest = 5, .from_day = 40, .job = 1}},
     {"schedule=0 7,15 * * *", "author", "!ignore"}},
    {"a-step-of-one-slot-in-two",
     {{BOT, "Dashboard #", "5 11,23 * * *", .latest = 1, .from_day = 40, .job = 1},
      {BOT, "Signals #", "1 23 * * *", .latest = 1, .from_day = 40, .job = 2}},
     {"subject=(?i)^dashboard\\b"}},
    {"two-wordings-in-each-run",
     {{"Scribe <s@example.com>", "Daily tides #", "0 5 * * *", .soonest = 3, .latest = 4,
       .from_day = 30, .job = 1},
      {"Scribe <s@example.com>", "Daily winds #", "0 5 * * *", .soonest = 5, .latest = 6,
       .from_day = 30, .job = 1}},
     {"~both \"daily tides\" and \"daily winds\""}},
    {"now-and-then-chatty",
     {{BOT, "Save progress", "0 5 * * *", .latest = 10, .from_day = 28, .job = 1},
      {BOT, "Save progress", "0 5 * * 2", .latest = 10, .commits = 60, .from_day = 22, .job = 1}},
     {"max_commits=200"}},
};

typedef struct {
    Time slot, run; /* TIME_NONE if it was lost */
    int job;
} Due;

typedef struct {
    GRand *random;
    GArray *commits, *dues;
} History;

static const char *invent_subject(History *history, const char *form)
{
    static const char *const words[] = {"Add",  "Fix",    "Tidy",  "Rework", "Drop",  "Explain",
                                        "docs", "parser", "tests", "cache",  "index", "styles"};
    g_autoptr(GString) text = g_string_new(nullptr);
    for (; *form; form++) {
        if (*form == '#')
            g_string_append_printf(text, "%d", g_rand_int_range(history->random, 1, 999));
        else if (*form == '?')
            g_string_append(text, words[g_rand_int_range(history->random, 0, G_N_ELEMENTS(words))]);
        else
            g_string_append_c(text, *form);
    }
    return intern(text->str);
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
        Time time = run + i * MINUTE;
        Commit commit = {
            time,
            time,
            time,
            .tree = history->commits->len + 1,
            .author = (char *)source->author,
            .committer = (char *)source->author,
            .subject = (char *)subject,
            .on_first_branch = !source->branch,
            .branch = (char *)(source->branch ? invent_subject(history, source->branch) : "main"),
            .merged_at = source->branch ? TIME_NONE : time};
        g_array_append_val(history->commits, commit);
    }
}

static void invent_source(History *history, const Source *source)
{
    g_autoptr(Schedule) schedule =
        schedule_new(zone_find(source->zone ? source->zone : "UTC", nullptr));
    g_assert_true(!source->schedule || schedule_add(schedule, source->schedule, nullptr));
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

static int oldest_first(const void *left, const void *right)
{
    return COMPARE(((const Commit *)left)->time, ((const Commit *)right)->time);
}

/* A repository with these commits, and the case's file if it has one. */
static Sources *sources_of(GArray *commits, const Case *test)
{
    Sources *sources = pool_keep(g_new(Sources, 1), g_free);
    *sources = (Sources){guesses_new(),
                         NOW,
                         guesses_new(),
                         .sample.paths = array_new(),
                         .default_branch = "main",
                         .given = array_new(),
                         .finds = array_new(),
                         .loop = POOL_KEEP(transfer_loop_new(), transfer_loop_free)};
    guesses_set(sources->repository, PROBE_GIT, "url", "/srv/shop.git", nullptr);
    Guesses *job = guesses_copy(sources->repository);
    guesses_set(job, IN_JOB, "name", "shop", nullptr);
    const Config *config =
        POOL_KEEP(guessed_config(&job, 1, sources->overrides, nullptr), config_free);
    sources->git = config->jobs[0].probes[0];
    g_array_sort(commits, oldest_first);
    sources->commits = traces_of_commits(commits, sources->git->options, "main", NOW);
    sources->clues.declared = declared_read(&test->path, &test->text, !!test->path);
    clues_set_zones(&sources->clues, nullptr, nullptr, 0);
    return sources;
}

/* In the last week, a slot is empty if the job's run was lost, and hardly ever otherwise. */
static void check_slots(const History *history, int number, const Job *job)
{
    Traces *seen = traces_of_commits(history->commits, job->probes[0]->options, "main", NOW);
    Time from = schedule_next(job->schedule, NOW - 7 * DAY), until = traces_last(seen);
    int lost = 0, empty = 0, slots = 0;
    for (guint i = 0; i < history->dues->len; i++) {
        const Due *due = &g_array_index(history->dues, Due, i);
        lost += due->job == number && !due->run && due->slot >= from && due->slot < until;
    }
    for (Time slot = from, next; slot < until; slot = next, slots++) {
        next = schedule_next(job->schedule, slot);
        empty += traces_find(seen, slot - job->early) == traces_find(seen, next - job->early);
    }
    g_assert_cmpint(empty, >=, lost);
    g_assert_cmpint(empty - lost, <=, slots / 50);
}

static void check_expectation(const char *expected, const Proposal *job)
{
    if (*expected == '~') {
        g_assert_nonnull(job->notes);
        g_assert_nonnull(strstr(job->notes, expected + 1));
        return;
    }
    g_auto(GStrv) parts = g_strsplit_set(expected + (*expected == '!'), "=<", 2);
    const char *value = guesses_get(job->guesses, IN_JOB, parts[0]);
    value = value ? value : guesses_get(job->guesses, PROBE_GIT, parts[0]);
    g_assert_cmpstr(value ? parts[0] : nullptr, ==, *expected == '!' ? nullptr : parts[0]);
    if (parts[1] && expected[strlen(parts[0])] == '<') {
        Seconds duration, limit;
        g_assert_true(duration_parse(value, &duration, nullptr));
        g_assert_true(duration_parse(parts[1], &limit, nullptr));
        g_assert_cmpint(duration, <, limit);
    } else if (parts[1]) {
        g_assert_cmpstr(value, ==, parts[1]);
    }
}

static void check_case(const Case *test, History *history)
{
    int jobs = 0;
    for (const Source *source = test->sources; source->author; source++) {
        invent_source(history, source);
        jobs = MAX(jobs, source->job);
    }
    Proposals all = propose(sources_of(history->commits, test));
    for (guint i = 0; i < all.jobs->len; i++) {
        g_autofree char *text =
            guessed_text(&((Proposal *)all.jobs->pdata[i])->guesses, 1, nullptr, nullptr);
        g_test_message("%s", text);
    }
    g_assert_cmpint(all.jobs->len, ==, jobs);
    for (int number = 1; number <= jobs; number++) {
        Guesses *guesses = ((Proposal *)all.jobs->pdata[number - 1])->guesses;
        for (size_t i = 0; number == 1 && i < G_N_ELEMENTS(test->expected) && test->expected[i];
             i++)
            check_expectation(test->expected[i], all.jobs->pdata[0]);
        g_autoptr(Config) config = guessed_config(&guesses, 1, guesses_new(), nullptr);
        g_assert_true(number == 1 || config->jobs->schedule);
        if (config->jobs->schedule)
            check_slots(history, number, config->jobs);
    }
}

static void test_case(const void *test)
{
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        g_test_message("seed %u", seed);
        g_autoptr(Pool) pool = pool_open();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) commits = g_array_new(FALSE, FALSE, sizeof(Commit));
        g_autoptr(GArray) dues = g_array_new(FALSE, FALSE, sizeof(Due));
        check_case(test, &(History){random, commits, dues});
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/guessing/", cases[i].name, nullptr);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}
