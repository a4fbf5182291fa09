#include "probes/sources/git/objects.h"

#include "probes/sources/git/pack.h"

/* A host that cannot leave trees out sends a whole checkout with every fetch, unless the history
 * that is asked for reaches a base. So there it pays to ask for plenty at once. */
constexpr int UNFILTERED_DEPTH = 100;

static Objects *objects_new(uint64_t max_size)
{
    Objects *objects = g_new0(Objects, 1);
    objects->max_size = max_size;
    objects->wanted = id_table_new(g_free, nullptr);
    objects->withheld = id_table_new(g_free, g_free);
    objects->lost = id_table_new(g_free, g_free);
    for (int kind = 0; kind < WANT_KINDS; kind++)
        objects->wants[kind].ids = g_array_new(FALSE, FALSE, sizeof(git_oid));
    return objects;
}

Objects *objects_new_remote(uint64_t max_size)
{
    Objects *objects = objects_new(max_size);
    objects->remote = true;
    return objects;
}

/* The objects are read apart from their repository. Within it, libgit2 would hide the parents of
 * a shallow clone's oldest commits, and so its history would seem whole. */
Objects *objects_new_local(git_repository *local, uint64_t max_size, GError **error)
{
    g_autoptr(Objects) objects = objects_new(max_size);
    if (git_repository_odb(&objects->database, local) == 0 &&
        git_repository_wrap_odb(&objects->repository, objects->database) == 0)
        return g_steal_pointer(&objects);
    library_fail("cannot open its objects", error);
    return nullptr;
}

void objects_free(Objects *objects)
{
    if (!objects)
        return;
    git_repository_free(objects->repository);
    git_odb_free(objects->database);
    for (int kind = 0; kind < WANT_KINDS; kind++)
        g_array_unref(objects->wants[kind].ids);
    g_hash_table_unref(objects->wanted);
    g_hash_table_unref(objects->withheld);
    g_hash_table_unref(objects->lost);
    g_free(objects->closed);
    g_free(objects);
}

bool objects_add_pack(Objects *objects, GBytes *pack, GError **error)
{
    library_start(objects->max_size);
    if ((!objects->database && git_odb_new(&objects->database) != 0) ||
        (!objects->repository &&
         git_repository_wrap_odb(&objects->repository, objects->database) != 0))
        return library_fail("cannot start libgit2", error);
    return pack_add(objects->database, pack, objects->max_size, error);
}

void objects_forget_wants(Objects *objects)
{
    g_hash_table_remove_all(objects->wanted);
    for (int kind = 0; kind < WANT_KINDS; kind++)
        objects->wants[kind] = (Wants){.ids = g_array_set_size(objects->wants[kind].ids, 0)};
}

void objects_mark_withheld(Objects *objects, const git_oid *id, const git_oid *base)
{
    g_hash_table_insert(objects->withheld, g_memdup2(id, sizeof *id),
                        g_memdup2(base, sizeof *base));
}

void objects_mark_lost(Objects *objects, const git_oid *id, const char *why)
{
    g_hash_table_insert(objects->lost, g_memdup2(id, sizeof *id), g_strdup(why));
}

bool objects_have(const Objects *objects, const git_oid *id)
{
    return objects->repository && git_odb_exists(objects->database, id) == 1;
}

bool objects_is_behind(const Objects *objects, const git_oid *id, const git_oid *base)
{
    const git_oid *behind = g_hash_table_lookup(objects->withheld, id);
    return behind && git_oid_equal(behind, base);
}

const char *objects_why_lost(const Objects *objects, const git_oid *id)
{
    return objects->remote ? g_hash_table_lookup(objects->lost, id)
                           : "an object is missing, as in a partial or damaged clone";
}

void attempt_clear(Attempt *attempt)
{
    g_clear_error(&attempt->error);
}

bool attempt_is_complete(const Attempt *attempt)
{
    return !attempt->waiting && !attempt->error;
}

void attempt_wait_if_useful(Attempt *attempt, const Attempt *part)
{
    attempt->waiting |= part->waiting && !part->error && !attempt->objects->closed;
}

static void want(Objects *objects, const git_oid *id, Asking asking)
{
    Wants *wants = &objects->wants[asking.kind];
    bool first = wants->ids->len == 0, filtered = objects->filter == FILTER_TREES;
    bool based = (!filtered || asking.kind == WANT_BRANCHES) && asking.base &&
                 !g_hash_table_contains(objects->withheld, id);
    wants->has_base = based && (first || wants->has_base);
    if (wants->has_base && (first || asking.base->time <= wants->base.time))
        wants->base = *asking.base;
    if (asking.depth)
        wants->depth = MAX(wants->depth, filtered ? asking.depth : asking.depth + UNFILTERED_DEPTH);
    if (g_hash_table_add(objects->wanted, g_memdup2(id, sizeof *id)))
        g_array_append_val(wants->ids, *id);
}

static bool attempt_need_commit(Attempt *attempt, const git_oid *id, Asking asking)
{
    if (attempt->error)
        return false;
    if (objects_have(attempt->objects, id))
        return true;
    const char *why = objects_why_lost(attempt->objects, id);
    if (why)
        return fail(&attempt->error, "%s", why);
    want(attempt->objects, id, asking);
    attempt->waiting = true;
    return false;
}

bool attempt_need_content(Attempt *attempt, const git_oid *id)
{
    return attempt_need_commit(attempt, id, (Asking){WANT_CONTENTS});
}

git_commit *attempt_commit(Attempt *attempt, const git_oid *id, Asking asking)
{
    git_commit *commit = nullptr;
    if (attempt_need_commit(attempt, id, asking) &&
        git_commit_lookup(&commit, attempt->objects->repository, id) != 0)
        library_fail("cannot read a commit", &attempt->error);
    return commit;
}

git_tree *attempt_tree(Attempt *attempt, const git_oid *id)
{
    git_tree *tree = nullptr;
    if (attempt_need_content(attempt, id) &&
        git_tree_lookup(&tree, attempt->objects->repository, id) != 0)
        library_fail("cannot read a folder", &attempt->error);
    return tree;
}
