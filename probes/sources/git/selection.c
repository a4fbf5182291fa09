#include "probes/sources/git/selection.h"

#include "probes/sources/glob.h"

bool selects_branch(const GitOptions *options, const char *name, const char *default_name)
{
    const char *watched;
    for (unsigned i = 0; (watched = watched_branch_name(options, i)); i++)
        if (g_str_equal(watched, "HEAD") ? !g_strcmp0(name, default_name)
                                         : glob_name_matches(watched, name))
            return true;
    return false;
}

bool selects_commit(const GitOptions *options, const Commit *commit, const char *default_name)
{
    return selects_branch(options, commit->branch, default_name) ||
           (commit->made_on && selects_branch(options, commit->made_on, default_name));
}

static bool lies_in(const char *path, char *const *parts)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *parts; name++, parts++) {
        if (*name && !**name)
            return true; /* a folder that was not looked into */
        if (!*name || !glob_name_matches(*parts, *name))
            return false;
    }
    return true;
}

bool selects_paths(const GitOptions *options, const Commit *commit)
{
    for (const char *const *pattern = options->paths; pattern && *pattern; pattern++) {
        g_auto(Glob) glob = {};
        if (!glob_parse(*pattern, &glob, nullptr))
            continue;
        for (char **path = commit->paths; path && *path; path++)
            if (lies_in(*path, glob.names))
                return true;
    }
    return !options->paths || !*options->paths;
}
