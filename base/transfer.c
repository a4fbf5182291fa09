#include "base/transfer.h"

#include <signal.h>

#include "base/transfer_exchange.h"
#include "base/transfer_request.h"
#include "base/transfer_watch.h"
#include "base/url.h"

/* A few connections serve a fast host most cheaply. Each slow reply earns its host more. */
constexpr int FIRST_CONNECTIONS = 4;
constexpr int HOST_CONNECTIONS = 50;
constexpr int CONNECTIONS_PER_SLOW_REPLY = 3;
constexpr GTimeSpan SLOW_REPLY = 20 * G_TIME_SPAN_MILLISECOND;
/* Likewise a few hosts at a time keep a tick busy, until some prove far away or hang. */
constexpr int FIRST_HOSTS = 8;
constexpr int HOSTS_PER_LATE_REPLY = 3;
constexpr GTimeSpan LATE_REPLY = 100 * G_TIME_SPAN_MILLISECOND;
/* Past the first figure only a host with no transfer may begin one, so that hosts which hang
 * cannot starve the others. The second keeps within the usual 1,024 file descriptors. */
constexpr int CROWDED = 150;
constexpr int ALL_CONNECTIONS = 250;
#define MAX_REDIRECTS 10

typedef struct {
    GQueue waiting; /* of Transfer */
    unsigned active, allowed, most;
} Host;

typedef struct {
    GList link; /* in its host's queue, then among the loop's active transfers */
    Request request;
    ReplyHandler handler;
    void *context;
    Host *host;
    int redirects;
    bool left_origin;
    bool is_assured; /* of room for its reply, after it was once crowded out */

    Exchange *exchange;
    CURL *handle;
    int64_t expires;          /* by loop_clock() */
    int64_t slow_at, late_at; /* by the loop's `idle`; NEVER once it has been counted */
} Transfer;

struct TransferLoop {
    CURLM *multi;
    GHashTable *hosts; /* by name and port */
    GQueue backlog;    /* of the hosts that have transfers waiting */
    GQueue active;     /* of Transfer */
    GQueue postponed;  /* of Transfer, whose large replies were crowded out */
    GQueue watches;    /* of Watch */
    GPtrArray *spare;  /* of Exchange */
    size_t held;
    bool has_assured; /* one of the postponed transfers is being tried again */
    unsigned busy_hosts, hosts_allowed, most_active;

    /* In microseconds. Our own work makes no host slow and times out no transfer. */
    int64_t deadline, idle, in_handlers;
};

TransferLoop *transfer_loop_new()
{
    TransferLoop *loop = g_new0(TransferLoop, 1);
    loop->hosts_allowed = FIRST_HOSTS;
    loop->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    loop->spare = g_ptr_array_new_with_free_func((GDestroyNotify)exchange_free);
    return loop;
}

static void transfer_free(Transfer *transfer)
{
    request_clear(&transfer->request);
    g_free(transfer);
}

void transfer_loop_free(TransferLoop *loop)
{
    if (!loop)
        return;
    for (Host *host; (host = g_queue_pop_head(&loop->backlog));)
        while (host->waiting.head)
            transfer_free(g_queue_pop_head_link(&host->waiting)->data);
    while (loop->postponed.head)
        transfer_free(g_queue_pop_head_link(&loop->postponed)->data);
    while (loop->watches.head)
        g_free(g_queue_pop_head_link(&loop->watches)->data);
    g_ptr_array_unref(loop->spare);
    if (loop->multi) {
        sighandler_t before = signal(SIGPIPE, SIG_IGN);
        curl_multi_cleanup(loop->multi);
        signal(SIGPIPE, before);
    }
    g_hash_table_unref(loop->hosts);
    g_free(loop);
}

static Host *find_host(TransferLoop *loop, const char *address)
{
    g_autofree char *name = url_host(address);
    Host *host = g_hash_table_lookup(loop->hosts, name);
    if (!host) {
        host = g_new0(Host, 1);
        host->allowed = FIRST_CONNECTIONS;
        /* sshd and mail servers turn away many logins at once. */
        host->most = url_is_http(address) ? HOST_CONNECTIONS : FIRST_CONNECTIONS;
        g_hash_table_insert(loop->hosts, g_steal_pointer(&name), host);
    }
    return host;
}

/* Transfers queue here and not in libcurl, whose timeouts would count their time in the queue. */
static void enqueue(TransferLoop *loop, Transfer *transfer)
{
    Host *host = transfer->host = find_host(loop, transfer->request.url);
    if (!host->waiting.length) /* a busy host goes on while its connection is open */
        g_queue_push_nth(&loop->backlog, host, host->active ? 0 : -1);
    if (transfer->redirects || transfer->request.continues)
        g_queue_push_head_link(&host->waiting, &transfer->link);
    else
        g_queue_push_tail_link(&host->waiting, &transfer->link);
}

static void start_libcurl(TransferLoop *loop)
{
    if (loop->multi)
        return;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    loop->multi = curl_multi_init();
}

void transfer_start(TransferLoop *loop, const Request *request, ReplyHandler handler, void *context)
{
    start_libcurl(loop);
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.link.data = transfer,
                           .request = request_copy(request),
                           .handler = handler,
                           .context = context};
    enqueue(loop, transfer);
}

static int64_t loop_clock(const TransferLoop *loop)
{
    return g_get_monotonic_time() - loop->in_handlers;
}

void transfer_watch(TransferLoop *loop, const struct pollfd *descriptors, unsigned count,
                    Seconds timeout, WatchHandler handler, void *context)
{
    start_libcurl(loop);
    Watch *watch = watch_new(descriptors, count, handler, context);
    watch->expires = loop_clock(loop) + MIN(timeout, DAY) * G_USEC_PER_SEC;
    g_queue_push_tail_link(&loop->watches, &watch->link);
}

static void end_watch(TransferLoop *loop, Watch *watch, WatchResult result)
{
    g_queue_unlink(&loop->watches, &watch->link);
    int64_t began = g_get_monotonic_time();
    watch->handler(result, watch->context);
    loop->in_handlers += g_get_monotonic_time() - began;
    g_free(watch);
}

/* Gives back the transfer's place and its exchange. */
static void release(TransferLoop *loop, Transfer *transfer)
{
    if (!transfer->exchange)
        return;
    g_queue_unlink(&loop->active, &transfer->link);
    loop->busy_hosts -= !--transfer->host->active;
    exchange_reset(transfer->exchange);
    g_ptr_array_add(loop->spare, g_steal_pointer(&transfer->exchange));
}

static void conclude(TransferLoop *loop, Transfer *transfer, Reply reply)
{
    reply.body = reply.body ? reply.body : "";
    reply.url = transfer->request.url;
    reply.left_origin = transfer->left_origin;
    int64_t began = g_get_monotonic_time();
    transfer->handler(&reply, transfer->context);
    loop->in_handlers += g_get_monotonic_time() - began;
    release(loop, transfer);
    loop->has_assured &= !transfer->is_assured;
    transfer_free(transfer);
}

static void begin(TransferLoop *loop, Transfer *transfer)
{
    GPtrArray *spare = loop->spare;
    transfer->exchange =
        spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : exchange_new(&loop->held);
    loop->busy_hosts += !transfer->host->active++;
    g_queue_push_tail_link(&loop->active, &transfer->link);
    /* libcurl closes the connection that has been idle longest. With TLS each holds 100 kB. */
    loop->most_active = MAX(loop->most_active, loop->active.length);
    curl_multi_setopt(loop->multi, CURLMOPT_MAXCONNECTS,
                      (long)loop->most_active + FIRST_CONNECTIONS);

    int64_t timeout = MIN(transfer->request.access.timeout, DAY) * G_USEC_PER_SEC;
    int64_t time_left = CLAMP(loop->deadline - g_get_monotonic_time(), 0, timeout);
    transfer->expires = loop_clock(loop) + timeout;
    transfer->slow_at = loop->idle + SLOW_REPLY;
    transfer->late_at = loop->idle + LATE_REPLY;

    const char *refusal;
    transfer->handle = exchange_prepare(transfer->exchange, &transfer->request, time_left,
                                        transfer->is_assured, &refusal);
    if (!transfer->handle) {
        conclude(loop, transfer, (Reply){.error = refusal});
        return;
    }
    curl_easy_setopt(transfer->handle, CURLOPT_PRIVATE, transfer);
    curl_multi_add_handle(loop->multi, transfer->handle);
}

/* Takes the first transfer of the host at `place` in the backlog. */
static Transfer *dequeue(TransferLoop *loop, GList *place)
{
    Host *host = place->data;
    Transfer *transfer = g_queue_pop_head_link(&host->waiting)->data;
    if (!host->waiting.length)
        g_queue_delete_link(&loop->backlog, place);
    return transfer;
}

static bool has_room(const TransferLoop *loop, const Host *host)
{
    return host->active ? host->active < host->allowed && loop->active.length < CROWDED
                        : loop->busy_hosts < loop->hosts_allowed;
}

/* Goes round the hosts, one transfer at a time, until none has room. */
static void admit(TransferLoop *loop)
{
    if (loop->postponed.head && !loop->has_assured) {
        Transfer *transfer = g_queue_pop_head_link(&loop->postponed)->data;
        loop->has_assured = transfer->is_assured = true;
        enqueue(loop, transfer);
    }
    for (bool began = true; began;) {
        began = false;
        for (GList *place = loop->backlog.head, *next; place; place = next) {
            next = place->next;
            if (loop->active.length >= ALL_CONNECTIONS)
                return;
            if (!has_room(loop, place->data))
                continue;
            begin(loop, dequeue(loop, place));
            began = true;
        }
    }
}

/* Points the transfer at `location`, or returns why not. */
static const char *redirect(Transfer *transfer, const char *location)
{
    if (++transfer->redirects > MAX_REDIRECTS)
        return "more than " G_STRINGIFY(MAX_REDIRECTS) " redirects; they probably form a loop";
    return request_redirect(&transfer->request, location, &transfer->left_origin);
}

static void finish(TransferLoop *loop, Transfer *transfer, CURLcode result)
{
    curl_multi_remove_handle(loop->multi, transfer->handle);
    if (exchange_was_crowded_out(transfer->exchange)) {
        release(loop, transfer);
        g_queue_push_tail_link(&loop->postponed, &transfer->link);
        return;
    }
    Reply reply = exchange_reply(transfer->exchange, result);
    g_autofree char *late = nullptr;
    if (result == CURLE_OPERATION_TIMEDOUT) {
        reply.out_of_time = g_get_monotonic_time() >= loop->deadline;
        reply.error = late =
            reply.out_of_time
                ? g_strdup("timed out: the time for this round of transfers was spent")
                : g_strdup_printf("timed out: %s within %s",
                                  reply.status ? "the reply did not end" : "no reply",
                                  duration_text(transfer->request.access.timeout).text);
    }

    const char *location = !reply.error && transfer->request.follow_redirects
                               ? exchange_redirect(transfer->exchange)
                               : nullptr;
    if (location && !(reply.error = redirect(transfer, location))) {
        release(loop, transfer);
        enqueue(loop, transfer);
    } else {
        conclude(loop, transfer, reply);
    }
}

/* Returns whether any transfer ended. */
static bool collect(TransferLoop *loop)
{
    bool ended = false;
    int count;
    curl_multi_perform(loop->multi, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(loop->multi, &count)); ended = true) {
        char *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(loop, (Transfer *)transfer, message->data.result);
    }
    return ended;
}

/* Ends transfers that are overdue and rewards slow hosts. Returns how long the loop may sleep. */
static int64_t review(TransferLoop *loop)
{
    int64_t now = loop_clock(loop), sleep = loop->deadline - g_get_monotonic_time();
    for (GList *link = loop->active.head, *next; link; link = next) {
        Transfer *transfer = link->data;
        Host *host = transfer->host;
        next = link->next;
        sleep = MIN(sleep, transfer->expires - now);
        sleep = MIN(sleep, MIN(transfer->slow_at, transfer->late_at) - loop->idle);
        if (transfer->late_at <= loop->idle) {
            loop->hosts_allowed += HOSTS_PER_LATE_REPLY;
            transfer->late_at = NEVER;
        }
        if (transfer->slow_at <= loop->idle) {
            host->allowed = MIN(host->allowed + CONNECTIONS_PER_SLOW_REPLY, host->most);
            transfer->slow_at = NEVER;
        }
        if (transfer->expires <= now)
            finish(loop, transfer, CURLE_OPERATION_TIMEDOUT);
    }
    return sleep;
}

/* Ends watches that are ready or overdue. Returns how long the loop may sleep. */
static int64_t review_watches(TransferLoop *loop)
{
    int64_t sleep = NEVER;
    GList *link = loop->watches.head;
    for (guint left = loop->watches.length; left; left--) {
        Watch *watch = link->data;
        link = link->next;
        bool ready = watch_is_ready(watch);
        sleep = MIN(sleep, ready ? 0 : watch->expires - loop_clock(loop));
        if (ready || watch->expires <= loop_clock(loop))
            end_watch(loop, watch, ready ? WATCH_READY : WATCH_TIMED_OUT);
    }
    return sleep;
}

static void await(TransferLoop *loop, int64_t microseconds)
{
    int64_t began = g_get_monotonic_time();
    watches_await(&loop->watches, loop->multi, (int)(microseconds / 1000 + 1));
    loop->idle += g_get_monotonic_time() - began;
}

static bool has_work(const TransferLoop *loop)
{
    return loop->active.length || loop->backlog.length || loop->postponed.length ||
           loop->watches.length;
}

static void give_up_one(TransferLoop *loop)
{
    if (loop->active.head)
        finish(loop, loop->active.head->data, CURLE_OPERATION_TIMEDOUT);
    else if (loop->watches.head)
        end_watch(loop, loop->watches.head->data, WATCH_OUT_OF_TIME);
    else
        conclude(
            loop,
            loop->backlog.head ? dequeue(loop, loop->backlog.head)
                               : g_queue_pop_head_link(&loop->postponed)->data,
            (Reply){.error = "not tried: slower transfers used up the time", .out_of_time = true});
}

void transfer_loop_run(TransferLoop *loop, Seconds budget)
{
    if (!has_work(loop))
        return;
    sighandler_t before = signal(SIGPIPE, SIG_IGN);
    loop->deadline = g_get_monotonic_time() + MIN(budget, DAY) * G_USEC_PER_SEC;
    while (has_work(loop) && g_get_monotonic_time() < loop->deadline) {
        admit(loop);
        bool ended = collect(loop);
        int64_t sleep = review(loop), patience = review_watches(loop);
        if (!ended && MIN(sleep, patience) > 0 && (loop->active.length || loop->watches.length))
            await(loop, MIN(sleep, patience));
    }
    while (has_work(loop))
        give_up_one(loop);
    signal(SIGPIPE, before);
}
