#include "monitor/init/sources.h"

#include <string.h>

#include "base/error.h"
#include "base/url.h"
#include "base/zone.h"
#include "monitor/init/overrides.h"
#include "monitor/init/paths.h"

constexpr Seconds COMMIT_HISTORY = 240 * DAY; /* enough to see the clocks change */
constexpr Seconds FILE_HISTORY = 120 * DAY;
constexpr int MOST_TEXTS = 60; /* workflows, scripts and the like */
constexpr int64_t LARGEST_TEXT = MEGABYTE;

/* Each reader takes less for granted than the one before, so the first that succeeds is right. */
static const ProbeKindId strictest_first[] = {PROBE_TRANSCRIPT, PROBE_STATE, PROBE_LOG};

static bool shares_origin(const char *url, const char *other)
{
    size_t size = strstr(url, "://") ? url_parts(url).path - url : 0;
    return url == other || (size && strncmp(url, other, size) == 0 && strchr("/", other[size]));
}

/* Adds the user's settings to the probe's. It goes through the config loader, so that every setting
 * means here what it will mean later. */
static const Probe *load_probe(Sources *sources, ProbeKindId kind, Guesses *settings,
                               GError **error)
{
    const char *url = guesses_get(settings, kind, "url");
    for (guint i = 0;
         url && shares_origin(sources->first_source, url) && i < sources->overrides->len; i++) {
        const Guess *guess = &g_array_index(sources->overrides, Guess, i);
        if (guess->group == IN_ACCESS)
            guesses_set(settings, kind, guess->key, guess->value, nullptr);
    }
    guesses_take(settings, sources->overrides, kind);

    Guesses *job = guesses_copy(settings);
    guesses_set(job, IN_JOB, "name", "init", nullptr);
    guesses_take(job, sources->overrides, IN_JOB);
    if (sources->repository && !url)
        guesses_take(job, sources->repository, IN_ANY);
    if (!url && guesses_get(settings, kind, "each"))
        guesses_set(job, PROBE_GIT, "each", "(.*)", nullptr);
    Config *config = guessed_config(&job, 1, sources->overrides, error);
    return POOL_KEEP(config, config_free) ? config->jobs[0].probes[config->jobs[0].probe_count - 1]
                                          : nullptr;
}

Find *sources_ask(Sources *sources, ProbeKindId kind, const Guesses *like, const char *key,
                  const char *value, const char *reason)
{
    Find *find = pool_copy(&(Find){kind, like ? guesses_copy(like) : guesses_new()}, sizeof *find);
    g_ptr_array_add(sources->finds, find);
    reading_init(POOL_KEEP(&find->reading, reading_clear));
    if (key)
        guesses_set(find->settings, kind, key, value, reason);
    find->probe = load_probe(sources, kind, find->settings, &find->reading.error);
    return find;
}

void sources_read(Sources *sources)
{
    g_autoptr(ReadBatch) batch = read_batch_new(sources->loop, sources->now, false);
    for (guint i = 0; i < sources->finds->len; i++) {
        Find *find = sources->finds->pdata[i];
        if (!find->traces && find->probe)
            read_batch_add(batch, find->probe, nullptr, sources->now - FILE_HISTORY,
                           &find->reading);
    }
    read_batch_run(batch);
    for (guint i = 0; i < sources->finds->len; i++) {
        Find *find = sources->finds->pdata[i];
        if (find->reading.error)
            g_array_set_size(find->reading.sightings, 0);
        const GArray *seen = find->reading.sightings;
        find->traces = find->traces ? find->traces : traces_of_sightings(seen, sources->now);
        find->newest = seen->len ? &g_array_index(seen, Sighting, seen->len - 1) : nullptr;
    }
}

/* The texts of some files, each valid UTF-8, and empty if it could not be read. */
static void read_texts(Sources *sources, const Probe *probes, const char **texts, size_t count)
{
    g_autofree Sample *samples = g_new0(Sample, count);
    g_autoptr(ReadBatch) batch = read_batch_new(sources->loop, sources->now, false);
    for (size_t i = 0; i < count; i++)
        read_batch_add_sample(batch, &probes[i], sources->now, &samples[i]);
    read_batch_run(batch);
    for (size_t i = 0; i < count; i++) {
        size_t size = 0;
        const char *data = samples[i].bytes ? g_bytes_get_data(samples[i].bytes, &size) : nullptr;
        g_autofree char *text = g_utf8_make_valid(size ? data : "", (gssize)size);
        texts[i] = intern(text);
        sample_clear(&samples[i]);
    }
}

static void read_declarations(Sources *sources)
{
    const GPtrArray *all = sources->sample.paths;
    const GPtrArray *paths = all ? declared_choose_files(all, MOST_TEXTS) : array_new();
    g_autofree Probe *probes = g_new(Probe, paths->len);
    const char *texts[MOST_TEXTS];
    for (guint i = 0; i < paths->len; i++)
        probes[i] = (Probe){.kind = probe_kinds[PROBE_LOG],
                            .path = paths->pdata[i],
                            .label = paths->pdata[i],
                            .repository = sources->git,
                            .max_size = LARGEST_TEXT};
    read_texts(sources, probes, texts, paths->len);

    const char *zone = guesses_get(sources->overrides, IN_JOB, "timezone");
    sources->clues.declared = declared_read((const char **)paths->pdata, texts, paths->len);
    clues_set_zones(&sources->clues, zone ? zone_find(zone, nullptr) : nullptr, texts, paths->len);
    Guess *stop = &sources->stop_file;
    for (guint i = 0; i < paths->len && !stop->value; i++)
        if (!strstr(paths->pdata[i], "/workflows/") &&
            (stop->value = paths_mentioned_stop_file(all, texts[i])))
            stop->reason = phrase("A kill switch, by %s.", (char *)paths->pdata[i]);
    if (all && !stop->value && (stop->value = paths_find_stop_file(all)))
        stop->reason = "This looks like a kill switch, and it is on now.";
}

static bool read_repository(Sources *sources, const char *url, GError **error)
{
    Guesses *settings = guesses_new();
    guesses_set(settings, PROBE_GIT, "url", url, nullptr);
    const Probe *git = load_probe(sources, PROBE_GIT, settings, error);
    if (!git)
        return false;
    Sample *sample = &sources->sample;
    g_autoptr(ReadBatch) batch = read_batch_new(sources->loop, sources->now, false);
    read_batch_add_sample(batch, git, sources->now - COMMIT_HISTORY, sample);
    read_batch_run(batch);
    if (sample->error) {
        g_propagate_error(error, g_steal_pointer(&sample->error));
        sample_clear(sample);
        *sample = (Sample){};
        return false;
    }

    sources->repository = settings;
    sources->git = git;
    for (guint i = 0; i < sample->commits->len; i++)
        if (g_array_index(sample->commits, Commit, i).on_first_branch)
            sources->default_branch = g_array_index(sample->commits, Commit, i).branch;
    sources->commits =
        traces_of_commits(sample->commits, git->options, sources->default_branch, sources->now);
    return true;
}

static bool is_placed_by_override(const Sources *sources, ProbeKindId kind)
{
    static const char *const keys[] = {"path", "url", "url_file", "url_env"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (guesses_get(sources->overrides, kind, keys[i]))
            return true;
    return false;
}

/* How much a read says for its reader being the right one. Failing that, the name decides. */
static int aptness(const Find *find)
{
    bool is_json = find->probe && g_str_has_suffix(find->probe->label, ".json");
    return find->reading.sightings->len
               ? 4
               : 2 * (find->kind == (is_json ? PROBE_STATE : PROBE_LOG)) + !find->reading.error;
}

/* Tries every reader on a file. Returns NULL if --set has given each one a file already. */
static Find *read_as_any(Sources *sources, const char *url)
{
    Find *best = nullptr;
    guint first = sources->finds->len;
    for (size_t i = 0; i < G_N_ELEMENTS(strictest_first); i++)
        if (!is_placed_by_override(sources, strictest_first[i]))
            sources_ask(sources, strictest_first[i], nullptr, "url", url, nullptr);
    sources_read(sources);
    for (guint i = first; i < sources->finds->len; i++)
        best = !best || aptness(sources->finds->pdata[i]) > aptness(best) ? sources->finds->pdata[i]
                                                                          : best;
    return best;
}

static Find *read_folder(Sources *sources, const char *url)
{
    static const char *const layouts[] = {"*/state.json", "*/status.json", "*.jsonl",  "*/*.jsonl",
                                          "*.json",       "*.log",         "*/*.json", "*/*.log",
                                          "*.md",         "*.txt"};
    Find *best = nullptr;
    /* A lone file may lie beside the runs' own. */
    for (size_t i = 0; i < G_N_ELEMENTS(layouts) && !(best && best->traces->len > 2); i++) {
        Find *find = read_as_any(
            sources, phrase("%s%s%s", url, g_str_has_suffix(url, "/") ? "" : "/", layouts[i]));
        best = find && find->traces->len > (best ? best->traces->len : 0) ? find : best;
    }
    return best;
}

static void read_job_list(Sources *sources, Find *find)
{
    Probe probe = *find->probe;
    probe.max_size = probe_kinds[PROBE_STATE]->max_size;
    const char *text;
    read_texts(sources, &probe, &text, 1);
    find->listed = declared_read(&probe.label, &text, 1);
    const Declared *first = find->listed->len ? &g_array_index(find->listed, Declared, 0) : nullptr;
    if (!first || !first->select || (find->listed->len == 1 && !first->lines && !first->interval))
        find->listed = nullptr;
}

static bool take_given(Sources *sources, Find *find, GError **error)
{
    if (find->reading.error && !find->listed)
        return fail(error, "%s", find->reading.error->message);
    g_ptr_array_add(sources->given, find);
    return true;
}

static bool read_file(Sources *sources, const char *url, GError **error)
{
    bool is_folder = g_file_test(url, G_FILE_TEST_IS_DIR) ||
                     g_regex_match_simple("^sftp:.*/[^.*]*$", url, G_REGEX_RAW, 0);
    Find *find = is_folder ? read_folder(sources, url) : nullptr;
    if (!find && is_folder && *url == '/')
        return fail_usage(
            error, "%s is no repository, and holds no log, state file or transcript with a time",
            url);
    if (!find && !(find = read_as_any(sources, url)))
        return fail_usage(error, "--set already names a file for every probe");
    if (find->probe && find->kind == PROBE_STATE && !is_folder && !strchr(url, '*') &&
        !guesses_get(find->settings, PROBE_STATE, "select"))
        read_job_list(sources, find);
    return take_given(sources, find, error);
}

static bool is_surely_repository(const char *place)
{
    if (*place == '/')
        return g_file_test(phrase("%s/.git", place), G_FILE_TEST_EXISTS) ||
               g_file_test(phrase("%s/HEAD", place), G_FILE_TEST_IS_REGULAR);
    return g_regex_match_simple("\\.git/?$|^ssh:|^git@", place, G_REGEX_RAW, 0);
}

static bool read_place(Sources *sources, const char *place, GError **error)
{
    if (is_surely_repository(place))
        return sources->git
                   ? fail_usage(error,
                                "init takes one repository at a time; add the next with --add")
                   : read_repository(sources, place, error);
    if (sources->git ||
        g_regex_match_simple("^/|^sftp:|[*?]|\\.(md|txt|log|json|jsonl|ndjson|csv|tsv)$", place,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return read_file(sources, place, error);
    g_autoptr(GError) cause = nullptr;
    return read_repository(sources, place, &cause) || read_file(sources, place, nullptr) ||
           fail(error, "%s", cause->message);
}

Sources *sources_open(char *const *places, const Guesses *overrides, Time now, GError **error)
{
    Sources *sources = pool_keep(g_new(Sources, 1), g_free);
    *sources = (Sources){overrides,
                         now,
                         .given = array_new(),
                         .first_source = location_of(places[0]),
                         .finds = array_new(),
                         .loop = POOL_KEEP(transfer_loop_new(), transfer_loop_free)};
    POOL_KEEP(&sources->sample, sample_clear);
    for (; *places; places++)
        if (!read_place(sources, location_of(*places), error))
            return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(strictest_first); i++) {
        if (!is_placed_by_override(sources, strictest_first[i]))
            continue;
        Find *find = sources_ask(sources, strictest_first[i], nullptr, nullptr, nullptr, nullptr);
        sources_read(sources);
        if (!take_given(sources, find, error))
            return nullptr;
    }
    read_declarations(sources);
    return sources;
}
