#include "probes/sources/git/hashes.h"

HashList *hash_list_new()
{
    return g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

void hash_list_add(HashList *list, uint64_t hash)
{
    g_array_append_val(list, hash);
}

GVariant *hash_list_pack(const HashList *list)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, list->data, list->len,
                                     sizeof(uint64_t));
}

HashList *hash_list_unpack(GVariant *packed)
{
    gsize count;
    const void *hashes = g_variant_get_fixed_array(packed, &count, sizeof(uint64_t));
    return g_array_append_vals(hash_list_new(), hashes, (guint)count);
}

GHashTable *hash_set_new()
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
}

bool hash_set_add(GHashTable *set, uint64_t hash)
{
    return g_hash_table_add(set, g_memdup2(&hash, sizeof hash));
}

void hash_set_add_all(GHashTable *set, const HashList *list)
{
    for (guint i = 0; i < list->len; i++)
        hash_set_add(set, g_array_index(list, uint64_t, i));
}

bool hash_set_has(GHashTable *set, uint64_t hash)
{
    return g_hash_table_contains(set, &hash);
}
