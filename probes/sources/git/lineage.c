/* Git does not record the branch on which a commit was made, so once the default branch has it,
 * only the shape of the history, the authors and the messages of merges can tell. */
#include "probes/sources/git/lineage.h"

#include <string.h>

/* An agent may push to the default branch first, and to its own a little later. */
constexpr Seconds BETWEEN_PUSHES = 15 * MINUTE;

static const Node *find_loaded(const History *history, const git_oid *id)
{
    const Node *node = history && id ? history_find(history, id) : nullptr;
    return node && node->commit ? node : nullptr;
}

static const Node *parent_of(const History *history, const Node *node, unsigned place)
{
    return find_loaded(history, git_commit_parent_id(node->commit, place));
}

/* Maps `top`, and those of its ancestors that `map` lacks, to `top`. */
static void add_ancestors(GHashTable *map, const History *history, const Node *top)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (g_ptr_array_add(waiting, (void *)top); waiting->len;) {
        Node *node = g_ptr_array_remove_index(waiting, waiting->len - 1);
        if (!node || g_hash_table_contains(map, node))
            continue;
        g_hash_table_insert(map, node, (void *)top);
        for (unsigned place = 0; place < git_commit_parentcount(node->commit); place++)
            g_ptr_array_add(waiting, (void *)parent_of(history, node, place));
    }
}

GHashTable *lineage_find_merges(const History *history)
{
    GHashTable *merges = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) line = g_ptr_array_new();
    for (const Node *node = history ? history->nodes->pdata[0] : nullptr; node;
         node = parent_of(history, node, 0))
        g_ptr_array_add(line, (void *)node);
    for (guint i = line->len; i--;)
        add_ancestors(merges, history, line->pdata[i]);
    return merges;
}

typedef struct {
    const Lineage *lineage;
    GHashTable *merges;
    GHashTable *earlier; /* the Nodes that the default branch had at the last read */
    GHashTable *owners;
    GQueue waiting; /* owned Nodes whose parents are yet to be looked at */
} Search;

/* The default branch's Node, if that has one. */
static const Node *find(const Lineage *lineage, const git_oid *id)
{
    const Node *node = find_loaded(lineage->trunk, id);
    return node ? node : find_loaded(lineage->further, id);
}

static void own(Search *search, const Node *node, const Branch *branch)
{
    if (!node || g_hash_table_contains(search->owners, &node->id) ||
        (g_hash_table_contains(search->earlier, node) &&
         node->time < search->lineage->now - BETWEEN_PUSHES))
        return;
    g_hash_table_insert(search->owners, (void *)&node->id, (void *)branch);
    g_queue_push_tail(&search->waiting, (void *)node);
}

static bool have_one_author(const Node *one, const Node *other)
{
    const git_signature *a = git_commit_author(one->commit), *b = git_commit_author(other->commit);
    return g_str_equal(a->name, b->name) && g_str_equal(a->email, b->email);
}

/* For a first parent that the default branch has. What a merge brings in may be the default
 * branch's own past, as after `git pull`, so another author's commit needs the merge's word. */
static bool is_on_branch(GHashTable *merges, const Branch *branch, const Node *child,
                         const Node *parent)
{
    const Node *childs_merge = g_hash_table_lookup(merges, child);
    const Node *parents_merge = g_hash_table_lookup(merges, parent);
    if (parents_merge == parent)
        return childs_merge == child && have_one_author(child, parent);
    return have_one_author(child, parent) ||
           strstr(git_commit_message(parents_merge->commit), branch->name);
}

GHashTable *lineage_find_owners(const Lineage *lineage, const GPtrArray *branches)
{
    g_autoptr(GHashTable) merges = lineage_find_merges(lineage->trunk);
    g_autoptr(GHashTable) earlier = g_hash_table_new(nullptr, nullptr);
    add_ancestors(earlier, lineage->trunk, find_loaded(lineage->trunk, lineage->earlier));
    Search search = {lineage, merges, earlier, id_table_new(nullptr, nullptr), G_QUEUE_INIT};
    for (guint i = 0; i < branches->len; i++) {
        const Branch *branch = branches->pdata[i];
        own(&search, find(lineage, &branch->tip), branch);
    }
    for (const Node *node; (node = g_queue_pop_head(&search.waiting));) {
        const Branch *branch = g_hash_table_lookup(search.owners, &node->id);
        for (unsigned place = 0; place < git_commit_parentcount(node->commit); place++) {
            const Node *parent = find(lineage, git_commit_parent_id(node->commit, place));
            if (!g_hash_table_contains(merges, parent) ||
                (place == 0 && is_on_branch(merges, branch, node, parent)))
                own(&search, parent, branch);
        }
    }
    return search.owners;
}
