#include "probes/readers/transcript.h"
#include "reader.h"

#define INIT(id) "{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"" id "\"}\n"
#define SAID(time) "{\"type\":\"user\",\"timestamp\":\"2026-10-01T" time ":00.5Z\"}\n"
#define THOUGHT "{\"type\":\"stream_event\",\"event\":{}}\n"
#define RESULT(subtype, more) "{\"type\":\"result\",\"subtype\":\"" subtype "\"" more "}\n"
#define DENIED                                                                                     \
    ",\"permission_denials\":[{\"tool_name\":\"Bash\"},{\"tool_name\":\"Edit\"},{\"tool_name\":\"Bash\"}]"

static void test_outcomes(void)
{
    static const ReadCase cases[] = {
        {INIT("a") SAID("07:00") "warning: slow\n" SAID("07:05"), "07:05 running from 07:00"},
        {INIT("a") SAID("07:00") RESULT("success", ",\"is_error\":false"), "07:00 ok from 07:00"},
        {RESULT("success", ",\"is_error\":true"), "12:00 failed from 12:00"},
        {RESULT("error_max_turns", ",\"is_error\":false"), "12:00 failed from 12:00"},
        {RESULT("success", DENIED), "12:00 ok from 12:00 +noteworthy", "max_denials=3"},
        {RESULT("success", DENIED), "12:00 failed from 12:00 +noteworthy", "max_denials=2"},
        {RESULT("success", ",\"duration_ms\":600000"), "07:10 ok from 07:00",
         "name=logs/out_2026-10-01_07-00-00.log"},
        {INIT("a"), "12:00 running from 07:00", "name=1790838000.jsonl"},
        {"[" INIT("a") "," RESULT("success", "") "]", "12:00 ok from 12:00"},
        {"{\n  \"type\": \"result\",\n  \"subtype\": \"success\"\n}\n", "12:00 ok from 12:00"},
        {INIT("a") SAID("07:00") RESULT("success", "") INIT("b") SAID("08:00"),
         "07:00 ok from 07:00; 08:00 running from 08:00"},
        {INIT("a") "{\"type\":\"result\",\"sub", "12:00 running from 12:00"},
        {INIT("a") RESULT("success", ","), "!result is not valid JSON"},
        {"", ""},
        {"{\"type\":\"sys", ""},
        {"Invalid API key\n", "!it begins: Invalid API key"},
        {"{\"status\":\"ok\"}", "!stream-json"},
    };
    expect_cases(&transcript_probe, cases, G_N_ELEMENTS(cases));
}

static void test_text(void)
{
    g_auto(Reader) reader = reader_new(&transcript_probe, NULL);
    g_assert_true(reader_read(
        &reader,
        RESULT(
            "success",
            ",\"is_error\":true,\"result\":\"Limit reached\",\"num_turns\":7,\"total_cost_usd\":1.234" DENIED)));
    g_assert_cmpstr(reader_sighting(&reader, 0)->text, ==,
                    "error after 7 turns, $1.23; 3 permissions refused: Bash, Edit; Limit reached");
}

static void test_growth(void)
{
    static const struct {
        const char *now, *added, *expected, *covers_from;
    } steps[] = {
        {"10-01 07:01", INIT("a"), "07:01 running from 07:01", "10-01 07:01"},
        {"10-01 07:02", "", ""},
        {"10-01 07:06", SAID("07:05"), "07:05 running from 07:01"},
        {"10-01 07:09", THOUGHT, "07:09 running from 07:01"},
        {"10-01 07:10", "{\"type\":\"result\",", ""},
        {"10-01 07:11", "\"subtype\":\"success\"}\n", "07:11 ok from 07:01"},
        {"10-01 08:01", INIT("a") SAID("08:00"), "08:00 running from 08:00", "10-01 08:00"},
        {"10-01 09:01", RESULT("success", "") INIT("b"),
         "09:01 ok from 08:00; 09:01 running from 09:01"},
    };
    g_auto(Reader) reader = reader_new(&transcript_probe, NULL);
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        reader.document.now = at(steps[i].now);
        reader_expect(&reader, g_string_append(text, steps[i].added)->str, steps[i].expected);
        g_assert_cmpint(reader.reading.covers_from, ==,
                        steps[i].covers_from ? at(steps[i].covers_from) : TIME_NONE);
    }
    reader.document.now = at("10-01 10:01");
    reader_expect(&reader, INIT("c"), "10:01 running from 10:01");
}

static void test_what_follows_a_result_is_no_new_sighting(void)
{
    g_auto(Reader) reader = reader_new(&transcript_probe, NULL);
    reader_expect(&reader, INIT("a") SAID("07:00") RESULT("success", ""), "07:00 ok from 07:00");
    reader_expect(&reader, INIT("a") SAID("07:00") RESULT("success", "") "starting again\n", "");
}

/* Each letter is a call with its result; a digit is the same call with a result of its own. */
static void test_circles(void)
{
    static const struct {
        const char *calls, *loop;
    } cases[] = {
        {"aaaa"},
        {"aaaabaaaa"},
        {"123456"},
        {"ababababa"},
        {"abcdefabcdefabcdefabcdefabcdef"},
        {"xaaaaay", "5 times: Bash (a);"},
        {"ababababab", "5 times: Bash (a), Bash (b);"},
        {"abcdeabcdeabcdeabcdeabcde", "Bash (d), Bash (e);"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Reader) reader = reader_new(&transcript_probe, NULL);
        g_autoptr(GString) text = g_string_new(INIT("a"));
        for (int n = 0; cases[i].calls[n]; n++) {
            char call = cases[i].calls[n];
            g_string_append_printf(
                text,
                "{\"type\":\"assistant\",\"message\":{\"content\":[{\"type\":\"tool_use\","
                "\"id\":\"t%d\",\"name\":\"Bash\",\"input\":{\"command\":\"%c\"}}]}}\n",
                n, g_ascii_isdigit(call) ? 'p' : call);
            g_assert_true(reader_read(&reader, text->str));
            g_string_append_printf(
                text,
                "{\"type\":\"user\",\"message\":{\"content\":[{\"type\":\"tool_result\","
                "\"tool_use_id\":\"t%d\",\"content\":\"%c\"}]}}\n",
                n, call);
            g_assert_true(reader_read(&reader, text->str));
        }
        const Sighting *last = reader_sighting(&reader, 0);
        g_assert_cmpint(last->flags, ==, cases[i].loop ? SIGHTING_CIRCLING : 0);
        g_assert_nonnull(strstr(last->text, cases[i].loop ? cases[i].loop : "no result after"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/transcript/outcomes", test_outcomes);
    g_test_add_func("/transcript/text", test_text);
    g_test_add_func("/transcript/growth", test_growth);
    g_test_add_func("/transcript/after-a-result", test_what_follows_a_result_is_no_new_sighting);
    g_test_add_func("/transcript/circles", test_circles);
    return g_test_run();
}
