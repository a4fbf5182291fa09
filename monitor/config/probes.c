/* A job's probes: for each kind, a group or a list of groups. */
#include "monitor/config/loader.h"

#include <string.h>

#include "base/hash.h"
#include "base/url.h"
#include "monitor/config/tables.h"
#include "probes/sources/source_kinds.h"

const Setting probe_settings[] = {
    SETTING(Probe, optional, SETTING_FLAG),
    SETTING(Probe, max_size, SETTING_SIZE),
    {},
};

const Setting access_settings[] = {
    SETTING(Access, user, SETTING_TEXT),
    SETTING(Access, token, SETTING_SECRET),
    SETTING(Access, password, SETTING_SECRET),
    SETTING(Access, headers, SETTING_HEADERS),
    SETTING(Access, ca_file, SETTING_FILE),
    SETTING(Access, timeout, SETTING_DURATION_LIMIT),
    SETTING(Access, key_file, SETTING_FILE),
    SETTING(Access, known_hosts, SETTING_FILE),
    {},
};

const Setting file_settings[] = {
    SETTING(Probe, url, SETTING_LOCATION),
    SETTING(Probe, path, SETTING_TEXT),
    SETTING(Probe, timezone, SETTING_ZONE),
    SETTING(Probe, each, SETTING_PATTERN),
    {},
};

static const Setting repository_settings[] = {
    SETTING(Probe, url, SETTING_LOCATION),
    SETTING(Probe, each, SETTING_PATTERN),
    {},
};

static const Setting forge_settings[] = {
    SETTING(Probe, url, SETTING_LOCATION),
    {},
};

static const Setting *const place_settings[] = {
    [PLACE_FILE] = file_settings,
    [PLACE_REPOSITORY] = repository_settings,
    [PLACE_FORGE] = forge_settings,
};

/* Without credentials or query, and without the path too if the URL was kept out of the config. */
static const char *label_of(Loader *loader, const char *url)
{
    UrlParts parts = url_parts(url);
    bool hidden = url == loader->hidden;
    const char *end = hidden ? parts.path : parts.query;
    if (hidden && parts.login == url && *url != '/') { /* user@host:path */
        g_autofree char *host = g_strdup_printf("%.*s:…", (int)strcspn(url, ":"), url);
        return loader_keep(loader, host);
    }
    if (parts.login == url || (parts.login == parts.host && !*end))
        return url;

    g_autofree char *label =
        g_strdup_printf("%.*s%.*s%s", (int)(parts.login - url), url, (int)(end - parts.host),
                        parts.host, hidden ? "/…" : "");
    return loader_keep(loader, label);
}

static Probe *read_probe(Loader *loader, ProbeKindId id, const config_setting_t *group,
                         const config_setting_t *defaults)
{
    const ProbeKind *kind = probe_kinds[id];
    Probe *probe = loader_allocate(loader, sizeof *probe);
    *probe = (Probe){
        .kind = kind, .name = kind->name, .options = loader_allocate(loader, kind->options_size)};
    probe->access.ca_file = loader->config->ca_file;

    const Section sections[] = {
        {place_settings[kind->place], probe, &probe->fingerprint},
        {kind->settings, probe->options, &probe->fingerprint},
        {probe_settings, probe},
        {access_settings, &probe->access},
        {},
    };
    loader->trouble = nullptr;
    loader->place = kind->place;
    if (!load_presets(loader, &sections[1]) || !load_group(loader, defaults, sections))
        return nullptr;
    /* Labelled now, while the loader still knows whether this URL was hidden. */
    const char *shared_label = probe->url ? label_of(loader, probe->url) : nullptr;
    const char *shared_url = probe->url;
    if (!load_group(loader, group, sections))
        return nullptr;
    probe->label = probe->url == shared_url ? shared_label : label_of(loader, probe->url);
    probe->trouble = loader->trouble;
    return probe;
}

static const Probe *repository_among(const GPtrArray *probes)
{
    for (guint i = 0; i < probes->len; i++)
        if (((Probe *)probes->pdata[i])->kind->place == PLACE_REPOSITORY)
            return probes->pdata[i];
    return nullptr;
}

static bool place_in_repository(Loader *loader, const config_setting_t *group, Probe *probe,
                                const Probe *repository)
{
    if (probe->url)
        return loader_fail(loader, group, "%s has both url and path; give one", probe->kind->name);
    if (!repository)
        return loader_fail(loader, group,
                           "path names a file in the job's git repository, and this job has none; "
                           "for a local file use url");

    while (g_str_has_prefix(probe->path, "./") || probe->path[0] == '/')
        probe->path = strchr(probe->path, '/') + 1;
    g_autofree char *label = g_strdup_printf("%s in %s", probe->path, repository->label);
    probe->label = loader_keep(loader, label);
    probe->repository = repository;
    probe->fingerprint = hash_number(probe->fingerprint, repository->fingerprint);
    if (!probe->trouble)
        probe->trouble = repository->trouble;
    return true;
}

/* Credentials of the probe's own win, since an ssh key or a git token may not open the API. */
static void borrow_address(Probe *probe, const Probe *repository)
{
    Access own = probe->access;
    if (!own.token && !own.password && !own.headers && !probe->trouble) {
        probe->access = repository->access;
        probe->access.timeout = own.timeout ? own.timeout : probe->access.timeout;
        probe->trouble = repository->trouble;
    }
    probe->url = repository->url;
    probe->label = repository->label;
    probe->fingerprint = hash_text(probe->fingerprint, probe->url);
}

static void list_files(Loader *loader, const Access *access)
{
    const char *files[] = {access->ca_file, access->key_file, access->known_hosts};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i])
            g_ptr_array_add(loader->config->files, (char *)files[i]);
}

static bool locate(Loader *loader, const config_setting_t *group, Probe *probe,
                   const Probe *repository)
{
    PlaceType place = probe->kind->place;
    if (probe->path)
        return place_in_repository(loader, group, probe, repository);
    if (!probe->url && place == PLACE_FORGE && repository &&
        source_kind_for(place, repository->url))
        borrow_address(probe, repository);
    if (!probe->url && probe->trouble)
        probe->url = probe->label = probe->kind->name;
    return probe->url || loader_fail(loader, group, "%s needs a url%s", probe->kind->name,
                                     place == PLACE_FILE ? " or a path" : "");
}

static bool check_each(Loader *loader, const config_setting_t *group, const Probe *probe,
                       const GPtrArray *others)
{
    if (probe->each && g_regex_get_capture_count(probe->each) < 1)
        return loader_fail(loader, group, "each needs a group in ( ) around the member's name");
    return !others->len || !probe->each == !((Probe *)others->pdata[0])->each ||
           loader_fail(loader, group, "if one of a job's probes has each, all must");
}

static Probe *load_probe(Loader *loader, ProbeKindId id, const config_setting_t *group,
                         const config_setting_t *defaults, const Job *job, const GPtrArray *others)
{
    Probe *probe = read_probe(loader, id, group, defaults);
    if (!probe || !locate(loader, group, probe, repository_among(others)) ||
        !check_each(loader, group, probe, others))
        return nullptr;
    for (const Setting *setting = probe->kind->settings; setting->name; setting++)
        if (setting->required && !member(group, setting->name) &&
            !member(defaults, setting->name)) {
            loader_fail(loader, group, "%s needs a %s", probe->kind->name, setting->name);
            return nullptr;
        }

    if (!probe->timezone)
        probe->timezone = job->timezone;
    if (probe->kind->place == PLACE_FILE)
        probe->fingerprint =
            hash_text(probe->fingerprint, g_time_zone_get_identifier(probe->timezone));
    probe->access.key_file = secret_key_file(probe->access.key_file);
    list_files(loader, &probe->access);
    return probe;
}

/* `node` is one group or a list of them. */
static bool load_kind(Loader *loader, ProbeKindId id, const config_setting_t *node,
                      const config_setting_t *defaults, const Job *job, GPtrArray *probes)
{
    bool is_list = config_setting_is_list(node);
    int count = is_list ? config_setting_length(node) : 1;
    if (count > MOST_PROBES_OF_A_KIND)
        return loader_fail(loader, node, "a job has at most %d probes of one kind",
                           MOST_PROBES_OF_A_KIND);
    for (int i = 0; i < count; i++) {
        Probe *probe = load_probe(loader, id, is_list ? config_setting_get_elem(node, i) : node,
                                  defaults, job, probes);
        if (!probe)
            return false;
        g_autofree char *numbered = i ? g_strdup_printf("%s %d", probe->name, i + 1) : nullptr;
        probe->name = numbered ? loader_keep(loader, numbered) : probe->name;
        g_ptr_array_add(probes, probe);
    }
    return true;
}

bool load_probes(Loader *loader, const config_setting_t *group, const config_setting_t *defaults,
                 Job *job)
{
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++) {
        const char *name = probe_kinds[id]->name;
        const config_setting_t *node = member(group, name);
        if (node && !load_kind(loader, id, node, member(defaults, name), job, probes))
            return false;
    }
    if (!probes->len)
        return loader_fail(
            loader, group,
            "job \"%s\" has nothing to watch; give it git, log, state, transcript or workflow",
            job->name);
    size_t size = probes->len * sizeof *job->probes;
    job->probes = memcpy(loader_allocate(loader, size), probes->pdata, size);
    job->probe_count = probes->len;
    return true;
}

bool check_probe_defaults(Loader *loader, const config_setting_t *defaults)
{
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        if (!read_probe(loader, id, nullptr, member(defaults, probe_kinds[id]->name)))
            return false;
    return true;
}
