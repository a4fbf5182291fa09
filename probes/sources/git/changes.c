#include "probes/sources/git/changes.h"

#include "probes/sources/git/trees.h"

constexpr int MOST_CHANGES = 40;
constexpr int MOST_FOLDERS = 16;
constexpr int MOST_LEVELS = 5; /* each costs a request */

typedef struct {
    char *path; /* empty, or ending in a slash */
    Entry before, after;
    unsigned level;
} Folder;

typedef struct {
    GArray *changes;
    Folder folders[MOST_FOLDERS];
    unsigned folder_count;
    bool cut;
} Comparison;

static void change_clear(Change *change)
{
    g_free(change->path);
}

static void add_difference(Comparison *comparison, const Folder *folder, const git_tree_entry *old,
                           const git_tree_entry *new)
{
    Entry before = entry_of(old), after = entry_of(new);
    if (entries_equal(before, after))
        return;
    comparison->cut |= comparison->changes->len == MOST_CHANGES;
    if (comparison->cut)
        return;
    bool is_folder = entry_is_folder(before) || entry_is_folder(after);
    char *path = g_strconcat(folder->path, git_tree_entry_name(new ? new : old),
                             is_folder ? "/" : "", nullptr);
    if (is_folder && comparison->folder_count < MOST_FOLDERS && folder->level + 1 < MOST_LEVELS)
        comparison->folders[comparison->folder_count++] =
            (Folder){path, before, after, folder->level + 1};
    else
        g_array_append_vals(comparison->changes, &(Change){path, after.id}, 1);
}

/* Entries are sorted, with a file and a folder of one name apart. */
static void compare_folder(Attempt *attempt, Comparison *comparison, const Folder *folder)
{
    g_autoptr(git_tree) before = entry_open(attempt, folder->before);
    g_autoptr(git_tree) after = entry_open(attempt, folder->after);
    if ((entry_is_folder(folder->before) && !before) || (entry_is_folder(folder->after) && !after))
        return;
    for (size_t i = 0, j = 0; !comparison->cut;) {
        const git_tree_entry *old = before ? git_tree_entry_byindex(before, i) : nullptr;
        const git_tree_entry *new = after ? git_tree_entry_byindex(after, j) : nullptr;
        if (!old && !new)
            break;
        int order = !old ? 1 : !new ? -1 : git_tree_entry_cmp(old, new);
        add_difference(comparison, folder, order <= 0 ? old : nullptr, order >= 0 ? new : nullptr);
        i += order <= 0;
        j += order >= 0;
    }
}

GArray *changes_list(Attempt *attempt, const git_commit *commit, bool *cut)
{
    g_auto(Attempt) own = {attempt->objects};
    unsigned parents = git_commit_parentcount(commit);
    g_autoptr(git_commit) parent =
        parents == 1
            ? attempt_commit(&own, git_commit_parent_id(commit, 0), (Asking){WANT_HINTS, 1})
            : nullptr;
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(changes, (GDestroyNotify)change_clear);

    Comparison comparison = {changes};
    if (parent || !parents)
        comparison.folders[comparison.folder_count++] = (Folder){
            g_strdup(""), parent ? entry_root(parent) : (Entry){.mode = 0}, entry_root(commit)};
    for (unsigned i = 0; i < comparison.folder_count; i++) {
        if (!comparison.cut)
            compare_folder(&own, &comparison, &comparison.folders[i]);
        g_free(comparison.folders[i].path);
    }
    *cut = comparison.cut;
    attempt_wait_if_useful(attempt, &own);
    return attempt_is_complete(&own) ? g_steal_pointer(&changes) : nullptr;
}
