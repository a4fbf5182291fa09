/* Lists and sets of 64-bit hashes, by which a cursor remembers commits. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef GArray HashList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HashList, g_array_unref)

HashList *hash_list_new();
void hash_list_add(HashList *list, uint64_t hash);

/* For cursors, as "at". */
GVariant *hash_list_pack(const HashList *list);
HashList *hash_list_unpack(GVariant *packed);

GHashTable *hash_set_new();
bool hash_set_add(GHashTable *set, uint64_t hash); /* returns whether it is new */
void hash_set_add_all(GHashTable *set, const HashList *list);
bool hash_set_has(GHashTable *set, uint64_t hash);
