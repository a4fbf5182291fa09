#include "monitor/alerts/alarm.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "monitor/alerts/compose.h"
#include "monitor/config/file.h"

constexpr Seconds ALARM_INTERVAL = HOUR;

/* The time of the last alarm is that of an empty file, which even a full disk can hold. The unit's
 * runtime folder is in memory, and so outlasts a disk that has become read-only. */
static char *stamp_path(const Config *config)
{
    const char *folder = g_getenv("RUNTIME_DIRECTORY");
    return folder ? g_build_filename(folder, "alarm", nullptr)
                  : config_companion(config->path, "alarm");
}

static Time stamp_time(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime : TIME_NONE;
}

static bool stamp(const char *path, Time time)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool done = file >= 0 && futimens(file, (struct timespec[]){{time}, {time}}) == 0;
    if (file >= 0)
        close(file);
    return done;
}

/* There is nowhere to keep an id, so it is derived from where this noshow runs. */
static char *alarm_id(const Config *config)
{
    return g_strdup_printf("alarm-%016" G_GINT64_MODIFIER "x",
                           hash_text(hash_text(0, g_get_host_name()), config->path));
}

static Delivery *send_to_all(const Config *config, const Message *message)
{
    Delivery *deliveries = g_new0(Delivery, config->notifier_count);
    for (size_t i = 0; i < config->notifier_count; i++)
        deliveries[i] = (Delivery){&config->notifiers[i], message};
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    deliver(loop, deliveries, config->notifier_count);
    return deliveries;
}

void alarm_raise(const Config *config, const char *problem, const char *details, Time now,
                 GPtrArray *complaints)
{
    g_autofree char *path = stamp_path(config);
    Time last = stamp_time(path);
    if (last && ABS(now - last) < ALARM_INTERVAL)
        return;
    /* With no way to remember, the clock keeps the alarms an hour apart. */
    if (!stamp(path, now - ALARM_INTERVAL) && now % ALARM_INTERVAL >= MINUTE)
        return;

    g_autofree char *id = alarm_id(config);
    g_autofree char *summary = g_strdup_printf("noshow on %s: %s", g_get_host_name(), problem);
    OutboxEntry entry = {.time = now,
                         .incident = id,
                         .kind = KIND_WATCHER,
                         .opened = now,
                         .summary = summary,
                         .details = (char *)details};
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_ptr_array_add(entries, &entry);
    g_auto(Composition) composition = {};
    compose(&composition, entries, now);

    g_autofree Delivery *deliveries = send_to_all(config, &composition.message);
    for (size_t i = 0; i < config->notifier_count; i++) {
        if (deliveries[i].delivered)
            stamp(path, now);
        else
            g_ptr_array_add(complaints,
                            g_strdup_printf("“%s” could not be told: %s", config->notifiers[i].name,
                                            deliveries[i].error));
        g_free(deliveries[i].error);
    }
}

void alarm_resolve(const AlertContext *alerting)
{
    const Config *config = alerting->config;
    g_autofree char *path = stamp_path(config);
    Time last = stamp_time(path);
    if (!last || ABS(alerting->now - last) < ALARM_INTERVAL)
        return;
    /* The stamp goes only once its all-clear has been committed, which this one may never be. */
    if (store_fact(alerting->store, "alarm_cleared") == last) {
        unlink(path);
        return;
    }
    store_set_fact(alerting->store, "alarm_cleared", last);

    g_autofree char *id = alarm_id(config);
    g_autofree char *summary =
        g_strdup_printf("noshow on %s: resolved: it is watching again", g_get_host_name());
    OutboxEntry entry = {.time = alerting->now,
                         .incident = id,
                         .kind = KIND_WATCHER,
                         .event = EVENT_RESOLVED,
                         .opened = last,
                         .summary = summary,
                         .details = (char *)"What happened in between has been judged."};
    for (size_t i = 0; i < config->notifier_count; i++) {
        entry.notifier = (char *)config->notifiers[i].name;
        store_post(alerting->store, &entry);
    }
}

Delivery *alarm_test(const Config *config, Time now)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *summary = g_strdup_printf("A test from noshow on %s", g_get_host_name());
    g_autofree char *details =
        g_strdup_printf("Nothing is wrong. Alerts about %zu job%s will arrive here.",
                        config->job_count, config->job_count == 1 ? "" : "s");
    Item item = {SEVERITY_INFO, summary, details};
    Alert alerts[2];
    for (size_t i = 0; i < G_N_ELEMENTS(alerts); i++)
        alerts[i] = (Alert){id,
                            i ? EVENT_RESOLVED : EVENT_OPENED,
                            SEVERITY_INFO,
                            kind_names[KIND_WATCHER],
                            .opened = now,
                            .summary = summary,
                            .details = details};
    return send_to_all(config, &(Message){id, now, SEVERITY_INFO, "test message", &item, 1, alerts,
                                          G_N_ELEMENTS(alerts)});
}
