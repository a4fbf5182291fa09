#include "monitor/tick/own_trouble.h"

#include "base/zone.h"
#include "monitor/store/jobs.h"
#include "monitor/tick/fleet.h"

/* How long the loss of a database stays on show as an open incident. */
constexpr Seconds LOSS_SHOWN_FOR = DAY;
constexpr Seconds TOKEN_WARNING = 7 * DAY;

/* A probe that lacks its secret makes its job blind. Nothing else would tell of these. */
static const char *missing_secret(const Config *config)
{
    for (size_t i = 0; i < config->notifier_count; i++)
        if (config->notifiers[i].trouble)
            return config->notifiers[i].trouble;
    return config->ping_trouble;
}

static void report_token(Watcher *watcher, Time now)
{
    Time expires = NEVER;
    g_autofree char *job = store_first_expiry(watcher->alerting->store, &expires);
    if (now < expires - TOKEN_WARNING) {
        watcher_resolve(watcher, "token", "no token of its own is about to expire");
        return;
    }
    g_autofree char *problem = g_strdup_printf("the token that reads %s expires on %s", job,
                                               time_local(expires, zone_utc()).text);
    watcher_report(watcher, "token", problem, "Renew it, or noshow will be blind to that job.");
}

static bool any_fleet_is_full(const AlertContext *alerting)
{
    for (size_t i = 0; i < alerting->config->job_count; i++) {
        const Job *job = &alerting->config->jobs[i];
        g_autoptr(GPtrArray) members =
            job->is_fleet
                ? store_members(alerting->store, store_find_job(alerting->store, job->name).id)
                : nullptr;
        if (members && members->len >= MOST_MEMBERS)
            return true;
    }
    return false;
}

static void report_full_fleet(Watcher *watcher, const char *fleet)
{
    const Incident *open = watcher_find(watcher, "fleet");
    g_autofree char *problem =
        fleet ? g_strdup_printf("%s has more than %d members, and the rest are not watched", fleet,
                                MOST_MEMBERS)
              : nullptr;
    if (fleet)
        watcher_report(watcher, "fleet", problem,
                       "Its `each` may take in a date or a run's number.\nMore: noshow status");
    else if (open && !any_fleet_is_full(watcher->alerting))
        watcher_resolve(watcher, "fleet", "its fleets have room again");
}

void own_trouble_report(const Tick *tick, const AlertContext *alerting, bool clock_is_behind,
                        const char *full_fleet)
{
    g_auto(Watcher) watcher = {};
    watcher_init(&watcher, alerting);

    if (tick->config_breakage) {
        g_autofree char *details =
            g_strdup_printf("%s\nThe last good config is in use until this is mended.\n"
                            "More: noshow check",
                            tick->config_breakage);
        watcher_report(&watcher, "config", "its config is broken", details);
    } else {
        watcher_resolve(&watcher, "config", "its config is good again");
    }

    const char *secret = missing_secret(tick->config);
    if (secret)
        watcher_report(&watcher, "secret", "it cannot read a secret that it needs to be heard",
                       secret);
    else
        watcher_resolve(&watcher, "secret", "it can read its secrets again");

    if (clock_is_behind)
        watcher_report(&watcher, "clock", "its clock has gone back to before its jobs began",
                       "They are not watched until it is right.\nMore: timedatectl");
    else
        watcher_resolve(&watcher, "clock", "its clock is right again");

    report_token(&watcher, tick->now);
    report_full_fleet(&watcher, full_fleet);

    const Incident *loss = watcher_find(&watcher, "database");
    if (tick->database_loss)
        watcher_report(&watcher, "database", "it has lost its database, and has begun a new one",
                       tick->database_loss);
    else if (loss && tick->now >= loss->opened + LOSS_SHOWN_FOR)
        watcher_resolve(&watcher, "database", "its new database has worked for a day");
}
