#include "monitor/config/config.h"

#include <string.h>

#include "monitor/config/tables.h"

#define LOG "log = { url = \"run.log\"; };"
#define JOB(settings) "jobs = (\n{ name = \"a\"; " settings " }\n);"
#define HOOK "{ type = \"webhook\"; url = \"https://chat.example/\"; }"

static Config *parse(const char *text)
{
    g_autoptr(GError) error = nullptr;
    Config *config = config_parse(text, "/etc/test/noshow.conf", &error);
    g_assert_no_error(error);
    return config;
}

static void test_mistakes_are_named()
{
    static const char *const cases[][2] = {
        {"", "noshow.conf: there are no jobs"},
        {"jobs = ();", ":1: there are no jobs"},
        {"jobs = { name = \"a\"; };", "jobs must be a list"},
        {"jobs = ( \"a\" );", "each of jobs must be a group"},
        {"job = ();", "did you mean \"jobs\"?"},
        {JOB(LOG) "\n/* old:\n", ":4: this comment is never closed"},
        {JOB("schedule = \"@daily;\n" LOG), ":2: a quote is not closed"},
        {JOB("schedule = '@daily';" LOG), ":2: text must stand in straight double quotes"},
        {JOB("schedule = “@daily”;" LOG), ":2: text must stand in straight double quotes"},
        {"@include \"/\"", "@include is not read"},
        {JOB("grace = 1h;" LOG), ":2: syntax error"},
        {JOB("grace = 60;" LOG), "grace must be a duration in quotes"},
        {JOB("grase = \"1h\";" LOG), ":2: unknown setting \"grase\"; did you mean \"grace\"?"},
        {JOB("remind = \"0s\";" LOG), "remind: must be above 0"},
        {JOB("alert_after = 0;" LOG), "at least 1"},
        {JOB("max_runs = 2.5;" LOG), "max_runs must be a whole number"},
        {JOB("schedule = [];" LOG), "schedule is an empty list"},
        {JOB("schedule = [\"@daily\", \"61 * * * *\"];" LOG), "61 * * * *"},
        {JOB("notify = \"opps\";" LOG), "unknown notifier \"opps\""},
        {JOB("escalate_after = \"1h\";" LOG), "escalate_after needs escalate_to"},
        {JOB("maintenance = { schedule = \"@daily\"; };" LOG), "duration is missing"},
        {JOB(""), "has nothing to watch"},
        {JOB("log = {};"), "log needs a url or a path"},
        {JOB("log = \"run.log\";"), "log must be a group"},
        {JOB("log = { path = \"run.log\"; };"), "this job has none"},
        {JOB("log = { url = \"a\"; path = \"b\"; };"), "both url and path"},
        {JOB("log = { url = \"a\"; url_env = \"B\"; };"), "give only one of url"},
        {JOB("log = { url = \"ftp://host/a\"; };"), "must be a URL that begins with"},
        {JOB("log = { url = \"a\"; ok = \"(\"; };"), ":2: ok: "},
        {JOB("log = { url = \"a\"; optional = 1; };"), "optional must be true or false"},
        {JOB("log = { url = \"a\"; max_size = \"big\"; };"), "is not a size"},
        {JOB("log = { url = \"a\"; headers = \"no colon\"; };"), "Name: value"},
        {JOB("log = { url = \"a\"; token = \"a\\nb\"; };"), "one line"},
        {JOB("log = { url = \"a\"; token_fiel = \"t\"; };"), "did you mean \"token_file\"?"},
        {JOB("state = { url = \"a\"; clock = \"mine\"; };"), "is not one of"},
        {"jobs = ({" LOG "});", "name is missing"},
        {"jobs = ({ name = \"-a\";" LOG "});", "a job's name must be plain text"},
        {"jobs = ({ name = \"a\";" LOG "},\n{ name = \"a\";" LOG "});",
         ":2: there is already a job"},
        {"defaults = { git = { brunch = \"a\"; }; };" JOB(LOG), "did you mean \"branch\"?"},
        {"notifiers = ({ type = \"slak\"; });" JOB(LOG), "did you mean \"slack\"?"},
        {"notifiers = ({ type = \"slack\"; });" JOB(LOG), "url is missing"},
        {"notifiers = (" HOOK "," HOOK ");" JOB(LOG), "already a notifier named \"webhook\""},
        {"notifiers = ({ type = \"telegram\"; token = \"1:a\"; chat_id = -1001234567890; });" JOB(
             LOG),
         "chat_id must be text in double quotes"},
        {"digest = { timezone = \"UTC\"; };" JOB(LOG), "schedule is missing"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_assert_null(config_parse(cases[i][0], "noshow.conf", &error));
        if (!strstr(error->message, cases[i][1]))
            g_test_fail_printf("%s\ngave: %s", cases[i][0], error->message);
    }
}

static void test_spellings_that_mean_the_same()
{
    static const char *const texts[] = {
        JOB("schedule = \"@daily\"; max_runs = 3; timezone = \"Asia/Tokyo\";" LOG),
        "jobs = ( { " LOG
        "\r\n timezone: \"asia/tokyo\", max_runs: \"3\", schedule: [\"@daily\",], name: \"a\" }, );\r\n# it's the end",
        "defaults = { schedule = \"@daily\"; max_runs = 3; timezone = \"Asia/Tokyo\"; };" JOB(LOG),
        JOB("schedule = \"@daily\"; max_runs = 3; timezone = \"Asia/Tokyo\"; log = { url = \"run.log\"; token = \"rotated\"; };"),
    };
    g_autoptr(Config) plain = parse(texts[0]);
    for (size_t i = 1; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Config) other = parse(texts[i]);
        g_assert_cmpuint(other->jobs[0].fingerprint, ==, plain->jobs[0].fingerprint);
    }
    g_autoptr(Config) moved =
        parse(JOB("schedule = \"@daily\"; max_runs = 3; timezone = \"Asia/Seoul\";" LOG));
    g_assert_cmpuint(moved->jobs[0].probes[0]->fingerprint, !=,
                     plain->jobs[0].probes[0]->fingerprint);
    g_assert_cmpstr(plain->jobs[0].probes[0]->url, ==, "/etc/test/run.log");
    g_assert_cmpstr(plain->database, ==, "/etc/test/noshow.db");
}

static void test_defaults_depend_on_what_is_expected()
{
    static const struct {
        const char *text;
        Seconds max_runtime;
        int64_t max_commits;
    } cases[] = {
        {JOB("schedule = \"@daily\";" LOG), 2 * HOUR, 50},
        {JOB("max_silence = \"1h\";" LOG), NEVER, NEVER},
        {JOB(LOG), 2 * HOUR, NEVER},
        {"defaults = { schedule = \"@daily\"; max_commits = 7; };" JOB("schedule = \"none\";" LOG),
         2 * HOUR, 7},
        {JOB("schedule = \"@daily\"; max_runtime = \"None\"; max_commits = \"none\";" LOG), NEVER,
         NEVER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Config) config = parse(cases[i].text);
        g_assert_cmpint(config->jobs[0].max_runtime, ==, cases[i].max_runtime);
        g_assert_cmpint(config->jobs[0].max_commits, ==, cases[i].max_commits);
    }
}

static void test_a_missing_secret_disables_only_its_probe()
{
    g_autoptr(Config) config = parse(
        JOB("git = { url = \"https://me:pw@host.example/a.git?x=1\"; token_file = \"gone\"; };"
            "log = { path = \"./run.log\"; }; state = { url = \"state.json\"; };"));
    const Probe *const *probes = config->jobs[0].probes;
    g_assert_nonnull(strstr(probes[PROBE_GIT]->trouble, "/etc/test/gone"));
    g_assert_cmpstr(probes[PROBE_LOG]->trouble, ==, probes[PROBE_GIT]->trouble);
    g_assert_cmpstr(probes[PROBE_LOG]->label, ==, "run.log in https://host.example/a.git");
    g_assert_null(probes[PROBE_STATE]->trouble);
}

static void expect_documented(const Setting *settings, const char *text, const char *page)
{
    for (; settings->name; settings++) {
        g_autofree char *pattern =
            g_strdup_printf("`%s[` ]|[ {]%s(_file)? = ", settings->name, settings->name);
        if (!g_regex_match_simple(pattern, text, 0, 0))
            g_test_fail_printf("%s does not mention %s", page, settings->name);
    }
}

static char *manual(const char *page)
{
    g_autofree char *path = g_build_filename(PROJECT_FOLDER, "docs", page, nullptr);
    char *text = nullptr;
    g_assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    return text;
}

static void test_every_setting_is_in_the_manual()
{
    const Setting *const tables[] = {top_settings,         digest_settings, job_settings,
                                     maintenance_settings, probe_settings,  access_settings,
                                     file_settings};
    g_autofree char *reference = manual("configuration.md"), *channels = manual("channels.md");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        expect_documented(tables[i], reference, "configuration.md");
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        expect_documented(probe_kinds[id]->settings, reference, "configuration.md");

    expect_documented(notifier_settings, channels, "channels.md");
    g_auto(GStrv) entries = g_strsplit(channels, "\n## ", -1);
    for (const NotifierKind *const *kind = notifier_kinds; *kind; kind++) {
        g_autofree char *example = g_strdup_printf("\n{ type = \"%s\"", (*kind)->name);
        g_autoptr(GString) own = g_string_new(nullptr);
        for (char **entry = entries; *entry; entry++)
            g_string_append(own, strstr(*entry, example) ? *entry : "");
        expect_documented((*kind)->settings, own->str, (*kind)->name);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/config/mistakes-are-named", test_mistakes_are_named);
    g_test_add_func("/config/spellings-that-mean-the-same", test_spellings_that_mean_the_same);
    g_test_add_func("/config/defaults-depend-on-what-is-expected",
                    test_defaults_depend_on_what_is_expected);
    g_test_add_func("/config/a-missing-secret-disables-only-its-probe",
                    test_a_missing_secret_disables_only_its_probe);
    g_test_add_func("/config/every-setting-is-in-the-manual", test_every_setting_is_in_the_manual);
    return g_test_run();
}
