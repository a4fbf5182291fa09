/* The search for a matching clock reading. It knows nothing of zones. */
#include "monitor/schedule/calendar.h"

/* The member at or beyond `from`, or -1. */
static int nearest(Set set, int from, Direction direction)
{
    if (from < 0 || from >= SET_SIZE)
        return -1;
    set &= direction == FORWARD ? SET_RANGE(from, SET_SIZE - 1) : SET_RANGE(0, from);
    if (!set)
        return -1;
    return direction == FORWARD ? __builtin_ctzll(set) : SET_SIZE - 1 - __builtin_clzll(set);
}

/* The matching second of the day at or beyond `from`, or -1. */
static Seconds nearest_time(const Calendar *calendar, Seconds from, Direction direction)
{
    int hour = (int)(from / HOUR), minute = (int)(from / MINUTE % 60), second = (int)(from % 60);
    int edge = direction == FORWARD ? 0 : 59;

    for (int h = hour; (h = nearest(calendar->hours, h, direction)) >= 0; h += direction) {
        int m = h == hour ? minute : edge;
        for (; (m = nearest(calendar->minutes, m, direction)) >= 0; m += direction) {
            int s = nearest(calendar->seconds, h == hour && m == minute ? second : edge, direction);
            if (s >= 0)
                return h * HOUR + m * MINUTE + s;
        }
    }
    return -1;
}

bool calendar_has_year(const Calendar *calendar, int year)
{
    int index = year - FIRST_YEAR;
    return !calendar->some_years || calendar->years[index / SET_SIZE] & SET_OF(index % SET_SIZE);
}

static Set matching_days(const Calendar *calendar, const GDate *first, int length)
{
    if (!(calendar->months & SET_OF(g_date_get_month(first))) ||
        !calendar_has_year(calendar, g_date_get_year(first)))
        return 0;

    Set days = calendar->days;
    if (calendar->days_from_end) {
        days = 0;
        for (int day = 1; day <= length; day++)
            if (calendar->days & SET_OF(day))
                days |= SET_OF(length + 1 - day);
    }

    Set weeks = 0;
    for (int week = 0; week < 6; week++)
        weeks |= calendar->weekdays << 7 * week;
    weeks >>= g_date_get_weekday(first) - 1;

    return (calendar->either_day ? days | weeks : days & weeks) & SET_RANGE(1, length);
}

/* The matching day at or beyond `day`, both counted from the epoch, or -1. */
static int64_t nearest_day(const Calendar *calendar, int64_t day, Direction direction)
{
    while (day >= 0 && day < END_OF_TIME / DAY) {
        GDate date;
        g_date_clear(&date, 1);
        g_date_set_julian(&date, (guint32)(day + JULIAN_DAY_OF_EPOCH));
        int day_of_month = g_date_get_day(&date);
        int length = g_date_get_days_in_month(g_date_get_month(&date), g_date_get_year(&date));
        g_date_set_day(&date, 1);

        int found = nearest(matching_days(calendar, &date, length), day_of_month, direction);
        if (found >= 0)
            return day + found - day_of_month;
        day += (direction == FORWARD ? length + 1 : 0) - day_of_month;
    }
    return -1;
}

bool calendar_seek(const Calendar *calendar, Time *wall, Direction direction)
{
    Time from = direction == FORWARD ? MAX(*wall, 0) : MIN(*wall, END_OF_TIME - 1);
    if (from < 0 || from >= END_OF_TIME)
        return false;

    int64_t today = from / DAY;
    Seconds time = nearest_time(calendar, from % DAY, direction);
    int64_t day = nearest_day(calendar, time < 0 ? today + direction : today, direction);
    if (day < 0)
        return false;
    if (day != today)
        time = nearest_time(calendar, direction == FORWARD ? 0 : DAY - 1, direction);
    *wall = day * DAY + time;
    return true;
}
