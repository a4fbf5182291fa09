#include "probes/sources/git/pack.h"

#include <string.h>
#include <zlib.h>

constexpr int LIMIT = 1000;
#define CHECKSUM "12345678901234567890"

static void add_object(GString *pack, git_object_t type, size_t stated, const void *data,
                       size_t size)
{
    uint8_t deflated[256];
    uLongf length = sizeof deflated;
    g_assert_cmpint(compress(deflated, &length, data, size), ==, Z_OK);
    g_string_append_c(pack, (char)(0x80 | type << 4 | (stated & 15)));
    g_string_append_c(pack, (char)(0x80 | (stated >> 4 & 127)));
    g_string_append_c(pack, (char)(stated >> 11));
    if (type == GIT_OBJECT_OFS_DELTA)
        g_string_append(pack, "\x81\x01");
    if (type == GIT_OBJECT_REF_DELTA)
        g_string_append(pack, CHECKSUM);
    g_string_append_len(pack, (const char *)deflated, (gssize)length);
}

typedef struct {
    uint8_t count;
    git_object_t type;
    size_t stated, actual;
    const char *delta, *error;
} Case;

static GString *make_pack(const Case *shape)
{
    static const char zeros[20 * LIMIT];
    GString *pack = g_string_new_len("PACK\0\0\0\2\0\0\0", 11);
    g_string_append_c(pack, (char)shape->count);
    for (int i = 0; i < shape->count; i++)
        add_object(pack, shape->type, shape->stated, shape->delta ? shape->delta : zeros,
                   shape->actual);
    return g_string_append(pack, CHECKSUM);
}

static void test_limits()
{
    static const Case cases[] = {
        {},
        {3, GIT_OBJECT_BLOB, 0, 0},
        {PACK_INFLATION, GIT_OBJECT_BLOB, LIMIT, LIMIT},
        {PACK_INFLATION + 1, GIT_OBJECT_BLOB, LIMIT, LIMIT, nullptr, "the pack inflates"},
        {1, GIT_OBJECT_BLOB, LIMIT + 1, LIMIT + 1, nullptr, "a file in the repository inflates"},
        {1, GIT_OBJECT_BLOB, 10, 20 * LIMIT, nullptr, "damaged"},
        {1, GIT_OBJECT_BLOB, 10, 9, nullptr, "damaged"},
        {2, GIT_OBJECT_OFS_DELTA, 3, 3, "\x05\xE8\x07"},
        {2, GIT_OBJECT_REF_DELTA, 3, 3, "\x05\xE8\x07"},
        {1, GIT_OBJECT_OFS_DELTA, 3, 3, "\x05\xE9\x07", "a file in the repository inflates"},
        {9, GIT_OBJECT_REF_DELTA, 3, 3, "\x05\xE8\x07", "the pack inflates"},
        {1, GIT_OBJECT_REF_DELTA, 2, 2, "\x05\xE8", "damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) pack = make_pack(&cases[i]);
        g_autoptr(GError) error = nullptr;
        uint32_t count = 0;
        bool sound = pack_measure(pack->str, pack->len, LIMIT, &count, &error);
        g_assert_cmpint(sound, ==, !cases[i].error);
        g_assert_cmpint(count, ==, cases[i].count);
        if (cases[i].error)
            g_assert_nonnull(strstr(error->message, cases[i].error));
    }
}

static void test_cut_off()
{
    g_autoptr(GString) pack = make_pack(&(Case){2, GIT_OBJECT_REF_DELTA, 3, 3, "\x05\xE8\x07"});
    for (size_t size = 0; size < pack->len; size++) {
        g_autofree char *cut = g_memdup2(pack->str, size);
        uint32_t count;
        g_assert_false(pack_measure(cut, size, LIMIT, &count, nullptr));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/git-pack/limits", test_limits);
    g_test_add_func("/git-pack/cut-off", test_cut_off);
    return g_test_run();
}
