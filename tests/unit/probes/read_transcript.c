/* How a transcript is split, dated and read on as it grows. The dialects are in read_dialects.c. */
#include "probes/readers/transcript.h"
#include "transcripts.h"

#define SAID(time)                                                                                 \
    EVENT("'type':'user','timestamp':'2026-10-01T" time ":00.5Z','message':{'content':'hi'}")
#define THOUGHT EVENT("'type':'stream_event','event':{}")
#define SUCCESS RESULT("success", "")

static void test_layouts()
{
    static const Case cases[] = {
        {INIT("a") SAID("07:00") "warning: slow\n" SAID("07:05"), "07:00-07:05 running"},
        {"\uFEFF" INIT("a") "\r\n\n" SAID("07:00") "  " SUCCESS, "07:00-07:00 ok"},
        {"[{'type':'system','subtype':'init','session_id':'a'},{'type':'result','subtype':'x'}]",
         "failed"},
        {"loading\n{\n  'type': 'result',\n  'subtype': 'success'\n}\n{\n  'type': 'result',\n  'subtype': 'x'\n}",
         "ok; failed"},
        {"2026-10-01T07:00:00.1Z " INIT("a") "[2026-10-01 07:09:00] " SUCCESS, "07:00-07:09 ok"},
        {"\033[?25l" INIT("a") "it printed " SUCCESS, "running"},
        {INIT("a") RESULT("x", ",'result':'cut \\ud83d and \xff'"), "failed",
         "x: cut \uFFFD and \uFFFD"},
        {"ool_use'}]}}\n" INIT("a") SUCCESS, "ok"},
        {INIT("a") "{'type':'result','sub", "running"},
        {INIT("a") "{\n  'type': 'result',\n", "running"},
        {INIT("a") RESULT("success", ","), "!is not valid JSON"},
        {INIT("a") "{'type':'resKilled\n", "running"},
        {RESULT("success", ",'num_turns':'2'"), "ok", "success after 2 turns"},
        {"", ""},
        {"{'type':'sys", ""},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_files_with_no_event()
{
    static const Case cases[] = {
        {"", "07:00-07:00 running", nullptr, OWN_FILE "name=2026-10-01T07-00-00Z.jsonl"},
        {"go.sh: 9: claude: not found", "running +text", "go.sh: 9: claude: not found", OWN_FILE},
        {"starting\nmore\nKilled\n", "running +text", "starting … Killed", OWN_FILE},
        {"Invalid API key · Please run /login\n", "failed +firm",
         "login expired or key invalid: Invalid"},
        {"2026-10-01 07:00 started\n", "!plain text is read by `log`"},
        {"{'status':'ok'}", "!read by `state`"},
        {"{'status':'ok'}\n", "!read by `state`", nullptr, OWN_FILE},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_dates()
{
    static const Case cases[] = {
        {RESULT("success", ",'duration_ms':600000"), "07:00-07:10 ok", nullptr,
         "name=logs/out_2026-10-01_07-00-00.log"},
        {SUCCESS, "07:00-07:00 ok", nullptr, "name=2026-10-01T07-00-00Z.jsonl"},
        {INIT("a"), "07:00- running", nullptr, "name=1790838000.jsonl"},
        {INIT("a") SAID("07:02"), "07:00-07:02 running", nullptr, "name=1790838000.jsonl"},
        {INIT("a") SAID("09:02"), "09:02-09:02 running", nullptr, "name=1790838000.jsonl"},
        {SUCCESS, "09-28 00:00-09-28 00:00 ok +day", nullptr, "name=2026-09-28.jsonl"},
        {SUCCESS, "ok", nullptr, "name=2026-10-01.jsonl"},
        {"Credit balance is too low\n" INIT("a") SAID("07:00"),
         "07:00- failed +firm; 07:00-07:00 running"},
    };
    expect_all(cases, G_N_ELEMENTS(cases));

    g_auto(Transcript) old = transcript_new(nullptr);
    old.reader.document.changed_at = at("09-20 07:10");
    expect_after(&old, RESULT("success", ",'duration_ms':600000"), "09-20 07:00-09-20 07:10 ok");
}

static void test_patterns_and_denials()
{
#define DENIED                                                                                     \
    ",'permission_denials':[{'tool_name':'Bash'},{'tool_name':'Edit'},{'tool_name':'Bash'}]"
#define REPORT RESULT("success", ",'result':'Two shops.\\nI could not reach one.'")
    static const Case cases[] = {
        {REPORT, "failed +firm", "the result matches `failed`: I could not reach one.",
         "failed=could not"},
        {REPORT, "failed +firm", "the result does not match `ok`: Two shops.", "ok=^Sent"},
        {REPORT, "ok", "success", "ok=shops & failed=^Sorry"},
        {REPORT, "failed +firm", nullptr, "ok=shops & failed=could not"},
        {RESULT("error_max_turns", ",'result':'Sent'"), "failed", nullptr, "ok=Sent"},
        {RESULT("success", DENIED), "ok +noteworthy", "success; 3 permissions refused: Bash, Edit",
         "max_denials=3"},
        {RESULT("success", DENIED), "failed +noteworthy", "over max_denials; 3", "max_denials=2"},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_growth()
{
    static const struct {
        const char *now, *added, *expected;
    } steps[] = {
        {"10-01 07:01", INIT("a"), "running"},
        {"10-01 07:02", "", ""},
        {"10-01 07:06", SAID("07:05"), "07:01-07:05 running"},
        {"10-01 07:09", THOUGHT, "07:01- running"},
        {"10-01 07:10", "{'type':'result',", ""},
        {"10-01 07:11", "'subtype':'success'}", "07:01- ok"},
        {"10-01 07:12", "\nstarting again\n", ""},
        {"10-01 08:01", INIT("a") SAID("08:00"), "08:00-08:00 running"},
        {"10-01 09:01", SUCCESS INIT("b"), "08:00- ok; running"},
    };
    for (int is_tail = 0; is_tail < 2; is_tail++) {
        g_auto(Transcript) transcript = transcript_new(nullptr);
        transcript.gets_tails = is_tail;
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            transcript.reader.document.now = at(steps[i].now);
            expect_after(&transcript, steps[i].added, steps[i].expected);
            g_assert_cmpint(transcript.reader.reading.covers_from, ==,
                            i ? TIME_NONE : at(steps[i].now));
        }
        g_assert_cmpuint(transcript.reader.reading.resume_at, ==, transcript.file->len);
    }
}

static void test_a_run_keeps_its_start()
{
    g_auto(Transcript) transcript = transcript_new(OWN_FILE);
    expect_after(&transcript, "", "running");
    transcript.reader.document.now += MINUTE;
    expect_after(&transcript, "npm: a new version", "12:00- running +text");
    expect_after(&transcript, " is out\n" INIT("a") SAID("12:02") SUCCESS, "12:00-12:02 ok");
}

static void test_a_replaced_file()
{
#define UNIQUE EVENT("'type':'system','subtype':'init','session_id':'a','uuid':'1'")
    g_auto(Transcript) transcript = transcript_new(nullptr);
    expect_after(&transcript, UNIQUE THOUGHT, "running");
    transcript.reader.document.now += HOUR;
    replace_file(&transcript);
    expect_after(&transcript, UNIQUE RESULT("success", ",'total_cost_usd':2"), "12:00- ok");

    transcript.reader.document.now += HOUR;
    replace_file(&transcript);
    expect_after(&transcript, "", "");
    expect_after(&transcript, INIT("a") RESULT("success", ",'total_cost_usd':2.5"), "ok");
    g_assert_cmpint(reader_sighting(&transcript.reader, 0)->usage.cost, ==, DOLLAR / 2);
    g_assert_cmpint(transcript.reader.reading.covers_from, ==, at("10-01 14:00"));
}

static void test_each_run_is_told_apart()
{
    g_auto(Transcript) transcript = transcript_new(nullptr);
    expect_after(&transcript, INIT("a") SUCCESS INIT("a") SUCCESS INIT("b") SUCCESS, "ok; ok; ok");
    for (guint i = 0; i < 3; i++) {
        const Sighting *one = reader_sighting(&transcript.reader, i);
        const Sighting *next = reader_sighting(&transcript.reader, (i + 1) % 3);
        g_assert_cmpuint(one->run_id, !=, next->run_id);
        g_assert_cmpuint(one->key, !=, next->key);
    }
}

/* Each letter is a call with its result; a digit is the same call with a result of its own. */
static void test_circles()
{
    static const struct {
        const char *calls, *loop;
    } cases[] = {
        {"aaaa"},
        {"aaaabaaaa"},
        {"123456"},
        {"ababababa"},
        {"abcdefabcdefabcdefabcdefabcdef"},
        {"xaaaaay"},
        {"xaaaaa", "5 times: Bash (a);"},
        {"ababababab", "5 times: Bash (a), Bash (b);"},
        {"abcdeabcdeabcdeabcdeabcde", "Bash (d), Bash (e);"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Transcript) transcript = transcript_new(nullptr);
        for (const char *call = cases[i].calls; *call; call++) {
            g_autofree char *use =
                g_strdup_printf(CALL("%c"), g_ascii_isdigit(*call) ? 'p' : *call);
            g_autofree char *answer = g_strdup_printf(ANSWER("%c"), *call);
            g_assert_true(read_after(&transcript, use) && read_after(&transcript, answer));
        }
        expect_after(&transcript, SUCCESS, cases[i].loop ? "ok +circling" : "ok");
        const char *text = reader_sighting(&transcript.reader, 0)->text;
        g_assert_nonnull(strstr(text, cases[i].loop ? cases[i].loop : "success after"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/transcript/layouts", test_layouts);
    g_test_add_func("/transcript/no-event", test_files_with_no_event);
    g_test_add_func("/transcript/dates", test_dates);
    g_test_add_func("/transcript/patterns-and-denials", test_patterns_and_denials);
    g_test_add_func("/transcript/growth", test_growth);
    g_test_add_func("/transcript/same-start", test_a_run_keeps_its_start);
    g_test_add_func("/transcript/replaced", test_a_replaced_file);
    g_test_add_func("/transcript/told-apart", test_each_run_is_told_apart);
    g_test_add_func("/transcript/circles", test_circles);
    return g_test_run();
}
