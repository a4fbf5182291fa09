#include "monitor/schedule/schedule.h"

#include <string.h>

#include "base/error.h"
#include "base/zone.h"

#define NEW_YORK "America/New_York"

static Time at(const char *iso)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso, nullptr);
    return g_date_time_to_unix(time);
}

static Schedule *schedule_of(const char *expression, const char *zone)
{
    g_autoptr(GError) error = nullptr;
    Schedule *schedule = schedule_new(zone_find(zone, nullptr));
    schedule_add(schedule, expression, &error);
    g_assert_no_error(error);
    return schedule;
}

static void test_slots()
{
    static const struct {
        const char *expression, *zone, *after, *slots;
    } cases[] = {
        {"8 7,11 * * *", "UTC", "2026-10-01T07:08:00Z", "10-01 11:08, 10-02 07:08"},
        {" 8\t7  * * *\r\n", "Asia/Kathmandu", "2026-10-01T00:00:00Z", "10-01 01:23"},
        {"5/20 3 * * *", "UTC", "2026-10-01T00:00:00Z", "10-01 03:05, 10-01 03:25, 10-01 03:45"},
        {"0 0 * * FRI-7", "UTC", "2026-10-01T00:00:00Z", "10-02 00:00, 10-03 00:00, 10-04 00:00"},
        {"0 0 * * sun-mon", "UTC", "2026-10-01T00:00:00Z", "10-04 00:00, 10-05 00:00, 10-11 00:00"},
        {"0 0 1 Jan,july *", "UTC", "2026-10-01T00:00:00Z", "01-01 00:00, 07-01 00:00"},
        {"0 0 29 2 *", "UTC", "2026-10-01T00:00:00Z", "02-29 00:00, 02-29 00:00"},
        {"@weekly", "UTC", "2026-10-01T00:00:00Z", "10-04 00:00"},
        {"weekly", "UTC", "2026-10-01T00:00:00Z", "10-05 00:00"},
        {"Monthly", "UTC", "2026-10-01T00:00:00Z", "11-01 00:00"},
        {"quarterly Asia/Tokyo", "UTC", "2026-10-01T00:00:00Z", "12-31 15:00, 03-31 15:00"},
        {"Wed, 17:48", "UTC", "2026-10-01T00:00:00Z", "10-07 17:48"},
        {"*-02~01", "UTC", "2026-10-01T00:00:00Z", "02-28 00:00, 02-29 00:00"},
        {"Mon *-05~07/1", "UTC", "2026-10-01T00:00:00Z", "05-31 00:00, 05-29 00:00"},

        /* A day of the month and a weekday. */
        {"0 0 3 * mon", "UTC", "2026-10-01T00:00:00Z", "10-03 00:00, 10-05 00:00"},
        {"0 0 */2 * mon", "UTC", "2026-10-01T00:00:00Z", "10-05 00:00, 10-19 00:00"},
        {"Mon *-*-03", "UTC", "2026-10-01T00:00:00Z", "05-03 00:00"},

        /* 02:00 to 03:00 is skipped at 07:00 UTC. */
        {"15,30 2 * * *", NEW_YORK, "2026-03-08T00:00:00Z", "03-08 07:00, 03-09 06:15"},
        {"*/30 2 * * *", NEW_YORK, "2026-03-08T00:00:00Z", "03-09 06:00"},
        {"02:30", NEW_YORK, "2026-03-08T00:00:00Z", "03-09 06:30"},

        /* 01:00 to 02:00 comes at 05:00 UTC, and again at 06:00. */
        {"30 1 * * *", NEW_YORK, "2026-11-01T00:00:00Z", "11-01 05:30, 11-02 06:30"},
        {"30 1 * * *", NEW_YORK, "2026-11-01T06:10:00Z", "11-02 06:30"},
        {"@hourly", NEW_YORK, "2026-11-01T04:30:00Z", "11-01 05:00, 11-01 06:00, 11-01 07:00"},
        {"hourly", NEW_YORK, "2026-11-01T04:30:00Z", "11-01 05:00, 11-01 07:00"},

        /* Samoa had no 30 December 2011. */
        {"0 12 * * *", "Pacific/Apia", "2011-12-29T12:00:00Z", "12-29 22:00, 12-30 22:00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].expression);
        g_autoptr(Schedule) schedule = schedule_of(cases[i].expression, cases[i].zone);
        g_auto(GStrv) slots = g_strsplit(cases[i].slots, ", ", 0);
        Time time = at(cases[i].after);
        for (char **expected = slots; *expected; expected++) {
            Time slot = schedule_next(schedule, time);
            TimeText text = time_format(slot, zone_utc(), "%m-%d %H:%M");
            g_assert_cmpstr(text.text, ==, *expected);
            g_assert_cmpint(schedule_previous(schedule, slot), ==, slot);
            g_assert_cmpint(schedule_previous(schedule, slot - 1), <=, time);
            time = slot;
        }
    }
}

static void test_several_expressions()
{
    g_autoptr(Schedule) schedule = schedule_of("0 9 * * *", "Europe/Berlin");
    g_assert_true(schedule_add(schedule, "08:00:30 UTC", nullptr));
    g_assert_cmpint(schedule_next(schedule, at("2026-10-01T00:00:00Z")), ==,
                    at("2026-10-01T07:00:00Z"));
    g_assert_cmpint(schedule_previous(schedule, at("2026-10-02T00:00:00Z")), ==,
                    at("2026-10-01T08:00:30Z"));
    g_autofree char *words = schedule_describe(schedule);
    g_assert_cmpstr(words, ==, "at 09:00, every day; at 08:00:30, every day (UTC)");
}

static void test_ends_of_time()
{
    g_autoptr(Schedule) once = schedule_of("2026-11-01 01:30", NEW_YORK);
    Time slot = at("2026-11-01T05:30:00Z");
    g_assert_cmpint(schedule_next(once, TIME_NONE), ==, slot);
    g_assert_cmpint(schedule_next(once, slot), ==, NEVER);
    g_assert_cmpint(schedule_next(once, NEVER), ==, NEVER);
    g_assert_cmpint(schedule_previous(once, slot - 1), ==, TIME_NONE);
    g_assert_cmpint(schedule_previous(once, slot + 40 * MINUTE), ==, slot);
    g_assert_cmpint(schedule_previous(once, NEVER), ==, slot);
    g_assert_cmpint(schedule_previous(once, -1), ==, TIME_NONE);
}

static void test_errors()
{
    static const struct {
        const char *expression, *cause;
    } cases[] = {
        {"", "empty"},
        {"0 7 * *", "five fields (minute, hour, day, month, weekday), not 4"},
        {"0 0 7 * * *", "leave out any seconds"},
        {"60 7 * * *", "the minute must be from 0 to 59, not 60"},
        {"0 22-2 * * *", "the hour runs backwards"},
        {"0 7 0 * *", "the day of the month must be from 1 to 31, not 0"},
        {"0 7 ? * mon", "\"?\" is not a valid day of the month"},
        {"0 7 * * mo", "\"mo\" is not a valid day of the week"},
        {"0 7, * * *", "a value is missing for the hour"},
        {"*/0 * * * *", "the step \"0\""},
        {"99999999999 * * * *", "not a valid minute"},
        {"0 0 30 feb *", "never fires"},
        {"0 9–5 * * *", "character 4 is not plain ASCII"},
        {"CRON_TZ=UTC 0 7 * * *", "give the zone as timezone"},
        {"OnCalendar=daily", "leave out \"OnCalendar=\""},
        {"@reboot", "max_silence"},
        {"@dialy", "did you mean \"@daily\""},
        {"@daily run.sh", "leave out the command"},
        {"dayly", "did you mean \"daily\""},
        {"daily 07:00", "only a time zone"},
        {"every day at nine", "neither cron"},
        {"*:*/5", "as \"0/5\""},
        {"*:30/40", "too long for the minute"},
        {"24:00", "the hour must be from 0 to 23"},
        {"07:00:00.5", "not a valid second"},
        {"Fri..Mon", "backwards"},
        {"Mon,2", "not a day of the week"},
        {"07:00 *-*-01", "out of place"},
        {"07:00 Europe/Berlim", "did you mean \"Europe/Berlin\""},
        {"*-*~29", "from 1 to 28"},
        {"Mon 2026-10-01", "never fires"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Schedule) schedule = schedule_new(zone_utc());
        g_autoptr(GError) error = nullptr;
        g_assert_false(schedule_add(schedule, cases[i].expression, &error));
        g_assert_error(error, NOSHOW_ERROR, ERROR_USAGE);
        g_test_message("%s", error->message);
        g_assert_nonnull(strstr(error->message, cases[i].expression));
        g_assert_nonnull(strstr(error->message, cases[i].cause));
        g_assert_cmpint(schedule_next(schedule, 1), ==, NEVER);
    }
}

static void test_words()
{
    static const char *const cases[][2] = {
        {"8 7,11 * * 1-5", "at 07:08 and 11:08, Monday to Friday"},
        {"@weekly", "at 00:00, every Sunday"},
        {"0 9 * * 6,0", "at 09:00, Saturday and Sunday"},
        {"* * * * *", "every minute"},
        {"*/5 * * * *", "every 5 minutes"},
        {"7/15 * * * *", "every 15 minutes from :07"},
        {"*/15 9-17 * * *", "every 15 minutes from 09:00 to 17:45"},
        {"*/25 * * * *", "every hour at :00, :25 and :50"},
        {"8 * * * *", "every hour at :08"},
        {"8 */2 * * *", "every 2 hours from 00:08 to 22:08"},
        {"*/10 0-5,22,23 * * *", "every 10 minutes in hours 00 to 05, 22 and 23"},
        {"0 6 1,12,22 * *", "at 06:00, on the 1st, 12th and 22nd of the month"},
        {"0 6 13 * fri", "at 06:00, on the 13th of the month and every Friday"},
        {"0 6 1-31 * fri", "at 06:00, every day"},
        {"0 6 * jun-aug *", "at 06:00, every day in June to August"},
        {"Mon *-*-1..7 6:00", "at 06:00, on the 1st to 7th of the month if it is a Monday"},
        {"*-*~7/1", "at 00:00, in the last 7 days of the month"},
        {"2027..2029-02~1", "at 00:00, on the last day of February, in 2027 to 2029"},
        {"*:*:0/10", "every 10 seconds"},
        {"*:0/5:30 Asia/Tokyo", "every 5 minutes, at second 30 (Asia/Tokyo)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Schedule) schedule = schedule_of(cases[i][0], "UTC");
        g_autofree char *words = schedule_describe(schedule);
        g_assert_cmpstr(words, ==, cases[i][1]);
    }
}

/* Whatever is accepted can be described, and searched both ways with the same result. */
static void test_scrambled_expressions()
{
    static const char *const pieces[] = {"*", "*", " ", " ", " ",  "1", "2",   "0",   "12", "30",
                                         "-", ":", "/", ",", "..", "~", "Mon", "UTC", "@",  "2027"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int accepted = 0;
    for (int round = 0; round < 30000; round++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        for (int left = g_rand_int_range(random, 1, 10); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(Schedule) schedule = schedule_new(zone_find("Australia/Lord_Howe", nullptr));
        if (!schedule_add(schedule, text->str, nullptr))
            continue;
        accepted++;
        g_autofree char *words = schedule_describe(schedule);
        g_assert_true(g_str_has_prefix(words, "at ") || g_str_has_prefix(words, "every "));
        Time time = at("2026-10-01T00:00:00Z") + g_rand_int_range(random, 0, 365 * DAY);
        Time next = schedule_next(schedule, time), previous = schedule_previous(schedule, time);
        g_assert_cmpint(next, >, time);
        g_assert_cmpint(schedule_previous(schedule, next - 1), ==, previous);
        g_assert_cmpint(schedule_next(schedule, previous), ==, next);
    }
    g_assert_cmpint(accepted, >, 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/schedule/slots", test_slots);
    g_test_add_func("/schedule/several-expressions", test_several_expressions);
    g_test_add_func("/schedule/ends-of-time", test_ends_of_time);
    g_test_add_func("/schedule/errors", test_errors);
    g_test_add_func("/schedule/words", test_words);
    g_test_add_func("/schedule/scrambled-expressions", test_scrambled_expressions);
    return g_test_run();
}
