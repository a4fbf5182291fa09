#include "probes/sources/git/trees.h"

#include <string.h>

#include "probes/sources/glob.h"

constexpr int LISTED_FOLDERS = 4000;
constexpr int LISTED_LEVELS = 8;
constexpr int LISTED_FILES = 100000;

Entry entry_of(const git_tree_entry *entry)
{
    return entry ? (Entry){*git_tree_entry_id(entry), git_tree_entry_filemode(entry)} : (Entry){};
}

Entry entry_root(const git_commit *commit)
{
    return (Entry){*git_commit_tree_id(commit), GIT_FILEMODE_TREE};
}

bool entry_is_folder(Entry entry)
{
    return entry.mode == GIT_FILEMODE_TREE;
}

bool entries_equal(Entry a, Entry b)
{
    return a.mode == b.mode && git_oid_equal(&a.id, &b.id);
}

git_tree *entry_open(Attempt *attempt, Entry folder)
{
    return entry_is_folder(folder) ? attempt_tree(attempt, &folder.id) : nullptr;
}

static Entry child_of(const git_tree *tree, const char *name)
{
    return entry_of(tree ? git_tree_entry_byname(tree, name) : nullptr);
}

Entry entry_child(Attempt *attempt, Entry folder, const char *name)
{
    g_autoptr(git_tree) tree = entry_open(attempt, folder);
    return child_of(tree, name);
}

/* Compares each of `tree`'s matching entries with its like in `other`; or only those with none. */
static bool any_differs(Attempt *attempt, const git_tree *tree, const git_tree *other,
                        char *const *parts, bool only_unpaired)
{
    for (size_t i = 0; tree && i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        if (!glob_name_matches(*parts, git_tree_entry_name(entry)))
            continue;
        Entry like = child_of(other, git_tree_entry_name(entry));
        if (!(only_unpaired && like.mode) &&
            entries_differ(attempt, entry_of(entry), like, parts + 1))
            return true;
    }
    return false;
}

bool entries_differ(Attempt *attempt, Entry a, Entry b, char *const *parts)
{
    if (entries_equal(a, b))
        return false;
    /* A last part of only stars matches whatever differs, so the folders need not be fetched. */
    if (!*parts ||
        (!parts[1] && !(*parts)[strspn(*parts, "*")] && (entry_is_folder(a) || entry_is_folder(b))))
        return true;

    g_autoptr(git_tree) first = entry_open(attempt, a);
    g_autoptr(git_tree) second = entry_open(attempt, b);
    if ((entry_is_folder(a) && !first) || (entry_is_folder(b) && !second))
        return false;
    return any_differs(attempt, first, second, parts, false) ||
           any_differs(attempt, second, first, parts, true);
}

typedef struct {
    Entry entry;
    char *path; /* empty, or ending in a slash */
    unsigned level;
} Folder;

static void folder_clear(Folder *folder)
{
    g_free(folder->path);
}

GPtrArray *entry_list_files(Attempt *attempt, Entry root)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) folders = g_array_new(FALSE, FALSE, sizeof(Folder));
    g_array_set_clear_func(folders, (GDestroyNotify)folder_clear);
    g_array_append_vals(folders, &(Folder){root, g_strdup("")}, 1);

    for (guint next = 0; next < folders->len; next++) {
        Folder folder = g_array_index(folders, Folder, next);
        g_autoptr(git_tree) tree = entry_open(attempt, folder.entry);
        for (size_t i = 0; tree && i < git_tree_entrycount(tree); i++) {
            const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
            const char *name = git_tree_entry_name(entry);
            Folder inner = {entry_of(entry), nullptr, folder.level + 1};
            if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB && paths->len < LISTED_FILES) {
                g_ptr_array_add(paths, g_strconcat(folder.path, name, nullptr));
            } else if (entry_is_folder(inner.entry) && folders->len < LISTED_FOLDERS &&
                       inner.level < LISTED_LEVELS) {
                inner.path = g_strconcat(folder.path, name, "/", nullptr);
                g_array_append_val(folders, inner);
            }
        }
    }
    return paths;
}
