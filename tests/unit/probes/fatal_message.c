#include "probes/readers/fatal_message.h"

#include <glib.h>
#include <string.h>

static void test_messages_but_not_mentions()
{
    static const char *const cases[][2] = {
        {"02:05 Invalid API key · Please run /login", CAUSE_LOGIN},
        {"## 2026-10-01\nNot logged in · Please run /login\ndone", CAUSE_LOGIN},
        {"[02:05] ERROR Failed to authenticate. API Error: 401", CAUSE_LOGIN},
        {"{\"error\": \"Credit balance is too low\"}", CAUSE_CREDIT},
        {"2026-10-01T02:05:00Z You've hit your limit · resets 6pm", CAUSE_LIMIT},
        {"error: You’ve hit your usage limit. Upgrade to Pro", CAUSE_LIMIT},
        {"5-hour limit reached ∙ resets 3am", CAUSE_LIMIT},
        {"02:05 handled the \"Credit balance is too low\" error"},
        {"02:05 Invalid API key errors are now explained"},
        {"02:05 wrote about what to do when You've hit your limit"},
        {"02:05 the shop's rate limit reached 80%"},
        {"Invalid API"},
        {""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(fatal_message_cause(cases[i][0], strlen(cases[i][0])), ==, cases[i][1]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/fatal-message/messages-but-not-mentions", test_messages_but_not_mentions);
    return g_test_run();
}
