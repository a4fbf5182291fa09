/* Tells the syntaxes apart, and turns matching clock readings into instants. */
#include "monitor/schedule/schedule.h"

#include <string.h>

#include "base/text.h"
#include "monitor/schedule/calendar.h"
#include "monitor/schedule/zone_period.h"

constexpr int LONGEST_EXPRESSION = 2000;
constexpr int MOST_WORDS = 8; /* more than either syntax takes */
constexpr int LONGEST_QUOTE = 100;
#define BLANKS " \t\r\n"
/* Cron takes a jump this large for a correction of the clock, and simply follows it. */
constexpr Seconds CRON_CORRECTION = 3 * HOUR;

struct Schedule {
    GTimeZone *zone;
    Calendar *calendars;
    size_t count;
};

Schedule *schedule_new(GTimeZone *zone)
{
    Schedule *schedule = g_new0(Schedule, 1);
    schedule->zone = zone;
    return schedule;
}

void schedule_free(Schedule *schedule)
{
    if (schedule)
        g_free(schedule->calendars);
    g_free(schedule);
}

/* Decides by shape, so that a mistake is explained in the syntax that was meant. */
static bool is_cron(char **words, int count)
{
    if (g_ascii_isalpha(*words[0]))
        return false;
    if (*words[0] == '@' || count >= 5)
        return true;
    for (int i = 0; i < count; i++)
        if (strchr(words[i], ':'))
            return false;
    return count >= 3 || !strpbrk(words[0], "-~");
}

static bool parse(Calendar *calendar, const char *expression, GError **error)
{
    char text[LONGEST_EXPRESSION + 1];
    if (g_strlcpy(text, expression, sizeof text) >= sizeof text)
        return fail_usage(error, "it is longer than %d bytes", LONGEST_EXPRESSION);
    for (const char *at = text; *at; at++)
        if (!g_ascii_isgraph(*at) && !strchr(BLANKS, *at))
            return fail_usage(error, "character %d is not plain ASCII", (int)(at - text) + 1);

    char *words[MOST_WORDS], *rest = nullptr;
    int count = 0;
    while (count < MOST_WORDS && (words[count] = strtok_r(count ? nullptr : text, BLANKS, &rest)))
        count++;
    if (!count)
        return fail_usage(error, "it is empty");
    if (strchr(words[0], '='))
        return fail_usage(error, "leave out \"%.*s=\"%s", (int)strcspn(words[0], "="), words[0],
                          strstr(words[0], "TZ=") ? ", and give the zone as timezone" : "");
    if (!(is_cron(words, count) ? cron_parse : oncalendar_parse)(calendar, words, count, error))
        return false;

    return calendar_seek(calendar, &(Time){}, FORWARD) ||
           fail_usage(error, "it never fires, as there is no such date");
}

bool schedule_add(Schedule *schedule, const char *expression, GError **error)
{
    Calendar calendar = {};
    if (!parse(&calendar, expression, error)) {
        g_autofree char *quote = text_excerpt(expression, -1, LONGEST_QUOTE);
        g_prefix_error(error, "bad schedule \"%s\": ", quote);
        return false;
    }
    schedule->calendars = g_renew(Calendar, schedule->calendars, schedule->count + 1);
    schedule->calendars[schedule->count++] = calendar;
    return true;
}

static ShiftRule shift_rule(const Calendar *calendar, const ZonePeriod *period)
{
    if (calendar->shift_rule == SHIFT_EXACTLY_ONCE && ABS(period->shift) >= CRON_CORRECTION)
        return SHIFT_FOLLOW_CLOCK;
    return calendar->shift_rule;
}

/* When the clock starts to count again: after any readings that have had their pass. */
static Time counts_from(const Calendar *calendar, const ZonePeriod *period)
{
    bool skips = period->shift < 0 && shift_rule(calendar, period) != SHIFT_FOLLOW_CLOCK;
    return skips ? period->from - period->shift : period->from;
}

/* Whether the period opens with a slot that makes up for a skipped reading. */
static bool catches_up(const Calendar *calendar, const ZonePeriod *period)
{
    Time gap_end = period->from + period->offset, wall = gap_end - period->shift;
    return period->shift > 0 && shift_rule(calendar, period) == SHIFT_EXACTLY_ONCE &&
           calendar_seek(calendar, &wall, FORWARD) && wall < gap_end;
}

static Time first_from(const Calendar *calendar, GTimeZone *zone, Time time)
{
    while (time < NEVER) {
        ZonePeriod period = zone_period_at(zone, time);
        if (time == period.from && catches_up(calendar, &period))
            return time;
        Time wall = MAX(time, counts_from(calendar, &period)) + period.offset;
        if (!calendar_seek(calendar, &wall, FORWARD))
            break;
        if (wall - period.offset < period.until)
            return wall - period.offset;
        time = period.until;
    }
    return NEVER;
}

static Time last_until(const Calendar *calendar, GTimeZone *zone, Time time)
{
    while (time > TIME_NONE) {
        ZonePeriod period = zone_period_at(zone, time);
        Time wall = time + period.offset;
        bool found = calendar_seek(calendar, &wall, BACKWARD);
        if (found && wall - period.offset >= counts_from(calendar, &period))
            return wall - period.offset;
        if (catches_up(calendar, &period))
            return period.from;
        /* Where the clocks have just gone back, later readings lie behind us. */
        if (!found && time >= period.from - period.shift)
            break;
        time = period.from - 1;
    }
    return TIME_NONE;
}

static GTimeZone *zone_of(const Schedule *schedule, const Calendar *calendar)
{
    return calendar->zone ? calendar->zone : schedule->zone;
}

Time schedule_next(const Schedule *schedule, Time time)
{
    Time next = NEVER;
    for (size_t i = 0; i < schedule->count; i++) {
        const Calendar *calendar = &schedule->calendars[i];
        Time slot = first_from(calendar, zone_of(schedule, calendar), CLAMP(time, 0, NEVER) + 1);
        next = MIN(next, slot);
    }
    return next;
}

Time schedule_previous(const Schedule *schedule, Time time)
{
    Time previous = TIME_NONE;
    for (size_t i = 0; i < schedule->count; i++) {
        const Calendar *calendar = &schedule->calendars[i];
        Time slot = last_until(calendar, zone_of(schedule, calendar), MIN(time, END_OF_TIME + DAY));
        previous = MAX(previous, slot);
    }
    return previous;
}

char *schedule_describe(const Schedule *schedule)
{
    GString *out = g_string_new(nullptr);
    for (size_t i = 0; i < schedule->count; i++) {
        g_string_append(out, i ? "; " : "");
        calendar_describe(&schedule->calendars[i], out);
    }
    return g_string_free(out, FALSE);
}
