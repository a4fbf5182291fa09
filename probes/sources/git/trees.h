/* Questions about the files of a commit. Each asks only for the folders that it must look in, and
 * its answer counts only if the attempt stays complete. */
#pragma once

#include "probes/sources/git/objects.h"

typedef struct {
    git_oid id;
    git_filemode_t mode; /* 0 if there is no such entry */
} Entry;

Entry entry_of(const git_tree_entry *entry); /* takes NULL */
Entry entry_root(const git_commit *commit);
bool entry_is_folder(Entry entry);
bool entries_equal(Entry a, Entry b);

/* NULL if it is no folder, or is not here. */
git_tree *entry_open(Attempt *attempt, Entry folder);

/* The entry of that name in a folder. */
Entry entry_child(Attempt *attempt, Entry folder, const char *name);

/* Whether two folders differ in anything that the pattern's parts match, or that lies below it. */
bool entries_differ(Attempt *attempt, Entry a, Entry b, char *const *parts);

/* The paths of the files below a folder, shallowest first, as far as a few thousand folders go. */
GPtrArray *entry_list_files(Attempt *attempt, Entry root);
