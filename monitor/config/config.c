#include "monitor/config/config.h"

#include <string.h>

#include "base/spelling.h"
#include "base/zone.h"
#include "monitor/config/loader.h"
#include "monitor/config/syntax.h"
#include "monitor/config/tables.h"

const Setting top_settings[] = {
    SETTING(Config, database, SETTING_FILE),      SETTING(Config, ping_url, SETTING_SECRET_URL),
    SETTING(Config, ca_file, SETTING_FILE),       SETTING(Config, heartbeat_file, SETTING_FILE),
    SETTING(Config, html_file, SETTING_FILE),     SETTING(Config, prometheus_file, SETTING_FILE),
    SETTING(Config, page_url, SETTING_URL),       SETTING(Config, digest, SETTING_NESTED),
    SETTING(Config, notifiers, SETTING_NESTED),   SETTING(Config, jobs, SETTING_NESTED),
    {.name = "defaults", .type = SETTING_NESTED}, {},
};

const Setting digest_settings[] = {
    SETTING(DigestPlan, schedule, SETTING_NESTED, .required = true),
    SETTING(DigestPlan, timezone, SETTING_ZONE),
    SETTING(DigestPlan, notify, SETTING_TEXTS),
    {},
};

static Config *config_new()
{
    Config *config = g_new0(Config, 1);
    config->troubles = g_ptr_array_new();
    config->files = g_ptr_array_new();
    config->memory = g_new(ConfigMemory, 1);
    *config->memory = (ConfigMemory){
        .strings = g_string_chunk_new(4096),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .patterns =
            g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_regex_unref),
        .schedules =
            g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)schedule_free),
        .jobs = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return config;
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_hash_table_unref(config->memory->jobs);
    g_hash_table_unref(config->memory->schedules);
    g_hash_table_unref(config->memory->patterns);
    g_ptr_array_unref(config->memory->blocks);
    g_string_chunk_free(config->memory->strings);
    g_free(config->memory);
    g_ptr_array_unref(config->troubles);
    g_ptr_array_unref(config->files);
    g_free(config);
}

/* `node` is a schedule alone, or a group that holds one. */
static bool load_digest(Loader *loader, const config_setting_t *node,
                        const config_setting_t *defaults)
{
    DigestPlan *digest = &loader->config->digest;
    const config_setting_t *zone = member(defaults, "timezone");
    digest->timezone = zone ? zone_find(config_setting_get_string(zone), nullptr) : zone_utc();

    if (config_setting_is_group(node)) {
        const Section sections[] = {{digest_settings, digest}, {}};
        if (!load_group(loader, node, sections) || !check_required(loader, node, sections) ||
            !check_notifier_names(loader, member(node, "notify"), digest->notify))
            return false;
        node = member(node, "schedule");
    }
    return (digest->schedule = load_schedule(loader, node, digest->timezone, nullptr));
}

static bool load_root(Loader *loader, const config_setting_t *root)
{
    Config *config = loader->config;
    if (!load_group(loader, root, (const Section[]){{top_settings, config}, {}}))
        return false;
    config->ping_trouble = loader->trouble;
    if (!config->database)
        config->database = g_strcmp0(config->path, SYSTEM_CONFIG) == 0
                               ? SYSTEM_STATE_FOLDER "/noshow.db"
                               : absolute_path(loader, "noshow.db");

    const config_setting_t *defaults = member(root, "defaults"), *digest = member(root, "digest");
    return load_notifiers(loader, member(root, "notifiers")) &&
           load_jobs(loader, member(root, "jobs"), defaults) &&
           (!digest || load_digest(loader, digest, defaults));
}

static Config *load_tree(const config_t *tree, const char *path, GError **error)
{
    g_autoptr(Config) config = config_new();
    g_autoptr(GHashTable) secret_files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *absolute = g_canonicalize_filename(path ? path : "noshow.conf", nullptr);
    g_autofree char *folder = g_path_get_dirname(absolute);
    Loader loader = {
        .config = config, .folder = folder, .secret_files = secret_files, .error = error};
    config->path = path ? loader_keep(&loader, path) : nullptr;
    if (path)
        g_ptr_array_add(config->files, (char *)config->path);
    return load_root(&loader, config_root_setting(tree)) ? g_steal_pointer(&config) : nullptr;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(config_t, config_destroy)

Config *config_parse(const char *text, const char *path, GError **error)
{
    g_auto(config_t) tree;
    config_init(&tree);

    /* libconfig 1.5 refuses a final comment that has no line break after it. */
    g_autofree char *prepared = g_strconcat(text, "\n", nullptr);
    unsigned line = 0;
    if (!syntax_prepare(prepared, &line, error)) {
        g_prefix_error(error, "%s:%u: ", path, line);
        return nullptr;
    }
    if (!config_read_string(&tree, prepared)) {
        const char *cause = config_error_text(&tree);
        fail_usage(error, "%s:%d: %s%s", path, config_error_line(&tree), cause,
                   g_str_equal(cause, "syntax error")
                       ? "; look here and just above for a missing quote, comma or bracket"
                       : "");
        return nullptr;
    }
    return load_tree(&tree, path, error);
}

static config_setting_t *add_text(config_setting_t *parent, const char *name, const char *text)
{
    config_setting_t *node = config_setting_add(parent, name, CONFIG_TYPE_STRING);
    if (node)
        config_setting_set_string(node, text);
    return node;
}

/* A key that is given again becomes a list. */
static bool assign(config_setting_t *group, const char *key, const char *value)
{
    config_setting_t *node = config_setting_get_member(group, key);
    if (node && !config_setting_is_array(node)) {
        g_autofree char *first = g_strdup(config_setting_get_string(node));
        config_setting_remove(group, key);
        node = config_setting_add(group, key, CONFIG_TYPE_ARRAY);
        add_text(node, nullptr, first);
    }
    return node ? add_text(node, nullptr, value) : add_text(group, key, value);
}

/* Whether the key says how to reach a repository, rather than how to read a file in it. */
static bool is_about_repository(const char *key)
{
    for (const Setting *setting = access_settings; setting->name; setting++)
        if (g_str_has_prefix(key, setting->name))
            return true;
    return g_str_equal(key, "branch");
}

Config *config_for_probe(ProbeKindId id, const char *source, char *const *assignments,
                         GError **error)
{
    g_auto(config_t) tree;
    config_init(&tree);
    config_setting_t *jobs =
        config_setting_add(config_root_setting(&tree), "jobs", CONFIG_TYPE_LIST);
    config_setting_t *job = config_setting_add(jobs, nullptr, CONFIG_TYPE_GROUP);
    config_setting_t *probe = config_setting_add(job, probe_kinds[id]->name, CONFIG_TYPE_GROUP);
    config_setting_t *holder = probe;
    for (char *const *each = assignments; each && *each; each++)
        if (probe_kinds[id]->place == PLACE_FILE && holder == probe &&
            g_str_has_prefix(*each, "path="))
            holder =
                config_setting_add(job, probe_kind_at(PLACE_REPOSITORY)->name, CONFIG_TYPE_GROUP);
    add_text(job, "name", "read");
    add_text(holder, "url", source);

    for (char *const *each = assignments; each && *each; each++) {
        const char *sign = strchr(*each, '=');
        g_autofree char *key = sign ? g_strndup(*each, sign - *each) : nullptr;
        config_setting_t *group = !key                           ? nullptr
                                  : g_str_equal(key, "timezone") ? job
                                  : is_about_repository(key)     ? holder
                                                                 : probe;
        if (!group || !assign(group, key, sign + 1)) {
            fail_usage(error, "--set takes KEY=VALUE, such as timezone=Europe/Berlin");
            return nullptr;
        }
    }
    return load_tree(&tree, nullptr, error);
}

const Job *config_job(const Config *config, const char *name, GError **error)
{
    const Job *job = g_hash_table_lookup(config->memory->jobs, name);
    if (job || !error)
        return job;
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < config->job_count; i++)
        spelling_consider(&spelling, config->jobs[i].name);
    spelling_fail(&spelling, "job", error);
    return nullptr;
}

const Notifier *config_notifier(const Config *config, const char *name, GError **error)
{
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < config->notifier_count; i++) {
        if (g_str_equal(config->notifiers[i].name, name))
            return &config->notifiers[i];
        if (error)
            spelling_consider(&spelling, config->notifiers[i].name);
    }
    spelling_fail(&spelling, "notifier", error);
    return nullptr;
}
