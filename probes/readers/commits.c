#include "probes/readers/commits.h"

#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "probes/readers/timestamp.h"

static const Setting git_settings[] = {
    SETTING(GitOptions, branch, SETTING_TEXT),     SETTING(GitOptions, author, SETTING_PATTERN),
    SETTING(GitOptions, subject, SETTING_PATTERN), SETTING(GitOptions, ignore, SETTING_PATTERN),
    SETTING(GitOptions, failed, SETTING_PATTERN),  SETTING(GitOptions, paths, SETTING_TEXTS),
    SETTING(GitOptions, stop_file, SETTING_TEXT),  {0},
};

static void advise(const Probe *probe, bool expects_runs, GPtrArray *sentences)
{
    const GitOptions *options = probe->options;
    if (expects_runs && !options->author && !options->subject && !options->paths && !probe->each)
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
    g_clear_pointer(&commit->subject, g_free);
}

static bool matches(const GRegex *pattern, const char *text, bool if_unset, GError **error)
{
    return pattern ? pattern_matches(pattern, text, -1, NULL, error) : if_unset;
}

bool commit_counts(const GitOptions *options, const Commit *commit, GError **error)
{
    return matches(options->author, commit->author, true, error) &&
           !matches(options->ignore, commit->subject, false, error) &&
           matches(options->subject, commit->subject, true, error);
}

Sighting commit_sighting(const GitOptions *options, const Commit *commit, GError **error)
{
    bool failed = matches(options->failed, commit->subject, false, error);
    return (Sighting){
        .time = commit->time,
        .outcome = failed ? OUTCOME_FAILED : OUTCOME_NONE,
        .flags = commit->merge ? SIGHTING_MERGE : 0,
        .retries = RETRIES_UNSTATED,
        .key = commit->id,
        .gist = timestamp_gist(commit->subject, strlen(commit->subject)),
        .tree = commit->tree,
        .text = text_excerpt(commit->subject, -1, EXCERPT_LENGTH),
    };
}
