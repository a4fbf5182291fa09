/* The channels that need no network: a command, and standard output. */
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/unit/notifiers/fixture.h"

#define SHELL(...) ((const char *[]){"sh", "-c", __VA_ARGS__, nullptr})

static Delivery deliver_one(const Notifier *notifier, const Message *message)
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    Delivery delivery = {.notifier = notifier, .message = message};
    deliver(loop, &delivery, 1);
    return delivery;
}

static Notifier *command_new(const char *const *arguments)
{
    Notifier *notifier = notifier_new("command");
    set_option(notifier, "command", arguments);
    return notifier;
}

static char *take_file(const char *path)
{
    char *text = nullptr;
    g_assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    g_unlink(path);
    return text;
}

static void test_links_in_the_environment()
{
    g_autoptr(Notifier) notifier =
        command_new(SHELL("echo \"$NOSHOW_LINK,$NOSHOW_PAGE_LINK\" >\"$0\"", "links"));
    for (size_t count = 1; count <= 2; count++) {
        g_autoptr(Message) message = message_new(count, "failed", "");
        message_link(message, "https://h/run", "https://h/page");
        g_assert_true(deliver_one(notifier, message).delivered);
        g_autofree char *text = take_file("links");
        g_assert_cmpstr(text, ==, count == 1 ? "https://h/run,https://h/page\n" : ",\n");
    }
}

static void test_input()
{
    g_autoptr(Message) message = message_new(1, "$(false) missing", "why");
    g_autoptr(Notifier) notifier =
        command_new(SHELL("{ echo $NOSHOW_SEVERITY; cat; } >\"$0\"", "a $b"));
    g_assert_true(deliver_one(notifier, message).delivered);
    g_autofree char *text = take_file("a $b");
    g_assert_cmpstr(text, ==, "critical\n[noshow] job-0: $(false) missing\nwhy\n");

    set_option(notifier, "format", "json");
    g_assert_true(deliver_one(notifier, message).delivered);
    g_autofree char *json = take_file("a $b");
    g_assert_nonnull(strstr(json, "\"alerts\":[{\"id\":\"id-0\",\"event\":\"opened\",\"kind\":"
                                  "\"missing\",\"job\":\"job\",\"slot\":null,\"summary\":"));
}

static void test_endings()
{
    const struct {
        const char *const *command;
        const char *error; /* a pattern; NULL for success */
        bool permanent;
    } cases[] = {
        {SHELL("exit 0")}, /* reads none of its large input */
        {SHELL("grep -q rejected || exit 65")},
        {SHELL("exit 65"), "the command exited with status 65", true},
        {SHELL("seq 100000; echo bad " TOKEN " >&2; exit 3"), "* status 3: bad " REDACTED},
        {SHELL("kill -TERM $$"), "the command was killed by signal 15"},
        {(const char *[]){"/nonexistent/notify", nullptr},
         "cannot start /nonexistent/notify (No such file*", true},
    };
    g_autoptr(Message) message = message_new(2000, "the run is missing", "why");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Notifier) notifier = command_new(cases[i].command);
        set_option(notifier, "format", "json");
        Delivery delivery = deliver_one(notifier, message);
        g_autofree char *error = delivery.error;
        g_test_message("case %zu: %s", i, error ? error : "delivered");
        g_assert_cmpint(delivery.delivered, ==, !cases[i].error);
        g_assert_true(!cases[i].error || g_pattern_match_simple(cases[i].error, error));
        g_assert_cmpint(delivery.permanent, ==, cases[i].permanent);
    }
}

static void test_a_grandchild_holds_nothing_up()
{
    g_autoptr(Message) message = message_new(1, "missing", "");
    g_autoptr(Notifier) notifier = command_new(SHELL("sleep 600 & echo $! >pid"));
    g_assert_true(deliver_one(notifier, message).delivered);
    g_autofree char *pid = take_file("pid");
    g_assert_cmpint(kill((pid_t)g_ascii_strtoll(pid, nullptr, 10), SIGKILL), ==, 0);
}

static void test_the_limit_ends_the_whole_group()
{
    g_autoptr(Message) message = message_new(1, "missing", "");
    g_autoptr(Notifier) notifier = command_new(SHELL("trap '' TERM; sleep 600 >fifo & wait"));
    notifier->access.timeout = 1;
    g_assert_cmpint(mkfifo("fifo", 0600), ==, 0);
    /* Reading ends only when the grandchild, which holds the other end, is gone. */
    GThread *reader = g_thread_new("reader", (GThreadFunc)take_file, (char *)"fifo");
    Delivery delivery = deliver_one(notifier, message);
    g_free(g_thread_join(reader));
    g_assert_cmpstr(delivery.error, ==, "the command was killed after 1 s");
    g_assert_false(delivery.permanent);
    g_free(delivery.error);
}

/* Neither can finish unless the other runs at the same time. */
static void test_side_by_side()
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_autoptr(Message) message = message_new(1, "missing", "");
    g_autoptr(Notifier) writer = command_new(SHELL("cat >fifo"));
    g_autoptr(Notifier) reader = command_new(SHELL("grep -q missing fifo"));
    g_assert_cmpint(mkfifo("fifo", 0600), ==, 0);
    Delivery deliveries[] = {{writer, message}, {reader, message}};
    deliver(loop, deliveries, G_N_ELEMENTS(deliveries));
    g_unlink("fifo");
    g_assert_true(deliveries[0].delivered && deliveries[1].delivered);
}

static void test_stdout()
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(nullptr, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stdout("*[noshow] job-0: <@here>\nwhy\n");
        return;
    }
    g_autoptr(Message) message = message_new(1, "<@here>", "why");
    g_assert_true(deliver_one(&stdout_notifier, message).delivered);
    g_assert_nonnull(freopen("/dev/full", "w", stdout));
    g_autofree char *error = deliver_one(&stdout_notifier, message).error;
    g_assert_cmpstr(error, ==, "cannot write to standard output: No space left on device");
}

static void in_scratch_folder(const void *test)
{
    g_autofree char *home = g_get_current_dir();
    g_autofree char *folder = g_dir_make_tmp("noshow-command-XXXXXX", nullptr);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    ((GTestFunc)test)();
    g_assert_cmpint(g_chdir(home), ==, 0);
    g_assert_cmpint(g_rmdir(folder), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_data_func("/command/input", test_input, in_scratch_folder);
    g_test_add_data_func("/command/links", test_links_in_the_environment, in_scratch_folder);
    g_test_add_data_func("/command/endings", test_endings, in_scratch_folder);
    g_test_add_data_func("/command/grandchild", test_a_grandchild_holds_nothing_up,
                         in_scratch_folder);
    g_test_add_data_func("/command/limit", test_the_limit_ends_the_whole_group, in_scratch_folder);
    g_test_add_data_func("/command/side-by-side", test_side_by_side, in_scratch_folder);
    g_test_add_func("/stdout/written-or-failed", test_stdout);
    return g_test_run();
}
