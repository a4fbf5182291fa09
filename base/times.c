#include "base/times.h"

#include <string.h>
#include <time.h>

#include "base/error.h"

constexpr Seconds LONGEST_DURATION = 36500 * DAY;

Time time_now()
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

TimeText time_iso(Time time)
{
    TimeText out = {""};
    struct tm fields;
    if (gmtime_r(&(time_t){time}, &fields))
        strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &fields);
    return out;
}

TimeText time_format(Time time, GTimeZone *zone, const char *strftime_format)
{
    TimeText out = {"?"};
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_timezone(utc, zone) : nullptr;
    g_autofree char *text = local ? g_date_time_format(local, strftime_format) : nullptr;
    if (text)
        g_strlcpy(out.text, text, sizeof out.text);
    return out;
}

TimeText time_date(Time time, GTimeZone *zone)
{
    return time_format(time, zone, "%Y-%m-%d");
}

TimeText time_local(Time time, GTimeZone *zone)
{
    return time_format(time, zone, "%a %-d %b %H:%M %Z");
}

static const struct {
    Seconds length;
    const char *symbol;
    const char *spellings[6];
} units[] = {
    {7 * DAY, nullptr, {"w", "week", "weeks"}},
    {DAY, "d", {"d", "day", "days"}},
    {HOUR, "h", {"h", "hr", "hrs", "hour", "hours"}},
    {MINUTE, "min", {"m", "min", "mins", "minute", "minutes"}},
    {1, "s", {"s", "sec", "secs", "second", "seconds"}},
};

static Seconds unit_length(const char *word, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        for (const char *const *name = units[i].spellings; *name; name++)
            if (strlen(*name) == length && g_ascii_strncasecmp(*name, word, length) == 0)
                return units[i].length;
    return 0;
}

bool duration_parse(const char *text, Seconds *duration, GError **error)
{
    double total = 0;
    const char *at = text + strspn(text, " ");
    do {
        size_t digits = strspn(at, "0123456789.");
        char *end;
        double number = g_ascii_strtod(at, &end);
        const char *unit = end + strspn(end, " ");
        size_t letters = strspn(unit, G_CSET_a_2_z G_CSET_A_2_Z);
        Seconds length = unit_length(unit, letters);
        if (!digits || end != at + digits || !length)
            return fail_usage(error, "\"%s\" is not a duration such as 90s, 100m, 1h30m or 2 days",
                              text);
        total += number * (double)length;
        at = unit + letters + strspn(unit + letters, " ,");
    } while (*at);

    if (total > (double)LONGEST_DURATION)
        return fail_usage(error, "\"%s\" is longer than 100 years", text);
    *duration = (Seconds)total;
    return true;
}

static TimeText largest_units(Seconds duration, bool with_second)
{
    size_t i = 1;
    while (units[i].length > MAX(duration, 1))
        i++;
    Seconds length = units[i].length;
    Seconds rest = with_second && length > 1 ? duration % length / units[i + 1].length : 0;

    TimeText out;
    int used = g_snprintf(out.text, sizeof out.text, "%" G_GINT64_FORMAT " %s", duration / length,
                          units[i].symbol);
    if (rest)
        g_snprintf(out.text + used, sizeof out.text - used, " %d %s", (int)rest,
                   units[i + 1].symbol);
    return out;
}

TimeText duration_text(Seconds duration)
{
    return duration >= NEVER ? (TimeText){"none"} : largest_units(duration, true);
}

TimeText time_ago(Time time, Time now)
{
    TimeText out = {"just now"};
    if (time > now)
        g_snprintf(out.text, sizeof out.text, "in %s", largest_units(time - now, false).text);
    else if (now - time >= MINUTE)
        g_snprintf(out.text, sizeof out.text, "%s ago", largest_units(now - time, false).text);
    return out;
}

int compare_int64(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

Seconds median_of(Seconds *values, size_t count)
{
    if (!count)
        return 0;
    qsort(values, count, sizeof *values, compare_int64);
    return values[(count - 1) / 2];
}
