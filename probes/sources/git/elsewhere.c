#include "probes/sources/git/elsewhere.h"

#include "base/hash.h"
#include "base/text.h"
#include "probes/sources/git/history.h"

constexpr int MAX_BRANCHES = 100000;
/* Older tips explain no recent silence, and it takes more history to tell if they were merged. */
constexpr Seconds OLDEST_TIP = 14 * DAY;
/* New tips examined in one read; each costs a commit or, without filters, also its files. */
constexpr int MAX_TIPS = 500;
constexpr int MAX_UNFILTERED_TIPS = 5;

/* Returns the tips that are to be examined, and puts in `seen_after` those that need not be next
 * time. A first read cannot tell which are new, so it leaves none for later. */
static GPtrArray *new_branches(const GitTask *work, const HashList *seen, HashList *seen_after)
{
    guint most = work->repository->objects->filter == FILTER_TREES ? MAX_TIPS : MAX_UNFILTERED_TIPS;
    g_autoptr(GHashTable) old = hash_set_new();
    hash_set_add_all(old, seen);

    GArray *branches = work->repository->refs.branches;
    GPtrArray *fresh = g_ptr_array_new();
    for (guint i = 0; i < branches->len; i++) {
        Branch *branch = &g_array_index(branches, Branch, i);
        uint64_t tip = id_hash(&branch->tip);
        if (task_watches(work, branch) ||
            (work->first && git_oid_equal(&branch->tip, &work->first->tip)))
            continue;
        bool is_new = !hash_set_has(old, tip), has_room = fresh->len < most;
        if (is_new && has_room)
            g_ptr_array_add(fresh, branch);
        if (!is_new || has_room || work->task->first)
            hash_list_add(seen_after, tip);
    }
    return fresh;
}

typedef struct {
    const Branch *branch;
    Sighting sighting;
} Hint;

static void hint_clear(Hint *hint)
{
    sighting_clear(&hint->sighting);
}

static void consider(const GitTask *work, Attempt *attempt, const Branch *branch, GArray *hints)
{
    const Objects *objects = attempt->objects;
    if (!objects_have(objects, &branch->tip) &&
        (objects_why_lost(objects, &branch->tip) ||
         g_hash_table_contains(objects->withheld, &branch->tip)))
        return;
    Base first = {.id = work->first ? work->first->tip : (git_oid){{}}};
    g_autoptr(git_commit) tip = attempt_commit(
        attempt, &branch->tip, (Asking){WANT_HINTS, 1, work->first ? &first : nullptr});
    if (!tip || committer_time(tip) < MAX(work->task->horizon, work->task->now - OLDEST_TIP))
        return;

    g_auto(Commit) commit = commit_describe(tip, branch);
    Hint hint = {branch};
    if (commit_counts(work->options, &commit, nullptr) &&
        commit_sighting(work->task->probe, &commit, &hint.sighting, nullptr))
        g_array_append_val(hints, hint);
}

/* Walks the first branch back to the oldest hint, to leave out those that it has merged. */
static void add_unmerged(const GitTask *work, Attempt *attempt, GArray *hints)
{
    Walk walk = {
        .branches = &work->first,
        .count = 1,
        .horizon = NEVER,
        .patience = 2,
        .asking = {WANT_HINTS, 4},
        .passive = attempt->objects->filter != FILTER_TREES,
    };
    for (guint i = 0; i < hints->len; i++)
        walk.horizon = MIN(walk.horizon, g_array_index(hints, Hint, i).sighting.time);
    /* Without filters the server has said so already, by withholding them. */
    bool told =
        !work->first || (walk.passive && !objects_have(attempt->objects, &work->first->tip));
    g_autoptr(History) history = told ? nullptr : history_walk(attempt, &walk);

    for (guint i = 0; (told || history) && i < hints->len; i++) {
        Hint *hint = &g_array_index(hints, Hint, i);
        if (history && history_find(history, &hint->branch->tip))
            continue;
        hint->sighting.flags |= SIGHTING_ELSEWHERE;
        hint->sighting.file = text_excerpt(hint->branch->name, -1, EXCERPT_LENGTH);
        /* The commit must still count as new if it is merged later. */
        hint->sighting.key = hash_text(hint->sighting.key, hint->branch->name);
        g_array_append_val(work->task->reading->sightings, hint->sighting);
        hint->sighting = (Sighting){};
    }
}

void elsewhere_look(const GitTask *work, Attempt *attempt, HashList *seen)
{
    if (work->repository->refs.branches->len > MAX_BRANCHES)
        return;

    g_auto(Attempt) optional = {attempt->objects};
    g_autoptr(HashList) seen_after = hash_list_new();
    g_autoptr(GPtrArray) fresh = new_branches(work, seen, seen_after);
    g_autoptr(GArray) hints = g_array_new(FALSE, FALSE, sizeof(Hint));
    g_array_set_clear_func(hints, (GDestroyNotify)hint_clear);
    for (guint i = 0; i < fresh->len; i++)
        consider(work, &optional, fresh->pdata[i], hints);
    if (hints->len && attempt_is_complete(&optional))
        add_unmerged(work, &optional, hints);

    attempt_wait_if_useful(attempt, &optional);
    if (!attempt->waiting)
        g_array_append_vals(g_array_set_size(seen, 0), seen_after->data, seen_after->len);
}
