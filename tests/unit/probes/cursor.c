#include "probes/cursor.h"

#include <stdint.h>
#include <string.h>

static const CursorPart given[] = {{"odd", 3}, {nullptr, 0}, {"two whole words.", 16}};
#define COUNT G_N_ELEMENTS(given)

static void test_parts_come_back_aligned()
{
    g_autoptr(GBytes) cursor = cursor_join("test 1", given, COUNT);
    CursorPart parts[COUNT];
    g_assert_true(cursor_split(cursor, "test 1", parts, COUNT));
    for (size_t i = 0; i < COUNT; i++) {
        g_assert_cmpmem(parts[i].data, (int)parts[i].size, given[i].data, (int)given[i].size);
        g_assert_cmpuint((uintptr_t)parts[i].data % 8, ==, 0);
    }
}

static void test_joined_parts_are_a_variant_of_words()
{
    g_autoptr(GBytes) cursor = cursor_join("test 1", given, COUNT);
    g_autoptr(GVariant) words = cursor_unpack(cursor, "at");
    g_assert_nonnull(words);
    g_autoptr(GBytes) repacked = cursor_pack(words);
    g_assert_true(g_bytes_equal(cursor, repacked));
}

static void assert_is_none(GBytes *cursor, const char *layout)
{
    CursorPart parts[COUNT];
    memcpy(parts, given, sizeof parts);
    g_assert_false(cursor_split(cursor, layout, parts, COUNT));
    for (size_t i = 0; i < COUNT; i++)
        g_assert_cmpuint(parts[i].size, ==, 0);
}

static void test_foreign_and_damaged_cursors_are_none()
{
    g_autoptr(GBytes) cursor = cursor_join("test 1", given, COUNT);
    assert_is_none(nullptr, "test 1");
    assert_is_none(cursor, "test 2");

    size_t size;
    const void *data = g_bytes_get_data(cursor, &size);
    for (size_t kept = 0; kept < size; kept++) {
        g_autoptr(GBytes) cut = g_bytes_new(data, kept);
        assert_is_none(cut, "test 1");
    }
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t *words = g_memdup2(data, size);
        words[1 + i] = UINT64_MAX;
        g_autoptr(GBytes) overlong = g_bytes_new_take(words, size);
        assert_is_none(overlong, "test 1");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/cursor/parts", test_parts_come_back_aligned);
    g_test_add_func("/cursor/variant", test_joined_parts_are_a_variant_of_words);
    g_test_add_func("/cursor/foreign-and-damaged", test_foreign_and_damaged_cursors_are_none);
    return g_test_run();
}
