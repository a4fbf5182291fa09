/* What init learns from a repository's files and their names. */
#include "monitor/init/declared.h"

#include "base/zone.h"
#include "monitor/init/append.h"
#include "monitor/init/paths.h"
#include "monitor/init/timetable.h"

constexpr Time START = 1790812800; /* 2026-10-01 */
#define WORKFLOW ".github/workflows/w.yml"

static const char *summary_of(const Declared *declared, const char *all, GTimeZone *zone)
{
    g_auto(GStrv) each = g_strsplit(all ? all : "-", "\n", 0);
    g_autofree char *lines = g_strjoinv(" + ", each);
    return phrase("%s: %s in %s;", declared->name, lines,
                  zone ? g_time_zone_get_identifier(zone) : "-");
}

static void test_reading()
{
    static const char *const cases[][3] = {
        {WORKFLOW,
         "\uFEFFname: 'Daily scan' # ours\r\non:\r\n  schedule:\r\n    # - cron: '1 1 * * *'\r\n"
         "    - cron: \"0 14 * * *\" # UTC\r\njobs:\r\n  a:\r\n    name: other\r\n",
         "Daily scan: 0 14 * * * in UTC;"},
        {WORKFLOW,
         "on:\n  schedule:\n  - cron: 0 9 * * 1-5\n    timezone: \"Asia/Tokyo\"\n"
         "  - timezone: Europe/Berlin\n    cron: '5 4 * * *'\n  - {cron: '*/5 * * * *'}\n",
         "w: 0 9 * * 1-5 in Asia/Tokyo;w: 5 4 * * * in Europe/Berlin;w: */5 * * * * in UTC;"},
        {WORKFLOW, "name: w\non:\n  schedule:\n    - cron: '0 1 * * *'\n    - cron: '0 2 * * *'\n",
         "w: 0 1 * * * + 0 2 * * * in UTC;"},
        {WORKFLOW, "on:\n  schedule:\n    - cron: '${{ vars.WHEN }}'\n", ""},
        {"crontab",
         "# m h dom mon dow\n8 7,11 * * *\t/opt/wake.sh >>log\nCRON_TZ=Asia/Tokyo\n"
         "@daily python3 sum.py\n@reboot start.sh\n",
         "wake: 8 7,11 * * * in -;sum: @daily in Asia/Tokyo;"},
        {"README.md", "* 1 2 3 go\n* * *\nAdd `0 */4 * * mon-fri ./run.sh` to your crontab.\n",
         "run: 0 */4 * * mon-fri in -;"},
        {"units/agent.timer",
         "[Timer]\n#OnCalendar=hourly\nOnCalendar=Mon..Fri 07:30 Europe/Oslo\n",
         "agent: Mon..Fri 07:30 Europe/Oslo in Europe/Oslo;"},
        {"README.md",
         "| Routine | Cron |\n| `site-audit` | `0 6 * * 1-5` | Audits |\n- Weekly review: `0 17 * * 5`\n",
         "site-audit: 0 6 * * 1-5 in -;Weekly review: 0 17 * * 5 in -;"},
        {"routines/noon.md", "**Cron:** `0 12 * * *`\n", "noon: 0 12 * * * in -;"},
        {"skills.yml",
         "a: { enabled: false, schedule: \"0 1 * * *\" }\nb: { schedule: \"0 2 * * *\" }\n",
         "b: 0 2 * * * in -;"},
        {"cron/jobs.json",
         "{\"jobs\": [{\"name\": \"a\", \"schedule\": {\"expr\": \"0 2 * * *\", \"tz\": \"Asia/Tokyo\"}},"
         "{\"name\": \"b\", \"enabled\": false, \"schedule\": \"0 3 * * *\"},"
         "{\"name\": \"c\", \"schedule\": {\"kind\": \"at\"}}, {\"id\": \"d\", \"schedule\": {\"everyMs\": 60000}}]}",
         "a: 0 2 * * * in Asia/Tokyo;d: - in -;"},
        {"state.json", "{\"status\": \"ok\", \"last_run\": \"2026-10-01\"}", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const GArray *list = declared_read(&cases[i][0], &cases[i][1], 1);
        g_autoptr(GString) found = g_string_new(nullptr);
        for (guint d = 0; d < list->len; d++) {
            const Declared *declared = &g_array_index(list, Declared, d);
            g_string_append(found, summary_of(declared, declared->lines, declared->zone));
        }
        g_assert_cmpstr(found->str, ==, cases[i][2]);
    }
}

static void test_commands()
{
    const char *paths[] = {WORKFLOW, "bin/publish.sh", "bin/other.sh", "README.md",
                           "routines/noon.md"};
    const char *texts[] = {"- cron: 0 1 * * *\n- run: bin/publish.sh\n",
                           "git diff --quiet || git commit -am \"Publish: day $N\"\n",
                           "git commit -m 'Other'\n", "| Noon | `0 12 * * *` |\n",
                           "Then: git commit -m \"Noon-check <date>\"\n"};
    const GArray *list = declared_read(paths, texts, G_N_ELEMENTS(paths));
    g_assert_cmpuint(list->len, ==, 2);
    const Declared *both = (Declared *)list->data;
    g_assert_cmpstr(both[0].subjects, ==, " publish day ");
    g_assert_cmpint(both[0].commits, ==, COMMITS_UNLESS_EMPTY);
    g_assert_cmpstr(both[1].subjects, ==, " noon check ");
    g_assert_cmpint(both[1].commits, ==, COMMITS_ALWAYS);

    texts[0] = "- cron: 0 1 * * *\n  prompt: Write\n- run: git commit -m \"chore($JOB)\" || true\n";
    const Declared *model = (Declared *)declared_read(paths, texts, 1)->data;
    g_assert_cmpint(model->commits, ==, COMMITS_ALWAYS);
    g_assert_null(model->subjects);

    texts[0] = "- cron: 0 1 * * *\n  # Once: git commit -m 'Old' || true\n";
    const Declared *remarked = (Declared *)declared_read(paths, texts, 1)->data;
    g_assert_cmpint(remarked->commits, ==, COMMITS_ALWAYS);
    g_assert_null(remarked->subjects);
}

static void test_prompts()
{
    static const struct {
        const char *prompt;
        CommitRule commits;
    } cases[] = {
        {"With nothing new, skip the commit.", COMMITS_ON_NEWS},
        {"Commit and push (only if a note changed).", COMMITS_ON_NEWS},
        {"Only commit if there was an order.", COMMITS_ON_NEWS},
        {"Never skip the commit.", COMMITS_ALWAYS},
        {"Commit even if the day was quiet.", COMMITS_ALWAYS},
        {"Do not commit if the notes hold a key.", COMMITS_ALWAYS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *path = "routines/noon.md";
        const char *text = phrase("Cron: `0 12 * * *`\n%s\n", cases[i].prompt);
        const Declared *routine = (Declared *)declared_read(&path, &text, 1)->data;
        g_assert_cmpint(routine->commits, ==, cases[i].commits);
    }
}

static void test_choosing()
{
    static const struct {
        const char *schedule, *zone, *words;
        int minutes_late;
        const char *chosen;
    } cases[] = {
        {"0 14 * * *", "UTC", " scan ", 130, "scan: 0 14 * * * in UTC;"},
        {"0 14 * * *", "UTC", " report ", 130, nullptr},
        {"0 3,14 * * *", "UTC", " scan ", 20, "scan: 0 14 * * * + 0 3 * * * in UTC;"},
        {"8 7,11,15,19 * * *", "America/New_York", " wake ", 9,
         "wake: 8 7,11,15,19 * * * in America/New_York;"},
        {"7 20 * * *", "UTC", " post ", 70, "post: 7 20 * * * in UTC;"},
        {"0 17 * * *", "UTC", " brief ", 110, "brief: 0 17 * * * in UTC;"},
        {"0 22 * * *", "UTC", " ", 5, nullptr},
        {"0 * * * *", "UTC", " ", 5, nullptr},
    };
    const char *paths[] = {WORKFLOW, ".github/workflows/poll.yml", ".github/workflows/post.yml",
                           "crontab", ".github/workflows/brief.yml"};
    const char *texts[] = {
        "name: scan\n- cron: 0 14 * * *\n- cron: 0 3 * * *\n- cron: 0 12 * * *\n",
        "- cron: '*/5 * * * *'", "- cron: 7 20 * * *\n- cron: 27 20 * * *\n- cron: 47 20 * * *\n",
        "8 7,11,15,19 * * * wake.sh\n", "- cron: 0 18 * * *\n- cron: 0 17 * * *\n"};
    Clues clues = {declared_read(paths, texts, G_N_ELEMENTS(paths))};
    clues_set_zones(&clues, nullptr, nullptr, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Schedule *schedule =
            timetable_schedule(&(Timetable){cases[i].schedule, zone_find(cases[i].zone, nullptr)});
        Traces *runs = array_new();
        for (Time slot = START; (slot = schedule_next(schedule, slot)) < START + 20 * DAY;) {
            Trace trace = {slot + cases[i].minutes_late * MINUTE, cases[i].words};
            g_ptr_array_add(runs, pool_copy(&trace, sizeof trace));
        }
        Timetable chosen = timetable_declared(&clues, runs, runs);
        g_assert_cmpstr(chosen.declared ? summary_of(chosen.declared, chosen.lines, chosen.zone)
                                        : nullptr,
                        ==, cases[i].chosen);
    }
}

static void test_file_names()
{
    static const struct {
        const char *path, *family;
        ProbeKindId kind;
    } cases[] = {
        {"CHANGELOG.md", "CHANGELOG.md", PROBE_KIND_COUNT},
        {"blog.md", "blog.md", PROBE_KIND_COUNT},
        {"package.json", "package.json", PROBE_KIND_COUNT},
        {"tests/run-log.md", "tests/run-log.md", PROBE_KIND_COUNT},
        {"state/run-log.md", "state/run-log.md", PROBE_LOG},
        {"logs/2026-02-03.md", "logs/*.md", PROBE_LOG},
        {"runs/20260203-a/status.json", "runs/*/status.json", PROBE_STATE},
        {"out/claude_output_17.log", "out/claude_output_*.log", PROBE_TRANSCRIPT},
        {"a*b.txt", nullptr, PROBE_KIND_COUNT},
        {"a\nb.txt", nullptr, PROBE_KIND_COUNT},
        {"\xff.log", nullptr, PROBE_KIND_COUNT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpstr(path_family(cases[i].path), ==, cases[i].family);
        g_assert_cmpint(path_kind(cases[i].path), ==, cases[i].kind);
    }
}

static void test_stop_files()
{
    static const char *const cases[][2] = {
        {"if [ -f \"$REPO/STOP\" ]; then exit; fi", "STOP"},
        {"test -e /home/me/shop/state/STOP && exit", "state/STOP"},
        {"STOP_FILE=\"${DIR}/.HALT\"", ".HALT"},
        {"Create a `STOP` file to halt the agent.", "STOP"},
        {"STOP! Do not touch STOPWATCH.", nullptr},
    };
    GPtrArray *paths = array_new();
    g_ptr_array_add(paths, (char *)"state/PAUSE");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *file = paths_mentioned_stop_file(paths, cases[i][0]);
        g_assert_cmpstr(file, ==, cases[i][1]);
    }
    g_assert_cmpstr(paths_find_stop_file(paths), ==, "state/PAUSE");
}

static void test_appending()
{
    static const char *const cases[][2] = {
        {"jobs = ( {a=1;} );", "jobs = ( {a=1;}, \n{new}\n);"},
        {"jobs = (\r\n{a=\")\";}, # ) jobs\r\n);\r\n",
         "jobs = (\r\n{a=\")\";}, # ) jobs\r\n{new}\r\n);\r\n"},
        {"notifiers = ({jobs=1;}); /* jobs = () */ jobs : ({} // }\n); more = ();",
         "notifiers = ({jobs=1;}); /* jobs = () */ jobs : ({}, // }\n{new}\n); more = ();"},
        {"jobs = ();", "jobs = (\n{new}\n);"},
        {"old_jobs = ();", nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = append_jobs(cases[i][0], "{new}\n");
        g_assert_cmpstr(text, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_autoptr(Pool) pool = pool_open();
    g_test_add_func("/declared/reading", test_reading);
    g_test_add_func("/declared/commands", test_commands);
    g_test_add_func("/declared/prompts", test_prompts);
    g_test_add_func("/declared/choosing", test_choosing);
    g_test_add_func("/declared/file-names", test_file_names);
    g_test_add_func("/declared/stop-files", test_stop_files);
    g_test_add_func("/declared/appending", test_appending);
    return g_test_run();
}
