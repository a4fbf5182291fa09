/* The memory of one guess. Its traces, series and candidates all point at each other and end
 * together, so what the functions in this folder return belongs to the pool that is open. */
#pragma once

#include <glib.h>

typedef struct Pool Pool;

/* One at a time. */
Pool *pool_open();
void pool_close(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_close)

/* Returns `memory`, which may be NULL. The newest is freed first. */
void *pool_keep(void *memory, GDestroyNotify destroy);
#define POOL_KEEP(memory, destroy) pool_keep(memory, (GDestroyNotify)(void (*)(void))(destroy))

void *pool_copy(const void *memory, size_t size);
GPtrArray *array_new();

/* Equal texts become the same pointer. NULL stays NULL. */
const char *intern(const char *text);

/* A table by text, for results that are worth remembering. `topic` is any address that stands for
 * them. The table frees neither keys nor values. */
GHashTable *pool_cache(const void *topic);
