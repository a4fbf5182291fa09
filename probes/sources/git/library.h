/* libgit2, started on first use and kept within a bound on its memory. */
#pragma once

#include <git2.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_indexer, git_indexer_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)

/* Call before any use of libgit2, with the size of the largest object that is to be read. */
void library_start(uint64_t max_size);

/* Fails with "WHAT: libgit2's last error". */
bool library_fail(const char *what, GError **error);

uint64_t id_hash(const git_oid *id);

/* A table whose keys point to a git_oid. */
GHashTable *id_table_new(GDestroyNotify free_key, GDestroyNotify free_value);

/* For cursors, as "ay". Anything but an id reads as zero. */
GVariant *id_pack(const git_oid *id);
git_oid id_unpack(GVariant *bytes);
