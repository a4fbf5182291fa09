#include "probes/sources/git/version_time.h"

#include "probes/sources/git/history.h"
#include "probes/sources/git/trees.h"

constexpr int MOST_COMMITS = 24;

typedef struct {
    git_commit *commit;
    Entry file;
} Version;

typedef struct {
    Version at[MOST_COMMITS]; /* the tip and its nearest ancestors */
    unsigned count;
    const git_oid *differs_at;
} Versions;

static const Version *find(const Versions *versions, const git_oid *id)
{
    for (unsigned i = 0; i < versions->count; i++)
        if (git_oid_equal(git_commit_id(versions->at[i].commit), id))
            return &versions->at[i];
    return nullptr;
}

static bool is_known_to_differ(const Versions *versions, const git_oid *id)
{
    return versions->differs_at && git_oid_equal(id, versions->differs_at);
}

static void add(Attempt *attempt, Versions *versions, const git_oid *id)
{
    if (versions->count == MOST_COMMITS || is_known_to_differ(versions, id) || find(versions, id) ||
        !objects_have(attempt->objects, id))
        return;
    git_commit *commit = attempt_commit(attempt, id, (Asking){WANT_HINTS, 1});
    if (commit)
        versions->at[versions->count++].commit = commit;
}

/* A host with no filters has sent every folder that is new. Any other would come with its files. */
static Entry look_up(Attempt *attempt, Entry entry, char *const *parts)
{
    const Objects *objects = attempt->objects;
    for (; *parts; parts++) {
        bool is_cheap = objects->filter == FILTER_TREES || objects_have(objects, &entry.id);
        entry = is_cheap ? entry_child(attempt, entry, *parts) : (Entry){};
    }
    return entry;
}

/* As `git log -- PATH` does, this follows a merge's parent that has the same file. */
static const Version *first_of_its_kind(const Versions *versions, const Version *version)
{
    bool is_unsure = false;
    for (unsigned i = 0; i < git_commit_parentcount(version->commit); i++) {
        const git_oid *id = git_commit_parent_id(version->commit, i);
        const Version *parent = find(versions, id);
        if (parent && entries_equal(parent->file, version->file))
            return first_of_its_kind(versions, parent);
        is_unsure |= !parent && !is_known_to_differ(versions, id);
    }
    return is_unsure ? nullptr : version;
}

Time version_time(Attempt *attempt, const Branch *branch, const git_oid *differs_at,
                  const char *path)
{
    g_auto(Attempt) own = {attempt->objects};
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    Versions versions = {.differs_at = differs_at};
    add(&own, &versions, &branch->tip);
    for (unsigned i = 0; i < versions.count; i++) {
        Version *version = &versions.at[i];
        for (unsigned j = 0; j < git_commit_parentcount(version->commit); j++)
            add(&own, &versions, git_commit_parent_id(version->commit, j));
        if (versions.count > 1)
            version->file = look_up(&own, entry_root(version->commit), parts);
    }
    attempt_wait_if_useful(attempt, &own);

    const Version *first = versions.count && attempt_is_complete(&own)
                               ? first_of_its_kind(&versions, versions.at)
                               : nullptr;
    g_auto(Commit) made = first ? commit_describe(first->commit, branch) : (Commit){TIME_NONE};
    for (unsigned i = 0; i < versions.count; i++)
        git_commit_free(versions.at[i].commit);
    return made.time;
}
