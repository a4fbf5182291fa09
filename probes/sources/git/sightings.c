#include "probes/sources/git/sightings.h"

#include "probes/sources/git/trees.h"
#include "probes/sources/glob.h"

typedef struct {
    const GitTask *work;
    Attempt *attempt;
    GArray *globs;    /* of `paths` */
    GHashTable *keys; /* of the sightings so far */
} Search;

static bool differs_in(Attempt *attempt, const GArray *globs, Entry root, Entry parent)
{
    for (guint i = 0; i < globs->len; i++)
        if (entries_differ(attempt, root, parent, g_array_index(globs, Glob, i).names))
            return true;
    return false;
}

/* As in `git log -- PATHS`, a merge touches them only if it differs there from every parent. */
static bool touches(Attempt *attempt, const History *history, const Node *node, const GArray *globs)
{
    unsigned parents = git_commit_parentcount(node->commit);
    bool differs = parents || differs_in(attempt, globs, entry_root(node->commit), (Entry){});
    for (unsigned i = 0; i < parents; i++) {
        const git_oid *id = git_commit_parent_id(node->commit, i);
        if (!objects_have(attempt->objects, id) &&
            (!history_find(history, id) || objects_why_lost(attempt->objects, id)))
            return false; /* the last commit of a line, for which no coverage is claimed */
        g_autoptr(git_commit) parent = attempt_commit(attempt, id, (Asking){WANT_HISTORY, 1});
        differs &=
            parent && differs_in(attempt, globs, entry_root(node->commit), entry_root(parent));
    }
    return differs;
}

static bool passes(Search *search, const History *history, const Node *node, Sighting *sighting)
{
    const Task *task = search->work->task;
    Attempt *attempt = search->attempt;
    if (!node->commit || node->inherited || attempt->error)
        return false;
    if (source_is_overdue(search->work->repository->source) && !attempt->objects->closed)
        return fail(&attempt->error,
                    "there was no time to go through its commits; shorten backfill");

    g_auto(Commit) commit = commit_describe(node->commit, node->branch);
    if (!commit_sighting(task->probe, &commit, sighting, &attempt->error))
        return false;
    /* Of what is older than the horizon only the newest sighting is kept, which must be a run. */
    bool is_old_hint = sighting->flags & SIGHTING_IGNORED && sighting->time < task->horizon;
    if (!is_old_hint && (!search->globs->len || touches(attempt, history, node, search->globs)) &&
        attempt_is_complete(attempt) && hash_set_add(search->keys, sighting->key))
        return true;
    sighting_clear(sighting);
    return false;
}

/* Adds the history's sightings to the reading, and returns the node of each. */
static GPtrArray *add_sightings(Search *search, const History *history)
{
    GPtrArray *nodes = g_ptr_array_new();
    for (guint i = history ? history->nodes->len : 0; i--;) {
        Sighting sighting;
        if (passes(search, history, history->nodes->pdata[i], &sighting)) {
            g_array_append_val(search->work->task->reading->sightings, sighting);
            g_ptr_array_add(nodes, history->nodes->pdata[i]);
        }
    }
    return nodes;
}

static void note_unmerged(Unmerged *unmerged, const History *further, const GPtrArray *nodes,
                          const GArray *sightings)
{
    g_autoptr(GHashTable) with_runs = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < nodes->len; i++)
        if (!(g_array_index(sightings, Sighting, i).flags & SIGHTING_IGNORED))
            g_hash_table_add(with_runs, (void *)((Node *)nodes->pdata[i])->branch);
    for (guint i = 0; further && i < further->nodes->len; i++) {
        const Node *node = further->nodes->pdata[i];
        if (node->commit && !node->inherited)
            unmerged_note(unmerged, node, g_hash_table_contains(with_runs, node->branch));
    }
}

/* Adds to `repeats` each merge that brings in a commit which is a sign of its run already. */
static void add_merges(GHashTable *repeats, const History *first, const GPtrArray *landed)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < landed->len; i++)
        g_hash_table_add(counted, landed->pdata[i]);
    for (guint i = 0; i < landed->len; i++) {
        const git_oid *merged = git_commit_parent_id(((Node *)landed->pdata[i])->commit, 1);
        if (merged && g_hash_table_contains(counted, history_find(first, merged)))
            g_hash_table_add(repeats, landed->pdata[i]);
    }
}

void sightings_find(const GitTask *work, Attempt *attempt, const History *first,
                    const History *further, Unmerged *unmerged)
{
    const char *const *paths = work->options->paths;
    g_autoptr(GArray) globs = g_array_new(FALSE, TRUE, sizeof(Glob));
    g_array_set_clear_func(globs, (GDestroyNotify)glob_clear);
    for (guint i = 0; paths && paths[i] && !attempt->error; i++)
        glob_parse(paths[i], &g_array_index(g_array_set_size(globs, i + 1), Glob, i),
                   &attempt->error);

    /* The further branches go first, so that of a commit and its rebased copy the former stays. */
    GArray *sightings = g_array_set_size(work->task->reading->sightings, 0);
    g_autoptr(GHashTable) keys = hash_set_new();
    Search search = {work, attempt, globs, keys};
    g_autoptr(GPtrArray) apart = add_sightings(&search, further);
    g_autoptr(GPtrArray) landed = add_sightings(&search, first);
    if (!attempt_is_complete(attempt))
        return;

    note_unmerged(unmerged, further, apart, sightings);
    g_autoptr(GHashTable) repeats =
        unmerged_find_squashes(unmerged, attempt, &work->repository->refs, first, landed);
    if (watches_several_branches(work->options))
        add_merges(repeats, first, landed);

    for (guint i = landed->len; i--;)
        if (g_hash_table_contains(repeats, landed->pdata[i]))
            g_array_remove_index(sightings, apart->len + i);
}
