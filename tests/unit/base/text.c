#include "base/text.h"

#include "base/redact.h"

static void expect_excerpts(const char *const cases[][2], size_t count, size_t limit)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *excerpt = text_excerpt(cases[i][0], -1, limit);
        g_assert_cmpstr(excerpt, ==, cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

static void test_harmless(void)
{
    static const char *const cases[][2] = {
        {"  two\r\n\tlines ", "two lines"},
        {"\033[1;31mred\033[0m \033[2J\033]0;title\a.", "red ."},
        {"bell\a and \xc2\x9b"
         "2J",
         "bell and 2J"},
        {"a\xe2\x80\xae"
         "b\xe2\x80\xac",
         "ab"},
        {"broken \xff byte", "broken \uFFFD byte"},
        {"完成 ✅"},
    };
    expect_excerpts(cases, G_N_ELEMENTS(cases), EXCERPT_LENGTH);
}

static void test_cut(void)
{
    redact_remember("hunter2-hunter2");
    static const char *const cases[][2] = {
        {"exactly 10"},
        {"one more: 11", "one mor…"},
        {"完成完成", "完成…"},
        {"ab hunter2-hunter2", "ab [red…"},
    };
    expect_excerpts(cases, G_N_ELEMENTS(cases), 10);
}

static void test_redaction(void)
{
    redact_remember("open sesame");
    static const char *const cases[][2] = {
        {"it said open sesame twice: open sesame", "it said " REDACTED " twice: " REDACTED},
        {"https://me:pw@host/a@b", "https://" REDACTED "@host/a@b"},
        {"pushed with ghp_0123456789abcdefABCD.", "pushed with " REDACTED},
        {"Authorization: Bearer abcDEF123456789", "Authorization: Bearer " REDACTED},
        {"API_KEY=x next", "API_KEY=" REDACTED " next"},
        {"{\"password\": \"pw\"}", "{\"password\": \"" REDACTED "\"}"},
        {"token: authentication-failed"},
        {"task-0123456789abcdef used tokens=5000"},
        {"commit 6a6a32d0a6c807ef2f35b07c6a6a32d0a6c807ef at https://host/path"},
    };
    expect_excerpts(cases, G_N_ELEMENTS(cases), EXCERPT_LENGTH);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/harmless", test_harmless);
    g_test_add_func("/text/cut", test_cut);
    g_test_add_func("/text/redaction", test_redaction);
    return g_test_run();
}
