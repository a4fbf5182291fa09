#include "monitor/schedule/field.h"

#include <string.h>

constexpr int ABBREVIATION = 3;
constexpr int MOST_DIGITS = 6;

const char *const month_names[] = {"January",  "February", "March",  "April",     "May",
                                   "June",     "July",     "August", "September", "October",
                                   "November", "December", nullptr};
const char *const weekday_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                     "Friday", "Saturday", "Sunday",    nullptr};

const Field minute_field = {"minute", 0, 59};
const Field hour_field = {"hour", 0, 23};
const Field day_field = {"day of the month", 1, 31};

static bool read_number(const char *text, int *number)
{
    int length = 0;
    for (*number = 0; g_ascii_isdigit(text[length]) && length < MOST_DIGITS; length++)
        *number = *number * 10 + g_ascii_digit_value(text[length]);
    return length && !text[length];
}

static bool read_value(const char *text, const Field *field, int *value, GError **error)
{
    if (read_number(text, value))
        return true;
    for (int i = 0; field->names && field->names[i]; i++) {
        size_t length = strlen(text) == ABBREVIATION ? ABBREVIATION : strlen(field->names[i]) + 1;
        if (g_ascii_strncasecmp(text, field->names[i], length) == 0) {
            *value = i + 1;
            return true;
        }
    }
    if (!*text)
        return fail_usage(error, "a value is missing for the %s", field->noun);
    return fail_usage(error, "\"%s\" is not a valid %s", text, field->noun);
}

/* Ends `text` at `mark`, and returns what follows it, or NULL. */
static char *cut_at(char *text, const char *mark)
{
    char *at = strstr(text, mark);
    if (!at)
        return nullptr;
    *at = '\0';
    return at + strlen(mark);
}

bool term_parse(Term *term, char *text, const char *range_mark, const Field *field, GError **error)
{
    char *step = cut_at(text, "/"), *last = cut_at(text, range_mark);
    *term = (Term){.step = 1, .has_last = last, .has_step = step};
    if (step && (!read_number(step, &term->step) || !term->step))
        return fail_usage(error, "the step \"%s\" is not a whole number above 0", step);
    if (!read_value(text, field, &term->first, error))
        return false;
    term->last = term->first;
    return !last || read_value(last, field, &term->last, error);
}

bool term_check(const Term *term, const Field *field, GError **error)
{
    int outlier =
        term->first < field->least || term->first > field->most ? term->first : term->last;
    if (outlier < field->least || outlier > field->most)
        return fail_usage(error, "the %s must be from %d to %d, not %d", field->noun, field->least,
                          field->most, outlier);
    if (term->last < term->first)
        return fail_usage(error, "a range for the %s runs backwards; write it as two, with a comma",
                          field->noun);
    return true;
}

void term_add(const Term *term, const Field *field, Set *sets, int origin)
{
    int last = term->has_step && !term->has_last ? field->most : term->last;
    for (int index = term->first - origin; index <= last - origin; index += term->step)
        sets[index / SET_SIZE] |= SET_OF(index % SET_SIZE);
}
