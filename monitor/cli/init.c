#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "base/zone.h"
#include "monitor/cli/init_preview.h"
#include "monitor/config/file.h"
#include "monitor/init/append.h"
#include "monitor/init/overrides.h"
#include "monitor/init/proposal.h"

#define HEADING                                                                                    \
    "# Guessed by noshow init on %s. noshow.conf(5) explains each setting.\n\n"                    \
    "# Until there is a notifier, alerts only go to standard output.\n"                            \
    "# notifiers = ( { name = \"ops\"; type = \"slack\"; url_file = \"secrets/slack-url\"; } );\n\n"

static char **assignments, *output;
static gboolean adds;

static const GOptionEntry options[] = {
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &assignments, "Fix a setting, rather than guess it",
     "KEY=VALUE"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the config to this new file", "FILE"},
    {"add", 0, 0, G_OPTION_ARG_NONE, &adds, "Add the jobs to the config that you have"},
    {},
};

static bool write_new_file(const char *path, const char *text, GError **error)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return fail_usage(error, "cannot create %s: %s", path, g_strerror(errno));
    bool is_written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && is_written)
        return true;
    fail(error, "cannot write %s: %s", path, g_strerror(errno));
    unlink(path);
    return false;
}

/* Whether one of the config's jobs reads the same way, or the same place under the same name. */
static const Job *job_like(const Config *config, const Job *job)
{
    for (const Job *other = config->jobs; other < config->jobs + config->job_count; other++) {
        const Probe *own = job->probes[job->probe_count - 1];
        for (guint i = 0; i < other->probe_count; i++)
            if (other->probes[i]->fingerprint == own->fingerprint ||
                (g_str_equal(other->name, job->name) &&
                 g_str_equal(other->probes[i]->label, own->label)))
                return other;
    }
    return nullptr;
}

/* Returns the guesses for the jobs that `old`, which may be NULL, does not have, each with a name
 * of its own. The others are taken out of the proposals. */
static GPtrArray *new_jobs(GPtrArray *proposals, const Config *old, const Guesses *top,
                           GError **error)
{
    GPtrArray *jobs = array_new();
    g_autoptr(GHashTable) names = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; old && i < old->job_count; i++)
        g_hash_table_add(names, (void *)intern(old->jobs[i].name));
    while (jobs->len < proposals->len) {
        Guesses *guesses = ((Proposal *)proposals->pdata[jobs->len])->guesses;
        g_autoptr(Config) alone = guessed_config(&guesses, 1, top, error);
        if (!alone)
            return nullptr;
        const Job *twin = old ? job_like(old, alone->jobs) : nullptr;
        if (twin) {
            printf("%s is watched already.\n", twin->name);
            g_ptr_array_remove_index(proposals, jobs->len);
            continue;
        }
        const char *stem = guesses_get(guesses, IN_JOB, "name"), *name = stem;
        for (int number = 2; !g_hash_table_add(names, (void *)name); number++)
            name = phrase("%s-%d", stem, number);
        guesses_set(guesses, IN_JOB, "name", name, nullptr);
        g_ptr_array_add(jobs, guesses);
    }
    return jobs;
}

static bool add_to_file(const char *path, GPtrArray *jobs, GError **error)
{
    g_autofree char *old = nullptr;
    if (!g_file_get_contents(path, &old, nullptr, error))
        return false;
    /* The config's defaults were not written with these jobs in mind. */
    for (guint i = 0; strstr(old, "defaults") && i < jobs->len; i++) {
        if (!guesses_get(jobs->pdata[i], IN_JOB, "timezone"))
            guesses_set(jobs->pdata[i], IN_JOB, "timezone", "UTC", nullptr);
        if (!guesses_get(jobs->pdata[i], IN_JOB, "schedule"))
            guesses_set(jobs->pdata[i], IN_JOB, "schedule", "none", nullptr);
    }
    /* Another source's secret must never be sent to this one. */
    const char *secrets = phrase("secrets/%s-", guesses_get(jobs->pdata[0], IN_JOB, "name"));
    g_autofree char *items = guessed_text((Guesses **)jobs->pdata, jobs->len, nullptr, secrets);
    g_autofree char *text = append_jobs(old, items);
    if (!text)
        return fail_usage(error, "%s has no list of jobs to add to", path);
    g_autoptr(Config) checked =
        config_parse(text + (g_str_has_prefix(text, "\uFEFF") ? 3 : 0), path, error);
    return checked && replace_file(path, text, error);
}

static bool write_new(const Invocation *invocation, GPtrArray *jobs, const Guesses *top,
                      GError **error)
{
    g_autofree char *items = guessed_text((Guesses **)jobs->pdata, jobs->len, top, "secrets/");
    const char *text = phrase(HEADING "%s", time_date(invocation->now, zone_utc()).text, items);
    if (output)
        return write_new_file(output, text, error);
    fputs(text, stdout);
    fflush(stdout);
    fputc('\n', stderr);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(Pool) pool = pool_open();
    g_autofree char *path = config_locate(output ? output : invocation->config_path);
    g_autoptr(Config) old = adds ? config_load(path, error) : nullptr;
    Guesses *overrides = adds && !old ? nullptr : overrides_parse(assignments, error);
    if (!overrides)
        return false;
    if (adds && guesses_has(overrides, IN_TOP))
        return fail_usage(
            error,
            "--add changes nothing but the list of jobs, so --set takes only a job's settings");
    if (!adds && output && g_file_test(output, G_FILE_TEST_EXISTS))
        return fail_usage(error, "%s exists, and init overwrites nothing; --add adds to it",
                          output);

    Progress *progress = progress_start("reading");
    Sources *sources = sources_open(invocation->arguments, overrides, invocation->now, error);
    Proposals proposals = sources ? propose(sources) : (Proposals){};
    progress_stop(progress);
    GPtrArray *jobs = sources ? new_jobs(proposals.jobs, old, overrides, error) : nullptr;
    if (!jobs) {
        (*error)->code = ERROR_USAGE; /* a source that cannot be read was wrongly given */
        return false;
    }
    if (adds && !jobs->len)
        return true;

    invocation->config = guessed_config((Guesses **)jobs->pdata, jobs->len, overrides, error);
    if (!invocation->config ||
        !(adds ? add_to_file(path, jobs, error) : write_new(invocation, jobs, overrides, error)) ||
        !init_preview(invocation, &proposals, adds || output ? stdout : stderr, error))
        return false;
    if (adds)
        printf("\nAdded %u job%s to %s. Read the comments there.\n", jobs->len, plural(jobs->len),
               path);
    else if (output)
        printf(
            "\nWrote %s. Read its comments, add a notifier, and try: noshow -c %s check --notify\n",
            output, output);
    return true;
}

const Command init_command = {
    .name = "init",
    .usage = "SOURCE... [--set KEY=VALUE]... [--output FILE | --add]",
    .summary = "Write a config from an agent's history, and show what it would have said",
    .options = options,
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .run = run,
};
