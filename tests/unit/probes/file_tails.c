/* A file that is read by its tails gives the lines that reading it whole would. */
#include <string.h>

#include "base/error.h"
#include "probes/sources/files.h"

constexpr int LINE = 100;

static GString *seen; /* the file as the reader believes it to be */
static bool refuses_tails;

static bool read_lines(const Probe *, const Document *document, Reading *reading, GError **error)
{
    if (document->offset && refuses_tails)
        return fail(error, "the whole is needed");
    g_assert_cmpuint(document->offset, <=, seen->len);
    g_string_truncate(seen, document->offset);
    g_string_append_len(seen, document->data, (gssize)document->size);
    reading->resume_at = MAX(seen->len > LINE ? seen->len - LINE : 0, document->offset);
    reading->cursor = g_bytes_new_static("c", 1);
    return true;
}

/* Returns how many bytes were fetched. */
static size_t read_again(const GString *file, uint64_t stamp, bool by_ranges, GBytes **cursor)
{
    static const ProbeKind kind = {.max_size = 1 << 30, .read = read_lines};
    Probe probe = {.kind = &kind};
    g_auto(Reading) reading;
    reading_init(&reading);
    Task *task = task_new(&probe, *cursor, 1000, 100, &reading);
    g_autoptr(Files) files = files_new(task, nullptr);
    uint64_t from = by_ranges ? files_needed_from(files, "") : 0;
    from = from <= file->len ? from : 0;
    size_t fetched = file->len - from;
    if (!files_take(files, &(FileVersion){"", stamp, 0, file->len, from, file->str + from})) {
        g_assert_true(files_take(files, &(FileVersion){"", stamp, 0, file->len, 0, file->str}));
        fetched += file->len;
    }
    files_finish(files, nullptr, 1000);
    task_free(task);
    g_assert_no_error(reading.error);
    if (reading.cursor) {
        g_bytes_unref(*cursor);
        *cursor = g_bytes_ref(reading.cursor);
    }
    return fetched;
}

static void insert_lines(GString *file, size_t at, int count, GRand *random)
{
    g_autoptr(GString) lines = g_string_new(nullptr);
    while (count--)
        g_string_append_printf(lines, "%*u\n", LINE - 1, g_rand_int(random));
    g_string_insert(file, (gssize)at, lines->str);
}

typedef enum {
    APPEND,
    PREPEND,
    TRIM,
    TRIM_AND_APPEND,
    EDIT,
    ROTATE,
    CUT,
    CHANGE_COUNT
} Change;

static void change_file(GString *file, Change change, GRand *random)
{
    size_t somewhere = g_rand_int_range(random, 0, (gint32)file->len + 1);
    if (change == TRIM || change == TRIM_AND_APPEND)
        g_string_erase(file, 0, (gssize)MIN(file->len, LINE));
    if (change == ROTATE || change == CUT)
        g_string_truncate(file, change == CUT ? somewhere : 0);
    if (change == EDIT && somewhere < file->len)
        file->str[somewhere] ^= 0x40;
    if (change == APPEND || change == PREPEND || change == TRIM_AND_APPEND)
        insert_lines(file, change == PREPEND ? 0 : file->len, 1, random);
    if (change == ROTATE)
        insert_lines(file, 0, g_rand_int_range(random, 0, 1500), random);
}

static void test_any_changes(const void *by_ranges)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) file = g_string_new(nullptr);
    g_autoptr(GBytes) cursor = nullptr;
    for (uint64_t stamp = 1; stamp < 2000; stamp++) {
        Change change =
            g_rand_int_range(random, 0, 3) ? APPEND : g_rand_int_range(random, 0, CHANGE_COUNT);
        change_file(file, change, random);
        refuses_tails = !g_rand_int_range(random, 0, 20);
        size_t fetched = read_again(file, stamp, by_ranges, &cursor);
        g_assert_true(g_string_equal(seen, file));
        if (by_ranges && change == APPEND && !refuses_tails)
            g_assert_cmpuint(fetched, <=, OVERLAP + (size_t)2 * LINE);
    }
}

static void test_an_early_edit_shows_in_a_whole_file_that_also_grew()
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) file = g_string_new(nullptr);
    g_autoptr(GBytes) cursor = nullptr;
    refuses_tails = false;
    insert_lines(file, 0, 1000, random);
    read_again(file, 1, false, &cursor);
    file->str[0] = 'x';
    change_file(file, APPEND, random);
    read_again(file, 2, false, &cursor);
    g_assert_cmpstr(seen->str, ==, file->str);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    seen = g_string_new(nullptr);
    g_test_add_data_func("/file_tails/by-ranges", "yes", test_any_changes);
    g_test_add_data_func("/file_tails/whole", nullptr, test_any_changes);
    g_test_add_func("/file_tails/early-edit",
                    test_an_early_edit_shows_in_a_whole_file_that_also_grew);
    return g_test_run();
}
