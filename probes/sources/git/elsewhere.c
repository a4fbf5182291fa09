#include "probes/sources/git/elsewhere.h"

#include "base/hash.h"
#include "base/text.h"
#include "probes/sources/git/history.h"

#define MAX_BRANCHES 5000
/* Older tips explain no recent silence, and it takes more history to tell if they were merged. */
#define OLDEST_TIP (14 * DAY)
/* New tips examined in one read; each costs a commit or, without filters, also its files. */
#define MAX_TIPS 500
#define MAX_UNFILTERED_TIPS 5

static int by_value(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return COMPARE(first, second);
}

static GBytes *encode_tips(const GArray *branches, const git_oid *watched)
{
    GByteArray *tips = g_byte_array_new();
    for (guint i = 0; i < branches->len; i++) {
        const git_oid *tip = &g_array_index(branches, Branch, i).tip;
        if (!git_oid_equal(tip, watched))
            cursor_put_number(tips, id_hash(tip));
    }
    return g_byte_array_free_to_bytes(tips);
}

static GPtrArray *new_branches(const GitTask *work, GBytes *seen, guint most)
{
    g_autoptr(GArray) old = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    CursorReader reader = {seen};
    for (uint64_t tip; tip = cursor_get_number(&reader), !reader.broken;)
        g_array_append_val(old, tip);
    g_array_sort(old, by_value);

    GArray *branches = work->repository->refs.branches;
    GPtrArray *fresh = g_ptr_array_new();
    for (guint i = 0; i < branches->len && fresh->len < most; i++) {
        Branch *branch = &g_array_index(branches, Branch, i);
        uint64_t tip = id_hash(&branch->tip);
        if (!git_oid_equal(&branch->tip, work->tip) &&
            !g_array_binary_search(old, &tip, by_value, NULL))
            g_ptr_array_add(fresh, branch);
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
    Base watched = {*work->tip};
    g_autoptr(git_commit) tip =
        attempt_commit(attempt, &branch->tip, (Asking){WANT_HINTS, 1, &watched});
    if (!tip || commit_time(tip) < MAX(work->task->horizon, work->task->now - OLDEST_TIP))
        return;

    g_auto(Commit) commit = commit_describe(tip);
    if (commit_counts(work->options, &commit, NULL)) {
        Hint hint = {branch, commit_sighting(work->options, &commit, NULL)};
        g_array_append_val(hints, hint);
    }
}

/* Walks the watched branch back to the oldest hint, to leave out those that it has merged. */
static void add_unmerged(const GitTask *work, Attempt *attempt, GArray *hints)
{
    Walk walk = {
        .tip = *work->tip,
        .horizon = NEVER,
        .patience = 2,
        .asking = {WANT_HINTS, 4},
        .passive = attempt->objects->filter != FILTER_TREES,
    };
    for (guint i = 0; i < hints->len; i++)
        walk.horizon = MIN(walk.horizon, g_array_index(hints, Hint, i).sighting.time);
    /* Without filters the server has said so already, by withholding them. */
    bool told = walk.passive && !objects_have(attempt->objects, work->tip);
    g_autoptr(History) history = told ? NULL : history_walk(attempt, &walk);

    for (guint i = 0; (told || history) && i < hints->len; i++) {
        Hint *hint = &g_array_index(hints, Hint, i);
        if (history && history_find(history, &hint->branch->tip))
            continue;
        hint->sighting.flags |= SIGHTING_ELSEWHERE;
        hint->sighting.file = text_excerpt(hint->branch->name, -1, EXCERPT_LENGTH);
        /* The commit must still count as new if it is merged later. */
        hint->sighting.key = hash_text(hint->sighting.key, hint->branch->name);
        g_array_append_val(work->task->reading->sightings, hint->sighting);
        hint->sighting = (Sighting){0};
    }
}

GBytes *elsewhere_look(const GitTask *work, Attempt *attempt, GBytes *seen)
{
    const GArray *branches = work->repository->refs.branches;
    if (branches->len > MAX_BRANCHES)
        return g_bytes_new(NULL, 0);

    g_auto(Attempt) optional = {attempt->objects};
    bool filtered = attempt->objects->filter == FILTER_TREES;
    g_autoptr(GPtrArray) fresh =
        new_branches(work, seen, filtered ? MAX_TIPS : MAX_UNFILTERED_TIPS);
    g_autoptr(GArray) hints = g_array_new(FALSE, FALSE, sizeof(Hint));
    g_array_set_clear_func(hints, (GDestroyNotify)hint_clear);
    for (guint i = 0; i < fresh->len; i++)
        consider(work, &optional, fresh->pdata[i], hints);
    if (hints->len && attempt_is_complete(&optional))
        add_unmerged(work, &optional, hints);

    attempt->waiting = optional.waiting && !optional.error && !attempt->objects->closed;
    return attempt->waiting ? NULL : encode_tips(branches, work->tip);
}
