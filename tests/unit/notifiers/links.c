/* How each channel shows the links of an alert. */
#include "tests/unit/notifiers/fixture.h"

#define RUN "https://forge.example/o/my_repo_/actions/runs/7"
#define PAGE "https://watch.example/?a=1&b=2#slot"
#define PAGE_ESCAPED "https://watch.example/?a=1&amp;b=2#slot"

/* The request, with JSON's double quotes made single so that the cases are easy to read. */
static char *sent_by(const char *type, const Message *message, bool after_rejection)
{
    g_autoptr(Notifier) notifier = notifier_new(type);
    Delivery delivery = {.notifier = notifier, .message = message};
    g_autoptr(DeliveryPlan) plan = delivery_plan_new(&delivery);
    const Attempt *attempt = delivery_plan_next(plan);
    if (after_rejection) {
        delivery_plan_record(plan, (Result){RESULT_REJECTED});
        attempt = delivery_plan_next(plan);
    }
    if (!notifier->kind->channel->compose || strcmp(type, "email") == 0)
        return g_strdup(attempt->draft->text);
    return g_strdelimit(request_body(attempt), "\"", '\'');
}

static void test_idioms()
{
    static const struct {
        const char *type;
        size_t items;
        const char *shown;
    } cases[] = {
        {"alertmanager", 1, "'link':'" RUN "','page_link':'" PAGE "'}"},
        {"alertmanager", 1, "'generatorURL':'" RUN "'"},
        {"command", 1, "why\nRun: " RUN "\nStatus page: " PAGE},
        {"discord", 1, "why\\n[Run](" RUN ")\\n[Status page](" PAGE ")"},
        {"email", 2, "why\nRun: " RUN "\nStatus page: " PAGE "\n\njob-1"},
        {"googlechat", 1, "<" RUN "|Run>\\n<" PAGE "|Status page>"},
        {"gotify", 1, "'extras':{'client::notification':{'click':{'url':'" RUN "'}}}"},
        {"gotify", 1, "Status page: " PAGE},
        {"matrix", 1, "<a href=\\'" PAGE_ESCAPED "\\'>Status page</a>"},
        {"matrix", 1, "\\nRun: " RUN "\\nStatus page: " PAGE},
        {"mattermost", 1, "[Run](" RUN ")"},
        {"ntfy", 1, "why','priority'"},
        {"ntfy", 1, "'click':'" RUN "','actions':[{'action':'view','label':'Run','url':'" RUN "'}"},
        {"ntfy", 2, "Run: " RUN},
        {"pagerduty", 1, "'links':[{'href':'" RUN "','text':'Run'},{'href':'" PAGE},
        {"pushover", 1, "why%0AStatus%20page%3A%20https%3A%2F%2Fwatch"},
        {"pushover", 1, "runs%2F7&url_title=Run"},
        {"rocketchat", 1, "[Run](" RUN ")"},
        {"slack", 1, "{'type':'plain_text','text':'why','emoji':false}"},
        {"slack", 2, "'mrkdwn','text':'<" RUN "|Run>\\n<" PAGE_ESCAPED "|Status page>','verbatim'"},
        {"teams", 1, "'actions':[{'type':'Action.OpenUrl','title':'Run','url':'" RUN "'},"},
        {"teams", 2, "'selectAction':{'type':'Action.OpenUrl','title':'Run','url':'" RUN "'}"},
        {"telegram", 1, "Run: " RUN "\\nStatus page: " PAGE},
        {"webhook", 1, "'link':'" RUN "','page_link':'" PAGE "'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Message) message = message_new(cases[i].items, "failed", "why");
        message_link(message, RUN, PAGE);
        g_autofree char *sent = sent_by(cases[i].type, message, false);
        if (!strstr(sent, cases[i].shown))
            g_error("%s: no %s in %s", cases[i].type, cases[i].shown, sent);
    }
}

/* The link may be what the service disliked. */
static void test_minimal_has_none()
{
    g_autoptr(Message) message = message_new(1, "failed", "why");
    message_link(message, RUN, PAGE);
    for (const NotifierKind *const *kind = notifier_kinds; *kind; kind++) {
        g_autofree char *sent = sent_by((*kind)->name, message, true);
        g_assert_null(strstr(sent, ".example"));
    }
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void test_never_cut()
{
    static const size_t counts[] = {1, 2, 9, 60};
    for (const NotifierKind *const *kind = notifier_kinds; *kind; kind++) {
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
            for (size_t size = 1; size < 40000; size *= 3) {
                g_autofree char *details = repeated("x", size);
                g_autoptr(Message) message = message_new(counts[i], "failed", details);
                message_link(message, "https://head.example/a/b/c/tail-end", nullptr);
                g_autofree char *sent = sent_by((*kind)->name, message, false);
                g_assert_cmpuint(occurrences(sent, "https"), ==, occurrences(sent, "tail-end"));
                if (counts[i] <= 2)
                    g_assert_nonnull(strstr(sent, "tail-end"));
                g_assert_cmpuint(occurrences(sent, "'section'"), <=, 50); /* Slack's blocks */
            }
        }
    }
}

static void test_addresses()
{
    Links links = links_of("https://h/o/r/commit/0a1b", "http://[::1]:80/a (b)|<@c>\"é%2F");
    g_assert_cmpuint(links.count, ==, 2);
    g_assert_cmpstr(links.at[0].label, ==, "Commit");
    g_assert_cmpstr(links.at[1].url, ==, "http://[::1]:80/a%20%28b%29%7C%3C%40c%3E%22%C3%A9%2F");

    g_autofree char *too_long = g_strdup_printf("https://h/%0*d", LINK_LIMIT, 0);
    g_assert_cmpuint(links_of("javascript:alert(1)", too_long).count, ==, 0);
    links = links_of(too_long, PAGE);
    g_assert_cmpstr(links.at[0].url, ==, PAGE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/links/idioms", test_idioms);
    g_test_add_func("/links/minimal-has-none", test_minimal_has_none);
    g_test_add_func("/links/never-cut", test_never_cut);
    g_test_add_func("/links/addresses", test_addresses);
    return g_test_run();
}
