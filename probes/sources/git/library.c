#include "probes/sources/git/library.h"

#include <git2/sys/alloc.h>
#include <malloc.h>
#include <string.h>
#include <sys/resource.h>
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include "base/hash.h"
#include "base/transfer.h"

#define BEFORE_LIBGIT2_1_7 (LIBGIT2_VER_MAJOR == 1 && LIBGIT2_VER_MINOR < 7)

/* Resolving a delta holds its base, itself and its result. */
constexpr int OBJECTS_AT_ONCE = 3;
constexpr int64_t WORKING_MEMORY = 128 * MEGABYTE;
constexpr int64_t OBJECT_CACHE = 8 * MEGABYTE;

static size_t allocated, allowance;

#define WHERE [[maybe_unused]] const char *file, [[maybe_unused]] int line

static void *bounded_realloc(void *block, size_t size, WHERE)
{
    size_t others = allocated - malloc_usable_size(block);
    void *moved =
        size <= allowance - MIN(others, allowance) ? realloc(block, MAX(size, 1)) : nullptr;
    if (moved)
        allocated = others + malloc_usable_size(moved);
    else
        git_error_set_oom();
    return moved;
}

static void *bounded_malloc(size_t size, WHERE)
{
    return bounded_realloc(nullptr, size, file, line);
}

static void bounded_free(void *block)
{
    allocated -= malloc_usable_size(block);
    free(block);
}

#if BEFORE_LIBGIT2_1_7
/* Later versions make these out of the three above. */
static void *bounded_reallocarray(void *block, size_t count, size_t unit, WHERE)
{
    size_t size;
    return bounded_realloc(block, g_size_checked_mul(&size, count, unit) ? size : SIZE_MAX, file,
                           line);
}

static void *bounded_mallocarray(size_t count, size_t unit, WHERE)
{
    return bounded_reallocarray(nullptr, count, unit, file, line);
}

static void *bounded_calloc(size_t count, size_t unit, WHERE)
{
    void *block = bounded_mallocarray(count, unit, file, line);
    return block ? memset(block, 0, count * unit) : nullptr;
}

static char *bounded_substrdup(const char *text, size_t length, WHERE)
{
    char *copy = bounded_calloc(length + 1, 1, file, line);
    return copy ? memcpy(copy, text, length) : nullptr;
}

static char *bounded_strndup(const char *text, size_t most, WHERE)
{
    return bounded_substrdup(text, strnlen(text, most), file, line);
}

static char *bounded_strdup(const char *text, WHERE)
{
    return bounded_substrdup(text, strlen(text), file, line);
}
#endif

static git_allocator allocator = {
    .gmalloc = bounded_malloc,
    .grealloc = bounded_realloc,
    .gfree = bounded_free,
#if BEFORE_LIBGIT2_1_7
    .greallocarray = bounded_reallocarray,
    .gmallocarray = bounded_mallocarray,
    .gcalloc = bounded_calloc,
    .gsubstrdup = bounded_substrdup,
    .gstrndup = bounded_strndup,
    .gstrdup = bounded_strdup,
#endif
};

void library_start(uint64_t max_size)
{
    bool started = allowance != 0;
    allowance = MAX(allowance, WORKING_MEMORY + OBJECTS_AT_ONCE * MIN(max_size, SIZE_MAX / 8));
    if (started)
        return;

    git_libgit2_opts(GIT_OPT_SET_ALLOCATOR, &allocator);
    git_libgit2_init();
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)OBJECT_CACHE);
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0); /* the indexer has hashed them */
    /* None of these changes how commits and branches are kept. */
    static const char *harmless[] = {"partialclone", "preciousobjects", "relativeworktrees",
                                     "worktreeconfig"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless, G_N_ELEMENTS(harmless));
    /* A local repository is usually the agent's. Reading it runs none of its hooks or settings. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);

    /* Each pack holds a descriptor for as long as its repository is being read. */
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = MAX(descriptors.rlim_cur, MIN(descriptors.rlim_max, 8192));
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

bool library_fail(const char *what, GError **error)
{
    const git_error *last = git_error_last();
    if (last && last->klass == GIT_ERROR_NOMEMORY)
        return fail(error, "%s: it takes more memory than max_size allows", what);
    return fail(error, "%s: %s", what, last ? last->message : "libgit2 gives no reason");
}

uint64_t id_hash(const git_oid *id)
{
    return hash_bytes(0, id->id, sizeof id->id);
}

static guint hash_key(gconstpointer id)
{
    return (guint)id_hash(id);
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return git_oid_equal(a, b);
}

GHashTable *id_table_new(GDestroyNotify free_key, GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_key, keys_equal, free_key, free_value);
}

GVariant *id_pack(const git_oid *id)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, id->id, sizeof id->id, 1);
}

git_oid id_unpack(GVariant *bytes)
{
    git_oid id = {};
    if (g_variant_get_size(bytes) == sizeof id.id)
        g_variant_store(bytes, id.id);
    return id;
}
