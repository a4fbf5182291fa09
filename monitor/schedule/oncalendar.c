/* systemd's calendar events, as in systemd.time(7): [WEEKDAYS] [DATE] [TIME] [ZONE]. */
#include <string.h>

#include "base/spelling.h"
#include "base/zone.h"
#include "monitor/schedule/field.h"

static const Field second_field = {"second", 0, 59};
static const Field month_field = {"month", 1, 12};
static const Field year_field = {"year", FIRST_YEAR, LAST_YEAR};
static const Field weekday_field = {"day of the week", 1, 7, weekday_names};
static const Field last_day_field = {"day from the month's end", 1, 28};

static const struct {
    const char *name, *meaning;
} shorthands[] = {
    {"minutely", "*:*"},       {"hourly", "*:0"},          {"daily", "0:0"},
    {"weekly", "Mon"},         {"monthly", "*-1"},         {"quarterly", "1/3-1"},
    {"semiannually", "1,7-1"}, {"semi-annually", "1,7-1"}, {"biannually", "1,7-1"},
    {"bi-annually", "1,7-1"},  {"yearly", "1-1"},          {"annually", "1-1"},
};

static int full_year(int year)
{
    return year < 70 ? year + 2000 : year < 100 ? year + 1900 : year;
}

static bool parse_term(Term *term, char *text, const Field *field, GError **error)
{
    if (g_str_has_prefix(text, "*/"))
        return fail_usage(error, "systemd writes \"%s\" as \"%d%s\"", text, field->least, text + 1);
    if (!term_parse(term, text, "..", field, error))
        return false;
    if (field == &year_field) {
        term->first = full_year(term->first);
        term->last = full_year(term->last);
    }
    if (!term_check(term, field, error))
        return false;
    if (!term->has_step || term->has_last)
        return true;

    /* A repetition runs forward in time, and so downward among days counted from the end. */
    bool downward = field == &last_day_field;
    if (term->step > (downward ? term->first - 1 : field->most - term->first))
        return fail_usage(error, "the step %d is too long for the %s ever to repeat", term->step,
                          field->noun);
    if (downward) {
        term->has_last = true;
        term->first = (term->first - 1) % term->step + 1;
    }
    return true;
}

static bool parse_field(Set *sets, char *text, const Field *field, GError **error)
{
    int origin = field == &year_field ? FIRST_YEAR : 0;
    if (field != &year_field && strcmp(text, "*") == 0) {
        *sets = SET_RANGE(field->least, field->most);
        return true;
    }
    *sets = 0;
    for (char *item; (item = strsep(&text, ","));) {
        Term term;
        if (!parse_term(&term, item, field, error))
            return false;
        term_add(&term, field, sets, origin);
    }
    return true;
}

static bool parse_weekdays(Calendar *calendar, char *text, GError **error)
{
    calendar->weekdays = 0;
    /* A comma may end the list, as in "Wed, 17:48". */
    for (char *item; text && *text && (item = strsep(&text, ","));) {
        if (strpbrk(item, "0123456789/"))
            return fail_usage(error, "\"%s\" is not a day of the week, or a range of them", item);
        Term term;
        if (!term_parse(&term, item, strchr(item, '-') ? "-" : "..", &weekday_field, error) ||
            !term_check(&term, &weekday_field, error))
            return false;
        term_add(&term, &weekday_field, &calendar->weekdays, 0);
    }
    return true;
}

/* [YEAR-]MONTH-DAY, or with ~ before a day counted from the month's end. */
static bool parse_date(Calendar *calendar, char *text, GError **error)
{
    char *day = text + strlen(text);
    while (!strchr("-~", day[-1]))
        day--;
    calendar->days_from_end = day[-1] == '~' && strcmp(day, "*") != 0;
    day[-1] = '\0';

    char *first = strsep(&text, "-");
    char *month = text ? text : first;
    calendar->some_years = text && strcmp(first, "*") != 0;
    return (!calendar->some_years || parse_field(calendar->years, first, &year_field, error)) &&
           parse_field(&calendar->months, month, &month_field, error) &&
           parse_field(&calendar->days, day, calendar->days_from_end ? &last_day_field : &day_field,
                       error);
}

/* HOUR:MINUTE[:SECOND] */
static bool parse_time(Calendar *calendar, char *text, GError **error)
{
    char *hour = strsep(&text, ":"), *minute = strsep(&text, ":");
    return parse_field(&calendar->hours, hour, &hour_field, error) &&
           parse_field(&calendar->minutes, minute, &minute_field, error) &&
           (!text || parse_field(&calendar->seconds, text, &second_field, error));
}

static bool parse_parts(Calendar *calendar, char **words, int count, GError **error)
{
    int i = 0;
    if (g_ascii_isalpha(*words[i]) && !parse_weekdays(calendar, words[i++], error))
        return false;
    if (i < count && !strchr(words[i], ':') && strpbrk(words[i], "-~") &&
        !parse_date(calendar, words[i++], error))
        return false;
    if (i < count && strchr(words[i], ':') && !parse_time(calendar, words[i++], error))
        return false;
    if (i < count)
        return fail_usage(error,
                          "\"%s\" is out of place; the order is weekdays, date, time, zone, as in "
                          "\"Mon..Fri *-*-* 07:30 Europe/Berlin\"",
                          words[i]);
    return true;
}

/* An expression that opens with a plain word, and not with a weekday, has to be a shorthand. */
static bool is_shorthand(const char *word)
{
    for (const char *const *name = weekday_names; *name; name++)
        if (g_ascii_strncasecmp(word, *name, 3) == 0 && g_ascii_strncasecmp(word, "mont", 4) != 0)
            return false;
    return g_ascii_isalpha(*word);
}

static bool parse_shorthand(Calendar *calendar, char **words, int count, GError **error)
{
    Spelling spelling = {.typed = words[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++) {
        if (g_ascii_strcasecmp(words[0], shorthands[i].name) != 0) {
            spelling_consider(&spelling, shorthands[i].name);
            continue;
        }
        if (count > 1)
            return fail_usage(error, "only a time zone may follow \"%s\"", words[0]);
        g_autofree char *meaning = g_strdup(shorthands[i].meaning);
        return parse_parts(calendar, &meaning, 1, error);
    }
    if (spelling.nearest)
        return spelling_fail(&spelling, "shorthand", error);
    return fail_usage(error,
                      "it is neither cron, such as \"30 7 * * 1-5\", nor OnCalendar, such as "
                      "\"Mon..Fri 07:30\"");
}

bool oncalendar_parse(Calendar *calendar, char **words, int count, GError **error)
{
    calendar->seconds = calendar->minutes = calendar->hours = SET_OF(0);
    calendar->days = ALL_DAYS;
    calendar->months = ALL_MONTHS;
    calendar->weekdays = ALL_WEEKDAYS;
    calendar->shift_rule = SHIFT_AT_MOST_ONCE;

    const char *zone = count > 1 && g_ascii_isalpha(*words[count - 1]) ? words[--count] : nullptr;
    if (!(is_shorthand(words[0]) ? parse_shorthand : parse_parts)(calendar, words, count, error))
        return false;
    calendar->zone = zone ? zone_find(zone, error) : nullptr;
    return !zone || calendar->zone;
}
