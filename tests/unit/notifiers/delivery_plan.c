/* The course of a delivery, against scripted replies. */
#include "tests/unit/notifiers/fixture.h"

typedef struct {
    const char *sent; /* a part of the request */
    long status;
    const char *reply;
} Step;

/* The script ends with an empty step. */
static Delivery play(const char *type, const Message *message, const Step *script)
{
    g_autoptr(Notifier) notifier = notifier_new(type);
    Delivery delivery = {.notifier = notifier, .message = message};
    g_autoptr(DeliveryPlan) plan = delivery_plan_new(&delivery);
    for (const Step *step = script; step->sent; step++) {
        const Attempt *attempt = delivery_plan_next(plan);
        g_assert_nonnull(attempt);
        g_autofree char *body = request_body(attempt);
        if (!strstr(body, step->sent) || (attempt->minimal && strstr(body, "poison")))
            g_error("expected %s in %s", step->sent, body);
        Reply reply = {.status = step->status, .body = step->reply ? step->reply : ""};
        delivery_plan_record(plan, reply_judge(notifier->kind->channel, &reply));
    }
    g_assert_null(delivery_plan_next(plan));
    g_assert_cmpint(delivery.delivered, ==, delivery.error == nullptr);
    g_clear_pointer(&delivery.error, g_free);
    return delivery;
}

static void test_scripts()
{
    static const struct {
        const char *name, *type;
        Step script[7];
        size_t accepted, dropped; /* of three alerts */
        bool permanent;
    } cases[] = {
        {"a rejected message goes again as minimal",
         "slack",
         {{"poison", 400}, {"the title", 200}},
         3},
        {"a passing failure of that", "slack", {{"poison", 400}, {"rejected", 500}}, 0},
        {"a minimal webhook keeps every alert", "webhook", {{"poison", 422}, {"id-2", 200}}, 3},
        {"too many alerts are split",
         "alertmanager",
         {{"id-2", 413}, {"id-1", 200}, {"id-2", 200}},
         3},
        {"but words are cut first",
         "webhook",
         {{"poison", 413}, {"id-2", 413}, {"id-0", 200}, {"id-2", 200}},
         3},
        {"progress is reported", "pagerduty", {{"id-0", 202}, {"id-1", 202}, {"id-2", 429}}, 2},
        {"a rejected alert blocks no later one",
         "pagerduty",
         {{"id-0", 400}, {"id-0", 400}, {"job-1: poison", 202}, {"id-2", 202}},
         3,
         1},
        {"it is kept until a later one is taken",
         "pagerduty",
         {{"id-0", 202}, {"id-1", 400}, {"id-1", 400}, {"id-2", 500}},
         1},
        {"a bad key loses nothing",
         "pagerduty",
         {{"id-0", 400, "Invalid routing key"}},
         0,
         0,
         true},
        {"a group that became a supergroup",
         "telegram",
         {{"\"-100\"", 400, "{\"parameters\":{\"migrate_to_chat_id\":-1001234567890}}"},
          {"\"-1001234567890\"", 200}},
         3},
    };
    g_autoptr(Message) message = message_new(3, "poison", "poison");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].name);
        Delivery delivery = play(cases[i].type, message, cases[i].script);
        g_assert_cmpint(delivery.delivered, ==, cases[i].accepted == 3);
        g_assert_cmpuint(delivery.alerts_accepted, ==, cases[i].accepted);
        g_assert_cmpuint(delivery.alerts_dropped, ==, cases[i].dropped);
        g_assert_cmpint(delivery.permanent, ==, cases[i].permanent);
    }
}

static void test_the_last_word_on_an_incident_wins()
{
    g_autoptr(Notifier) notifier = notifier_new("alertmanager");
    Alert alert = {.id = "a", .kind = "stuck", .opened = NOW + HOUR, .summary = "", .details = ""};
    Alert alerts[] = {alert, alert};
    alerts[0].event = EVENT_REMINDER;
    alerts[1].event = EVENT_RESOLVED;
    Message message = {.now = NOW, .alerts = alerts, .alert_count = 2};
    g_autofree char *body = request_body(&(Attempt){.notifier = notifier, .message = &message});

    g_autoptr(json_t) json = json_loads(body, 0, nullptr);
    const char *start, *end;
    g_assert_cmpint(json_unpack(json, "[{ss ss}!]", "startsAt", &start, "endsAt", &end), ==, 0);
    g_assert_cmpstr(end, ==, "2026-10-01T11:08:00Z");
    g_assert_cmpstr(start, ==, end); /* though the clock went back */
}

static void test_nothing_to_send()
{
    g_assert_true(play("pagerduty", &(Message){.title = "digest"}, &(Step){}).delivered);
}

static void test_trouble_is_permanent()
{
    Notifier notifier = {.kind = kind_named("slack"), .trouble = "no such file"};
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    Delivery delivery = {.notifier = &notifier, .message = &(Message){}};
    deliver(loop, &delivery, 1);
    g_assert_false(delivery.delivered);
    g_assert_true(delivery.permanent);
    g_assert_cmpstr(delivery.error, ==, "no such file");
    g_free(delivery.error);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/plan/scripts", test_scripts);
    g_test_add_func("/plan/the-last-word-wins", test_the_last_word_on_an_incident_wins);
    g_test_add_func("/plan/nothing-to-send", test_nothing_to_send);
    g_test_add_func("/plan/trouble-is-permanent", test_trouble_is_permanent);
    return g_test_run();
}
