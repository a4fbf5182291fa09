/* Cron lines, by the rules of Debian's cron. */
#include <string.h>

#include "base/spelling.h"
#include "monitor/schedule/field.h"

constexpr int FIELD_COUNT = 5;
constexpr int SUNDAY = 7;

static const Field month_field = {"month", 1, 12, month_names};
static const Field weekday_field = {"day of the week", 0, SUNDAY, weekday_names};

static const struct {
    const char *name, *fields[FIELD_COUNT];
} shorthands[] = {
    {"@hourly", {"0", "*", "*", "*", "*"}},   {"@daily", {"0", "0", "*", "*", "*"}},
    {"@midnight", {"0", "0", "*", "*", "*"}}, {"@weekly", {"0", "0", "*", "*", "0"}},
    {"@monthly", {"0", "0", "1", "*", "*"}},  {"@yearly", {"0", "0", "1", "1", "*"}},
    {"@annually", {"0", "0", "1", "1", "*"}},
};

static bool parse_term(Term *term, char *text, const Field *field, GError **error)
{
    bool is_wild = text[0] == '*' && (!text[1] || text[1] == '/');
    bool opens_with_name = g_ascii_isalpha(text[0]);
    if (is_wild)
        text[0] = (char)('0' + field->least); /* which a step then runs on from */
    if (!term_parse(term, text, "-", field, error))
        return false;

    if (is_wild)
        term->has_step = true;
    /* In sun-thu, Sunday opens the week. */
    if (field == &weekday_field && opens_with_name && term->first == SUNDAY) {
        term->first = 0;
        term->last %= SUNDAY;
    }
    return term_check(term, field, error);
}

static bool parse_field(Set *set, char *text, const Field *field, GError **error)
{
    for (char *item; (item = strsep(&text, ","));) {
        Term term;
        if (!parse_term(&term, item, field, error))
            return false;
        term_add(&term, field, set, 0);
    }
    return true;
}

static bool parse_fields(Calendar *calendar, char **fields, GError **error)
{
    /* Cron looks only at a field's first character, so a star with a step counts as a star. */
    bool wild_time = *fields[0] == '*' || *fields[1] == '*';
    calendar->shift_rule = wild_time ? SHIFT_FOLLOW_CLOCK : SHIFT_EXACTLY_ONCE;
    calendar->either_day = *fields[2] != '*' && *fields[4] != '*';
    calendar->seconds = SET_OF(0);

    if (!parse_field(&calendar->minutes, fields[0], &minute_field, error) ||
        !parse_field(&calendar->hours, fields[1], &hour_field, error) ||
        !parse_field(&calendar->days, fields[2], &day_field, error) ||
        !parse_field(&calendar->months, fields[3], &month_field, error) ||
        !parse_field(&calendar->weekdays, fields[4], &weekday_field, error))
        return false;
    if (calendar->weekdays & SET_OF(0))
        calendar->weekdays = (calendar->weekdays | SET_OF(SUNDAY)) & ALL_WEEKDAYS;
    return true;
}

static bool parse_shorthand(Calendar *calendar, const char *name, GError **error)
{
    if (g_ascii_strcasecmp(name, "@reboot") == 0)
        return fail_usage(error, "a reboot has no set time; use max_silence instead");

    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++) {
        if (g_ascii_strcasecmp(name, shorthands[i].name) == 0) {
            char copies[FIELD_COUNT][2], *fields[FIELD_COUNT];
            for (int f = 0; f < FIELD_COUNT; f++)
                fields[f] = memcpy(copies[f], shorthands[i].fields[f], sizeof copies[f]);
            return parse_fields(calendar, fields, error);
        }
        spelling_consider(&spelling, shorthands[i].name);
    }
    return spelling_fail(&spelling, "shorthand", error);
}

bool cron_parse(Calendar *calendar, char **words, int count, GError **error)
{
    if (*words[0] == '@' && count > 1)
        return fail_usage(error, "nothing may follow %s; leave out the command", words[0]);
    if (*words[0] == '@')
        return parse_shorthand(calendar, words[0], error);
    if (count != FIELD_COUNT)
        return fail_usage(
            error, "cron takes five fields (minute, hour, day, month, weekday), not %d%s", count,
            count > FIELD_COUNT ? "; leave out any seconds, year, zone or command" : "");
    return parse_fields(calendar, words, error);
}
