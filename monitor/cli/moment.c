#include "monitor/cli/moment.h"

#include "base/error.h"
#include "base/zone.h"
#include "probes/readers/timestamp.h"

static Span whole_day(GTimeZone *zone, Time time, int days_on)
{
    Span day = zone_day(zone, zone_day(zone, time).from + days_on * DAY + DAY / 2);
    return (Span){day.from, day.until - 1};
}

static bool parse_time_of_day(const char *text, GTimeZone *zone, Time now, LookDirection direction,
                              Time *time)
{
    for (int days_on = 0; ABS(days_on) <= 1; days_on += direction) {
        g_autofree char *dated = g_strdup_printf(
            "%s %s", time_date(whole_day(zone, now, days_on).from, zone).text, text);
        bool date_only = false;
        if (!timestamp_parse(dated, zone, now, time, &date_only, nullptr) || date_only)
            return false;
        if ((*time - now) * direction >= 0)
            break;
    }
    return true;
}

bool moment_parse(const char *option, const char *text, GTimeZone *zone, Time now,
                  LookDirection direction, Span *span, GError **error)
{
    static const char *const days[] = {"yesterday", "today", "tomorrow"};
    for (int i = 0; i < (int)G_N_ELEMENTS(days); i++) {
        if (g_ascii_strcasecmp(text, days[i]) == 0) {
            *span = whole_day(zone, now, i - 1);
            return true;
        }
    }

    Seconds duration = 0;
    Time time;
    bool date_only = false;
    g_autoptr(GError) cause = nullptr;
    if (g_ascii_strcasecmp(text, "now") == 0 || duration_parse(text, &duration, nullptr))
        time = now + direction * duration;
    else if (!timestamp_parse(text, zone, now, &time, &date_only, &cause) &&
             !parse_time_of_day(text, zone, now, direction, &time))
        return fail_usage(error, "%s: %s (write it like 2026-10-01 07:08, yesterday or 7d)", option,
                          cause->message);
    *span = date_only ? whole_day(zone, time, 0) : (Span){time, time};
    return true;
}
