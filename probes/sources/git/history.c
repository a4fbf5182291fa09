#include "probes/sources/git/history.h"

#include <string.h>

constexpr int MAX_COMMITS = 100000;
constexpr int MAX_DEPTH = 30000;
constexpr int MAX_GROWTH = 32;
constexpr int LONGEST_TEXT = 1000;       /* of a name, address or subject */
constexpr Time LAST_TIME = 253402300799; /* the end of the year 9999 */

static Time time_of(const git_signature *person)
{
    return CLAMP(person->when.time, 1, LAST_TIME);
}

Time committer_time(const git_commit *commit)
{
    return time_of(git_commit_committer(commit));
}

static char *valid_text(const char *text)
{
    return text ? g_utf8_make_valid(text, (gssize)strnlen(text, LONGEST_TEXT)) : g_strdup("");
}

static char *name_of(const git_signature *person)
{
    g_autofree char *name = valid_text(person->name), *email = valid_text(person->email);
    return g_strconcat(name, " <", email, ">", nullptr);
}

Commit commit_describe(git_commit *commit, const Branch *branch)
{
    Commit described = {
        .authored_at = time_of(git_commit_author(commit)),
        .committed_at = committer_time(commit),
        .tree = id_hash(git_commit_tree_id(commit)),
        .merge = git_commit_parentcount(commit) > 1,
        .author = name_of(git_commit_author(commit)),
        .committer = name_of(git_commit_committer(commit)),
        .subject = valid_text(git_commit_summary(commit)),
        .branch = valid_text(branch->name),
    };
    described.time =
        commit_is_by_one_person(&described) ? described.committed_at : described.authored_at;
    git_oid_tostr(described.id, sizeof described.id, git_commit_id(commit));
    return described;
}

static void node_free(Node *node)
{
    git_commit_free(node->commit);
    g_free(node);
}

void history_free(History *history)
{
    if (!history)
        return;
    g_hash_table_unref(history->by_id);
    g_ptr_array_unref(history->nodes);
    g_free(history);
}

const Node *history_find(const History *history, const git_oid *id)
{
    return g_hash_table_lookup(history->by_id, id);
}

static bool is_known(const Walk *walk, const git_oid *id)
{
    return walk->known && hash_set_has(walk->known, id_hash(id));
}

static bool is_behind_base(const Objects *objects, const Walk *walk, const git_oid *id)
{
    const Asking *asking = &walk->asking;
    return asking->kind == WANT_BRANCHES && asking->base &&
           objects_is_behind(objects, id, &asking->base->id);
}

/* How many more commits to ask for below `last`, if they come at the pace of those above it. */
static unsigned guess_depth(const Walk *walk, const Node *tip, const Node *last)
{
    if (last->stale)
        return walk->patience - last->stale;
    bool to_known = walk->known_time > walk->horizon && last->time >= walk->known_time;
    Seconds to_go = last->time - (to_known ? walk->known_time : walk->horizon);
    double levels = last->level + 1;
    double guess = levels * (double)to_go / (double)MAX(tip->time - last->time, 1);
    guess = CLAMP(guess * 1.05, levels / 4, levels * MAX_GROWTH);
    return (unsigned)MIN(guess, MAX_DEPTH) + (to_known ? 2 : walk->patience);
}

static Node *add_node(History *history, const git_oid *id, const Branch *branch, const Node *child)
{
    Node *node = g_new(Node, 1);
    *node =
        (Node){.id = *id, .branch = branch, .child = child, .level = child ? child->level + 1 : 0};
    g_ptr_array_add(history->nodes, node);
    g_hash_table_insert(history->by_id, &node->id, node);
    return node;
}

static bool load(Attempt *attempt, Node *node, Asking asking)
{
    node->commit = attempt_commit(attempt, &node->id, asking);
    node->time = node->commit ? committer_time(node->commit) : TIME_NONE;
    return node->commit != nullptr;
}

static void load_parent(Attempt *attempt, const Walk *walk, History *history, Node *node)
{
    const Objects *objects = attempt->objects;
    bool beyond_reach = !objects_have(objects, &node->id) &&
                        (walk->passive || objects_why_lost(objects, &node->id));
    if (beyond_reach || history->nodes->len > MAX_COMMITS) {
        history->gap = MAX(history->gap, node->child->time);
        return;
    }
    Asking asking = walk->asking;
    asking.depth = guess_depth(walk, history_find(history, &node->branch->tip), node->child);
    load(attempt, node, asking);
}

/* Returns the parent if its own parents are now to be visited: the first time, and again whenever
 * it is reached by a line with fewer old commits on it. */
static Node *visit(Attempt *attempt, const Walk *walk, History *history, const Node *child,
                   const git_oid *id)
{
    Node *node = g_hash_table_lookup(history->by_id, id);
    bool fresh = !node;
    if (fresh) {
        node = add_node(history, id, child->branch, child);
        if (!is_known(walk, id) && !is_behind_base(attempt->objects, walk, id))
            load_parent(attempt, walk, history, node);
    }
    unsigned stale = node->time < walk->horizon ? child->stale + 1 : 0;
    if (!node->commit || (!fresh && stale >= node->stale))
        return nullptr;
    node->stale = stale;
    return node;
}

/* By hand, since libgit2's own walk fails at the first parent that is absent. */
History *history_walk(Attempt *attempt, const Walk *walk)
{
    g_autoptr(History) history = g_new0(History, 1);
    history->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    history->by_id = id_table_new(nullptr, nullptr);
    GQueue queue = G_QUEUE_INIT;
    for (unsigned i = 0; i < walk->count; i++) {
        const Branch *branch = walk->branches[i];
        if (history_find(history, &branch->tip))
            continue;
        Node *tip = add_node(history, &branch->tip, branch, nullptr);
        if (is_behind_base(attempt->objects, walk, &tip->id) || !load(attempt, tip, walk->asking))
            continue;
        tip->stale = tip->time < walk->horizon;
        if (!is_known(walk, &tip->id))
            g_queue_push_tail(&queue, tip);
    }
    for (const Node *node; (node = g_queue_pop_head(&queue));) {
        history->passed_horizon |= node->stale >= walk->patience;
        unsigned parents = node->stale < walk->patience ? git_commit_parentcount(node->commit) : 0;
        for (unsigned i = 0; i < parents; i++) {
            const git_oid *id = git_commit_parent_id(node->commit, i);
            Node *parent = visit(attempt, walk, history, node, id);
            if (parent)
                g_queue_push_tail(&queue, parent);
        }
    }
    return attempt_is_complete(attempt) ? g_steal_pointer(&history) : nullptr;
}
