/* A calendar in words. */
#include "monitor/schedule/field.h"

constexpr int MOST_LISTED_TIMES = 8;

typedef enum {
    AS_NUMBER,
    AS_MINUTE,
    AS_HOUR,
    AS_ORDINAL,
    AS_WEEKDAY,
    AS_MONTH,
} Style;

static int size_of(Set set)
{
    return __builtin_popcountll(set);
}

static int first_of(Set set)
{
    return __builtin_ctzll(set);
}

static int last_of(Set set)
{
    return SET_SIZE - 1 - __builtin_clzll(set);
}

/* The distance between members, if there are several and it is always the same; else 0. */
static int stride_of(Set set)
{
    Set rest = set & (set - 1);
    int stride = rest ? first_of(rest) - first_of(set) : 0;
    return rest && rest >> stride == (set & ~SET_OF(last_of(set))) ? stride : 0;
}

/* The stride, if it also holds from the last member round to the first; else 0. */
static int cycle_of(Set set, int period)
{
    return stride_of(set) * size_of(set) == period ? stride_of(set) : 0;
}

static const char *separator(int index, bool is_last)
{
    return index == 0 ? "" : is_last ? " and " : ", ";
}

static void add_value(GString *out, int value, Style style)
{
    static const char *const suffixes[10] = {[1] = "st", [2] = "nd", [3] = "rd"};
    const char *suffix = value / 10 == 1 ? nullptr : suffixes[value % 10];
    switch (style) {
    case AS_NUMBER:
        g_string_append_printf(out, "%d", value);
        break;
    case AS_MINUTE:
        g_string_append_printf(out, ":%02d", value);
        break;
    case AS_HOUR:
        g_string_append_printf(out, "%02d", value);
        break;
    case AS_ORDINAL:
        g_string_append_printf(out, "%d%s", value, suffix ? suffix : "th");
        break;
    case AS_WEEKDAY:
    case AS_MONTH:
        g_string_append(out, (style == AS_MONTH ? month_names : weekday_names)[value - 1]);
        break;
    }
}

/* "1, 3 to 6 and 9", from ascending values. */
static void add_values(GString *out, const int *values, int count, Style style)
{
    for (int first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && values[last + 1] == values[last] + 1;)
            last++;
        if (last == first + 1)
            last = first;
        g_string_append(out, separator(first, last == count - 1));
        add_value(out, values[first], style);
        if (last > first) {
            g_string_append(out, " to ");
            add_value(out, values[last], style);
        }
    }
}

static void add_set(GString *out, const char *before, Set set, Style style)
{
    int values[SET_SIZE] = {}, count = 0;
    for (; set; set &= set - 1)
        values[count++] = first_of(set);
    g_string_append(out, before);
    add_values(out, values, count, style);
}

static void add_time(GString *out, const char *before, int hour, int minute, int second)
{
    g_string_append_printf(out, "%s%02d:%02d", before, hour, minute);
    if (second)
        g_string_append_printf(out, ":%02d", second);
}

static void add_each_time(GString *out, const Calendar *calendar, int count)
{
    int index = 0;
    g_string_append(out, "at ");
    for (Set h = calendar->hours; h; h &= h - 1)
        for (Set m = calendar->minutes; m; m &= m - 1)
            for (Set s = calendar->seconds; s; s &= s - 1, index++)
                add_time(out, separator(index, index == count - 1), first_of(h), first_of(m),
                         first_of(s));
}

static void add_every(GString *out, int stride, const char *unit)
{
    if (stride == 1)
        g_string_append_printf(out, "every %s", unit);
    else
        g_string_append_printf(out, "every %d %ss", stride, unit);
}

static void add_first_and_last(GString *out, const Calendar *calendar)
{
    add_time(out, " from ", first_of(calendar->hours), first_of(calendar->minutes), 0);
    add_time(out, " to ", last_of(calendar->hours), last_of(calendar->minutes), 0);
}

static void add_minutes_and_hours(GString *out, const Calendar *calendar)
{
    Set minutes = calendar->minutes, hours = calendar->hours;
    int minute_cycle = cycle_of(minutes, 60), hour_stride = stride_of(hours);
    bool all_day = size_of(hours) == 24;

    if (size_of(minutes) == 1 && hour_stride) {
        add_every(out, hour_stride, "hour");
        if (all_day)
            add_set(out, " at ", minutes, AS_MINUTE);
        else
            add_first_and_last(out, calendar);
    } else if (minute_cycle && (hour_stride == 1 || size_of(hours) == 1)) {
        add_every(out, minute_cycle, "minute");
        if (!all_day)
            add_first_and_last(out, calendar);
        else if (first_of(minutes))
            add_set(out, " from ", SET_OF(first_of(minutes)), AS_MINUTE);
    } else if (all_day) {
        add_set(out, "every hour at ", minutes, AS_MINUTE);
    } else {
        if (minute_cycle && !first_of(minutes))
            add_every(out, minute_cycle, "minute");
        else
            add_set(out, "at ", minutes, AS_MINUTE);
        add_set(out, size_of(hours) == 1 ? " in hour " : " in hours ", hours, AS_HOUR);
    }
}

static void add_frequent_times(GString *out, const Calendar *calendar)
{
    int second_cycle = first_of(calendar->seconds) ? 0 : cycle_of(calendar->seconds, 60);
    if (second_cycle && size_of(calendar->minutes) == 60 && size_of(calendar->hours) == 24) {
        add_every(out, second_cycle, "second");
        return;
    }
    add_minutes_and_hours(out, calendar);
    if (calendar->seconds != SET_OF(0))
        add_set(out, size_of(calendar->seconds) == 1 ? ", at second " : ", at seconds ",
                calendar->seconds, AS_NUMBER);
}

static void add_days_of_month(GString *out, const Calendar *calendar)
{
    if (calendar->days_from_end && calendar->days == SET_OF(1)) {
        g_string_append(out, ", on the last day");
    } else if (calendar->days_from_end &&
               calendar->days == SET_OF(size_of(calendar->days) + 1) - SET_OF(1)) {
        g_string_append_printf(out, ", in the last %d days", size_of(calendar->days));
    } else {
        add_set(out, ", on the ", calendar->days, AS_ORDINAL);
        g_string_append(out, calendar->days_from_end ? " last day" : "");
    }
    if (calendar->months == ALL_MONTHS)
        g_string_append(out, " of the month");
    else
        add_set(out, " of ", calendar->months, AS_MONTH);
}

static void add_days(GString *out, const Calendar *calendar, bool says_every_day)
{
    bool some_days = calendar->days != ALL_DAYS, some_weekdays = calendar->weekdays != ALL_WEEKDAYS;
    if (calendar->either_day && !(some_days && some_weekdays))
        some_days = some_weekdays = false;

    if (some_days)
        add_days_of_month(out, calendar);
    if (some_weekdays) {
        const char *alone = size_of(calendar->weekdays) == 1 ? ", every " : ", ";
        const char *with_days = calendar->either_day ? " and every " : " if it is a ";
        add_set(out, some_days ? with_days : alone, calendar->weekdays, AS_WEEKDAY);
    }
    if (!some_days && !some_weekdays && says_every_day)
        g_string_append(out, ", every day");
    if (calendar->months != ALL_MONTHS && (!some_days || calendar->either_day))
        add_set(out, " in ", calendar->months, AS_MONTH);
}

static void add_years(GString *out, const Calendar *calendar)
{
    int years[LAST_YEAR - FIRST_YEAR + 1], count = 0;
    for (int year = FIRST_YEAR; year <= LAST_YEAR; year++)
        if (calendar_has_year(calendar, year))
            years[count++] = year;
    g_string_append(out, ", in ");
    add_values(out, years, count, AS_NUMBER);
}

void calendar_describe(const Calendar *calendar, GString *out)
{
    int a_day = size_of(calendar->hours) * size_of(calendar->minutes) * size_of(calendar->seconds);
    if (a_day <= MOST_LISTED_TIMES)
        add_each_time(out, calendar, a_day);
    else
        add_frequent_times(out, calendar);
    add_days(out, calendar, a_day <= MOST_LISTED_TIMES);
    if (calendar->some_years)
        add_years(out, calendar);
    if (calendar->zone)
        g_string_append_printf(out, " (%s)", g_time_zone_get_identifier(calendar->zone));
}
