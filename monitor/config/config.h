/* The checked configuration. A Config owns all that it points to, and never changes once loaded. */
#pragma once

#include "monitor/schedule/schedule.h"
#include "notifiers/notifier.h"
#include "probes/probe.h"

#define SYSTEM_FOLDER "/etc/noshow/"
#define SYSTEM_CONFIG SYSTEM_FOLDER "noshow.conf"
#define SYSTEM_STATE_FOLDER "/var/lib/noshow"

constexpr int MOST_PROBES_OF_A_KIND = 8;

/* A setting that is left to be learned from the job's own past. */
constexpr int64_t LEARNED = -1;

constexpr Seconds LEAST_LEARNED_GRACE = HOUR;
constexpr Seconds DEFAULT_POLL = 15 * MINUTE;
constexpr Seconds DEFAULT_EARLY = 2 * MINUTE;
constexpr Seconds DEFAULT_MAX_RUNTIME = 2 * HOUR;

/* A pause that recurs. */
typedef struct {
    const Schedule *schedule;
    Seconds duration;
} Maintenance;

/* docs/configuration.md says what each setting means. A limit that is off is NEVER. */
typedef struct Job Job;
struct Job {
    const char *name, *was;
    bool is_fleet;            /* its probes have `each` */
    const Job *fleet;         /* of a member, which is a copy of it under another name; else NULL */
    const Schedule *schedule; /* or NULL */
    GTimeZone *timezone;
    Seconds max_silence, grace, early, max_runtime, heartbeat_timeout;
    int64_t max_retries, max_runs, max_commits, max_repeats;
    Seconds min_runtime;
    Cost max_cost, max_daily_cost;
    Seconds backfill, keep, poll;

    /* What follows from whether `early`, `max_runs` and `max_runtime` were set. */
    bool may_be_daemon;
    int64_t early_share; /* a run is early by at most the gap between slots, divided by this */
    int64_t max_restarts, max_closings;

    const Maintenance *maintenance; /* ends with a row that has no schedule; or NULL */
    const Probe *const *probes;     /* by kind, and then as listed */
    guint probe_count;

    int64_t alert_after;
    Seconds blind_after, remind, escalate_after;
    Seconds pace; /* 0 if it is off */
    const char *const *notify, *const *escalate_to;

    const char *schedule_text;     /* its zone and expressions, a line each; or NULL */
    uint64_t schedule_fingerprint; /* 0 without a schedule */
    uint64_t fingerprint;          /* of all that can change a verdict; never 0 */
};

typedef struct {
    const Schedule *schedule; /* NULL if no digest is wanted */
    GTimeZone *timezone;
    const char *const *notify;
} DigestPlan;

typedef struct ConfigMemory ConfigMemory;

typedef struct {
    const char *path;
    const char *database;
    const char *ping_url, *ca_file;
    const char *heartbeat_file, *html_file, *prometheus_file;
    const char *page_url;
    DigestPlan digest;

    const Job *jobs;
    size_t job_count;
    const Notifier *notifiers; /* never none: standard output stands in */
    size_t notifier_count;

    /* Secrets that could not be had. Each disables only the probe or notifier that needs it. */
    GPtrArray *troubles;
    const char *ping_trouble;
    GPtrArray *files; /* those that a tick must be able to read */

    ConfigMemory *memory;
} Config;

/* Errors name the file and line. `path` need not exist: it anchors relative paths. */
Config *config_parse(const char *text, const char *path, GError **error);

/* A config with one job that reads `source` with one probe, its last, for `noshow read`. Each
 * assignment is KEY=VALUE. With a `path` among them, `source` is the repository that holds it. */
Config *config_for_probe(ProbeKindId id, const char *source, char *const *assignments,
                         GError **error);

Schedule *config_schedule_from_text(const char *text, GError **error);

void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The member of a fleet that has this full name, which is borrowed. */
Job job_member(const Job *fleet, const char *name);

/* Each returns NULL, with the nearest name in the error, if there is none. */
const Job *config_job(const Config *config, const char *name, GError **error);
const Notifier *config_notifier(const Config *config, const char *name, GError **error);
