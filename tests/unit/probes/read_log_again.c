/* A log that is read again and again as it changes. */
#include "probes/readers/log.h"
#include "reader.h"

static Sighting last_of(const char *text, const char *settings)
{
    g_auto(Reader) reader = reader_new(&log_probe, settings);
    g_assert_true(reader_read(&reader, text));
    Sighting last = *reader_sighting(&reader, reader.reading.sightings->len - 1);
    last.text = nullptr;
    return last;
}

static void test_keys_and_gists()
{
    static const struct {
        const char *a, *b, *settings;
        bool same_key, same_gist;
    } cases[] = {
        {"2026-10-01 06:00 a\n2026-10-01 07:00 b\n", "# Trimmed\r\n2026-10-01 07:00 b\r\n", nullptr,
         true, true},
        {"2026-10-01 07:00 b\n", "2026-10-01 07:00 b", "timezone=Asia/Tokyo & ok=b", true, true},
        {"## 2026-10-01 07:00 run\n", "## 2026-10-01 07:00 run\nStatus: ok\n", nullptr, true,
         false},
        {"2026-10-01 07:00 b\n", "2026-10-01 07:00 b\n2026-10-01 07:00 b\n", nullptr, false, true},
        {"## 2026-09-30\n- 07:00 b\n", "## 2026-10-01\n- 07:00 b\n", nullptr, false, true},
        {"2026-10-01 07:00 post 1\n", "2026-10-01 07:01 post 2\n", nullptr, false, false},
        {"Oct  1 07:00:00 vps a[1]: b\n", "Oct  1 07:01:00 vps a[2]: b\n", nullptr, false, true},
        {"[{\"at\":1790838000,\"msg\":\"a\"}]",
         "[{\"at\":1790838000,\"msg\":\"a\"},{\"at\":1790838001}]", "match=\"a\"", true, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Sighting a = last_of(cases[i].a, nullptr), b = last_of(cases[i].b, cases[i].settings);

        g_assert_cmpint(a.key == b.key, ==, cases[i].same_key);
        g_assert_cmpint(a.gist == b.gist, ==, cases[i].same_gist);
    }
    g_assert_cmpuint(last_of("- [2026-10-01 07:00]\n", nullptr).gist, ==, 0);
}

static void test_coverage()
{
    static const struct {
        const char *text, *expected, *covers_from;
    } reads[] = {
        {"# Log\n", "", "10-01 12:00"},
        {"# Log\n2026-10-01 05:00 b\n2026-10-01 06:00 a\n2026-10-01 07:00 a\n", "06:00; 07:00",
         "10-01 05:00"},
        {"# Log\n2026-10-01 05:00 b\n2026-10-01 06:00 a\n2026-10-01 07:00 a\n2026-10-01 08:00 a\n",
         "07:00; 08:00"},
        {"2026-10-01 07:30 b\n2026-10-01 08:00 a\n", "08:00", "10-01 07:30"},
        {"2026-10-01 13:00 a\n", "13:00", "10-01 12:00"},
        {"", "", "10-01 12:00"},
    };
    g_auto(Reader) reader = reader_new(&log_probe, "match= a");
    for (size_t i = 0; i < G_N_ELEMENTS(reads); i++) {
        reader_expect(&reader, reads[i].text, reads[i].expected);
        g_assert_cmpint(reader.reading.covers_from, ==,
                        reads[i].covers_from ? at(reads[i].covers_from) : TIME_NONE);
    }
}

static void test_newest_first_is_read_whole()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    reader_expect(&reader, "# Log\n## 2026-10-01 07:00\n## 2026-10-01 06:00\n", "06:00; 07:00");
    g_assert_cmpuint(reader.reading.resume_at, ==, 0);
}

static void test_a_table_is_read_from_its_last_row()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    g_autoptr(GString) text = g_string_new("\uFEFFsecret;Time (JST);rc\na;2026-10-01 15:00;0\n");
    size_t last_row = text->len;
    reader_expect(&reader, g_string_append(text, "a;2026-10-01 16:00;0\n")->str,
                  "06:00 ok; 07:00 ok");
    g_assert_cmpuint(reader.reading.resume_at, ==, last_row);
    gsize size;
    const char *cursor = g_bytes_get_data(reader.reading.cursor, &size);
    g_assert_null(memmem(cursor, size, "secret", strlen("secret")));
    reader_expect(&reader, g_string_append(text, "a;2026-10-01 17:00;1\n")->str,
                  "07:00 ok; 08:00 failed");
    reader_expect(&reader, g_string_append(text, "a;2026-10-01 18:00;0\n")->str,
                  "08:00 failed; 09:00 ok");
}

static uint64_t last_key(Reader *reader, const char *text)
{
    g_assert_true(reader_follow(reader, text, strlen(text)));
    return reader_sighting(reader, reader->reading.sightings->len - 1)->key;
}

static void test_a_line_that_is_completed_keeps_its_key()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    uint64_t key = last_key(&reader, "2026-10-01 06:00 a\n2026-10-01 07:00 ba");
    g_assert_cmpuint(last_key(&reader, "2026-10-01 06:00 a\n2026-10-01 07:00 backup"), ==, key);
    g_assert_cmpuint(last_key(&reader, "2026-10-01 06:00 a\n2026-10-01 07:00 backup done\n"), ==,
                     key);
    g_assert_cmpuint(last_key(&reader, "2026-10-01 07:00 backup done\n"), ==, key);
    key = last_key(&reader, "2026-10-01 08:00 done");
    g_assert_cmpuint(last_key(&reader, "2026-10-01 09:00 done"), !=, key);
}

static void test_the_watchers_clock()
{
    g_auto(Reader) reader = reader_new(&log_probe, "clock=watcher & failed=refused");
    reader_expect(&reader, "refused\n", "");
    reader_expect(&reader, "refused\n", "");
    reader_expect(&reader, "refused\nStarting to save\n", "12:00");
    g_assert_cmpint(reader_sighting(&reader, 0)->flags, ==, SIGHTING_UNDATED);
    reader.document.changed_at = at("10-01 11:00");
    reader_expect(&reader, "refused\nStarting to save\nrefused\ndone\n", "11:00 failed");
    reader_expect(&reader, "", "");
    reader_expect(&reader, "done\n", "11:00 ok");
}

/* Reads a log of one entry a second, which ends at the present. */
static void read_busy_log(Reader *reader, int count, const char *const words[2])
{
    g_autoptr(GString) text = g_string_new("");
    for (int i = count; i--;)
        g_string_append_printf(text, "%" G_GINT64_FORMAT " %s\n", reader->document.now - i,
                               i == count - 7 ? "failed" : words[i % 2]);
    g_assert_true(reader_read(reader, text->str));
}

static void test_a_busy_log_is_thinned()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    read_busy_log(&reader, 22000, (const char *[]){"polled", "done"});
    const GArray *sightings = reader.reading.sightings;
    g_assert_cmpuint(sightings->len, <, 10500);
    g_assert_cmpint(reader.reading.covers_from, ==, reader.document.now - 21999);
    int failures = 0;
    for (guint i = 1; i < sightings->len; i++) {
        g_assert_cmpint(reader_sighting(&reader, i)->time - reader_sighting(&reader, i - 1)->time,
                        <=, MINUTE);
        failures += reader_sighting(&reader, i - 1)->outcome == OUTCOME_FAILED;
    }
    g_assert_cmpint(failures, ==, 1);
}

static void test_what_is_left_out_is_not_covered()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    read_busy_log(&reader, 61000, (const char *[]){"started", "done"});
    g_assert_cmpuint(reader.reading.sightings->len, ==, 60000);
    g_assert_cmpint(reader.reading.covers_from, ==, reader_sighting(&reader, 0)->time);
}

static void test_a_half_written_line_is_read_again_in_its_context()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    reader_expect(&reader, "note;time;rc\na;2026-09-30 07:00;0\n## 2026-10-01 06:00 b",
                  "09-30 07:00 ok; 06:00");
    reader_expect(&reader,
                  "note;time;rc\na;2026-09-30 07:00;0\n## 2026-10-01 06:00 b;2026-10-01 07:00;1\n",
                  "09-30 07:00 ok; 07:00 failed");
}

static void test_what_a_log_once_showed_is_remembered()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    reader_expect(&reader, "30/09/2026 07:00 a\n", "09-30 07:00");
    reader_expect(&reader, "01/10/2026 07:00 started\n", "07:00 running from 07:00");
    reader_expect(&reader, "09/10/2026 07:00 a\n09/30/2026 07:00 a\n", "09-10 07:00; 09-30 07:00");
}

static void test_horizon()
{
    static const ReadCase cases[] = {
        {"2026-08-01 07:00 ok\n2026-08-02 07:00 failed\n2026-10-01 07:00 x\n",
         "08-02 07:00 failed; 07:00"},
        {"ts,status\n2026-08-01 07:00,ok\n2026-08-02 07:00,ok\n2026-08-03 07:00,failed\n",
         "08-03 07:00 failed"},
        {"ts,status\n2026-08-01 07:00,x\n2026-08-02 07:00,ok\n2026-09-29 07:00,\n2026-10-01 07:00,started\n",
         "09-29 07:00; 07:00 running from 07:00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Reader) reader = reader_new(&log_probe, nullptr);
        reader.document.horizon = at("09-30");
        reader_expect(&reader, cases[i].text, cases[i].expected);
        g_assert_cmpint(reader.reading.covers_from, ==, at("08-01 07:00"));
    }
}

static void test_each_member_has_an_entry_before_the_horizon()
{
    g_auto(Reader) reader = reader_new(&log_probe, "each=<(\\w)>");
    reader.document.horizon = at("09-30");
    reader_expect(&reader,
                  "2026-08-01 07:00 <a>\n2026-08-02 07:00 <a>\n2026-08-03 07:00 <b>\n"
                  "2026-08-04 07:00 <b>\n2026-10-01 07:00 <b>\n",
                  "08-02 07:00; 08-04 07:00; 07:00");
    g_assert_cmpstr(reader_sighting(&reader, 0)->member, ==, "a");
}

static void test_a_foreign_cursor_is_ignored()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    reader.document.cursor = g_bytes_new_static("\1\2\3", 3);
    reader_expect(&reader, "2026-10-01 06:00 ok\n2026-10-01 07:00 ok\n", "06:00 ok; 07:00 ok");
}

static void remember(GHashTable *seen, const Reader *reader)
{
    for (guint i = 0; i < reader->reading.sightings->len; i++) {
        const Sighting *sighting = reader_sighting(reader, i);
        GString *line = g_string_new(sighting->text);
        append_sighting(line, sighting);
        g_hash_table_insert(seen, g_memdup2(&sighting->key, sizeof sighting->key),
                            g_string_free(line, FALSE));
    }
}

static char *random_entry(GRand *random, int layout, Time time, int wordings)
{
    static const char *const words[] = {"started", "wrote a post", "starting the browser",
                                        "retry 1", "failed",       "done"};
    const char *word = words[g_rand_int_range(random, 0, wordings)];
    TimeText iso = time_iso(time);
    switch (layout) {
    case 0:
        return g_strdup_printf("- %s %s\n", iso.text, word);
    case 1:
        return g_strdup_printf("## Run — %s\n\nStatus: %s\n\n", iso.text, word);
    case 2:
        return g_strdup_printf("| %s | %s |\n", word, iso.text);
    case 3:
        return g_strdup_printf("{\"ts\":\"%s\",\"msg\":\"%s\"}\n", iso.text, word);
    default:
        return g_strdup_printf("## %.10s\n- %s %s\n", iso.text, iso.text + 11, word);
    }
}

/* What a store holds after reading each version is what one read of the last version gives. */
static void test_reading_bit_by_bit_equals_reading_whole()
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        int layout = round % 5;
        bool newest_first = round % 3 == 0;
        g_autoptr(GString) text = g_string_new(newest_first ? "# Log, newest first\n" : "# Log\n");
        g_string_append(text, layout == 2 ? "| Status | Time |\n|--|--|\n" : "");
        gssize top = (gssize)text->len;
        g_autoptr(GHashTable) stepwise =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
        g_autoptr(GHashTable) whole =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
        g_auto(Reader) reader = reader_new(&log_probe, nullptr),
                       fresh = reader_new(&log_probe, nullptr);

        Time time = at("09-20");
        for (int step = 0; step < 20; step++) {
            static const Seconds gaps[] = {0, 20, HOUR, 9 * HOUR, 9 * HOUR, -7};
            time += gaps[g_rand_int_range(random, step < 3 ? 2 : 0, step < 9 ? 5 : 6)];
            g_autofree char *entry = random_entry(random, layout, time, 5 + round % 2);
            g_string_insert(text, newest_first ? top : -1, entry);
            g_assert_true(reader_follow(&reader, text->str, text->len));
            remember(stepwise, &reader);
        }
        g_assert_true(reader_read(&fresh, text->str));
        remember(whole, &fresh);

        g_assert_cmpuint(g_hash_table_size(whole), ==, 20);
        g_assert_cmpuint(g_hash_table_size(stepwise), ==, 20);
        GHashTableIter each;
        gpointer key, line;
        for (g_hash_table_iter_init(&each, whole); g_hash_table_iter_next(&each, &key, &line);)
            g_assert_cmpstr(g_hash_table_lookup(stepwise, key), ==, line);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/log-again/keys-and-gists", test_keys_and_gists);
    g_test_add_func("/log-again/coverage", test_coverage);
    g_test_add_func("/log-again/newest-first", test_newest_first_is_read_whole);
    g_test_add_func("/log-again/table-tail", test_a_table_is_read_from_its_last_row);
    g_test_add_func("/log-again/completed-line", test_a_line_that_is_completed_keeps_its_key);
    g_test_add_func("/log-again/watchers-clock", test_the_watchers_clock);
    g_test_add_func("/log-again/thinned", test_a_busy_log_is_thinned);
    g_test_add_func("/log-again/left-out", test_what_is_left_out_is_not_covered);
    g_test_add_func("/log-again/remembers", test_what_a_log_once_showed_is_remembered);
    g_test_add_func("/log-again/horizon", test_horizon);
    g_test_add_func("/log-again/horizon-of-members",
                    test_each_member_has_an_entry_before_the_horizon);
    g_test_add_func("/log-again/foreign-cursor", test_a_foreign_cursor_is_ignored);
    g_test_add_func("/log-again/bit-by-bit", test_reading_bit_by_bit_equals_reading_whole);
    g_test_add_func("/log-again/half-written-line",
                    test_a_half_written_line_is_read_again_in_its_context);
    return g_test_run();
}
