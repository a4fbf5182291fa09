/* What a forge's words about one run come to. The JSON here has ' for ". */
#include <string.h>

#include "tests/unit/probes/forge.h"

#define CREATED (FORGE_NOW - HOUR)
#define GITHUB_RUN                                                                                 \
    "'id':7,'event':'schedule','created_at':'2026-10-01T11:00:00Z',"                               \
    "'run_started_at':'2026-10-01T11:05:00Z','updated_at':'2026-10-01T11:15:00Z',"
#define GITEA_RUN "'id':7,'event':'push','path':'nightly.yml@refs/heads/main','run_attempt':0,"
#define UNSET "'1970-01-01T00:00:00Z'"
#define ENDED(conclusion) "'status':'completed','conclusion':" conclusion

typedef struct {
    const char *run, *jobs;
    char body[2000];
} OneRun;

static Answer answer_with_one_run(const Question *question, void *context)
{
    OneRun *forge = context;
    if (strstr(question->path, "/jobs"))
        g_snprintf(forge->body, sizeof forge->body, "{'jobs':[%s]}",
                   forge->jobs ? forge->jobs : "");
    else if (strstr(question->path, "runs?"))
        g_snprintf(forge->body, sizeof forge->body, "{'total_count':1,'workflow_runs':[{%s}]}",
                   forge->run);
    else
        g_strlcpy(forge->body, "{'state':'active'}", sizeof forge->body);
    return (Answer){ANSWER_BODY, g_strdelimit(forge->body, "'", '"'), strlen(forge->body)};
}

/* NULL if the read shows nothing. */
static const Sighting *read_one(Follower *follower, const char *run, const char *jobs)
{
    follower->now += MINUTE;
    follower_read(follower, answer_with_one_run, &(OneRun){run, jobs});
    g_assert_no_error(follower->reading.error);
    g_assert_cmpuint(follower->reading.sightings->len, <=, 1);
    return follower->reading.sightings->len ? follower_sighting(follower, 0) : nullptr;
}

static void test_outcomes()
{
    static const struct {
        const char *run;
        Outcome outcome;
        const char *text;
    } cases[] = {
        {GITHUB_RUN "'status':'queued'", OUTCOME_RUNNING, "queued"},
        {GITHUB_RUN "'status':'in_progress','conclusion':'success'", OUTCOME_RUNNING,
         "in progress"},
        {GITHUB_RUN "'status':'dozing'", OUTCOME_RUNNING, "status: dozing"},
        {GITHUB_RUN "'status':'success'", OUTCOME_RUNNING, "status: success"},
        {GITHUB_RUN "'status':'waiting'", OUTCOME_BLOCKED, "waiting for approval"},
        {GITHUB_RUN ENDED("'action_required'"), OUTCOME_BLOCKED, "waiting for approval"},
        {GITHUB_RUN ENDED("'success'"), OUTCOME_OK, "success"},
        {GITHUB_RUN ENDED("'cancelled'"), OUTCOME_FAILED, "cancelled"},
        {GITHUB_RUN ENDED("'timed_out'"), OUTCOME_FAILED, "timed out"},
        {GITHUB_RUN ENDED("'neutral'"), OUTCOME_NONE, "conclusion: neutral"},
        {GITHUB_RUN ENDED("'queued'"), OUTCOME_NONE, "conclusion: queued"},
        {GITHUB_RUN ENDED("null"), OUTCOME_NONE, "conclusion: none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Follower) follower = follower_new("github");
        const Sighting *sighting = read_one(&follower, cases[i].run, nullptr);
        g_assert_cmpstr(sighting->text, ==, cases[i].text);
        g_assert_cmpint(sighting->outcome, ==, cases[i].outcome);
        g_assert_cmpint(!!(sighting->flags & SIGHTING_UNKNOWN_STATUS), ==, !cases[i].outcome);
    }
}

static void test_states_of_one_run()
{
    g_auto(Follower) follower = follower_new("github");
    Sighting queued = *read_one(&follower, GITHUB_RUN "'status':'queued','run_attempt':1", nullptr);
    g_assert_cmpint(queued.retries, ==, 0);
    g_assert_cmpint(queued.usage.duration, ==, 0);
    g_assert_null(read_one(&follower, GITHUB_RUN "'status':'queued','run_attempt':1", nullptr));

    const Sighting *ended =
        read_one(&follower, GITHUB_RUN "'run_attempt':3," ENDED("'success'"), nullptr);
    g_assert_cmpuint(ended->run_id, ==, queued.run_id);
    g_assert_cmpuint(ended->key, !=, queued.key);
    g_assert_cmpint(ended->start, ==, CREATED);
    g_assert_cmpint(ended->time, ==, CREATED + 15 * MINUTE);
    g_assert_cmpint(ended->usage.duration, ==, 10 * MINUTE);
    g_assert_cmpint(ended->retries, ==, 2);
}

static void test_skipped()
{
    g_auto(Follower) unseen = follower_new("github");
    g_assert_null(read_one(&unseen, GITHUB_RUN ENDED("'skipped'"), nullptr));
    g_auto(Follower) seen = follower_new("github");
    read_one(&seen, GITHUB_RUN "'status':'queued'", nullptr);
    g_assert_cmpint(read_one(&seen, GITHUB_RUN ENDED("'skipped'"), nullptr)->outcome, ==,
                    OUTCOME_SKIPPED);
}

static void test_other_events_are_pointed_out()
{
    g_auto(Follower) follower = follower_new("github");
    follower.options.events = (const char *[]){"scheduled", nullptr};
    g_assert_null(read_one(&follower, GITHUB_RUN ENDED("'success'"), nullptr));
    g_assert_nonnull(strstr(follower.reading.warning, "events"));
}

#define STEP(name, conclusion) "{'name':'" name "','conclusion':'" conclusion "'}"
#define JOB(name, conclusion, steps)                                                               \
    "{'name':'" name "','conclusion':'" conclusion "','runner_name':'r','steps':[" steps "]}"

static void test_where_it_failed()
{
    static const char *const cases[][2] = {
        {JOB("a", "failure",
             STEP("x", "success") "," STEP("y", "failure") "," STEP("z", "failure")),
         "failure in job ‘a’, step ‘y’"},
        {JOB("a", "cancelled", "") "," JOB("b", "failure", STEP("x", "failure")),
         "failure in job ‘b’, step ‘x’"},
        {JOB("a", "failure", STEP("x", "failure") "," STEP("y", "failure")), "failure in job ‘a’"},
        {JOB("a\\n\\u001b[2Jb", "failure", ""), "failure in job ‘a b’"},
        {"{'name':'a','conclusion':'failure','runner_name':'','steps':[]}",
         "failure in job ‘a’, which no runner took; check the runners and the billing"},
        {JOB("a", "success", ""), "failure"},
        {"{", "failure"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Follower) follower = follower_new("github");
        const Sighting *sighting = read_one(&follower, GITHUB_RUN ENDED("'failure'"), cases[i][0]);
        g_assert_cmpstr(sighting->text, ==, cases[i][1]);
    }
}

static void test_links()
{
    static const struct {
        const char *url;
        bool is_taken;
    } cases[] = {
        {"https://forge.example/me/site/actions/runs/7", true},
        {"https://FORGE.example/renamed/site/actions/runs/7", true},
        {"https://forge.example.evil.example/", false},
        {"https://forge.example:8443/", false},
        {"https://forge.example@evil.example/", false},
        {"https://evil.example\\\\@forge.example/", false},
        {"javascript://forge.example/", false},
        {"https://forge.example/a b", false},
        {"", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Follower) follower = follower_new("github");
        g_autofree char *run =
            g_strdup_printf(GITHUB_RUN "'status':'queued','html_url':'%s'", cases[i].url);
        g_assert_cmpstr(read_one(&follower, run, nullptr)->link, ==,
                        cases[i].is_taken ? cases[i].url : nullptr);
    }
}

static void test_gitea_tries_again()
{
    static const char first[] = "{'created_at':'2026-10-01T13:00:00+02:00','run_attempt':1}";
    static const char second[] = "{'created_at':'2026-10-01T11:00:00Z','run_attempt':2}";
    g_auto(Follower) follower = follower_new("gitea");
    const Sighting *sighting =
        read_one(&follower,
                 GITEA_RUN
                 "'started_at':'2026-10-01T11:05:00Z','completed_at':'2026-10-01T11:15:00Z'," ENDED(
                     "'failure'"),
                 first);
    g_assert_cmpint(sighting->start, ==, CREATED);
    g_assert_cmpint(sighting->retries, ==, 0);

    sighting = read_one(&follower, GITEA_RUN "'status':'queued','started_at':" UNSET, first);
    g_assert_cmpint(sighting->start, ==, CREATED);
    g_assert_cmpint(sighting->time, ==, follower.now);

    sighting = read_one(&follower,
                        GITEA_RUN "'status':'waiting','started_at':'2026-10-01T12:02:30Z'", second);
    g_assert_cmpint(sighting->outcome, ==, OUTCOME_RUNNING);
    g_assert_cmpint(sighting->start, ==, CREATED);
    g_assert_cmpint(sighting->retries, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/workflow/outcomes", test_outcomes);
    g_test_add_func("/workflow/states-of-one-run", test_states_of_one_run);
    g_test_add_func("/workflow/skipped", test_skipped);
    g_test_add_func("/workflow/other-events", test_other_events_are_pointed_out);
    g_test_add_func("/workflow/where-it-failed", test_where_it_failed);
    g_test_add_func("/workflow/links", test_links);
    g_test_add_func("/workflow/gitea-tries-again", test_gitea_tries_again);
    return g_test_run();
}
