#include "reader.h"

static void expect_time(const char *text, const char *zone, const char *expected)
{
    g_autoptr(GError) error = nullptr;
    Time time;
    bool date_only;
    bool read = timestamp_parse(text, zone_find(zone, nullptr), at("10-01 12:00"), &time,
                                &date_only, &error);
    if (read ? time != at(expected) : *expected != '!' || !strstr(error->message, expected + 1)) {
        g_test_message("%s gave %s, not %s", text, read ? time_iso(time).text : error->message,
                       expected);
        g_test_fail();
    }
}

static void test_spellings_of_one_time()
{
    static const char *const spellings[] = {
        "2026-09-25T14:08:00Z",
        "2026-09-25t14:08z",
        "2026-09-25 14:08",
        "2026-09-25T14:08:00.1234567+00:00",
        "2026-09-25 14:08:00,123",
        "2026-09-25T16:08:00+02:00",
        "2026-09-25T10:08-0400",
        "2026-09-25 10:08-04:00",
        "2026-09-25 19:38 +05:30",
        "2026-09-25 16:08:00 +0200 CEST",
        "2026-09-25T16:08:00+02:00[Europe/Berlin]",
        "2026-09-25 22:08 (Asia/Shanghai)",
        "2026-09-25 22:08 UTC+8",
        "2026-09-25 19:38 IST (UTC+5:30)",
        "2026-09-25 10:08 EDT",
        "2026-09-25 10:08 edt",
        "2026-09-25 10:08 ET",
        "2026-09-25 7:08 AM PT",
        "2026-09-25 14:08-14:20 UTC",
        "2026-09-25 at 2:08 p.m.",
        "2026-09-25 (Fri) ~14:08",
        "2026-09-25 — 14:08",
        "2026-09-25 1408Z",
        "2026-09-25_14-08-00",
        "20260925T140800Z",
        "20260925-1408",
        "20260925140800",
        "2026/9/25 2:08 PM",
        "2026.09.25 14:08",
        "2026年9月25日 14:08",
        "25/09/2026 14:08",
        "9/25/26 2:08pm",
        "25.09.2026 14.08.00",
        "25-Sep-2026 14:08",
        "25/Sep/2026:14:08:00 +0000",
        "Sep 25 14:08:00",
        "Fri Sep 25 14:08:00 UTC 2026",
        "Fri Sep 25 18:08:00 +04 2026",
        "Fri Sep 25 16:08:00 2026 +0200",
        "Fri 25 Sep 2026 02:08:00 PM UTC",
        "Fri, 25 Sep 2026 14:08:00 GMT",
        "Friday, September 25th, 2026 at 2:08\u202FPM",
        "25th of Sept. 2026, 14h08",
        "14:08 UTC, 25 September 2026",
        "1790345280",
        "@1790345280.5",
        "1790345280000",
        "1790345280000000",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        expect_time(spellings[i], "UTC", "09-25 14:08");
}

static void test_zones_and_doubts()
{
    static const struct {
        const char *text, *zone, *expected;
    } cases[] = {
        {"2026-09-25 10:08", "America/New_York", "09-25 14:08"},
        {"2026-09-25", "Asia/Tokyo", "09-24 15:00"},
        {"2026-09-25 12:00 AM", "UTC", "09-25 00:00"},
        {"2026-09-25 7 pm", "UTC", "09-25 19:00"},
        {"Dec 31 23:00", "UTC", "2025-12-31 23:00"},
        {"03.04.2026", "UTC", "04-03"},
        {"04/04/2026", "UTC", "04-04"},
        {"2026-09-25 19:38 IST", "Asia/Kolkata", "09-25 14:08"},
        {"2026-09-25 15:08 IST", "Europe/Dublin", "09-25 14:08"},
        {"2026-09-25 22:08 CST", "Asia/Shanghai", "09-25 14:08"},
        {"2026-09-25 08:08 CST", "America/Chicago", "09-25 14:08"},
        {"2026-09-25 22:08 PST", "Asia/Manila", "09-25 14:08"},
        {"2026-09-25 07:08 PDT", "Asia/Singapore", "09-25 14:08"},
        {"2026-09-25 06:08 PST", "Asia/Singapore", "09-25 14:08"},
        {"2026-09-25 19:38 IST", "Europe/Berlin", "!`timezone`"},
        {"2026-09-25 08:08 CST", "Europe/Paris", "!`timezone`"},
        {"2026-09-25 08:08 Europe/Berln", "UTC", "!Europe/Berlin"},
        {"03/04/2026", "UTC", "!either number"},
        {"2026-02-29", "UTC", "!not a time"},
        {"2026-09-25 25:00", "UTC", "!not a time"},
        {"14:08", "UTC", "!not a time"},
        {"1.2.26", "UTC", "!not a time"},
        {"", "UTC", "!not a time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_time(cases[i].text, cases[i].zone, cases[i].expected);
}

static void test_gist()
{
    static const struct {
        const char *a, *b;
        bool alike;
    } cases[] = {
        {"Update 2026-10-01 07:08 UTC", "Update 2026-10-02 11:09 UTC", true},
        {"sync at 07:08, done", "sync at 19:45, done", true},
        {"digest (Thu Oct  1 07:08:00 UTC 2026)", "digest (Fri Oct  2 07:08:00 UTC 2026)", true},
        {"published article 1", "published article 2", false},
        {"add posts/2026-10-01.md", "add posts/2026-10-02.md", false},
        {"bump to 1.2.3", "bump to 1.2.4", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t a = timestamp_gist(cases[i].a, strlen(cases[i].a));
        g_assert_cmpint(a == timestamp_gist(cases[i].b, strlen(cases[i].b)), ==, cases[i].alike);
    }
    g_assert_cmpuint(timestamp_gist("07:08", 5), !=, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/time/spellings-of-one-time", test_spellings_of_one_time);
    g_test_add_func("/time/zones-and-doubts", test_zones_and_doubts);
    g_test_add_func("/time/gist", test_gist);
    return g_test_run();
}
