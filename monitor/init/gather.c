/* Reads what `noshow init` was pointed at: the repository first, and then its promising files. */
#include "monitor/init/findings.h"

#include <string.h>

#include "base/error.h"
#include "base/url.h"
#include "monitor/init/paths.h"

#define COMMIT_HISTORY (400 * DAY) /* enough to see the clocks change both ways */
#define FILE_HISTORY (240 * DAY)
#define MOST_TEXTS 40 /* workflows, scripts and the like */
#define LARGEST_TEXT MEGABYTE

/* Each reader takes less for granted than the one before, so the first that succeeds is right. */
static const ProbeKindId strictest_first[] = {PROBE_TRANSCRIPT, PROBE_STATE, PROBE_LOG};

typedef struct {
    Findings *findings;
    const Overrides *overrides;
    Time now;
    char *first_source;
    TransferLoop *loop;
    GPtrArray *configs; /* which own the probes in use */
} Gatherer;

static void gather_clear(Gatherer *gatherer)
{
    g_free(gatherer->first_source);
    transfer_loop_free(gatherer->loop);
    g_ptr_array_unref(gatherer->configs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gatherer, gather_clear)

static void find_free(void *data)
{
    Find *find = data;
    for (size_t i = 0; i < find->zone_count; i++)
        reading_clear(&find->readings[i]);
    g_ptr_array_unref(find->place);
    g_free(find->name);
    g_free(find);
}

void findings_clear(Findings *findings)
{
    g_clear_pointer(&findings->repository, g_ptr_array_unref);
    g_clear_pointer(&findings->declared, g_ptr_array_unref);
    g_clear_pointer(&findings->stop_file, g_ptr_array_unref);
    g_clear_pointer(&findings->stop_readers, g_ptr_array_unref);
    g_clear_pointer(&findings->finds, g_ptr_array_unref);
    g_free(findings->name);
    sample_clear(&findings->sample);
}

static bool shares_origin(const char *url, const char *other)
{
    size_t size = strstr(url, "://") ? url_parts(url).path - url : 0;
    return size && strncmp(url, other, size) == 0 && strchr("/", other[size]);
}

/* `key` is "url" or "path". `where` is NULL if the overrides say it. */
static GPtrArray *place_new(const Gatherer *gatherer, ProbeKindId id, const char *key,
                            const char *where)
{
    GPtrArray *place = guesses_new();
    if (where)
        guesses_set(place, key, where);
    if (where && g_str_equal(key, "url") && shares_origin(gatherer->first_source, where))
        overrides_apply(gatherer->overrides->access, place);
    overrides_apply(gatherer->overrides->probes[id], place);
    return place;
}

/* Goes through the config loader, so that every setting means here what it will mean later. */
static const Probe *load_probe(Gatherer *gatherer, ProbeKindId id, const GPtrArray *place,
                               GError **error)
{
    g_autoptr(GPtrArray) drafts = drafts_new();
    JobDraft *draft = drafts_add(drafts, "init");
    overrides_apply(gatherer->overrides->job, draft->settings);
    if (gatherer->findings->repository)
        overrides_apply(gatherer->findings->repository, draft_probe(draft, PROBE_GIT));
    overrides_apply(place, draft_probe(draft, id));
    Config *config = drafts_load(drafts, gatherer->overrides->top, error);
    if (!config)
        return NULL;
    g_ptr_array_add(gatherer->configs, config);
    if (guesses_find(gatherer->overrides->job, "timezone"))
        gatherer->findings->zone = config->jobs[0].timezone;
    return config->jobs[0].probes[config->jobs[0].probe_count - 1];
}

static bool may_be_repository(const char *source)
{
    if (*source == '/')
        return g_file_test(source, G_FILE_TEST_IS_DIR);
    return g_str_has_suffix(source, ".git") ||
           !g_regex_match_simple("^sftp:|[*?]|\\.(md|txt|log|json|jsonl|ndjson|csv|tsv)$", source,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool read_repository(Gatherer *gatherer, const char *source, GError **error)
{
    Findings *findings = gatherer->findings;
    g_autoptr(GPtrArray) place = place_new(gatherer, PROBE_GIT, "url", source);
    const Probe *probe = load_probe(gatherer, PROBE_GIT, place, error);
    if (!probe)
        return false;
    g_autoptr(ReadBatch) batch = read_batch_new(gatherer->loop, gatherer->now, false);
    read_batch_add_sample(batch, probe, gatherer->now - COMMIT_HISTORY, &findings->sample);
    read_batch_run(batch);
    if (findings->sample.error) {
        g_propagate_error(error, g_steal_pointer(&findings->sample.error));
        return false;
    }
    findings->repository = g_steal_pointer(&place);
    findings->name = g_strdup(probe->label);
    return true;
}

/* Takes the place. Each probe is a copy, for one zone, that `probes` keeps until it is read. */
static bool add_find(Gatherer *gatherer, ReadBatch *batch, GPtrArray *probes, Find wanted,
                     GError **error)
{
    Find *find = g_memdup2(&wanted, sizeof wanted);
    g_ptr_array_add(gatherer->findings->finds, find);
    const Probe *probe = load_probe(gatherer, find->id, find->place, error);
    if (!probe)
        return false;
    find->name = g_strdup(probe->path ? probe->path : probe->label);

    bool is_settled = !gatherer->findings->repository || find->id == PROBE_TRANSCRIPT ||
                      strchr(find->name, '*') || guesses_find(find->place, "timezone");
    for (size_t i = 0; i < (is_settled ? 1 : USUAL_ZONE_COUNT); i++) {
        Probe *copy = g_memdup2(probe, sizeof *probe);
        g_ptr_array_add(probes, copy);
        copy->timezone = is_settled ? probe->timezone : usual_zone(i, gatherer->findings->zone);
        find->zones[find->zone_count++] = copy->timezone;
        reading_init(&find->readings[i]);
        read_batch_add(batch, copy, NULL, gatherer->now - FILE_HISTORY, &find->readings[i]);
    }
    return true;
}

static bool is_placed_by_override(const Gatherer *gatherer, ProbeKindId id)
{
    static const char *const keys[] = {"path", "url", "url_file", "url_env"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (guesses_find(gatherer->overrides->probes[id], keys[i]))
            return true;
    return false;
}

/* How much a read says for its reader being the right one. Failing that, the name decides. */
static int aptness(const Find *find)
{
    const Reading *reading = &find->readings[0];
    if (!reading->error && reading->sightings->len)
        return 4;
    ProbeKindId by_name = g_str_has_suffix(find->name, ".json") ? PROBE_STATE : PROBE_LOG;
    return 2 * (find->id == by_name) + !reading->error;
}

/* Of the finds from `first` on, which are one file under several readers, keeps the right one. */
static bool settle_kind(GPtrArray *finds, guint first, GError **error)
{
    guint best = first;
    for (guint i = first; i < finds->len; i++)
        best = aptness(finds->pdata[i]) > aptness(finds->pdata[best]) ? i : best;
    Find *find = g_ptr_array_steal_index(finds, best);
    g_ptr_array_set_size(finds, (int)first);
    g_ptr_array_add(finds, find);
    return !find->readings[0].error || fail(error, "%s", find->readings[0].error->message);
}

/* Reads a file that the user named: `source` with any reader, or else where the overrides say. */
static bool read_given(Gatherer *gatherer, const char *source, ProbeKindId chosen_kind,
                       GError **error)
{
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(ReadBatch) batch = read_batch_new(gatherer->loop, gatherer->now, false);
    guint before = gatherer->findings->finds->len;
    for (size_t i = 0; i < G_N_ELEMENTS(strictest_first); i++) {
        ProbeKindId id = strictest_first[i];
        if (source ? is_placed_by_override(gatherer, id) : id != chosen_kind)
            continue;
        Find find = {id, place_new(gatherer, id, "url", source), .is_given = true};
        if (!add_find(gatherer, batch, probes, find, error))
            return false;
    }
    read_batch_run(batch);
    return gatherer->findings->finds->len > before
               ? settle_kind(gatherer->findings->finds, before, error)
               : fail_usage(error, "--set already names a file for every probe");
}

static bool read_sources(Gatherer *gatherer, char *const *sources, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (; *sources; sources++) {
        if (g_regex_match_simple("^(ssh://|git://|[\\w.-]+@[\\w.-]+:)", *sources, G_REGEX_RAW, 0))
            return fail_usage(error,
                              "a repository is read over https, not ssh; give its https URL");
        g_autofree char *source = location_of(*sources);
        bool is_surely = *source == '/' || g_str_has_suffix(source, ".git");
        g_autoptr(GError) cause = NULL;
        if (may_be_repository(source) && gatherer->findings->repository && is_surely)
            return fail_usage(error, "init takes one repository at a time");
        if (!may_be_repository(source) || gatherer->findings->repository) {
            g_ptr_array_add(files, g_steal_pointer(&source));
        } else if (!read_repository(gatherer, source, &cause) &&
                   (is_surely || !read_given(gatherer, source, PROBE_KIND_COUNT, NULL))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }

    for (guint i = 0; i < files->len; i++)
        if (!read_given(gatherer, files->pdata[i], PROBE_KIND_COUNT, error))
            return false;
    for (ProbeKindId id = PROBE_LOG; id <= PROBE_TRANSCRIPT; id++)
        if (is_placed_by_override(gatherer, id) && !read_given(gatherer, NULL, id, error))
            return false;
    return true;
}

static bool has_given(const Findings *findings, ProbeKindId id)
{
    for (guint i = 0; i < findings->finds->len; i++) {
        const Find *find = findings->finds->pdata[i];
        if (find->id == id && find->is_given)
            return true;
    }
    return false;
}

static bool add_suggested(Gatherer *gatherer, ReadBatch *batch, GPtrArray *probes, GError **error)
{
    for (ProbeKindId id = PROBE_LOG; id <= PROBE_TRANSCRIPT; id++) {
        g_autoptr(GPtrArray) paths = paths_suggest(gatherer->findings->sample.paths, id);
        for (guint i = 0; i < paths->len && !has_given(gatherer->findings, id); i++) {
            Find find = {id, place_new(gatherer, id, "path", paths->pdata[i])};
            if (!add_find(gatherer, batch, probes, find, error))
                return false;
        }
    }
    return true;
}

/* A file that may tell how the agent is run. */
typedef struct {
    Probe probe;
    Sample sample;
} Text;

static size_t choose_texts(Text *texts, const GPtrArray *paths, const Probe *repository)
{
    g_autoptr(GPtrArray) chosen = declared_choose_files(paths, MOST_TEXTS);
    for (guint i = 0; i < chosen->len; i++)
        texts[i].probe = (Probe){.kind = probe_kinds[PROBE_LOG],
                                 .path = chosen->pdata[i],
                                 .label = chosen->pdata[i],
                                 .repository = repository,
                                 .max_size = LARGEST_TEXT};
    return chosen->len;
}

static void study_text(Findings *findings, const char *path, GBytes *bytes)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *text = g_utf8_make_valid(size ? data : "", (gssize)size);
    declared_read(findings->declared, path, text);
    g_autofree char *stop_file = paths_mentioned_stop_file(findings->sample.paths, text);
    if (stop_file && !findings->stop_file->len)
        guesses_add(findings->stop_file, "stop_file", stop_file, "A kill switch, by %s.", path);
    if (stop_file &&
        g_str_equal(stop_file, guesses_find(findings->stop_file, "stop_file")->values[0]))
        g_ptr_array_add(findings->stop_readers, g_strdup(path));
}

static bool search_repository(Gatherer *gatherer, GError **error)
{
    Findings *findings = gatherer->findings;
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(g_free);
    g_autofree Text *texts = g_new0(Text, MOST_TEXTS);
    g_autoptr(ReadBatch) batch = read_batch_new(gatherer->loop, gatherer->now, false);
    const Probe *repository = load_probe(gatherer, PROBE_GIT, findings->repository, error);
    if (!repository || !add_suggested(gatherer, batch, probes, error))
        return false;
    size_t count = choose_texts(texts, findings->sample.paths, repository);
    for (size_t i = 0; i < count; i++)
        read_batch_add_sample(batch, &texts[i].probe, gatherer->now, &texts[i].sample);
    read_batch_run(batch);

    for (size_t i = 0; i < count; i++) {
        if (texts[i].sample.bytes)
            study_text(findings, texts[i].probe.path, texts[i].sample.bytes);
        sample_clear(&texts[i].sample);
    }
    const char *stop_file = paths_find_stop_file(findings->sample.paths);
    if (stop_file && !findings->stop_file->len)
        guesses_add(findings->stop_file, "stop_file", stop_file,
                    "This looks like a kill switch, and it is on now.");
    return true;
}

bool findings_gather(Findings *findings, char *const *sources, const Overrides *overrides, Time now,
                     GError **error)
{
    *findings = (Findings){.declared = declared_list_new(),
                           .stop_file = guesses_new(),
                           .stop_readers = g_ptr_array_new_with_free_func(g_free),
                           .finds = g_ptr_array_new_with_free_func(find_free)};
    g_auto(Gatherer) gatherer = {findings,
                                 overrides,
                                 now,
                                 location_of(sources[0]),
                                 transfer_loop_new(),
                                 g_ptr_array_new_with_free_func((GDestroyNotify)config_free)};
    return read_sources(&gatherer, sources, error) &&
           (!findings->repository || search_repository(&gatherer, error));
}
