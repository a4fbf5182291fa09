/* Cron lines and OnCalendar expressions, alone and as a repository's files declare them.
 * Input: a choice of use, a choice of zone, and the text. */
#include "fuzz.h"
#include "monitor/init/declared.h"
#include "monitor/schedule/schedule.h"

static void check_slots(const Schedule *schedule)
{
    Time time = FUZZ_NOW;
    for (int step = 0; step < 4; step++) {
        Time next = schedule_next(schedule, time);
        g_assert_cmpint(next, >, time);
        if (next == NEVER)
            break;
        g_assert_cmpint(schedule_previous(schedule, next), ==, next);
        g_assert_cmpint(schedule_previous(schedule, next - 1), <=, time);
        time = next + step * 17 * DAY;
    }
    g_autofree char *words = schedule_describe(schedule);
    g_assert_true(*words);
}

static void read_expressions(const char *text, GTimeZone *zone)
{
    g_autoptr(Schedule) schedule = schedule_new(zone);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
    bool any = false;
    for (char **line = lines; *line; line++) {
        GError *error = nullptr;
        bool added = schedule_add(schedule, *line, &error);
        check_error(added, &error);
        any |= added;
    }
    if (any)
        check_slots(schedule);
}

static void read_declarations(const char *path, const char *text, GTimeZone *zone)
{
    g_autoptr(Pool) pool = pool_open();
    const GArray *list = declared_read(&path, &text, 1);
    for (guint i = 0; i < list->len; i++) {
        const Declared *declared = &g_array_index(list, Declared, i);
        g_autoptr(Schedule) schedule = schedule_new(zone);
        g_auto(GStrv) lines = g_strsplit(declared->lines ? declared->lines : "", "\n", 0);
        for (char **line = lines; *line; line++)
            g_assert_true(schedule_add(schedule, *line, nullptr));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {nullptr, ".github/workflows/a.yml", "a.timer", "crontab"};
    const char *path = paths[take_choice(&data, &size, G_N_ELEMENTS(paths))];
    GTimeZone *zone = take_zone(&data, &size);
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    if (path)
        read_declarations(path, text, zone);
    else
        read_expressions(text, zone);
    return 0;
}
