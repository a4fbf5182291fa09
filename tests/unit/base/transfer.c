/* The loop's timing, against servers that never answer, on a clock that jumps while it
 * would wait. */
#include "base/transfer.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>
#include <unistd.h>

constexpr int BUDGET = 40;

static gint64 clock_now;
static int greeter = -1; /* a listener whose next client is sent the beginning of a reply */

/* These two take the place of the libraries' own. */
gint64 g_get_monotonic_time()
{
    return clock_now;
}

CURLMcode curl_multi_poll(CURLM *multi, struct curl_waitfd *extra_fds, unsigned extra_nfds,
                          int timeout_ms, int *)
{
    static const char beginning[] = "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n";
    if (greeter >= 0) {
        int client = accept(greeter, nullptr, nullptr);
        g_assert_cmpint(write(client, beginning, strlen(beginning)), ==, strlen(beginning));
        greeter = -1;
    }
    int ready = 0;
    CURLMcode result = curl_multi_wait(multi, extra_fds, extra_nfds, 0, &ready);
    clock_now += ready ? 0 : timeout_ms * G_TIME_SPAN_MILLISECOND;
    return result;
}

typedef struct {
    int socket;
    unsigned out_of_time;
    char url[64];
    GArray *ends; /* when each transfer ended, in whole seconds */
    char *error;  /* of the last */
} Server;

/* It never accepts, and unless it `listens` it refuses. */
static Server server_new(bool listens)
{
    Server server = {socket(AF_INET, SOCK_STREAM, 0),
                     .ends = g_array_new(FALSE, FALSE, sizeof(Time))};
    g_assert_cmpint(server.socket, >=, 0);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    g_assert_no_errno(bind(server.socket, (struct sockaddr *)&address, size));
    g_assert_no_errno(getsockname(server.socket, (struct sockaddr *)&address, &size));
    if (listens)
        g_assert_no_errno(listen(server.socket, 1000));
    g_snprintf(server.url, sizeof server.url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    return server;
}

static void server_clear(Server *server)
{
    close(server->socket);
    g_array_unref(server->ends);
    g_free(server->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_clear)

static void on_reply(const Reply *reply, void *context)
{
    Server *server = context;
    Time now = clock_now / G_USEC_PER_SEC;
    g_array_append_val(server->ends, now);
    server->out_of_time += reply->out_of_time;
    g_free(server->error);
    server->error = g_strdup(reply->error);
}

static void ask(TransferLoop *loop, Server *server, int count, Seconds timeout)
{
    while (count--)
        transfer_start(loop, &(Request){server->url, {.timeout = timeout}}, on_reply, server);
}

static unsigned ended_at(const Server *server, Time time)
{
    unsigned count = 0;
    for (guint i = 0; i < server->ends->len; i++)
        count += g_array_index(server->ends, Time, i) == time;
    return count;
}

static void run(TransferLoop *loop)
{
    transfer_loop_run(loop, BUDGET);
    clock_now = 0;
}

static void test_a_reply_that_never_ends()
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_auto(Server) server = server_new(true);
    greeter = server.socket;
    ask(loop, &server, 1, 0);
    run(loop);
    g_assert_cmpuint(ended_at(&server, TRANSFER_TIMEOUT), ==, 1);
    g_assert_cmpstr(server.error, ==, "timed out: the reply did not end within 20 s");
}

static void test_a_slow_host_gets_fifty_connections_and_its_queue_is_not_timed()
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_auto(Server) silent = server_new(true);
    ask(loop, &silent, 120, 3);
    run(loop);
    g_assert_cmpuint(ended_at(&silent, 3), ==, 50);
    g_assert_cmpuint(ended_at(&silent, 6), ==, 50);
    g_assert_cmpuint(ended_at(&silent, 9), ==, 20);
    g_assert_cmpstr(silent.error, ==, "timed out: no reply within 3 s");
}

static void test_hosts_that_hang_starve_no_other()
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    Server silent[60];
    for (size_t i = 0; i < G_N_ELEMENTS(silent); i++) {
        silent[i] = server_new(true);
        ask(loop, &silent[i], 10, 0);
    }
    g_auto(Server) prompt = server_new(false);
    ask(loop, &prompt, 20, 0);
    run(loop);
    g_assert_cmpuint(ended_at(&prompt, 0), ==, 20);
    for (size_t i = 0; i < G_N_ELEMENTS(silent); i++)
        server_clear(&silent[i]);
}

static void test_the_budget_ends_all()
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_auto(Server) silent = server_new(true);
    ask(loop, &silent, 60, HOUR);
    run(loop);
    g_assert_cmpuint(ended_at(&silent, BUDGET), ==, 60);
    g_assert_cmpuint(silent.out_of_time, ==, 60);
    g_assert_cmpstr(silent.error, ==, "not tried: slower transfers used up the time");
}

static void on_watch(WatchResult result, void *context)
{
    g_string_append_printf(context, "%d@%d ", result, (int)(clock_now / G_USEC_PER_SEC));
}

static void test_watches()
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_autoptr(GString) told = g_string_new(nullptr);
    int quiet[2], closed[2];
    g_assert_no_errno(pipe(quiet));
    g_assert_no_errno(pipe(closed));
    close(closed[1]);
    struct pollfd both[] = {{quiet[0], POLLIN}, {closed[0], POLLIN}};
    transfer_watch(loop, both, 1, HOUR, on_watch, told);
    transfer_watch(loop, both, 1, 5, on_watch, told);
    transfer_watch(loop, both, 2, 5, on_watch, told);
    transfer_watch(loop, &(struct pollfd){quiet[1], POLLOUT}, 1, 5, on_watch, told);
    run(loop);
    g_autofree char *expected = g_strdup_printf("%d@0 %d@0 %d@5 %d@40 ", WATCH_READY, WATCH_READY,
                                                WATCH_TIMED_OUT, WATCH_OUT_OF_TIME);
    g_assert_cmpstr(told->str, ==, expected);
}

int main(int argc, char **argv)
{
    g_setenv("no_proxy", "*", TRUE);
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/transfer/endless-reply", test_a_reply_that_never_ends);
    g_test_add_func("/transfer/slow-host",
                    test_a_slow_host_gets_fifty_connections_and_its_queue_is_not_timed);
    g_test_add_func("/transfer/no-starving", test_hosts_that_hang_starve_no_other);
    g_test_add_func("/transfer/budget", test_the_budget_ends_all);
    g_test_add_func("/transfer/watches", test_watches);
    return g_test_run();
}
