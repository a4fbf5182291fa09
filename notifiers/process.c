#include "notifiers/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

constexpr int OUTPUT_KEPT = 8192;
constexpr int POLL_MS = 5;

/* A file in memory and not a pipe, so that a program that never reads it holds nothing up. */
static int open_input(const char *input, GError **error)
{
    int fd = memfd_create("alert", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, input, strlen(input), 0) == (ssize_t)strlen(input))
        return fd;
    fail(error, "cannot prepare its input: %s", g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static void prepare_child(void *)
{
    setpgid(0, 0);
    signal(SIGPIPE, SIG_DFL);
}

/* At the end of the output, stops watching it. */
static void read_output(struct pollfd *watch, int wait_ms, GString *output)
{
    char buffer[65536];
    if (poll(watch, 1, wait_ms) <= 0)
        return;
    ssize_t size = read(watch->fd, buffer, sizeof buffer);
    if (size <= 0) {
        watch->fd = -1;
        return;
    }
    g_string_append_len(output, buffer, size);
    if (output->len > OUTPUT_KEPT)
        g_string_erase(output, 0, (gssize)output->len - OUTPUT_KEPT);
}

/* Watches the process and not the pipe, which its children may hold open for ever. */
static void await(GPid pid, int output_fd, Seconds limit, ProcessEnd *end)
{
    gint64 deadline = g_get_monotonic_time() + limit * G_USEC_PER_SEC;
    struct pollfd watch = {.fd = output_fd, .events = POLLIN};
    *end = (ProcessEnd){.output = g_string_new(nullptr)};
    while (waitpid(pid, &end->wait_status, end->timed_out ? 0 : WNOHANG) == 0) {
        read_output(&watch, POLL_MS, end->output);
        end->timed_out = g_get_monotonic_time() > deadline;
        if (end->timed_out) {
            kill(-pid, SIGKILL);
            kill(pid, SIGKILL); /* in case it has left its group */
        }
    }
    read_output(&watch, 0, end->output);
}

bool process_run(const char *const *arguments, char **environment, const char *input, Seconds limit,
                 ProcessEnd *end, GError **error)
{
    int output[2];
    if (!g_unix_open_pipe(output, FD_CLOEXEC, error))
        return false;

    GPid pid = 0;
    int input_fd = open_input(input, error);
    bool started =
        input_fd >= 0 &&
        g_spawn_async_with_fds(nullptr, (char **)arguments, environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child,
                               nullptr, &pid, input_fd, output[1], output[1], error);
    if (input_fd >= 0)
        close(input_fd);
    close(output[1]);
    if (started)
        await(pid, output[0], limit, end);
    close(output[0]);
    return started;
}
