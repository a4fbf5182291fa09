/* Compares generated schedules with a minute-by-minute cron, and with systemd itself. */
#include "monitor/schedule/schedule.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/zone.h"
#include "monitor/schedule/zone_period.h"

constexpr int SEED = 20261001;
#define SYSTEMD_SLOTS 6

/* A moment shortly before a change of the clocks. */
typedef struct {
    const char *zone, *date;
} Change;

static const Change changes[] = {
    {"UTC", "2028-02-28"},
    {"America/New_York", "2026-03-07"},
    {"America/New_York", "2026-10-31"},
    {"Australia/Lord_Howe", "2026-04-04"}, /* by half an hour */
    {"Australia/Lord_Howe", "2026-10-03"},
    {"America/Santiago", "2024-04-06"}, /* at midnight */
    {"America/Santiago", "2024-09-07"},
    {"Europe/Dublin", "2026-03-28"}, /* winter is the exception */
    {"Europe/Dublin", "2026-10-24"},
    {"Africa/Casablanca", "2024-03-09"}, /* for Ramadan */
    {"Africa/Casablanca", "2024-04-13"},
    {"Pacific/Apia", "2011-12-29"},     /* by a whole day */
    {"Antarctica/Troll", "2026-03-28"}, /* by two hours */
    {"Antarctica/Troll", "2026-10-24"},
    {"Pacific/Chatham", "2026-09-26"}, /* at 02:45 */
    {"Asia/Kathmandu", "2026-12-31"},
};

static int pick(GRand *random, int least, int most)
{
    return g_rand_int_range(random, least, most + 1);
}

static Time eve_of(const Change *change)
{
    g_autofree char *iso = g_strconcat(change->date, "T00:00:00Z", nullptr);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso, nullptr);
    return g_date_time_to_unix(time);
}

typedef struct {
    bool is_star, has[60];
} CronField;

static void invent_cron_field(GRand *random, int least, int most, int stars_in_ten,
                              CronField *field, GString *text)
{
    *field = (CronField){.is_star = pick(random, 1, 10) <= stars_in_ten};
    for (int terms = field->is_star ? 1 : pick(random, 1, 3); terms > 0; terms--) {
        int first = least, last = most, step = pick(random, 0, 2) ? 1 : pick(random, 2, 7);
        if (field->is_star) {
            g_string_append_c(text, '*');
        } else {
            first = pick(random, least, pick(random, 0, 1) ? least + 3 : most);
            last = pick(random, 0, 1) ? first : pick(random, first, most);
            g_string_append_printf(text, last > first || step > 1 ? "%d-%d" : "%d", first, last);
        }
        if (step > 1)
            g_string_append_printf(text, "/%d", step);
        g_string_append_c(text, terms > 1 ? ',' : ' ');
        for (int value = first; value <= last; value += step)
            field->has[value] = true;
    }
}

static bool cron_matches(const CronField fields[5], Time wall)
{
    struct tm clock;
    gmtime_r(&(time_t){wall}, &clock);
    bool day = fields[2].has[clock.tm_mday];
    bool weekday = fields[4].has[clock.tm_wday] || (clock.tm_wday == 0 && fields[4].has[7]);
    return fields[0].has[clock.tm_min] && fields[1].has[clock.tm_hour] &&
           fields[3].has[clock.tm_mon + 1] &&
           (fields[2].is_star || fields[4].is_star ? day && weekday : day || weekday);
}

/* One waking of the daemon. A fixed-time job is offered each minute after `done`, once. */
static bool cron_wakes(const CronField fields[5], Time wall, Time *done)
{
    if (fields[0].is_star || fields[1].is_star || ABS(wall - *done) > 3 * HOUR)
        *done = wall - MINUTE;
    bool runs = false;
    while (*done < wall)
        runs |= cron_matches(fields, *done += MINUTE);
    return runs;
}

static void test_cron()
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int slots = 0;
    for (size_t round = 0; round < 30 * G_N_ELEMENTS(changes); round++) {
        const Change *change = &changes[round % G_N_ELEMENTS(changes)];
        CronField fields[5];
        g_autoptr(GString) text = g_string_new(nullptr);
        invent_cron_field(random, 0, 59, 3, &fields[0], text);
        invent_cron_field(random, 0, 23, 3, &fields[1], text);
        invent_cron_field(random, 1, 31, 7, &fields[2], text);
        invent_cron_field(random, 1, 12, 9, &fields[3], text);
        invent_cron_field(random, 0, 7, 7, &fields[4], text);
        g_test_message("%s in %s after %s", text->str, change->zone, change->date);

        GTimeZone *zone = zone_find(change->zone, nullptr);
        g_autoptr(Schedule) schedule = schedule_new(zone);
        g_assert_true(schedule_add(schedule, text->str, nullptr));

        Time start = eve_of(change), done = start + zone_offset(zone, start);
        Time previous = schedule_previous(schedule, start);
        for (Time time = start + MINUTE; time < start + 2 * DAY; time += MINUTE) {
            bool runs = cron_wakes(fields, time + zone_offset(zone, time), &done);
            g_assert_cmpint(schedule_next(schedule, time - MINUTE) == time, ==, runs);
            previous = runs ? time : previous;
            g_assert_cmpint(schedule_previous(schedule, time), ==, previous);
            slots += runs;
        }
    }
    g_assert_cmpint(slots, >, 10000);
}

static void invent_component(GRand *random, int least, int most, int stars_in_ten, GString *text)
{
    if (pick(random, 1, 10) <= stars_in_ten) {
        g_string_append_c(text, '*');
        return;
    }
    for (int terms = pick(random, 1, 2); terms > 0; terms--) {
        int first = pick(random, least, pick(random, 0, 1) ? least + 3 : most);
        g_string_append_printf(text, "%d", first);
        if (first < most && !pick(random, 0, 2))
            g_string_append_printf(text, "..%d", pick(random, first + 1, most));
        if (!pick(random, 0, 3))
            g_string_append_printf(text, "/%d", pick(random, 1, 7));
        g_string_append(text, terms > 1 ? "," : "");
    }
}

static char *invent_calendar(GRand *random)
{
    static const char *const weekdays[] = {"Mon..Fri", "sat,SUNDAY", "Sun", "Tue-Thu,Sun", "Fri,"};
    static const char *const shorthands[] = {"minutely", "hourly",    "daily",        "weekly",
                                             "monthly",  "quarterly", "semiannually", "yearly"};
    if (!pick(random, 0, 15))
        return g_strdup(shorthands[pick(random, 0, G_N_ELEMENTS(shorthands) - 1)]);

    GString *text = g_string_new(nullptr);
    if (!pick(random, 0, 3))
        g_string_append_printf(text, "%s ", weekdays[pick(random, 0, G_N_ELEMENTS(weekdays) - 1)]);
    if (!pick(random, 0, 2)) {
        if (pick(random, 0, 1)) {
            invent_component(random, 2024, 2032, 6, text);
            g_string_append_c(text, '-');
        }
        invent_component(random, 1, 12, 5, text);
        bool from_end = !pick(random, 0, 2);
        g_string_append_c(text, from_end ? '~' : '-');
        invent_component(random, 1, from_end ? 25 : 31, 2, text);
        g_string_append_c(text, ' ');
    }
    invent_component(random, 0, 23, 2, text);
    g_string_append_c(text, ':');
    invent_component(random, 0, 59, 1, text);
    if (!pick(random, 0, 4)) {
        g_string_append_c(text, ':');
        invent_component(random, 0, 59, 1, text);
    }
    return g_string_free(text, FALSE);
}

/* systemd's next slots, empty if it refuses the expression or finds no slot.
 * NULL if its search goes round in circles, as it can near a change of the clocks. */
static char *ask_systemd(const char *expression, Time after)
{
    g_autofree char *base = g_strdup_printf("--base-time=@%" G_GINT64_FORMAT, after);
    const char *command[] = {
        "systemd-analyze", "calendar", ("--iterations=" G_STRINGIFY(SYSTEMD_SLOTS)), base,
        expression,        nullptr};
    const char *environment[] = {"TZ=UTC", "LC_ALL=C", nullptr};
    g_autofree char *output = nullptr, *complaint = nullptr;
    g_assert_true(g_spawn_sync(nullptr, (char **)command, (char **)environment, G_SPAWN_SEARCH_PATH,
                               nullptr, nullptr, &output, &complaint, nullptr, nullptr));
    if (strstr(complaint, "deadlock"))
        return nullptr;

    GString *slots = g_string_new(nullptr);
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    for (char **line = lines; *line; line++) {
        char date[11], time[9];
        if ((strstr(*line, "Next elapse:") || strstr(*line, "Iter")) &&
            sscanf(strstr(*line, ": "), ": %*s %10s %8s", date, time) == 2)
            g_string_append_printf(slots, "%sT%sZ ", date, time);
    }
    return g_string_free(slots, FALSE);
}

static char *ask_noshow(const char *expression, Time after)
{
    g_autoptr(Schedule) schedule = schedule_new(zone_utc());
    schedule_add(schedule, expression, nullptr);
    GString *slots = g_string_new(nullptr);
    for (int i = 0; i < SYSTEMD_SLOTS && (after = schedule_next(schedule, after)) < NEVER; i++)
        g_string_append_printf(slots, "%s ", time_iso(after).text);
    return g_string_free(slots, FALSE);
}

/* Unless the gap is a plain whole hour into summer time, a skipped reading makes systemd 252 lose
 * other runs of that day too. noshow expects those runs. */
static bool trips_systemd(const char *calendar, GTimeZone *zone, Time after)
{
    ZonePeriod next = zone_period_at(zone, zone_period_at(zone, after).until);
    Time gap_end = next.from + next.offset;
    int before = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, after);
    bool is_plain = next.shift == HOUR && gap_end % HOUR == 0 && !g_time_zone_is_dst(zone, before);

    g_autoptr(Schedule) readings = schedule_new(zone_utc());
    schedule_add(readings, calendar, nullptr);
    return next.shift > 0 && !is_plain &&
           schedule_next(readings, gap_end - next.shift - 1) < gap_end;
}

static void test_oncalendar()
{
    g_autofree char *program = g_find_program_in_path("systemd-analyze");
    g_assert_nonnull(program);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int with_slots = 0;
    for (size_t round = 0; round < 40 * G_N_ELEMENTS(changes); round++) {
        const Change *change = &changes[round % G_N_ELEMENTS(changes)];
        g_autofree char *calendar = invent_calendar(random);
        g_autofree char *expression = g_strconcat(calendar, " ", change->zone, nullptr);
        Time after = eve_of(change) + pick(random, 0, 30 * HOUR);
        GTimeZone *zone = zone_find(change->zone, nullptr);
        if (trips_systemd(calendar, zone, after))
            continue;
        /* Asked during a second pass, systemd stays in it; a running timer never gets there. */
        ZonePeriod period = zone_period_at(zone, after);
        after = MAX(after, period.from - period.shift);

        g_autofree char *theirs = ask_systemd(expression, after);
        if (!theirs)
            continue;
        g_autofree char *ours = ask_noshow(expression, after);
        g_test_message("%s after %s", expression, time_iso(after).text);
        g_assert_cmpstr(ours, ==, theirs);
        with_slots += *ours != '\0';
    }
    g_test_message("%d expressions agreed on their slots", with_slots);
    g_assert_cmpint(with_slots, >, 500);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/schedule/peers/cron", test_cron);
    g_test_add_func("/schedule/peers/oncalendar", test_oncalendar);
    return g_test_run();
}
