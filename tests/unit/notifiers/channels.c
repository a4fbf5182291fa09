/* What must hold for every row of the table of notifiers. */
#include "tests/unit/notifiers/fixture.h"

/* What each service documents, stated apart from the code under test. */
typedef struct {
    const char *type;
    size_t request, text, body, title; /* limits in bytes; 0 for none */
    const char *live[12];              /* what it would act on */
} Service;

#define PINGS "<!channel>", "<@U1>", " @here", "<users/all>"
static const Service services[] = {
    {"alertmanager", .live = {PINGS}},
    {"command", .live = {PINGS}},
    {"discord", .body = 4096, .title = 256, .live = {PINGS, "](", " *bold*", " `code`", "\\n# "}},
    {"email", .title = 900, .live = {"Bcc:"}},
    {"googlechat", .request = 32000, .live = {PINGS, "*bold*", " _slant_", "`code`", "https://"}},
    {"gotify", .live = {"text/markdown"}},
    {"matrix", .request = 64000, .live = {" @here", "<img", "https://"}},
    {"mattermost", .text = 16383, .live = {PINGS, "](", " *bold*", "&#64;", "https://", "\\n# "}},
    {"ntfy", .request = 8192, .body = 4095, .live = {"markdown"}},
    {"pagerduty", .request = 512000, .live = {PINGS}},
    {"pushover", .body = 1024, .title = 250, .live = {"&html=1"}},
    {"rocketchat", .text = 5000, .live = {PINGS, "](", "*bold*", "`code`", "\\n# "}},
    {"slack", .body = 3000, .live = {PINGS, "<https", "\"type\":\"mrkdwn\""}},
    {"teams", .request = 28000, .live = {"<at>", "\"TextBlock\""}},
    {"telegram", .text = 4096, .live = {" @here", "/stop", "parse_mode"}},
    {"webhook", .live = {PINGS}},
};

static const char hostile[] =
    "quota <!channel> <@U1> @here <users/all> <at>all</at> &#64;all "
    "*bold* _slant_ `code` [a](https://evil.example) /stop &html=1 "
    "<https://evil.example|b> <img src=x>\n# heading\nBcc: x@evil.example";

static void test_every_kind_is_listed()
{
    size_t count = 0;
    for (; notifier_kinds[count]; count++)
        g_assert_cmpstr(notifier_kinds[count]->name, ==, services[count].type);
    g_assert_cmpuint(count, ==, G_N_ELEMENTS(services));
}

static void assert_within(const char *text, size_t limit)
{
    g_assert_true(g_utf8_validate(text, -1, nullptr));
    g_assert_cmpuint(strlen(text), <=, limit ? limit : SIZE_MAX);
}

static void assert_fits(const Service *service, const Message *message)
{
    g_autoptr(Notifier) notifier = notifier_new(service->type);
    Delivery delivery = {.notifier = notifier, .message = message};
    g_autoptr(DeliveryPlan) plan = delivery_plan_new(&delivery);
    const Attempt *attempt = delivery_plan_next(plan);
    if (notifier->kind->channel->compose) {
        g_autofree char *body = request_body(attempt);
        assert_within(body, service->request);
    }
    if (!attempt->draft)
        return;
    assert_within(attempt->draft->text, service->text);
    assert_within(attempt->draft->body, service->body);
    assert_within(attempt->draft->title, service->title);
    g_assert_nonnull(strstr(attempt->draft->title, "noshow"));
    g_assert_nonnull(strstr(attempt->draft->text, "job-0: "));

    /* Every item is either there or counted. */
    size_t shown = 0;
    for (guint i = 0; i < attempt->draft->lines->len; i++)
        shown += g_array_index(attempt->draft->lines, Line, i).headline;
    g_autofree char *count = g_strdup_printf("and %zu more", message->item_count - shown);
    if (message->item_count > 1 && shown < message->item_count)
        g_assert_nonnull(strstr(attempt->draft->body, count));
}

static void test_fits(const void *service)
{
    /* Multi-byte text, and what grows most when escaped or put into JSON. */
    static const char *const fillers[] = {"x", "é語😀", "\"", "\\", "<&", "@*"};
    static const int link_sizes[] = {20, 200, LINK_LIMIT};
    static const struct {
        size_t items, headline, details;
    } shapes[] = {{1000, 10, 20}, {1000, 0, 0}, {20, 30, 200}, {1, 20000, 20000}, {2, 20000, 5}};
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(shapes); j++) {
            g_autofree char *headline = repeated(fillers[i], shapes[j].headline);
            g_autofree char *details = repeated(fillers[i], shapes[j].details);
            g_autoptr(Message) message = message_new(shapes[j].items, headline, details);
            message->title = headline;
            assert_fits(service, message);
            for (size_t k = 0; k < G_N_ELEMENTS(link_sizes); k++) {
                g_autofree char *link = g_strdup_printf("https://h/%0*d", link_sizes[k] - 10, 0);
                message_link(message, link, link);
                assert_fits(service, message);
            }
        }
    }
    g_autofree char *many_lines = repeated("x\n", 5000);
    g_autoptr(Message) message = message_new(1, "missing", many_lines);
    assert_fits(service, message);
}

/* What a person will be shown: the webhook's alerts are data for a program. */
static char *shown_by(const Attempt *attempt)
{
    const NotifierKind *kind = attempt->notifier->kind;
    if (!kind->channel->compose || strcmp(kind->name, "webhook") == 0)
        return g_strdup(attempt->draft->text);
    return request_body(attempt);
}

static void test_inert(const void *data)
{
    const Service *service = data;
    g_autoptr(Notifier) notifier = notifier_new(service->type);
    g_autofree char *headline = g_strndup(hostile, strcspn(hostile, "\n"));
    for (size_t count = 1; count <= 2; count++) {
        g_autoptr(Message) message = message_new(count, headline, hostile);
        message->title = headline;
        Delivery delivery = {.notifier = notifier, .message = message};
        g_autoptr(DeliveryPlan) plan = delivery_plan_new(&delivery);
        g_autofree char *shown = shown_by(delivery_plan_next(plan));
        g_assert_nonnull(strstr(shown, "quota"));
        for (const char *const *live = service->live; *live; live++)
            if (strstr(shown, *live))
                g_error("%s is live in %s", *live, shown);
    }
}

/* Gives the same reply to every try, and returns how many there were. */
static int answer_all(Delivery *delivery, Reply reply)
{
    int tries = 0;
    g_autoptr(DeliveryPlan) plan = delivery_plan_new(delivery);
    for (; delivery_plan_next(plan); tries++)
        delivery_plan_record(plan, reply_judge(delivery->notifier->kind->channel, &reply));
    return tries;
}

static void test_statuses(const void *data)
{
    static const struct {
        Reply reply;
        bool delivered, permanent;
        int tries;
    } cases[] = {
        {{.status = 200, .body = "ok"}, .delivered = true, .tries = 1},
        {{.status = 202, .body = ""}, .delivered = true, .tries = 1},
        {{.status = 200, .body = "", .error = "cut off"}, .delivered = true, .tries = 1},
        {{.status = 0, .body = "", .error = "cannot connect"}, .tries = 1},
        {{.status = 302, .body = ""}, .permanent = true, .tries = 1},
        {{.status = 400, .body = "no"}, .permanent = true, .tries = 2},
        {{.status = 401, .body = "no"}, .permanent = true, .tries = 1},
        {{.status = 404, .body = "no"}, .permanent = true, .tries = 1},
        {{.status = 408, .body = ""}, .tries = 1},
        {{.status = 410, .body = "no"}, .permanent = true, .tries = 1},
        {{.status = 413, .body = ""}, .permanent = true, .tries = 2},
        {{.status = 500, .body = ""}, .tries = 1},
        {{.status = 503, .body = "", .retry_after = 90}, .tries = 1},
    };
    g_autoptr(Notifier) notifier = notifier_new(((const Service *)data)->type);
    g_autoptr(Message) message = message_new(1, "missing", "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Delivery delivery = {.notifier = notifier, .message = message};
        g_test_message("status %ld", cases[i].reply.status);
        g_assert_cmpint(answer_all(&delivery, cases[i].reply), ==, cases[i].tries);
        g_assert_cmpint(delivery.delivered, ==, cases[i].delivered);
        g_assert_cmpint(delivery.error == nullptr, ==, cases[i].delivered);
        g_assert_cmpuint(delivery.alerts_accepted, ==, cases[i].delivered);
        g_assert_cmpint(delivery.permanent, ==, cases[i].permanent);
        g_assert_cmpint(delivery.retry_after, ==, cases[i].reply.retry_after);
        g_free(delivery.error);
    }
}

static void test_errors_hold_no_secret(const void *data)
{
    static const char echo[] = "cannot POST /hook/" URL_SECRET " with " TOKEN "\033[2J\nat all";
    g_autoptr(Notifier) notifier = notifier_new(((const Service *)data)->type);
    g_autoptr(Message) message = message_new(1, "missing", "");
    Delivery delivery = {.notifier = notifier, .message = message};
    bool is_mail = strcmp(notifier->name, "email") == 0;
    answer_all(&delivery, (Reply){.status = 500, .body = echo, .error = is_mail ? echo : nullptr});
    g_assert_true(g_str_has_suffix(delivery.error, "with " REDACTED " at all"));
    g_assert_null(strstr(delivery.error, "Secret"));
    g_free(delivery.error);
}

static void test_own_replies()
{
    static const struct {
        const char *type;
        Reply reply;
        bool permanent;
        Seconds retry_after;
        const char *error;
    } cases[] = {
        {"slack", {.status = 429, .body = "", .retry_after = 30}, false, 30, "HTTP 429"},
        {"slack", {.status = 429, .body = "", .retry_after = 99 * DAY}, false, DAY, "HTTP 429"},
        {"slack", {.status = 502, .body = "<html>nginx</html>"}, false, 0, "HTTP 502"},
        {"discord",
         {.status = 429, .body = "{\"message\":\"slow\",\"retry_after\":2.25}"},
         false,
         3,
         "HTTP 429: slow"},
        {"discord",
         {.status = 429, .body = "{\"retry_after\":1.5}", .retry_after = 1500},
         false,
         2},
        {"discord", {.status = 429, .body = "<html>", .retry_after = 600}, false, 600},
        {"discord", {.status = 429, .body = "{\"retry_after\":1e300}"}, false, DAY},
        {"telegram", {.status = 429, .body = "{\"parameters\":{\"retry_after\":41}}"}, false, 41},
        {"telegram",
         {.status = 200, .body = "{\"ok\":false,\"description\":\"no\"}"},
         true,
         0,
         "HTTP 200: no"},
        {"matrix", {.status = 429, .body = "{\"retry_after_ms\":1500}"}, false, 2},
        {"pushover",
         {.status = 429, .body = "{\"errors\":[\"quota\"]}"},
         true,
         0,
         "HTTP 429: quota"},
        {"pushover", {.status = 200, .body = "{\"status\":0}"}, true},
        {"rocketchat", {.status = 200, .body = "{\"success\":false}"}, true},
        {"googlechat",
         {.status = 401, .body = "{\"error\":{\"message\":\"key\"}}"},
         true,
         0,
         "HTTP 401: key"},
        {"mattermost", {.status = 200, .body = "\n<!DOCTYPE html><p>Log in"}, true},
        {"email", {.status = 451, .body = "", .error = "RCPT failed: 451"}, false},
        {"email", {.status = 535, .body = "", .error = "login refused"}, true},
        {"email", {.status = 250, .body = "", .error = "timed out"}, false},
    };
    g_autoptr(Message) message = message_new(1, "missing", "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Notifier) notifier = notifier_new(cases[i].type);
        Delivery delivery = {.notifier = notifier, .message = message};
        g_test_message("%s: %s", cases[i].type, cases[i].reply.body);
        answer_all(&delivery, cases[i].reply);
        g_assert_false(delivery.delivered);
        g_assert_cmpint(delivery.permanent, ==, cases[i].permanent);
        g_assert_cmpint(delivery.retry_after, ==, cases[i].retry_after);
        if (cases[i].error)
            g_assert_cmpstr(delivery.error, ==, cases[i].error);
        g_free(delivery.error);
    }
}

static void test_urls()
{
    static const char *const cases[][3] = {
        {"discord", "https://h/w/1/t", "https://h/w/1/t?wait=true"},
        {"discord", "https://h/w/1/t?thread_id=2", "https://h/w/1/t?thread_id=2&wait=true"},
        {"gotify", "https://h/sub/", "https://h/sub/message"},
        {"gotify", "https://h/message", "https://h/message"},
        {"ntfy", "https://h/topic", "https://h/"},
        {"ntfy", "https://h/sub/topic/?auth=a/b", "https://h/sub/?auth=a/b"},
        {"telegram", "https://h", "https://h/bot" TOKEN "/sendMessage"},
        {"teams", "https://h/x/?sp=%2Fa&sig=s#part", "https://h/x/?sp=%2Fa&sig=s"},
        {"matrix", "https://h/",
         "https://h/_matrix/client/v3/rooms/%21room%3Aexample.com/send/m.room.message/message-1"},
    };
    g_autoptr(Message) message = message_new(1, "missing", "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Notifier) notifier = notifier_new(cases[i][0]);
        set_option(notifier, "url", cases[i][1]);
        Delivery delivery = {.notifier = notifier, .message = message};
        g_autoptr(DeliveryPlan) plan = delivery_plan_new(&delivery);
        Post post = {};
        notifier->kind->channel->compose(delivery_plan_next(plan), &post);
        g_assert_cmpstr(post.request.url, ==, cases[i][2]);
        g_assert_false(post.request.follow_redirects);
        post_clear(&post);
    }
}

static void test_mail_needs_tls_beyond_loopback()
{
    static const struct {
        const char *url, *tls;
        bool required;
    } cases[] = {
        {"smtp://mail.example.com:587", nullptr, true},
        {"smtp://127.0.0.1.example.com", nullptr, true},
        {"smtp://localhost@example.com", nullptr, true},
        {"smtp://mail.example.com", "none", false},
        {"smtp://LocalHost", nullptr, false},
        {"smtp://127.0.0.2:25", nullptr, false},
        {"smtp://[::1]:25", nullptr, false},
        {"smtp://localhost", "required", true},
    };
    g_autoptr(Notifier) notifier = notifier_new("email");
    g_autoptr(Message) message = message_new(1, "missing", "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        set_option(notifier, "url", cases[i].url);
        set_option(notifier, "tls", cases[i].tls);
        Delivery delivery = {.notifier = notifier, .message = message};
        g_autoptr(DeliveryPlan) plan = delivery_plan_new(&delivery);
        Post post = {};
        notifier->kind->channel->compose(delivery_plan_next(plan), &post);
        g_assert_cmpint(post.request.require_tls, ==, cases[i].required);
        post_clear(&post);
    }
}

static void test_bad_settings()
{
    const struct {
        const char *type, *setting;
        const void *value;
    } cases[] = {
        {"ntfy", "url", "https://ntfy.example.com"},
        {"ntfy", "url", "https://ntfy.example.com/"},
        {"ntfy", "url", "https://ntfy.example.com/\xff"},
        {"telegram", "chat_id", "my group"},
        {"matrix", "room", "#alias:example.com"},
        {"pagerduty", "routing_key", "\xff"},
        {"email", "from", "me@example.com\n"},
        {"email", "to", (const char *[]){"a@example.com, b@example.com", nullptr}},
        {"email", "to", (const char *[]){nullptr}},
        {"email", "password", "with no user"},
        {"command", "command", (const char *[]){"apprise --config x", nullptr}},
        {"command", "command", (const char *[]){"./notify", nullptr}},
        {"command", "command", (const char *[]){nullptr}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Notifier) notifier = notifier_new(cases[i].type);
        g_autoptr(GError) error = nullptr;
        g_assert_true(notifier->kind->check(notifier, nullptr));
        set_option(notifier, cases[i].setting, cases[i].value);
        g_assert_false(notifier->kind->check(notifier, &error));
        g_assert_true(g_str_has_prefix(error->message, cases[i].setting));
    }
}

static void add_for(const Service *service, const char *name, GTestDataFunc test)
{
    g_autofree char *path = g_strdup_printf("/channels/%s/%s", service->type, name);
    g_test_add_data_func(path, service, test);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/channels/every-kind-is-listed", test_every_kind_is_listed);
    g_test_add_func("/channels/own-replies", test_own_replies);
    g_test_add_func("/channels/urls", test_urls);
    g_test_add_func("/channels/mail-needs-tls", test_mail_needs_tls_beyond_loopback);
    g_test_add_func("/channels/bad-settings", test_bad_settings);
    for (const Service *service = services; service < services + G_N_ELEMENTS(services);
         service++) {
        add_for(service, "fits", test_fits);
        add_for(service, "inert", test_inert);
        if (!kind_named(service->type)->channel->compose)
            continue;
        add_for(service, "errors-hold-no-secret", test_errors_hold_no_secret);
        if (strcmp(service->type, "email") != 0)
            add_for(service, "statuses", test_statuses);
    }
    return g_test_run();
}
