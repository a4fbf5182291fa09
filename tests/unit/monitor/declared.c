/* What init learns from a repository's files and their names. */
#include "monitor/init/declared.h"

#include "base/zone.h"
#include "monitor/init/paths.h"
#include "monitor/init/trial.h"

#define START ((Time)1790812800) /* 2026-10-01 */
#define WORKFLOW ".github/workflows/w.yml"

static char *summary_of(const Declared *declared, GTimeZone *zone)
{
    g_autofree char *lines = g_strjoinv(" + ", declared->lines);
    return g_strdup_printf("%s: %s in %s;", declared->name ? declared->name : "-", lines,
                           zone ? g_time_zone_get_identifier(zone) : "-");
}

static void test_reading(void)
{
    static const char *const cases[][3] = {
        {WORKFLOW,
         "\uFEFFname: 'Daily scan' # ours\r\non:\r\n  schedule:\r\n    # - cron: '1 1 * * *'\r\n"
         "    - cron: \"0 14 * * *\" # UTC\r\njobs:\r\n  a:\r\n    name: other\r\n",
         "Daily scan: 0 14 * * * in UTC;"},
        {WORKFLOW,
         "on:\n  schedule:\n  - cron: 0 9 * * 1-5\n    timezone: \"Asia/Tokyo\"\n"
         "  - timezone: Europe/Berlin\n    cron: '5 4 * * *'\n  - {cron: '*/5 * * * *'}\n",
         "-: 0 9 * * 1-5 in Asia/Tokyo;-: 5 4 * * * in Europe/Berlin;-: */5 * * * * in UTC;"},
        {WORKFLOW, "name: w\non:\n  schedule:\n    - cron: '0 1 * * *'\n    - cron: '0 2 * * *'\n",
         "w: 0 1 * * * + 0 2 * * * in UTC;w: 0 1 * * * in UTC;w: 0 2 * * * in UTC;"},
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
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) list = declared_list_new();
        declared_read(list, cases[i][0], cases[i][1]);
        g_autoptr(GString) found = g_string_new(NULL);
        for (guint d = 0; d < list->len; d++) {
            g_autofree char *summary =
                summary_of(list->pdata[d], ((Declared *)list->pdata[d])->zone);
            g_string_append(found, summary);
        }
        g_assert_cmpstr(found->str, ==, cases[i][2]);
    }
}

static void test_choosing(void)
{
    static const struct {
        const char *schedule;
        const char *zone;
        int minutes_late;
        const char *chosen;
    } cases[] = {
        {"0 14 * * *", "UTC", 130, "w: 0 14 * * * in UTC;"},
        {"0 3,14 * * *", "UTC", 20, "w: 0 14 * * * + 0 3 * * * in UTC;"},
        {"8 7,11,15,19 * * *", "America/New_York", 9,
         "wake: 8 7,11,15,19 * * * in America/New_York;"},
        {"0 22 * * *", "UTC", 5, NULL},
        {"0 * * * *", "UTC", 5, NULL},
    };
    g_autoptr(GPtrArray) list = declared_list_new();
    declared_read(list, WORKFLOW, "name: w\n- cron: 0 14 * * *\n- cron: 0 3 * * *\n");
    declared_read(list, ".github/workflows/poll.yml", "- cron: '*/5 * * * *'");
    declared_read(list, "crontab", "8 7,11,15,19 * * * wake.sh\n");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Schedule) schedule = schedule_of_lines(
            (char *[]){(char *)cases[i].schedule, NULL}, zone_find(cases[i].zone, NULL));
        g_autoptr(GArray) runs = times_new();
        for (Time slot = START; (slot = schedule_next(schedule, slot)) < START + 20 * DAY;)
            times_add(runs, slot + cases[i].minutes_late * MINUTE);
        GTimeZone *zone = NULL;
        const Declared *declared = declared_choose(list, times_of(runs), &zone);
        g_autofree char *chosen = declared ? summary_of(declared, zone) : NULL;
        g_assert_cmpstr(chosen, ==, cases[i].chosen);
    }
}

static GPtrArray *some_paths(void)
{
    static const char *const names[] = {
        "CHANGELOG.md",
        "README.md",
        "blog.md",
        "journal.md",
        "package.json",
        "state/run-log.md",
        "state/state.json",
        "state/PAUSE",
        "memory/2026-02-03.md",
        "memory/2026-02-04.md",
        "tests/run-log.md",
        "runs/20260203-a/status.json",
        "runs/20260204-b/status.json",
        "out/claude_output_17.log",
    };
    GPtrArray *paths = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_ptr_array_add(paths, (char *)names[i]);
    return paths;
}

static void test_suggestions(void)
{
    static const char *const expected[PROBE_KIND_COUNT] = {
        [PROBE_LOG] = "state/run-log.md journal.md memory/*.md out/claude_output_*.log",
        [PROBE_STATE] = "state/state.json runs/*/status.json",
        [PROBE_TRANSCRIPT] = "out/claude_output_*.log",
    };
    g_autoptr(GPtrArray) paths = some_paths();
    for (ProbeKindId id = PROBE_LOG; id <= PROBE_TRANSCRIPT; id++) {
        g_autoptr(GPtrArray) suggested = paths_suggest(paths, id);
        g_ptr_array_add(suggested, NULL);
        g_autofree char *joined = g_strjoinv(" ", (char **)suggested->pdata);
        g_assert_cmpstr(joined, ==, expected[id]);
    }
}

static void test_stop_files(void)
{
    static const char *const cases[][2] = {
        {"if [ -f \"$REPO/STOP\" ]; then exit; fi", "STOP"},
        {"test -e /home/me/shop/state/STOP && exit", "state/STOP"},
        {"STOP_FILE=\"${DIR}/.HALT\"", ".HALT"},
        {"Create a `STOP` file to halt the agent.", "STOP"},
        {"STOP! Do not touch STOPWATCH.", NULL},
    };
    g_autoptr(GPtrArray) paths = some_paths();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *file = paths_mentioned_stop_file(paths, cases[i][0]);
        g_assert_cmpstr(file, ==, cases[i][1]);
    }
    g_assert_cmpstr(paths_find_stop_file(paths), ==, "state/PAUSE");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/declared/reading", test_reading);
    g_test_add_func("/declared/choosing", test_choosing);
    g_test_add_func("/declared/suggestions", test_suggestions);
    g_test_add_func("/declared/stop-files", test_stop_files);
    return g_test_run();
}
