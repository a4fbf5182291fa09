#include "probes/sources/git/sample.h"

#include "probes/sources/git/changes.h"
#include "probes/sources/git/lineage.h"
#include "probes/sources/git/trees.h"
#include "probes/sources/git/unmerged.h"

/* The changes of only so many commits are looked up, the newest. */
constexpr int MOST_COMPARED = 2000;

static int by_committer_time(const void *a, const void *b)
{
    const Node *first = *(Node *const *)a, *second = *(Node *const *)b;
    return COMPARE(first->time, second->time);
}

static int by_time(const void *a, const void *b)
{
    const Commit *first = a, *second = b;
    return COMPARE(first->time, second->time);
}

static void add_nodes(GPtrArray *nodes, const History *history)
{
    for (guint i = history ? history->nodes->len : 0; i--;)
        if (((Node *)history->nodes->pdata[i])->commit)
            g_ptr_array_add(nodes, history->nodes->pdata[i]);
}

static GHashTable *find_owners(const GitTask *work, const History *first, const History *further)
{
    const GArray *all = work->repository->refs.branches;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; first && i < all->len; i++)
        if (!g_str_equal(g_array_index(all, Branch, i).name, work->first->name))
            g_ptr_array_add(others, &g_array_index(all, Branch, i));
    return lineage_find_owners(&(Lineage){first, further}, others);
}

static void describe_all(const GitTask *work, const GPtrArray *nodes, const History *first,
                         const History *further, GArray *described)
{
    g_autoptr(GHashTable) merges = lineage_find_merges(first);
    g_autoptr(GHashTable) owners = find_owners(work, first, further);
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i], *merge = g_hash_table_lookup(merges, node);
        Commit commit = commit_describe(node->commit, node->branch);
        const Branch *owner = g_hash_table_lookup(owners, &node->id);
        commit.made_on = merge && owner ? g_utf8_make_valid(owner->name, -1) : nullptr;
        commit.on_first_branch = merge != nullptr;
        commit.merged_at = merge ? merge->time : TIME_NONE;
        g_array_append_val(described, commit);
    }
}

static void find_paths(Attempt *attempt, const Node *node, Commit *commit)
{
    g_autoptr(GArray) changes = changes_list(attempt, node->commit, &commit->paths_cut);
    if (!changes)
        return;
    commit->paths = g_new0(char *, changes->len + 1);
    for (guint i = 0; i < changes->len; i++)
        commit->paths[i] = g_utf8_make_valid(g_array_index(changes, Change, i).path, -1);
}

static void find_copies(const GitTask *work, Attempt *attempt, const History *first,
                        const GPtrArray *nodes, GArray *commits)
{
    g_autoptr(Unmerged) unmerged = unmerged_unpack(nullptr);
    g_autoptr(GHashTable) keys = hash_set_new();
    g_autoptr(GPtrArray) landed = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++) {
        const Commit *commit = &g_array_index(commits, Commit, i);
        const Node *node = nodes->pdata[i];
        if (commit->on_first_branch)
            g_ptr_array_add(landed, (void *)node);
        else
            hash_set_add(keys, commit_key(commit, commit->time));
        if (!commit->on_first_branch && node->time >= work->task->horizon)
            unmerged_note(unmerged, node, true);
    }
    g_autoptr(GHashTable) squashes =
        unmerged_find_squashes(unmerged, attempt, &work->repository->refs, first, landed);
    for (guint i = 0; i < nodes->len; i++) {
        Commit *commit = &g_array_index(commits, Commit, i);
        commit->is_copy =
            g_hash_table_contains(squashes, nodes->pdata[i]) ||
            (commit->on_first_branch && hash_set_has(keys, commit_key(commit, commit->time)));
    }
}

void sample_take(const GitTask *work, Attempt *attempt, const History *first,
                 const History *further, GArray *described)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    add_nodes(nodes, first);
    add_nodes(nodes, further);
    g_ptr_array_sort(nodes, by_committer_time);
    if (!described->len)
        describe_all(work, nodes, first, further, described);

    const Node *tip = first ? first->nodes->pdata[0] : nullptr;
    g_autoptr(GPtrArray) files =
        tip ? entry_list_files(attempt, entry_root(tip->commit)) : g_ptr_array_new();
    for (guint i = nodes->len - MIN(nodes->len, MOST_COMPARED); i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        Commit *commit = &g_array_index(described, Commit, i);
        if (!commit->paths && node->time >= work->task->horizon)
            find_paths(attempt, node, commit);
    }
    if (attempt_is_complete(attempt))
        find_copies(work, attempt, first, nodes, described);
    if (!attempt_is_complete(attempt))
        return;
    g_array_sort(described, by_time);
    work->task->sample->commits = g_array_ref(described);
    work->task->sample->paths = g_steal_pointer(&files);
}
