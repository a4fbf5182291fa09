/* git over SSH: the server speaks first, and then requests and replies take turns on one stream. */
#include <errno.h>
#include <unistd.h>

#include "probes/sources/git/ssh_process.h"
#include "probes/sources/git/transport.h"
#include "probes/sources/git/wire.h"

constexpr int MOST_PROCESSES = 32;
constexpr int MOST_FOR_A_HOST = 4; /* sshd turns away many logins at once */
constexpr int64_t MOST_HELD =
    64 * MEGABYTE; /* by the other sessions, before a large reply is refused */
constexpr int64_t LARGE_REPLY = MEGABYTE;
constexpr int LONGEST_COMPLAINT = 4096;
constexpr int CHUNK = 65536;

typedef struct {
    Transport transport;
    Source *source;
    GitAddress address;
    SshProcess *process; /* NULL at first, and after a failure; the next request starts another */
    bool greeted;
    GString *complaint;

    /* The request in flight. */
    GBytes *request;
    size_t sent, scanned;
    GString *reply;
    int64_t expires;
    AnswerHandler handler;
    void *context;
} Session;

/* Of Session. The limits are the whole program's. */
static GQueue admitted = G_QUEUE_INIT, waiting = G_QUEUE_INIT;

static Seconds timeout_of(const Session *session)
{
    Seconds timeout = session->source->access.timeout;
    return timeout ? MIN(timeout, DAY) : TRANSFER_TIMEOUT;
}

static void answer(Session *session, const char *error, bool too_large)
{
    g_autoptr(GString) reply = session->reply;
    session->reply = g_string_new(nullptr);
    session->sent = session->scanned = 0;
    g_clear_pointer(&session->request, g_bytes_unref);
    session->handler(
        &(Answer){error, reply->str, reply->len, too_large, .covers_until = session->source->now},
        session->context);
}

/* Takes `why`, which may be NULL if the reply says it. */
static void break_off(Session *session, char *why, bool too_large)
{
    g_autofree char *error = why;
    g_clear_pointer(&session->process, ssh_process_free);
    answer(session, error, too_large);
}

static void send_some(Session *session)
{
    size_t size;
    const char *bytes = g_bytes_get_data(session->request, &size);
    ssize_t count = write(session->process->input, bytes + session->sent, size - session->sent);
    if (count >= 0)
        session->sent += count;
    else if (errno != EAGAIN && errno != EINTR)
        ssh_close_pipe(&session->process->input);
}

/* Takes one chunk, so that an endless stream does not hold up the loop. */
static void receive_some(int *pipe, GString *text)
{
    char chunk[CHUNK];
    ssize_t count = *pipe < 0 ? 0 : read(*pipe, chunk, sizeof chunk);
    if (count > 0)
        g_string_append_len(text, chunk, count);
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        ssh_close_pipe(pipe);
}

static bool has_more_to_send(const Session *session)
{
    return session->greeted && session->process->input >= 0 && session->request &&
           session->sent < g_bytes_get_size(session->request);
}

static void on_event(WatchResult result, void *context);

static void watch(Session *session)
{
    const SshProcess *process = session->process;
    struct pollfd pipes[] = {
        {process->output, POLLIN},
        {process->errors, POLLIN},
        {has_more_to_send(session) ? process->input : -1, POLLOUT},
    };
    int64_t left = MAX(session->expires - g_get_monotonic_time(), 0);
    transfer_watch(session->source->loop, pipes, G_N_ELEMENTS(pipes),
                   (left + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC, on_event, session);
}

static bool is_crowded(const Session *session)
{
    size_t held = 0;
    for (const GList *link = admitted.head; link; link = link->next)
        held += link->data == session ? 0 : ((Session *)link->data)->reply->len;
    return session->reply->len > LARGE_REPLY && held > MOST_HELD;
}

static char *explain_end(const Session *session, StreamState state)
{
    if (state == STREAM_NOT_GIT && !session->complaint->len)
        return g_strdup_printf(
            "the account's shell must be silent and run git, but it says: %.100s",
            session->reply->str + session->scanned);
    return ssh_explain(&session->address, &session->source->access, session->complaint->str);
}

static char *explain_delay(const Session *session, WatchResult result)
{
    if (result == WATCH_OUT_OF_TIME)
        return g_strdup("timed out: the time for this round of transfers was spent");
    return g_strdup_printf("timed out: %s within %s; check the host and the port, or raise timeout",
                           session->reply->len ? "the reply did not end" : "no reply",
                           duration_text(timeout_of(session)).text);
}

static void take_reply(Session *session)
{
    bool is_awaited = session->greeted || !session->request;
    session->greeted = true;
    ssh_process_forget_keys(session->process);
    if (is_awaited) {
        answer(session, nullptr, false);
        return;
    }
    g_string_truncate(session->reply, 0);
    session->scanned = 0;
    watch(session);
}

static void on_event(WatchResult result, void *context)
{
    Session *session = context;
    SshProcess *process = session->process;
    GString *reply = session->reply;
    if (has_more_to_send(session))
        send_some(session);
    receive_some(&process->output, reply);
    receive_some(&process->errors, session->complaint);
    g_string_truncate(session->complaint, LONGEST_COMPLAINT);

    StreamState state = wire_scan(reply->str, reply->len, &session->scanned);
    if (state == STREAM_NOT_GIT)
        ssh_close_pipe(&process->input); /* so that it ends, and gives its reason */

    if (reply->len > (size_t)session->source->max_size) {
        g_autofree char *limit =
            g_format_size_full(session->source->max_size, G_FORMAT_SIZE_IEC_UNITS);
        break_off(session, g_strdup_printf("larger than the limit of %s (max_size)", limit), true);
    } else if (state == STREAM_WHOLE && result != WATCH_OUT_OF_TIME) {
        take_reply(session);
    } else if (state == STREAM_REFUSED) {
        break_off(session, nullptr, false);
    } else if (process->output < 0 && process->errors < 0) {
        break_off(session, explain_end(session, state), false);
    } else if (is_crowded(session)) {
        break_off(session, g_strdup("too many large replies came at once"), false);
    } else if (result != WATCH_READY || g_get_monotonic_time() > session->expires) {
        break_off(session, explain_delay(session, result), false);
    } else {
        watch(session);
    }
}

static void on_turn(WatchResult result, void *context)
{
    Session *session = context;
    g_autoptr(GError) error = nullptr;
    if (result == WATCH_OUT_OF_TIME) {
        answer(session, "not tried: slower transfers used up the time", false);
        return;
    }
    if (!session->process) {
        session->process = ssh_process_start(&session->address, &session->source->access, &error);
        session->greeted = false;
    }
    g_string_truncate(session->complaint, 0);
    session->expires = g_get_monotonic_time() + timeout_of(session) * G_USEC_PER_SEC;
    if (session->process)
        watch(session);
    else
        answer(session, error->message, false);
}

/* Goes on from the loop, as soon as may be. */
static void take_turn(Session *session)
{
    transfer_watch(session->source->loop, &(struct pollfd){-1}, 1, 0, on_turn, session);
}

static bool has_room(const Session *session)
{
    unsigned same_host = 0;
    for (const GList *link = admitted.head; link; link = link->next) {
        const GitAddress *other = &((Session *)link->data)->address;
        same_host += other->port == session->address.port &&
                     g_ascii_strcasecmp(other->host, session->address.host) == 0;
    }
    return admitted.length < MOST_PROCESSES && same_host < MOST_FOR_A_HOST;
}

static void admit(Session *session)
{
    g_queue_push_tail(&admitted, session);
    take_turn(session);
}

static void ask(Transport *transport, GBytes *request, AnswerHandler handler, void *context)
{
    Session *session = (Session *)transport;
    session->request = request ? g_bytes_ref(request) : nullptr;
    session->handler = handler;
    session->context = context;
    if (g_queue_find(&admitted, session))
        take_turn(session);
    else if (has_room(session))
        admit(session);
    else
        g_queue_push_tail(&waiting, session);
}

static void session_free(Transport *transport)
{
    Session *session = (Session *)transport;
    g_queue_remove(&admitted, session);
    ssh_process_free(session->process);
    git_address_clear(&session->address);
    g_string_free(session->complaint, TRUE);
    g_string_free(session->reply, TRUE);
    g_free(session);

    GList *next = waiting.head;
    while (next && !has_room(next->data))
        next = next->next;
    if (next) {
        admit(next->data);
        g_queue_delete_link(&waiting, next);
    }
}

void git_ssh_start(Source *source)
{
    GitAddress address;
    /* git on the server would take such a path for an option. */
    if (!git_address_parse(source->url, &address) || *address.path == '-') {
        git_address_clear(&address);
        source_fail(source, "an SSH address reads user@host:path or ssh://user@host:port/path");
        return;
    }
    Session *session = g_new(Session, 1);
    *session = (Session){
        .transport.ask = ask,
        .transport.free = session_free,
        .transport.v2_cure = "add `AcceptEnv GIT_PROTOCOL` to its sshd_config. It needs git 2.18 "
                             "or later",
        .source = source,
        .address = address,
        .complaint = g_string_new(nullptr),
        .reply = g_string_new(nullptr),
    };
    remote_read(source, &session->transport);
}
