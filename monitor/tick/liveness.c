#include "monitor/tick/liveness.h"

#include <string.h>

#include "base/text.h"
#include "monitor/report/page/page.h"
#include "monitor/report/prometheus.h"

constexpr Seconds PING_BUDGET = 10;

typedef struct {
    char *problem;
    bool is_permanent;
} Ping;

static void take_ping_reply(const Reply *reply, void *context)
{
    Ping *ping = context;
    /* The hosted Healthchecks answers 200 even for a check that it does not know. */
    bool is_unknown = !reply->error && strstr(reply->body, "OK (not found)");
    if (reply->error)
        ping->problem = text_excerpt(reply->error, -1, EXCERPT_LENGTH);
    else if (is_unknown)
        ping->problem = g_strdup("the service knows no such check");
    else if (reply->status / 100 != 2)
        ping->problem = g_strdup_printf("HTTP %ld", reply->status);
    ping->is_permanent =
        is_unknown || (!reply->error && reply->status / 100 == 4 && reply->status != 429);
}

/* A passing failure needs no incident: the service will notice the silence. */
static void ping(const Tick *tick, Watcher *watcher)
{
    Ping result = {};
    Request request = {tick->config->ping_url, .access.ca_file = tick->config->ca_file,
                       .max_size = 64 * 1024, .follow_redirects = true};
    transfer_start(tick->loop, &request, take_ping_reply, &result);
    transfer_loop_run(tick->loop, PING_BUDGET);

    g_autofree char *problem = result.problem;
    if (problem)
        g_ptr_array_add(tick->complaints, g_strconcat("ping_url: ", problem, nullptr));
    if (result.is_permanent)
        watcher_report(watcher, "ping_url", "ping_url is refused, so nobody is watching noshow",
                       problem);
    else if (!problem)
        watcher_resolve(watcher, "ping_url", "ping_url works again");
}

static char *heartbeat(const Tick *tick, bool sound)
{
    return g_strdup_printf("{\"status\": \"%s\", \"heartbeat\": \"%s\", \"jobs\": %zu%s}\n",
                           sound ? "ok" : "failed", time_iso(tick->now).text,
                           tick->config->job_count,
                           sound ? "" : ", \"error\": \"alerts are not being delivered\"");
}

/* Takes `content`, which is NULL if no such file is wanted. */
static void publish(const Tick *tick, Watcher *watcher, const char *setting, const char *path,
                    char *content)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *text = content;
    if (!path ||
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, &error)) {
        watcher_resolve(watcher, setting, "its files can be written again");
        return;
    }
    g_autofree char *problem = g_strdup_printf("it cannot write its %s", setting);
    g_ptr_array_add(tick->complaints, g_strdup_printf("%s: %s", setting, error->message));
    watcher_report(watcher, setting, problem, error->message);
}

/* A database that cannot be read would look calm, so the old reports then stay, and age. */
static bool publish_reports(const Tick *tick, Watcher *watcher, GError **error)
{
    const Config *config = tick->config;
    g_autofree char *page = nullptr, *metrics = nullptr;
    if (config->html_file || config->prometheus_file) {
        g_auto(Overview) overview = {};
        store_begin_reading(tick->store);
        overview_load(&overview, tick->store, config, nullptr, TIME_NONE, REPORT_ROWS, tick->now);
        page = config->html_file ? page_report(&overview, tick->store) : nullptr;
        metrics = config->prometheus_file ? prometheus_report(&overview, tick->store) : nullptr;
        if (!store_commit(tick->store, error))
            return false;
    }
    publish(tick, watcher, "html_file", config->html_file, g_steal_pointer(&page));
    publish(tick, watcher, "prometheus_file", config->prometheus_file, g_steal_pointer(&metrics));
    return true;
}

bool liveness_report(const Tick *tick, bool sound, GError **error)
{
    const Config *config = tick->config;
    const AlertContext alerting = {tick->store, config, tick->now};
    g_auto(Watcher) watcher = {};
    watcher_init(&watcher, &alerting);

    if (config->ping_url && sound)
        ping(tick, &watcher);
    else if (!config->ping_url)
        watcher_resolve(&watcher, "ping_url", "ping_url is no longer in the config");
    publish(tick, &watcher, "heartbeat_file", config->heartbeat_file,
            config->heartbeat_file ? heartbeat(tick, sound) : nullptr);
    return publish_reports(tick, &watcher, error) && store_commit(tick->store, error);
}
