#include "probes/readers/forge/run.h"

#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/url.h"
#include "base/zone.h"
#include "probes/readers/workflow.h"

constexpr int NAME_LENGTH = 80; /* so that a job's name leaves room for its step's */
constexpr int LONGEST_LINK = 500;
constexpr int MOST_ATTEMPTS = 10000;

static const Forge github = {
    .name = "GitHub",
    .api = "/api/v3",
    .page_size = "exclude_pull_requests=true&per_page",
    .most_pages = 10,
    .most_details = 3,
    .may_lag = true,
    .hint_if_absent = "Check file too, and set forge if this is not GitHub",
    .hint_if_refused = "The token needs the permission to read Actions",
};

static const Forge gitea = {
    .name = "Gitea",
    .api = "/api/v1",
    .page_size = "limit",
    .most_pages = 40,
    .most_details = 100,
    .lists_by_event = true,
    .dates_by_jobs = true,
    .hint_if_absent = "It takes Gitea 1.25 or later, with Actions enabled",
    .hint_if_refused = "The token needs the scope read:repository",
};

const Forge *forge_named(const char *name)
{
    return g_str_equal(name, "gitea") ? &gitea : &github;
}

typedef struct {
    const char *word;
    Outcome outcome;
    const char *text;
} Meaning;

/* Of a run's status, or once that is "completed", of its conclusion. */
static const Meaning *meaning_of(const char *word)
{
    static const Meaning meanings[] = {
        {"requested", OUTCOME_RUNNING, "queued"},
        {"pending", OUTCOME_RUNNING, "queued behind another run"},
        {"queued", OUTCOME_RUNNING, "queued"},
        {"in_progress", OUTCOME_RUNNING, "in progress"},
        {"waiting", OUTCOME_BLOCKED, "waiting for approval"},
        {"action_required", OUTCOME_BLOCKED, "waiting for approval"},
        {"success", OUTCOME_OK, "success"},
        {"skipped", OUTCOME_SKIPPED, "skipped"},
        {"failure", OUTCOME_FAILED, "failure"},
        {"timed_out", OUTCOME_FAILED, "timed out"},
        {"cancelled", OUTCOME_FAILED, "cancelled"},
        {"stale", OUTCOME_FAILED, "given up as stale"},
        {"startup_failure", OUTCOME_FAILED, "could not start; the workflow file may be invalid"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_str_equal(meanings[i].word, word))
            return &meanings[i];
    return nullptr;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Gitea writes 1970 for a time that is not set. */
static Time time_at(const json_t *object, const char *key)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text_at(object, key), zone_utc());
    return time ? MAX(g_date_time_to_unix(time), TIME_NONE) : TIME_NONE;
}

static int attempt_of(const json_t *object)
{
    json_int_t attempt = json_integer_value(json_object_get(object, "run_attempt"));
    return (int)CLAMP(attempt, 0, MOST_ATTEMPTS);
}

static char *link_on(const char *host, const char *url)
{
    for (const char *at = url; *at; at++)
        if (!g_ascii_isgraph(*at))
            return nullptr;
    if (!g_str_has_prefix(url, "https://") && !g_str_has_prefix(url, "http://"))
        return nullptr;
    g_autofree char *its_host = url_host(url);
    bool is_fit = g_str_equal(its_host, host) && !url_has_login(url) && strlen(url) <= LONGEST_LINK;
    return is_fit ? g_strdup(url) : nullptr;
}

/* Gitea's path reads "nightly.yml@refs/heads/main". */
static bool is_wanted(const json_t *json, const Forge *forge, const WorkflowOptions *options)
{
    if (!forge->lists_by_event)
        return g_strv_contains(workflow_events(options), text_at(json, "event"));
    const char *path = text_at(json, "path"), *file = workflow_file(options);
    return g_str_has_prefix(path, file) && path[strlen(file)] == '@';
}

/* A word that is not known here never counts as success. */
static void read_outcome(ForgeRun *run, const char *word)
{
    const Meaning *meaning = meaning_of(word);
    if (run->is_finished && meaning && meaning->outcome == OUTCOME_RUNNING)
        meaning = nullptr;
    if (!run->is_finished && meaning && meaning->outcome == OUTCOME_OK)
        meaning = nullptr;
    g_autofree char *unknown = meaning ? nullptr : text_excerpt(word, -1, NAME_LENGTH);
    run->outcome = meaning ? meaning->outcome : run->is_finished ? OUTCOME_NONE : OUTCOME_RUNNING;
    run->text = meaning ? g_strdup(meaning->text)
                        : g_strdup_printf("%s: %s", run->is_finished ? "conclusion" : "status",
                                          *unknown ? unknown : "none");
}

bool forge_run_read(const json_t *json, const Probe *probe, const char *host, ForgeRun *run,
                    GError **error)
{
    const WorkflowOptions *options = probe->options;
    const Forge *forge = forge_named(options->forge);
    const char *status = text_at(json, "status");
    *run = (ForgeRun){
        .id = json_integer_value(json_object_get(json, "id")),
        .created = time_at(json, "created_at"),
        .started = MAX(time_at(json, "run_started_at"), time_at(json, "started_at")),
        .updated = MAX(time_at(json, "updated_at"), time_at(json, "completed_at")),
        .attempt = attempt_of(json),
        .is_finished = g_str_equal(status, "completed"),
        .is_wanted = is_wanted(json, forge, options),
    };
    const char *needed = forge->lists_by_event ? "path" : "event";
    const char *lacking = run->id <= 0                             ? "id"
                          : !*status                               ? "status"
                          : !*text_at(json, needed)                ? needed
                          : !run->created && !forge->dates_by_jobs ? "created_at"
                                                                   : nullptr;
    if (lacking)
        return fail(error,
                    "a run has no valid \"%s\", so this is not %s's API; check url and forge",
                    lacking, forge->name);

    /* Between one job and the next, Gitea says "waiting" for a moment. */
    if (forge->dates_by_jobs && run->started && g_str_equal(status, "waiting"))
        status = "in_progress";
    const char *word = run->is_finished ? text_at(json, "conclusion") : status;
    read_outcome(run, word);
    run->updated = MAX(run->updated, MAX(run->created, run->started));
    run->state = hash_number(hash_number(hash_text(0, word), run->attempt), run->started);
    run->link = link_on(host, text_at(json, "html_url"));
    return true;
}

void forge_run_clear(ForgeRun *run)
{
    g_clear_pointer(&run->text, g_free);
    g_clear_pointer(&run->link, g_free);
}

static bool has_failed(const json_t *part)
{
    const Meaning *meaning = meaning_of(text_at(part, "conclusion"));
    return meaning && meaning->outcome == OUTCOME_FAILED;
}

/* Of jobs or steps. One that failed by itself goes before those that it cancelled. */
static const json_t *first_failed(const json_t *parts, size_t *count)
{
    const json_t *failed = nullptr, *cancelled = nullptr;
    *count = 0;
    for (size_t i = json_array_size(parts); i--;) {
        const json_t *part = json_array_get(parts, i);
        if (!has_failed(part))
            continue;
        ++*count;
        *(g_str_equal(text_at(part, "conclusion"), "cancelled") ? &cancelled : &failed) = part;
    }
    return failed ? failed : cancelled;
}

static void append_name(GString *text, const char *before, const json_t *part)
{
    g_autofree char *name = text_excerpt(text_at(part, "name"), -1, NAME_LENGTH);
    g_string_append_printf(text, "%s ‘%s’", before, name);
}

static void name_the_failure(ForgeRun *run, const json_t *jobs)
{
    size_t count;
    const json_t *job = first_failed(jobs, &count);
    if (!job)
        return;
    const json_t *steps = json_object_get(job, "steps"), *step = first_failed(steps, &count);
    g_autoptr(GString) text = g_string_new(run->text);
    append_name(text, " in job", job);
    /* Some versions of Gitea give every step its job's conclusion. */
    if (step && (count == 1 || count < json_array_size(steps)))
        append_name(text, ", step", step);
    else if (!json_array_size(steps) && !*text_at(job, "runner_name"))
        g_string_append(text, ", which no runner took; check the runners and the billing");
    g_free(run->text);
    run->text = text_excerpt(text->str, -1, EXCERPT_LENGTH);
}

void forge_run_add_jobs(ForgeRun *run, const Forge *forge, const json_t *json)
{
    const json_t *jobs = json_object_get(json, "jobs");
    if (run->outcome == OUTCOME_FAILED)
        name_the_failure(run, jobs);
    for (size_t i = 0; forge->dates_by_jobs && i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        Time created = time_at(job, "created_at");
        if (created && (!run->created || created < run->created))
            run->created = created;
        run->attempt = MAX(run->attempt, attempt_of(job));
    }
}

Sighting forge_run_sighting(const ForgeRun *run)
{
    bool has_duration = run->is_finished && run->started;
    return (Sighting){
        .time = run->updated,
        .start = run->created,
        .outcome = run->outcome,
        .flags = run->outcome == OUTCOME_NONE ? SIGHTING_ENDS_RUN | SIGHTING_UNKNOWN_STATUS : 0,
        .retries = run->attempt ? run->attempt - 1 : RETRIES_UNSTATED,
        .key = hash_number(hash_number(run->state, run->id), run->updated),
        .run_id = run->id,
        .usage.duration = has_duration ? MAX(run->updated - run->started, 1) : 0,
        .text = g_strdup(run->text),
        .link = g_strdup(run->link),
    };
}
