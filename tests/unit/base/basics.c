#include "base/hash.h"
#include "base/spelling.h"
#include "base/times.h"
#include "base/zone.h"

static Time utc(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, zone_utc());
    return g_date_time_to_unix(time);
}

static void test_durations()
{
    static const struct {
        const char *text;
        Seconds seconds; /* -1 if it is refused */
        const char *written;
    } cases[] = {
        {"90s", 90, "1 min 30 s"},
        {"100m", 6000, "1 h 40 min"},
        {"1h30m", 5400, "1 h 30 min"},
        {"2 days", 2 * DAY, "2 d"},
        {" 1 Hour, 5 min ", 3900, "1 h 5 min"},
        {"1.5h", 5400, "1 h 30 min"},
        {"1w", 7 * DAY, "7 d"},
        {"0s", 0, "0 s"},
        {"90", -1},
        {"", -1},
        {"soon", -1},
        {"-1h", -1},
        {"1e3s", -1},
        {"1h30", -1},
        {"1 month", -1},
        {"99999999999999999999d", -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Seconds seconds = -1;
        g_assert_cmpint(duration_parse(cases[i].text, &seconds, nullptr), ==,
                        cases[i].seconds >= 0);
        g_assert_cmpint(seconds, ==, cases[i].seconds);
        TimeText written = duration_text(MAX(seconds, 0));
        if (cases[i].written)
            g_assert_cmpstr(written.text, ==, cases[i].written);
    }
}

static void test_ago()
{
    static const struct {
        Seconds from_now;
        const char *words;
    } cases[] = {{-59, "just now"},
                 {-3 * HOUR - 59, "3 h ago"},
                 {5 * MINUTE, "in 5 min"},
                 {-50 * HOUR, "2 d ago"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        TimeText words = time_ago(DAY * 100 + cases[i].from_now, DAY * 100);
        g_assert_cmpstr(words.text, ==, cases[i].words);
    }
}

static void test_zone_names()
{
    static const char *const refused[][2] = {
        {"Europe/Berln", "did you mean \"Europe/Berlin\""},
        {"New_York", "America/New_York"},
        {"UTC+2", "unknown time zone"},
        {"+02:00", "unknown time zone"},
        {"../../etc/passwd", "IANA"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = nullptr;
        g_assert_null(zone_find(refused[i][0], &error));
        g_assert_nonnull(g_strrstr(error->message, refused[i][1]));
    }
    g_assert_cmpstr(g_time_zone_get_identifier(zone_find("europe/berlin", nullptr)), ==,
                    "Europe/Berlin");
}

static void test_changes_of_the_clocks()
{
    static const struct {
        const char *zone, *wall;
        int count;
        const char *first;
    } cases[] = {
        {"America/New_York", "2026-07-01T12:00:00", 1, "2026-07-01T16:00:00"},
        {"America/New_York", "2026-03-08T02:30:00", 0, "2026-03-08T07:00:00"},
        {"America/New_York", "2026-11-01T01:30:00", 2, "2026-11-01T05:30:00"},
        {"Europe/Dublin", "2026-10-25T01:30:00", 2, "2026-10-25T00:30:00"},
        {"Australia/Lord_Howe", "2026-10-04T02:15:00", 0, "2026-10-03T15:30:00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Time instants[2];
        g_assert_cmpint(
            zone_instants(zone_find(cases[i].zone, nullptr), utc(cases[i].wall), instants), ==,
            cases[i].count);
        g_assert_cmpint(instants[0], ==, utc(cases[i].first));
    }
    /* Santiago has no midnight on this day. */
    Span day = zone_day(zone_find("America/Santiago", nullptr), utc("2026-09-06T12:00:00"));
    g_assert_cmpint(day.from, ==, utc("2026-09-06T04:00:00"));
    g_assert_cmpint(day.until - day.from, ==, 23 * HOUR);
}

static void test_spelling()
{
    static const char *const cases[][2] = {{"grase", "grace"},
                                           {"GRACE", "grace"},
                                           {"shcedule", "schedule"},
                                           {"silence", "max_silence"},
                                           {"colour", nullptr}};
    static const char *const names[] = {"grace", "schedule", "max_silence", "name"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Spelling spelling = {.typed = cases[i][0]};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            spelling_consider(&spelling, names[j]);
        g_assert_cmpstr(spelling.nearest, ==, cases[i][1]);
    }
}

/* Databases hold these values: with others, every stored sighting would be read as a new one. */
static void test_hash_never_changes()
{
    g_assert_cmphex(hash_text(0, "2026-10-01 07:08 done"), ==, UINT64_C(0x8823c95d30a4cbd7));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/times/durations", test_durations);
    g_test_add_func("/times/ago", test_ago);
    g_test_add_func("/zone/names", test_zone_names);
    g_test_add_func("/zone/changes-of-the-clocks", test_changes_of_the_clocks);
    g_test_add_func("/spelling/nearest", test_spelling);
    g_test_add_func("/hash/never-changes", test_hash_never_changes);
    return g_test_run();
}
