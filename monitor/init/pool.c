#include "monitor/init/pool.h"

typedef struct {
    void *memory;
    GDestroyNotify destroy;
} Kept;

struct Pool {
    GArray *kept;
    GStringChunk *texts;
    GHashTable *caches;
};

static Pool *open_pool;

Pool *pool_open()
{
    g_assert(!open_pool);
    open_pool = g_new(Pool, 1);
    *open_pool = (Pool){g_array_new(FALSE, FALSE, sizeof(Kept)), g_string_chunk_new(4096),
                        g_hash_table_new(nullptr, nullptr)};
    return open_pool;
}

void pool_close(Pool *pool)
{
    for (guint i = pool->kept->len; i-- > 0;)
        g_array_index(pool->kept, Kept, i).destroy(g_array_index(pool->kept, Kept, i).memory);
    g_array_unref(pool->kept);
    g_string_chunk_free(pool->texts);
    g_hash_table_unref(pool->caches);
    g_free(pool);
    open_pool = nullptr;
}

void *pool_keep(void *memory, GDestroyNotify destroy)
{
    if (memory)
        g_array_append_vals(open_pool->kept, &(Kept){memory, destroy}, 1);
    return memory;
}

void *pool_copy(const void *memory, size_t size)
{
    return pool_keep(g_memdup2(memory, size), g_free);
}

GPtrArray *array_new()
{
    return POOL_KEEP(g_ptr_array_new(), g_ptr_array_unref);
}

const char *intern(const char *text)
{
    return text ? g_string_chunk_insert_const(open_pool->texts, text) : nullptr;
}

GHashTable *pool_cache(const void *topic)
{
    GHashTable *cache = g_hash_table_lookup(open_pool->caches, topic);
    if (!cache) {
        cache = POOL_KEEP(g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_unref);
        g_hash_table_insert(open_pool->caches, (void *)topic, cache);
    }
    return cache;
}
