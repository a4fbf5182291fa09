#include "probes/readers/commits.h"

#include <string.h>

#include "base/hash.h"
#include "base/pattern.h"
#include "base/text.h"
#include "probes/readers/git_address.h"
#include "probes/readers/timestamp.h"

/* In an author's name, not its address. A name that is also a word needs "bot" after it. */
#define DEPENDENCY_BOTS                                                                            \
    "(?i)^[^<]*\\b(dependabot|scala.steward|"                                                      \
    "(renovate|depfu|greenkeeper(io)?|snyk|pyup|pre-commit-ci(-lite)?)[-\\[ ]?bot)\\b"

static const Setting git_settings[] = {
    SETTING(GitOptions, branch, SETTING_TEXTS),
    SETTING(GitOptions, author, SETTING_PATTERN),
    SETTING(GitOptions, committer, SETTING_PATTERN),
    SETTING(GitOptions, subject, SETTING_PATTERN),
    SETTING(GitOptions, ignore, SETTING_PATTERN),
    SETTING(GitOptions, failed, SETTING_PATTERN),
    SETTING(GitOptions, paths, SETTING_TEXTS),
    SETTING(GitOptions, stop_file, SETTING_TEXT),
    {},
};

static void advise(const Probe *probe, bool expects_runs, GPtrArray *sentences)
{
    const GitOptions *options = probe->options;
    if (expects_runs && !options->author && !options->committer && !options->subject &&
        !options->paths && !probe->each)
        g_ptr_array_add(
            sentences,
            g_strdup(
                "anyone's commit counts as a run; set author or subject if others push to this branch"));
    if (!options->failed)
        g_ptr_array_add(
            sentences,
            g_strdup(
                "commits alone cannot show a run that fails or hangs after committing; add a log or a state file"));
}

const ProbeKind git_probe = {
    .name = "git",
    .noun = "commit",
    .place = PLACE_REPOSITORY,
    .advise = advise,
    .form = EVIDENCE_COMMITS,
    .settings = git_settings,
    .options_size = sizeof(GitOptions),
    .max_size = 64 * MEGABYTE,
};

void commit_clear(Commit *commit)
{
    g_clear_pointer(&commit->author, g_free);
    g_clear_pointer(&commit->committer, g_free);
    g_clear_pointer(&commit->subject, g_free);
    g_clear_pointer(&commit->branch, g_free);
    g_clear_pointer(&commit->made_on, g_free);
    g_clear_pointer(&commit->paths, g_strfreev);
}

bool commit_is_by_one_person(const Commit *commit)
{
    return g_ascii_strcasecmp(commit->author, commit->committer) == 0;
}

uint64_t commit_key(const Commit *commit, Time time)
{
    return hash_number(hash_text(hash_text(0, commit->author), commit->subject), time);
}

static bool matches(const GRegex *pattern, const char *text, bool if_unset, GError **error)
{
    return pattern ? pattern_matches(pattern, text, -1, nullptr, error) : if_unset;
}

static bool is_unwanted_bot(const GitOptions *options, const Commit *commit, GError **error)
{
    static GRegex *bots;
    if (options->author || options->subject)
        return false;
    if (!bots)
        bots = pattern_compile(DEPENDENCY_BOTS, nullptr);
    return matches(bots, commit->author, false, error) &&
           !matches(options->committer, commit->author, false, error);
}

static bool is_the_agents(const GitOptions *options, const Commit *commit, GError **error)
{
    return matches(options->author, commit->author, true, error) &&
           matches(options->committer, commit->committer, true, error) &&
           matches(options->subject, commit->subject, true, error) &&
           !is_unwanted_bot(options, commit, error);
}

bool commit_counts(const GitOptions *options, const Commit *commit, GError **error)
{
    return is_the_agents(options, commit, error) &&
           !matches(options->ignore, commit->subject, false, error);
}

bool watches_several_branches(const GitOptions *options)
{
    return watched_branch_name(options, 1) || strchr(watched_branch_name(options, 0), '*');
}

bool commit_sighting(const Probe *probe, const Commit *commit, Sighting *sighting, GError **error)
{
    const GitOptions *options = probe->options;
    if (!is_the_agents(options, commit, error))
        return false;
    bool ignored = matches(options->ignore, commit->subject, false, error);
    bool failed = !ignored && matches(options->failed, commit->subject, false, error);
    size_t length = strlen(commit->subject);
    Time time = options->committer ? commit->committed_at : commit->time;
    *sighting = (Sighting){
        .time = time,
        .outcome = failed ? OUTCOME_FAILED : OUTCOME_NONE,
        .flags = (commit->merge ? SIGHTING_MERGE : 0) | (ignored ? SIGHTING_IGNORED : 0),
        .retries = RETRIES_UNSTATED,
        .key = commit_key(commit, time),
        .gist = timestamp_gist(commit->subject, length),
        .tree = commit->tree,
        .branch = watches_several_branches(options) ? hash_text(0, commit->branch) : 0,
        .text = text_excerpt(commit->subject, -1, EXCERPT_LENGTH),
        .link = git_address_commit_page(probe->label, commit->id),
        .member = probe_member(probe, commit->subject, length, error),
    };
    return true;
}

const char *watched_branch_name(const GitOptions *options, unsigned place)
{
    if (!options->branch || !*options->branch)
        return place ? nullptr : "HEAD";
    const char *name = options->branch[place];
    return name && g_str_has_prefix(name, "refs/heads/") ? name + strlen("refs/heads/") : name;
}
