/* How a message reads, whole and cut, and how its text is escaped. */
#include "tests/unit/notifiers/fixture.h"

#define PART "\u200B"

static void assert_text(const Message *message, Style style, const char *expected)
{
    g_autoptr(Draft) draft = draft_new(message, &style);
    g_assert_cmpstr(draft->text, ==, expected);
}

static void test_one_alert()
{
    g_autoptr(Message) message = message_new(1, "missing", "why\nwhere\n");
    assert_text(message, (Style){.limit = 500}, "[noshow] job-0: missing\nwhy\nwhere");
    assert_text(message, (Style){.limit = 500, .short_title = true},
                "[noshow] the title\njob-0: missing\nwhy\nwhere");
}

static void test_a_digest_keeps_its_title()
{
    g_autoptr(Message) message = message_new(1, "fine", "7 runs");
    message->alert_count = 0;
    assert_text(message, (Style){.limit = 500}, "[noshow] the title\njob-0: fine\n7 runs");
}

static void test_several_items()
{
    g_autoptr(Message) message = message_new(2, "missing", "why");
    assert_text(message, (Style){.limit = 500, .marks = true, .bold = {"*", "*"}},
                "🔴 *[noshow] the title*\n\n🔴 *job-0: missing*\nwhy\n\n🔴 *job-1: missing*\nwhy");
}

static void test_details_go_before_headlines()
{
    g_autofree char *details = repeated("d", 100);
    g_autoptr(Message) message = message_new(3, "missing", details);
    g_autofree char *expected = g_strconcat(
        "[noshow] the title\n\njob-0: missing\n", details,
        "\n\njob-1: missing\njob-2: missing\n\nCut to fit. See: noshow status", nullptr);
    assert_text(message, (Style){.limit = 250}, expected);
    assert_text(message, (Style){.limit = 115},
                "[noshow] the title\n\njob-0: missing\njob-1: missing\n\n"
                "… and 1 more. See: noshow status");
}

static void test_an_escape_is_never_cut()
{
    g_autofree char *field = draft_field("&&&&&&&&&&", ESCAPE_ENTITIES, 28);
    g_assert_true(g_regex_match_simple("^(&amp;){1,5}…$", field, 0, 0));
}

static void test_escapes()
{
    static const Escapes all = ESCAPE_PINGS | ESCAPE_LINKS | ESCAPE_COMMANDS | ESCAPE_MARKDOWN;
    const struct {
        Escapes escapes;
        const char *plain, *escaped; /* NULL for unchanged */
    } cases[] = {
        {all, "noshow explain my_job-2 2026-10-01T07:08:00Z"},
        {all | ESCAPE_LOOKALIKES, "2026-10-01 me@example.com /var/log/x [redacted] a/b R&D"},
        {ESCAPE_PINGS, "@all (@here) <!channel>", "@" PART "all (@" PART "here) ‹!channel›"},
        {ESCAPE_ENTITIES | ESCAPE_PINGS, "<a&b>", "&lt;a&amp;b&gt;"},
        {ESCAPE_LINKS, "http://a WWW.b", "http:" PART "//a W" PART "WW.b"},
        {ESCAPE_COMMANDS, "/stop now", "/" PART "stop now"},
        {ESCAPE_MARKDOWN, "a \\*b* __c__ ||d||", "a \\\\\\*b\\* \\_\\_c\\_\\_ \\|\\|d\\|\\|"},
        {ESCAPE_MARKDOWN, "![a](b)", "![a]" PART "(b)"},
        {ESCAPE_MARKDOWN, " # a #b", " \\# a #b"},
        {ESCAPE_MARKDOWN, "1. a", "1\\. a"},
        {ESCAPE_MARKDOWN, "---", "\\---"},
        {ESCAPE_LOOKALIKES, "- *a* `b`", "‐ ∗a∗ ˋbˋ"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(nullptr);
        escape_line(out, cases[i].plain, cases[i].escapes);
        g_assert_cmpstr(out->str, ==, cases[i].escaped ? cases[i].escaped : cases[i].plain);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/draft/one-alert", test_one_alert);
    g_test_add_func("/draft/a-digest-keeps-its-title", test_a_digest_keeps_its_title);
    g_test_add_func("/draft/several-items", test_several_items);
    g_test_add_func("/draft/details-go-before-headlines", test_details_go_before_headlines);
    g_test_add_func("/draft/an-escape-is-never-cut", test_an_escape_is_never_cut);
    g_test_add_func("/draft/escapes", test_escapes);
    return g_test_run();
}
