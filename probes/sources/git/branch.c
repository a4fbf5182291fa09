/* The git probe: what is new on its first branch, and then on the further ones. */
#include "probes/sources/git/elsewhere.h"
#include "probes/sources/git/lineage.h"
#include "probes/sources/git/sample.h"
#include "probes/sources/git/sightings.h"
#include "probes/sources/git/stop_file.h"

/* A merged branch seldom forks from further back than this. If it does, old commits are reread. */
constexpr int REMEMBERED_COMMITS = 200;
constexpr int FIRST_DEPTH = 32;
constexpr int NEXT_DEPTH = 2;
constexpr int FIRST_PATIENCE = 16;
/* Between two reads only a force-push leads past the horizon, so more patience costs little. */
constexpr int NEXT_PATIENCE = 200;
/* There may be thousands of further branches, most of them old. */
constexpr int FURTHER_PATIENCE = 2;

#define NOTE "(ayayayxbatatatat" UNMERGED_TYPE ")"
#define NOTE_FORMAT "(@ay@ay@ayxb@at@at@at@at@" UNMERGED_TYPE ")"

/* What is kept from one read to the next. The lists hold id_hash() of commits. */
typedef struct {
    git_oid tip;   /* of the first branch; zero if no commit has been read */
    git_oid trunk; /* the tip of the default branch, if that is not watched */
    Base base;     /* with the tip's time, but see remember_first() */
    bool stopped;
    HashList *recent, *recent_further; /* newest first */
    HashList *further_tips, *unwatched_tips;
    GVariant *unmerged;
} Memory;

typedef struct {
    Memory memory;
    History *first, *further; /* each is NULL until it is walked, and if there is nothing new */
    bool inherited_marked, commits_done;
    GArray *described; /* for a sample */
} BranchRead;

static Memory memory_unpack(const GitTask *work)
{
    g_autoptr(GVariant) note = note_unpack(work, NOTE), tip = nullptr, trunk = nullptr,
                        base = nullptr;
    g_autoptr(GVariant) recent = nullptr, recent_further = nullptr, further = nullptr,
                        unwatched = nullptr;
    GVariant *unmerged;
    gboolean stopped;
    Time time;
    g_variant_get(note, NOTE_FORMAT, &tip, &trunk, &base, &time, &stopped, &recent, &recent_further,
                  &further, &unwatched, &unmerged);
    return (Memory){
        .tip = id_unpack(tip),
        .trunk = id_unpack(trunk),
        .base = {id_unpack(base), time},
        .stopped = stopped,
        .recent = hash_list_unpack(recent),
        .recent_further = hash_list_unpack(recent_further),
        .further_tips = hash_list_unpack(further),
        .unwatched_tips = hash_list_unpack(unwatched),
        .unmerged = unmerged,
    };
}

static GBytes *memory_pack(const GitTask *work, const Memory *memory)
{
    return note_pack(
        work, g_variant_new(NOTE_FORMAT, id_pack(&memory->tip), id_pack(&memory->trunk),
                            id_pack(&memory->base.id), memory->base.time, (gboolean)memory->stopped,
                            hash_list_pack(memory->recent), hash_list_pack(memory->recent_further),
                            hash_list_pack(memory->further_tips),
                            hash_list_pack(memory->unwatched_tips), memory->unmerged));
}

static void branch_read_free(BranchRead *read)
{
    history_free(read->first);
    history_free(read->further);
    g_array_unref(read->described);
    g_array_unref(read->memory.recent);
    g_array_unref(read->memory.recent_further);
    g_array_unref(read->memory.further_tips);
    g_array_unref(read->memory.unwatched_tips);
    g_variant_unref(read->memory.unmerged);
    g_free(read);
}

static BranchRead *branch_read_new(const GitTask *work)
{
    BranchRead *read = g_new0(BranchRead, 1);
    read->memory = memory_unpack(work);
    read->described = g_array_new(FALSE, FALSE, sizeof(Commit));
    g_array_set_clear_func(read->described, (GDestroyNotify)commit_clear);
    return read;
}

static History *walk_first(const GitTask *work, Attempt *attempt, const Memory *memory)
{
    if (!work->first || git_oid_equal(&work->first->tip, &memory->tip))
        return nullptr;
    bool is_new = git_oid_is_zero(&memory->tip);
    g_autoptr(GHashTable) known = hash_set_new();
    hash_set_add_all(known, memory->recent);
    Walk walk = {
        .branches = &work->first,
        .count = 1,
        .horizon = work->task->horizon,
        .patience = is_new ? FIRST_PATIENCE : NEXT_PATIENCE,
        .known = known,
        .known_time = memory->base.time,
        .asking = is_new ? (Asking){WANT_HISTORY, FIRST_DEPTH}
                         : (Asking){WANT_HISTORY, NEXT_DEPTH, &memory->base},
    };
    return history_walk(attempt, &walk);
}

static GPtrArray *further_branches(const GitTask *work)
{
    const GArray *all = work->repository->refs.branches;
    GPtrArray *branches = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const Branch *branch = &g_array_index(all, Branch, i);
        if (task_watches(work, branch) &&
            !(work->first && git_oid_equal(&branch->tip, &work->first->tip)))
            g_ptr_array_add(branches, (void *)branch);
    }
    return branches;
}

static History *walk_further(const GitTask *work, Attempt *attempt, const BranchRead *read,
                             const GPtrArray *branches)
{
    const Memory *memory = &read->memory;
    g_autoptr(GHashTable) known = hash_set_new();
    hash_set_add_all(known, memory->recent);
    hash_set_add_all(known, memory->recent_further);
    hash_set_add_all(known, memory->further_tips);
    for (guint i = 0; read->first && i < read->first->nodes->len; i++)
        hash_set_add(known, id_hash(&((Node *)read->first->nodes->pdata[i])->id));

    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    for (guint i = 0; i < branches->len; i++)
        if (!hash_set_has(known, id_hash(&((Branch *)branches->pdata[i])->tip)))
            g_ptr_array_add(moved, branches->pdata[i]);
    Base base = {.id = work->first ? work->first->tip : (git_oid){{}}};
    Walk walk = {
        .branches = (const Branch *const *)moved->pdata,
        .count = moved->len,
        .horizon = work->task->horizon,
        .patience = FURTHER_PATIENCE,
        .known = known,
        .asking = {WANT_BRANCHES, NEXT_DEPTH, work->first ? &base : nullptr},
    };
    return moved->len ? history_walk(attempt, &walk) : nullptr;
}

/* Walks the default branch back to the oldest of the further branches' new commits. */
static bool mark_inherited(const GitTask *work, Attempt *attempt, const Branch *trunk,
                           BranchRead *read, const GPtrArray *branches)
{
    GPtrArray *nodes = read->further->nodes;
    Base oldest = {.time = NEVER};
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        if (node->commit && node->time <= oldest.time)
            oldest = (Base){node->id, node->time};
    }
    if (oldest.time == NEVER)
        return true;
    Walk walk = {
        .branches = &trunk,
        .count = 1,
        .horizon = MAX(oldest.time, work->task->horizon),
        .patience = FIRST_PATIENCE,
        .asking = {WANT_HISTORY, FIRST_DEPTH, &oldest},
    };
    g_autoptr(History) history = history_walk(attempt, &walk);
    if (!history)
        return false;
    if (history->gap > walk.horizon)
        read->further->gap = MAX(read->further->gap, history->gap);
    Lineage lineage = {history, read->further, &read->memory.trunk, work->task->now};
    g_autoptr(GHashTable) owners = lineage_find_owners(&lineage, branches);
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        node->inherited = !g_hash_table_contains(owners, &node->id);
    }
    return true;
}

static void remember_commits(HashList *recent, const History *history)
{
    for (guint i = history ? MIN(history->nodes->len, REMEMBERED_COMMITS) : 0; i--;) {
        const Node *node = history->nodes->pdata[i];
        uint64_t id = id_hash(&node->id);
        if (node->commit)
            g_array_prepend_val(recent, id);
    }
    g_array_set_size(recent, MIN(recent->len, REMEMBERED_COMMITS));
}

static void remember_first(const GitTask *work, const History *history, Memory *memory)
{
    const Node *tip = history->nodes->pdata[0];
    const git_oid *parent = git_commit_parent_id(tip->commit, 0);
    memory->tip = tip->id;
    /* `paths` will compare the next commit with this one, which must then be sent again. */
    memory->base =
        (Base){work->options->paths && parent ? *parent : tip->id, MIN(tip->time, work->task->now)};
    remember_commits(memory->recent, history);
}

static void remember_further(const GPtrArray *branches, const History *history, Memory *memory)
{
    remember_commits(memory->recent_further, history);
    g_array_set_size(memory->further_tips, 0);
    for (guint i = 0; i < branches->len; i++)
        hash_list_add(memory->further_tips, id_hash(&((Branch *)branches->pdata[i])->tip));
}

static void state_coverage(const GitTask *work, const History *first, const History *further)
{
    const Task *task = work->task;
    Time gap = MAX(first ? first->gap : TIME_NONE, further ? further->gap : TIME_NONE);
    if (gap > task->horizon)
        task->reading->covers_from = MIN(gap, work->repository->covers_until);
    else if (task->first || (first && first->passed_horizon))
        task->reading->covers_from = MAX(task->horizon, 1);
    task->reading->changed = true;
}

static bool read_commits(const GitTask *work, Attempt *attempt, BranchRead *read)
{
    Memory *memory = &read->memory;
    g_autoptr(GPtrArray) branches = further_branches(work);
    if (!read->first)
        read->first = walk_first(work, attempt, memory);
    if (!read->further && branches->len && attempt_is_complete(attempt))
        read->further = walk_further(work, attempt, read, branches);
    const Branch *trunk = task_unwatched_trunk(work);
    if (trunk && read->further && !read->inherited_marked)
        read->inherited_marked = mark_inherited(work, attempt, trunk, read, branches);
    if (!attempt_is_complete(attempt))
        return false;
    if (work->task->sample) {
        sample_take(work, attempt, read->first, read->further, read->described);
        return false;
    }

    g_autoptr(Unmerged) unmerged = unmerged_unpack(memory->unmerged);
    sightings_find(work, attempt, read->first, read->further, unmerged);
    bool stopped = memory->stopped;
    if (read->first && work->options->stop_file)
        stopped = stop_file_follow(work, attempt, read->first,
                                   (Base){memory->tip, memory->base.time}, stopped);
    if (!attempt_is_complete(attempt))
        return false;

    if (read->first || read->further)
        state_coverage(work, read->first, read->further);
    if (read->first)
        remember_first(work, read->first, memory);
    remember_further(branches, read->further, memory);
    memory->trunk = trunk ? trunk->tip : (git_oid){{}};
    memory->stopped = stopped;
    g_variant_unref(memory->unmerged);
    memory->unmerged = g_variant_ref_sink(unmerged_pack(unmerged));
    return true;
}

void branch_attempt(GitTask *work, Attempt *attempt)
{
    if (!work->state) {
        work->state = branch_read_new(work);
        work->free_state = (GDestroyNotify)branch_read_free;
    }
    BranchRead *read = work->state;
    if (!read->commits_done && !(read->commits_done = read_commits(work, attempt, read)))
        return;
    if (task_wants_hints(work->task))
        elsewhere_look(work, attempt, read->memory.unwatched_tips);
    if (attempt->waiting)
        return;
    g_autoptr(GBytes) note = memory_pack(work, &read->memory);
    work->task->reading->covers_until = work->repository->covers_until;
    task_finish(work->task, note, nullptr);
}
