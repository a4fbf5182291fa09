#include "probes/sources/file_index.h"

#include "base/hash.h"

constexpr int FILES = 40;

static void assert_recalls(FileIndex *index, uint64_t name, const FileRecord *expected)
{
    FileRecord record = {};
    g_assert_cmpint(file_index_recall(index, name, &record), ==, expected->content != 0);
    g_assert_cmpuint(record.stamp, ==, expected->stamp);
    g_assert_cmpuint(record.content, ==, expected->content);
    g_assert_cmpint(record.first, ==, expected->first);
    g_assert_cmpint(record.last, ==, expected->last);
    g_assert_cmpint(record.open, ==, expected->open);
    g_assert_cmpuint(record.resume_at, ==, expected->open ? expected->resume_at : 0);
    g_assert_cmpstr(record.trouble, ==, expected->open ? expected->trouble : nullptr);
    g_assert_cmpint(record.cursor && record.gaps, ==, expected->open);
    if (!record.cursor || !record.gaps)
        return;
    g_assert_true(g_bytes_equal(record.cursor, expected->cursor));
    g_assert_cmpmem(record.gaps->data, (int)(record.gaps->len * sizeof(Span)), expected->gaps->data,
                    sizeof(Span));
}

/* Each read forgets, keeps or rewrites each file at random, beside a plain array that does
 * so too. */
static void test_follows_a_model()
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GBytes) cursor = g_bytes_new_static("odd", 3);
    g_autoptr(GBytes) memory = nullptr;
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Span));
    g_array_append_vals(gaps, &(Span){5, NEVER}, 1);
    char trouble[] = "trouble";
    FileRecord model[FILES] = {};
    for (uint32_t read = 1; read < 200; read++) {
        g_autoptr(FileIndex) index = file_index_decode(memory);
        for (int i = 0; i < FILES; i++) {
            uint64_t name = hash_number(0, i);
            int fate = g_rand_int_range(random, 0, 6);
            if (fate == 0)
                model[i] = (FileRecord){};
            else
                assert_recalls(index, name, &model[i]);
            if (fate > 3) {
                model[i] = (FileRecord){name,
                                        read + i,
                                        read,
                                        1000 + read,
                                        2000 + i,
                                        fate == 4,
                                        .resume_at = read,
                                        .cursor = cursor,
                                        .gaps = gaps,
                                        .trouble = trouble};
                file_index_write(index, model[i]);
            }
        }
        g_bytes_unref(memory);
        memory = file_index_encode(index, (IndexSummary){.since = read});
        g_assert_cmpint(file_index_summary(memory).since, ==, read);
    }
}

static GBytes *file_index_of(int count, bool open)
{
    g_autoptr(FileIndex) index = file_index_decode(nullptr);
    for (int i = 0; i < count; i++)
        file_index_write(index, (FileRecord){hash_number(0, i), 1, 1, .last = i, .open = open});
    return file_index_encode(index, (IndexSummary){});
}

static void test_finished_runs_are_cheap()
{
    g_autoptr(GBytes) memory = file_index_of(1000, false);
    g_assert_cmpuint(g_bytes_get_size(memory), <, 33 * 1000);

    g_autoptr(FileIndex) index = file_index_decode(memory);
    for (int i = 0; i < 1000; i++)
        g_assert_true(file_index_recall(index, hash_number(0, i), &(FileRecord){}));
    g_autoptr(GBytes) again = file_index_encode(index, (IndexSummary){});
    g_assert_true(again == memory);
}

static void test_the_newest_closed_files()
{
    g_autoptr(GBytes) memory = file_index_of(100, false);
    for (int left = 100; left > 0; left -= 7) {
        g_autoptr(FileIndex) index = file_index_decode(memory);
        for (int i = 0; i < left; i++)
            file_index_recall(index, hash_number(0, i), &(FileRecord){});
        uint64_t from = file_index_recent_from(index, 10);
        g_assert_cmpuint(from >> 32, ==, MAX(left - 10, 0));
        g_bytes_unref(memory);
        memory = file_index_encode(index, (IndexSummary){.recent_from = from});
    }
}

static void test_cut_off()
{
    g_autoptr(GBytes) memory = file_index_of(1, true);
    for (size_t size = 0; size < g_bytes_get_size(memory); size++) {
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(memory, nullptr), size);
        g_autoptr(FileIndex) index = file_index_decode(cut);
        g_assert_false(file_index_recall(index, hash_number(0, 0), &(FileRecord){}));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/file_index/follows-a-model", test_follows_a_model);
    g_test_add_func("/file_index/finished-runs-are-cheap", test_finished_runs_are_cheap);
    g_test_add_func("/file_index/newest-closed-files", test_the_newest_closed_files);
    g_test_add_func("/file_index/cut-off", test_cut_off);
    return g_test_run();
}
