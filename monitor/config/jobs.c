/* The `jobs` list, and the `defaults` that it starts from. */
#include "monitor/config/loader.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/zone.h"
#include "monitor/config/tables.h"

constexpr int LONGEST_NAME = 100;
constexpr int UNSET = -1;
constexpr Seconds DEFAULT_BACKFILL = 30 * DAY;
constexpr int DEFAULT_MAX_RUNS = 5;
constexpr int DEFAULT_MAX_COMMITS = 50;
constexpr int DEFAULT_MAX_REPEATS = 10;
constexpr int MOST_RESTARTS = 10; /* in an hour, of a job with no schedule */

const Setting job_settings[] = {
    SETTING(Job, name, SETTING_TEXT, .required = true),
    SETTING(Job, was, SETTING_TEXT),
    SETTING(Job, schedule, SETTING_NESTED),
    SETTING(Job, timezone, SETTING_ZONE, .preset = "UTC"),
    SETTING(Job, grace, SETTING_DURATION),
    SETTING(Job, max_silence, SETTING_DURATION_LIMIT, .preset = "none"),
    SETTING(Job, early, SETTING_DURATION),
    SETTING(Job, max_runtime, SETTING_DURATION_LIMIT),
    SETTING(Job, heartbeat_timeout, SETTING_DURATION_LIMIT, .preset = "15m"),
    SETTING(Job, max_retries, SETTING_COUNT_LIMIT, .preset = "2"),
    SETTING(Job, max_runs, SETTING_COUNT_LIMIT),
    SETTING(Job, max_commits, SETTING_COUNT_LIMIT),
    SETTING(Job, max_repeats, SETTING_COUNT_LIMIT),
    SETTING(Job, min_runtime, SETTING_DURATION_LIMIT),
    SETTING(Job, max_cost, SETTING_COST_LIMIT),
    SETTING(Job, max_daily_cost, SETTING_COST_LIMIT, .preset = "none"),
    SETTING(Job, poll, SETTING_DURATION),
    SETTING(Job, backfill, SETTING_DURATION),
    SETTING(Job, keep, SETTING_DURATION_LIMIT, .preset = "400d"),
    SETTING(Job, maintenance, SETTING_NESTED),
    SETTING(Job, alert_after, SETTING_COUNT, .preset = "1"),
    SETTING(Job, blind_after, SETTING_DURATION_LIMIT, .preset = "10m"),
    SETTING(Job, remind, SETTING_DURATION_LIMIT, .preset = "24h"),
    SETTING(Job, pace, SETTING_DURATION_LIMIT, .preset = "1h"),
    SETTING(Job, notify, SETTING_TEXTS),
    SETTING(Job, escalate_after, SETTING_DURATION_LIMIT, .preset = "none"),
    SETTING(Job, escalate_to, SETTING_TEXTS),
    {},
};

const Setting maintenance_settings[] = {
    SETTING(Maintenance, schedule, SETTING_NESTED, .required = true),
    SETTING(Maintenance, duration, SETTING_DURATION, .required = true),
    {},
};

Schedule *config_schedule_from_text(const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GTimeZone *zone = zone_find(lines[0] ? lines[0] : "", error);
    g_autoptr(Schedule) schedule = zone ? schedule_new(zone) : nullptr;
    for (char **expression = lines + 1; schedule && *expression; expression++)
        if (!schedule_add(schedule, *expression, error))
            return nullptr;
    return g_steal_pointer(&schedule);
}

const Schedule *load_schedule(Loader *loader, const config_setting_t *node, GTimeZone *zone,
                              const char **text)
{
    const char *const *expressions = load_texts(loader, node);
    if (!expressions)
        return nullptr;
    g_autoptr(GString) lines = g_string_new(g_time_zone_get_identifier(zone));
    for (const char *const *expression = expressions; *expression; expression++)
        g_string_append(g_string_append_c(lines, '\n'), *expression);
    char *key = g_string_chunk_insert_const(loader->config->memory->strings, lines->str);
    if (text)
        *text = key;

    GHashTable *schedules = loader->config->memory->schedules;
    Schedule *schedule = g_hash_table_lookup(schedules, key);
    if (!schedule && (schedule = config_schedule_from_text(key, loader->error)))
        g_hash_table_insert(schedules, key, schedule);
    if (!schedule)
        loader_locate(loader, node);
    return schedule;
}

/* `node` is one window or a list of them. */
static bool load_maintenance(Loader *loader, const config_setting_t *node, Job *job)
{
    bool is_list = config_setting_is_list(node);
    int count = is_list ? config_setting_length(node) : 1;
    Maintenance *windows = loader_allocate(loader, (count + 1) * sizeof *windows);
    job->maintenance = windows;

    for (int i = 0; i < count; i++) {
        const config_setting_t *group = is_list ? config_setting_get_elem(node, i) : node;
        const Section sections[] = {{maintenance_settings, &windows[i]}, {}};
        if (!load_group(loader, group, sections) || !check_required(loader, group, sections))
            return false;
        windows[i].schedule =
            load_schedule(loader, member(group, "schedule"), job->timezone, nullptr);
        if (!windows[i].schedule)
            return false;
    }
    return true;
}

static bool load_own_settings(Loader *loader, const config_setting_t *group, Job *job)
{
    Setting probe_groups[PROBE_KIND_COUNT + 1] = {};
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        probe_groups[id] = (Setting){.name = probe_kinds[id]->name, .type = SETTING_NESTED};
    const Section sections[] = {{job_settings, job}, {probe_groups, job}, {}};
    return load_group(loader, group, sections) &&
           check_notifier_names(loader, member(group, "notify"), job->notify) &&
           check_notifier_names(loader, member(group, "escalate_to"), job->escalate_to);
}

/* These are read for each job even from `defaults`, since they depend on its zone. */
static bool load_schedules(Loader *loader, const config_setting_t *group,
                           const config_setting_t *defaults, Job *job)
{
    const config_setting_t *schedule = member(group, "schedule");
    const config_setting_t *maintenance = member(group, "maintenance");
    schedule = schedule ? schedule : member(defaults, "schedule");
    maintenance = maintenance ? maintenance : member(defaults, "maintenance");

    const char *text = schedule ? config_setting_get_string(schedule) : nullptr;
    if (schedule && !(text && g_ascii_strcasecmp(text, "none") == 0)) {
        job->schedule = load_schedule(loader, schedule, job->timezone, &job->schedule_text);
        if (!job->schedule)
            return false;
        job->schedule_fingerprint = hash_text(0, job->schedule_text) | 1;
    }
    return !maintenance || load_maintenance(loader, maintenance, job);
}

static void settle_limits(Job *job)
{
    job->may_be_daemon = job->max_runtime == UNSET && !job->schedule && job->max_silence != NEVER;
    if (job->max_runtime == UNSET)
        job->max_runtime = job->may_be_daemon ? NEVER : DEFAULT_MAX_RUNTIME;
    job->early_share = job->early == UNSET ? 10 : 2;
    job->early = job->early == UNSET ? DEFAULT_EARLY : job->early;
    job->pace = job->pace == NEVER ? 0 : job->pace;
    job->max_closings = job->max_runs == UNSET ? NEVER : job->max_runs;
    job->max_restarts = job->max_runs == UNSET && !job->schedule ? MOST_RESTARTS : NEVER;
    if (job->max_runs == UNSET)
        job->max_runs = job->schedule ? DEFAULT_MAX_RUNS : NEVER;
    if (job->max_commits == UNSET)
        job->max_commits = job->schedule ? DEFAULT_MAX_COMMITS : NEVER;
    if (job->max_repeats == UNSET)
        job->max_repeats = job->schedule ? DEFAULT_MAX_REPEATS : NEVER;
}

static uint64_t fingerprint_of(const Job *job)
{
    const int64_t limits[] = {job->max_silence,  job->max_runtime,    job->heartbeat_timeout,
                              job->max_retries,  job->max_runs,       job->max_commits,
                              job->max_repeats,  job->alert_after,    job->min_runtime,
                              job->max_cost,     job->max_daily_cost, job->max_restarts,
                              job->max_closings, job->may_be_daemon};
    uint64_t hash = job->schedule_fingerprint;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        hash = hash_number(hash, limits[i]);
    for (guint i = 0; i < job->probe_count; i++)
        hash = hash_number(hash, job->probes[i]->fingerprint + job->probes[i]->optional);
    return hash | 1;
}

static bool register_name(Loader *loader, const config_setting_t *group, Job *job)
{
    g_autofree char *harmless = text_excerpt(job->name, -1, LONGEST_NAME);
    if (job->name[0] == '-' || !g_str_equal(harmless, job->name))
        return loader_fail(loader, group,
                           "a job's name must be plain text of at most %d bytes, "
                           "hold no secret, and not begin with \"-\"",
                           LONGEST_NAME);
    return g_hash_table_insert(loader->config->memory->jobs, (char *)job->name, job) ||
           loader_fail(loader, group, "there is already a job named \"%s\"", job->name);
}

static bool load_job(Loader *loader, const config_setting_t *group,
                     const config_setting_t *defaults, Job *job)
{
    if (!load_own_settings(loader, group, job) ||
        !check_required(loader, group, &(Section){job_settings}) ||
        !register_name(loader, group, job) || !load_schedules(loader, group, defaults, job) ||
        !load_probes(loader, group, defaults, job))
        return false;
    if (job->escalate_after != NEVER && !job->escalate_to)
        return loader_fail(loader, group, "escalate_after needs escalate_to");
    if (job->escalate_to && job->escalate_after == NEVER && !member(group, "escalate_after") &&
        !member(defaults, "escalate_after"))
        return loader_fail(loader, group, "escalate_to needs escalate_after");

    job->is_fleet = job->probes[0]->each;
    settle_limits(job);
    job->fingerprint = fingerprint_of(job);
    return true;
}

bool load_jobs(Loader *loader, const config_setting_t *list, const config_setting_t *defaults)
{
    Job template = {.grace = LEARNED,
                    .early = UNSET,
                    .min_runtime = LEARNED,
                    .max_cost = LEARNED,
                    .poll = DEFAULT_POLL,
                    .backfill = DEFAULT_BACKFILL,
                    .max_runtime = UNSET,
                    .max_runs = UNSET,
                    .max_commits = UNSET,
                    .max_repeats = UNSET};
    if (!load_presets(loader, &(Section){job_settings, &template}) ||
        !load_own_settings(loader, defaults, &template) || !check_probe_defaults(loader, defaults))
        return false;
    if (template.name || template.was)
        return loader_fail(loader, member(defaults, template.name ? "name" : "was"),
                           "a name cannot be a default");
    if (list && !config_setting_is_list(list))
        return loader_fail(loader, list, "jobs must be a list: jobs = ( { … }, { … } );");
    if (!list || config_setting_length(list) == 0)
        return loader_fail(loader, list, "there are no jobs, so nothing would be watched");

    size_t count = config_setting_length(list);
    Job *jobs = loader_allocate(loader, count * sizeof *jobs);
    for (unsigned i = 0; i < count; i++) {
        jobs[i] = template;
        if (!load_job(loader, config_setting_get_elem(list, i), defaults, &jobs[i]))
            return false;
    }
    for (unsigned i = 0; i < count; i++)
        if (jobs[i].was && config_job(loader->config, jobs[i].was, nullptr))
            return loader_fail(loader, config_setting_get_elem(list, i),
                               "was names \"%s\", which is still a job", jobs[i].was);
    loader->config->jobs = jobs;
    loader->config->job_count = count;
    return true;
}

Job job_member(const Job *fleet, const char *name)
{
    Job member = *fleet;
    member.name = name;
    member.fleet = fleet;
    member.is_fleet = false;
    return member;
}
