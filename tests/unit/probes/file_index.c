#include "probes/sources/file_index.h"

#include "base/hash.h"

#define FILES 40

static void assert_recalls(FileIndex *known, uint64_t name, const FileRecord *expected)
{
    FileRecord record = {0};
    g_assert_cmpint(file_index_recall(known, name, &record), ==, expected->content != 0);
    g_assert_cmpuint(record.stamp, ==, expected->stamp);
    g_assert_cmpuint(record.content, ==, expected->content);
    g_assert_cmpint(record.open, ==, expected->open);
    g_assert_cmpint(record.covers_from, ==, expected->open ? expected->covers_from : 0);
    g_assert_cmpint(record.cursor != NULL, ==, expected->open);
    if (record.cursor)
        g_assert_true(g_bytes_equal(record.cursor, expected->cursor));
}

/* Each read forgets, keeps or rewrites each file at random, beside a plain array that does so too.
 */
static void test_follows_a_model(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GBytes) cursor = g_bytes_new_static("odd", 3);
    g_autoptr(GBytes) memory = NULL;
    FileRecord model[FILES] = {0};
    for (uint32_t read = 1; read < 200; read++) {
        g_autoptr(FileIndex) known = file_index_decode(memory);
        for (int i = 0; i < FILES; i++) {
            uint64_t name = hash_number(0, i);
            int fate = g_rand_int_range(random, 0, 6);
            if (fate == 0)
                model[i] = (FileRecord){0};
            else
                assert_recalls(known, name, &model[i]);
            if (fate > 3) {
                model[i] = (FileRecord){name, read + i, read, fate == 4, 1000 + read, cursor};
                file_index_write(known, model[i]);
            }
        }
        g_bytes_unref(memory);
        memory = file_index_encode(known, (IndexSummary){.since = read});
        g_assert_cmpint(file_index_summary(memory).since, ==, read);
    }
}

static GBytes *file_index_of(int count, bool open)
{
    g_autoptr(FileIndex) known = file_index_decode(NULL);
    for (int i = 0; i < count; i++)
        file_index_write(known, (FileRecord){hash_number(0, i), 1, 1, open});
    return file_index_encode(known, (IndexSummary){0});
}

static void test_finished_runs_are_cheap(void)
{
    g_autoptr(GBytes) memory = file_index_of(1000, false);
    g_assert_cmpuint(g_bytes_get_size(memory), <, 17 * 1000);

    g_autoptr(FileIndex) known = file_index_decode(memory);
    for (int i = 0; i < 1000; i++)
        g_assert_true(file_index_recall(known, hash_number(0, i), &(FileRecord){0}));
    g_autoptr(GBytes) again = file_index_encode(known, (IndexSummary){0});
    g_assert_true(again == memory);
}

static void test_cut_off(void)
{
    g_autoptr(GBytes) memory = file_index_of(1, true);
    size_t whole = g_bytes_get_size(memory), open_part = 3 * sizeof(uint64_t);
    for (size_t size = 0; size < whole; size++) {
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(memory, NULL), size);
        g_autoptr(FileIndex) known = file_index_decode(cut);
        g_assert_cmpint(file_index_recall(known, hash_number(0, 0), &(FileRecord){0}), ==,
                        size == whole - open_part);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/file_index/follows-a-model", test_follows_a_model);
    g_test_add_func("/file_index/finished-runs-are-cheap", test_finished_runs_are_cheap);
    g_test_add_func("/file_index/cut-off", test_cut_off);
    return g_test_run();
}
