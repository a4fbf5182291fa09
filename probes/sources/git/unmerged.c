/* A commit is a branch's squash if it is newer, someone else committed it, and it has the branch's
 * tree, or most of its tip's changes, or came as the branch was deleted. Subjects prove nothing: an
 * agent may use one every day, and a forge puts the request's title in its place. */
#include "probes/sources/git/unmerged.h"

#include "base/hash.h"
#include "probes/sources/git/changes.h"

constexpr int REMEMBERED = 50;
constexpr int MOST_COMPARED = 500; /* of the commits, and of the branches */
#define TIP_FORMAT "(@ayxttt)"

typedef struct {
    git_oid id;
    Time time;
    uint64_t branch, tree, committer; /* hashes */
    bool merged, deleted;
    bool is_former;    /* the branch has moved on, perhaps after it was squashed */
    HashList *changes; /* once they are looked up */
} Tip;

struct Unmerged {
    GHashTable *tips;  /* by `branch` */
    GPtrArray *former; /* kept for one read only */
};

static void tip_free(Tip *tip)
{
    g_clear_pointer(&tip->changes, g_array_unref);
    g_free(tip);
}

static void add_former(Unmerged *unmerged, Tip *tip)
{
    tip->is_former = true;
    g_ptr_array_add(unmerged->former, tip);
}

static void add_tip(Unmerged *unmerged, const Tip *tip)
{
    Tip *copy = g_memdup2(tip, sizeof *tip);
    void *last;
    if (g_hash_table_steal_extended(unmerged->tips, &tip->branch, nullptr, &last))
        add_former(unmerged, last);
    g_hash_table_insert(unmerged->tips, &copy->branch, copy);
}

Unmerged *unmerged_unpack(GVariant *packed)
{
    Unmerged *unmerged = g_new(Unmerged, 1);
    unmerged->tips =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, (GDestroyNotify)tip_free);
    unmerged->former = g_ptr_array_new_with_free_func((GDestroyNotify)tip_free);
    for (gsize i = 0; packed && i < g_variant_n_children(packed); i++) {
        g_autoptr(GVariant) id = nullptr;
        Tip tip = {};
        g_variant_get_child(packed, i, TIP_FORMAT, &id, &tip.time, &tip.branch, &tip.tree,
                            &tip.committer);
        tip.id = id_unpack(id);
        add_tip(unmerged, &tip);
    }
    return unmerged;
}

void unmerged_free(Unmerged *unmerged)
{
    if (!unmerged)
        return;
    g_hash_table_unref(unmerged->tips);
    g_ptr_array_unref(unmerged->former);
    g_free(unmerged);
}

static int newest_first(const void *a, const void *b)
{
    const Tip *first = *(Tip *const *)a, *second = *(Tip *const *)b;
    return first->time != second->time ? COMPARE(second->time, first->time)
                                       : COMPARE(first->branch, second->branch);
}

static GPtrArray *newest_tips(Unmerged *unmerged, guint most)
{
    GPtrArray *tips = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, unmerged->tips);
    for (void *tip; g_hash_table_iter_next(&all, nullptr, &tip);)
        g_ptr_array_add(tips, tip);
    g_ptr_array_sort(tips, newest_first);
    g_ptr_array_set_size(tips, (int)MIN(tips->len, most));
    return tips;
}

GVariant *unmerged_pack(Unmerged *unmerged)
{
    g_autoptr(GPtrArray) tips = newest_tips(unmerged, REMEMBERED);
    GVariantBuilder packed = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(UNMERGED_TYPE));
    for (guint i = 0; i < tips->len; i++) {
        const Tip *tip = tips->pdata[i];
        g_variant_builder_add(&packed, TIP_FORMAT, id_pack(&tip->id), tip->time, tip->branch,
                              tip->tree, tip->committer);
    }
    return g_variant_builder_end(&packed);
}

void unmerged_note(Unmerged *unmerged, const Node *node, bool has_new_run)
{
    uint64_t branch = hash_text(0, node->branch->name);
    if (!has_new_run && !g_hash_table_contains(unmerged->tips, &branch))
        return;
    g_auto(Commit) commit = commit_describe(node->commit, node->branch);
    Tip tip = {node->id, node->time, branch, commit.tree, hash_text(0, commit.committer)};
    if (!node->child)
        add_tip(unmerged, &tip);
    else if (unmerged->former->len < MOST_COMPARED)
        add_former(unmerged, g_memdup2(&tip, sizeof tip));
}

static HashList *hash_changes(Attempt *attempt, const git_commit *commit)
{
    bool cut;
    g_autoptr(GArray) changes = commit ? changes_list(attempt, commit, &cut) : nullptr;
    HashList *hashes = hash_list_new();
    for (guint i = 0; changes && i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        hash_list_add(hashes, hash_text(id_hash(&change->id), change->path));
    }
    return hashes;
}

/* A commit of the first branch that is being held against the tips. */
typedef struct {
    const Node *node;
    Commit commit;
    uint64_t committer;
    GHashTable *changes; /* once they are looked up */
} Candidate;

static bool has_its_tree(Attempt *, Candidate *candidate, Tip *tip)
{
    return candidate->commit.tree == tip->tree;
}

static bool has_its_changes(Attempt *attempt, Candidate *candidate, Tip *tip)
{
    if (tip->deleted)
        return false;
    if (!tip->changes) {
        g_auto(Attempt) own = {attempt->objects};
        g_autoptr(git_commit) commit = attempt_commit(&own, &tip->id, (Asking){WANT_HINTS, 2});
        attempt_wait_if_useful(attempt, &own);
        tip->changes = hash_changes(attempt, commit);
    }
    if (!candidate->changes) {
        g_autoptr(HashList) changes = hash_changes(attempt, candidate->node->commit);
        hash_set_add_all(candidate->changes = hash_set_new(), changes);
    }
    guint shared = 0;
    for (guint i = 0; i < tip->changes->len; i++)
        shared += hash_set_has(candidate->changes, g_array_index(tip->changes, uint64_t, i));
    return 2 * shared > tip->changes->len;
}

static bool came_as_it_went(Attempt *, Candidate *, Tip *tip)
{
    return tip->deleted;
}

static bool may_be_squash(const Candidate *candidate, const Tip *tip)
{
    return !tip->merged && !candidate->commit.merge && candidate->node->time >= tip->time &&
           (candidate->committer != tip->committer || !commit_is_by_one_person(&candidate->commit));
}

static bool claim_tip(Attempt *attempt, const Node *node, const GPtrArray *tips)
{
    static bool (*const proofs[])(Attempt *, Candidate *, Tip *) = {
        has_its_tree,
        came_as_it_went,
        has_its_changes,
    };
    Candidate candidate = {node, commit_describe(node->commit, node->branch)};
    candidate.committer = hash_text(0, candidate.commit.committer);
    bool found = false;
    for (size_t proof = 0; !found && proof < G_N_ELEMENTS(proofs); proof++) {
        for (guint i = 0; !found && i < tips->len; i++) {
            Tip *tip = tips->pdata[i];
            found = may_be_squash(&candidate, tip) && proofs[proof](attempt, &candidate, tip);
            tip->merged |= found;
        }
    }
    commit_clear(&candidate.commit);
    g_clear_pointer(&candidate.changes, g_hash_table_unref);
    return found;
}

static gboolean is_over(void *, void *tip, void *)
{
    return ((Tip *)tip)->merged || ((Tip *)tip)->deleted;
}

GHashTable *unmerged_find_squashes(Unmerged *unmerged, Attempt *attempt, const Refs *refs,
                                   const History *first, const GPtrArray *candidates)
{
    g_autoptr(GPtrArray) tips = newest_tips(unmerged, MOST_COMPARED);
    g_ptr_array_extend(tips, unmerged->former, nullptr, nullptr);
    g_autoptr(GHashTable) listed = hash_set_new();
    for (guint i = 0; tips->len && i < refs->branches->len; i++)
        hash_set_add(listed, hash_text(0, g_array_index(refs->branches, Branch, i).name));
    for (guint i = 0; i < tips->len; i++) {
        Tip *tip = tips->pdata[i];
        tip->merged = first && history_find(first, &tip->id);
        tip->deleted = !tip->is_former && !hash_set_has(listed, tip->branch);
    }

    GHashTable *squashes = g_hash_table_new(nullptr, nullptr);
    for (guint i = candidates->len - MIN(candidates->len, MOST_COMPARED);
         tips->len && i < candidates->len; i++)
        if (claim_tip(attempt, candidates->pdata[i], tips))
            g_hash_table_add(squashes, candidates->pdata[i]);
    g_hash_table_foreach_remove(unmerged->tips, is_over, nullptr);
    return squashes;
}
