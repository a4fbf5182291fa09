/* A job's git, log, state and transcript groups. */
#include "monitor/config/loader.h"

#include <string.h>

#include "base/hash.h"
#include "base/url.h"
#include "monitor/config/tables.h"

const Setting probe_settings[] = {
    SETTING(Probe, optional, SETTING_FLAG),
    SETTING(Probe, max_size, SETTING_SIZE),
    {0},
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
    {0},
};

const Setting file_settings[] = {
    SETTING(Probe, url, SETTING_LOCATION),
    SETTING(Probe, path, SETTING_TEXT),
    SETTING(Probe, timezone, SETTING_ZONE),
    SETTING(Probe, each, SETTING_PATTERN),
    {0},
};

static const Setting repository_settings[] = {
    SETTING(Probe, url, SETTING_LOCATION),
    SETTING(Probe, each, SETTING_PATTERN),
    {0},
};

static const Setting forge_settings[] = {
    SETTING(Probe, url, SETTING_LOCATION),
    {0},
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
        {0},
    };
    loader->trouble = NULL;
    loader->place = kind->place;
    if (!load_presets(loader, &sections[1]) || !load_group(loader, defaults, sections))
        return NULL;
    /* Labelled now, while the loader still knows whether this URL was hidden. */
    const char *shared_label = probe->url ? label_of(loader, probe->url) : NULL;
    const char *shared_url = probe->url;
    if (!load_group(loader, group, sections))
        return NULL;
    probe->label = probe->url == shared_url ? shared_label : label_of(loader, probe->url);
    probe->trouble = loader->trouble;
    return probe;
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

static void list_files(Loader *loader, const Access *access)
{
    const char *files[] = {access->ca_file, access->key_file, access->known_hosts};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i])
            g_ptr_array_add(loader->config->files, (char *)files[i]);
}

static bool load_probe(Loader *loader, ProbeKindId id, const config_setting_t *group,
                       const config_setting_t *defaults, Job *job)
{
    Probe *probe = read_probe(loader, id, group, defaults);
    if (!probe)
        return false;
    if (probe->path && !place_in_repository(loader, group, probe, job->probes[PROBE_GIT]))
        return false;
    if (!probe->url && !probe->path) {
        if (!probe->trouble)
            return loader_fail(loader, group, "%s needs a url%s", probe->kind->name,
                               id == PROBE_GIT ? "" : " or a path");
        probe->url = probe->label = probe->kind->name;
    }

    if (!probe->timezone)
        probe->timezone = job->timezone;
    if (id != PROBE_GIT)
        probe->fingerprint =
            hash_text(probe->fingerprint, g_time_zone_get_identifier(probe->timezone));
    list_files(loader, &probe->access);
    job->probes[id] = probe;
    return true;
}

bool load_probes(Loader *loader, const config_setting_t *group, const config_setting_t *defaults,
                 Job *job)
{
    bool any = false;
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++) {
        const char *name = probe_kinds[id]->name;
        const config_setting_t *own = member(group, name);
        if (own && !load_probe(loader, id, own, member(defaults, name), job))
            return false;
        any |= own != NULL;
    }
    return any || loader_fail(loader, group,
                              "job \"%s\" has nothing to watch; give it git, log, "
                              "state or transcript",
                              job->name);
}

bool check_probe_defaults(Loader *loader, const config_setting_t *defaults)
{
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        if (!read_probe(loader, id, NULL, member(defaults, probe_kinds[id]->name)))
            return false;
    return true;
}
