#include "probes/readers/date.h"

constexpr int FIRST_YEAR = 1971;
constexpr int LAST_YEAR = 2199;

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", nullptr};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    nullptr};

/* Steps over one of `names`, or three or more of its first letters. Returns its number from 1. */
static int take_name(Slice *text, const char *const *names)
{
    if (!is_one_of((char)(slice_peek(*text, 0) | ' '), "adfjmnostw"))
        return 0;
    size_t size = 0;
    while (size < 10 && g_ascii_isalpha(slice_peek(*text, size)))
        size++;
    for (int i = 0; size >= 3 && names[i]; i++) {
        if ((text->at[0] | ' ') == names[i][0] && (text->at[1] | ' ') == names[i][1] &&
            g_ascii_strncasecmp(text->at, names[i], size) == 0) {
            text->at += size;
            slice_take(text, ".");
            return i + 1;
        }
    }
    return 0;
}

bool date_take_year(Slice *text, int *year)
{
    Slice in = *text;
    int number;
    if (!slice_take_number(&in, 4, 4, &number) || number < FIRST_YEAR || number > LAST_YEAR)
        return false;
    *year = number;
    *text = in;
    return true;
}

static bool take_short_year(Slice *in, int *year)
{
    if (!slice_take_number(in, 2, 2, year))
        return false;
    *year += 2000;
    return true;
}

/* 2026-10-01, 2026/10/1, 2026-Oct-01, 2026年10月1日 */
static bool take_year_first(Slice *in, Stamp *stamp)
{
    if (!date_take_year(in, &stamp->year))
        return false;
    if (slice_take(in, "年") || slice_take(in, "년")) {
        slice_skip(in, " ");
        if (!slice_take_number(in, 1, 2, &stamp->month) ||
            !(slice_take(in, "月") || slice_take(in, "월")))
            return false;
        slice_skip(in, " ");
        return slice_take_number(in, 1, 2, &stamp->day) &&
               (slice_take(in, "日") || slice_take(in, "일"));
    }
    char mark = slice_peek(*in, 0);
    if (!is_one_of(mark, "-/._ "))
        return false;
    in->at++;
    if (mark == ' ' || !slice_take_number(in, 1, 2, &stamp->month))
        stamp->month = take_name(in, months);
    return slice_take_byte(in, mark) && slice_take_number(in, 1, 2, &stamp->day);
}

/* 20261001 */
static bool take_packed_date(Slice *in, Stamp *stamp)
{
    int date = slice_take_digits(in, 8);
    stamp->year = date / 10000;
    stamp->month = date / 100 % 100;
    stamp->day = date % 100;
    return stamp->year >= 2000 && stamp->year < 2100;
}

static bool clock_follows(Slice in)
{
    int hour;
    return slice_skip(&in, " ,") && slice_take_number(&in, 1, 2, &hour) && slice_take(&in, ":");
}

/* 25/03/2026, 3/25/26, 25.03.2026, and 03-25 before a time */
static bool take_year_last(Slice *in, Stamp *stamp)
{
    int first, second;
    const char *begin = in->at;
    if (!slice_take_number(in, 1, 2, &first))
        return false;
    char mark = slice_peek(*in, 0);
    if (!is_one_of(mark, "-/.") || !slice_take_byte(in, mark) ||
        !slice_take_number(in, 1, 2, &second))
        return false;

    /* Short forms might be versions, scores or fractions, unless a time follows. */
    bool padded = in->at - begin == 5;
    if (!slice_take_byte(in, mark)) {
        if (!padded || mark == '.' || !clock_follows(*in))
            return false;
    } else if (!date_take_year(in, &stamp->year) &&
               !(take_short_year(in, &stamp->year) && (mark == '/' || clock_follows(*in)))) {
        return false;
    }

    bool day_first = first > 12 || (mark == '.' && second <= 12);
    stamp->month = day_first ? second : first;
    stamp->day = day_first ? first : second;
    if (first > 12 || second > 12)
        stamp->shows = day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    else
        stamp->either_order = mark != '.' && first != second;
    return true;
}

static bool take_ordinal(Slice *in, int *day)
{
    if (!slice_take_number(in, 1, 2, day))
        return false;
    (void)(slice_take(in, "st") || slice_take(in, "nd") || slice_take(in, "rd") ||
           slice_take(in, "th"));
    return true;
}

static void take_trailing_year(Slice *text, Stamp *stamp)
{
    Slice in = *text;
    bool joined = slice_skip(&in, "-/");
    if ((joined || slice_skip(&in, ", ")) &&
        (date_take_year(&in, &stamp->year) || (joined && take_short_year(&in, &stamp->year))))
        *text = in;
}

/* 1 Oct 2026, 1st of October, 01-Oct-26 */
static bool take_day_and_name(Slice *in, Stamp *stamp)
{
    if (!take_ordinal(in, &stamp->day))
        return false;
    slice_skip(in, " -/.");
    slice_take(in, "of ");
    stamp->month = take_name(in, months);
    take_trailing_year(in, stamp);
    return true;
}

/* October 1st, 2026 */
static bool take_name_and_day(Slice *in, Stamp *stamp)
{
    stamp->month = take_name(in, months);
    if (!stamp->month || !slice_skip(in, " -/") || !take_ordinal(in, &stamp->day))
        return false;
    take_trailing_year(in, stamp);
    return true;
}

bool date_take_weekday(Slice *text)
{
    return take_name(text, weekdays) != 0;
}

static bool exists(const Stamp *date)
{
    return date->month >= 1 && date->month <= 12 && date->day >= 1 &&
           (date->day <= 28 || g_date_valid_dmy((GDateDay)date->day, (GDateMonth)date->month,
                                                (GDateYear)(date->year ? date->year : 2000)));
}

bool date_take(Slice *text, Stamp *stamp)
{
    Slice in = *text;
    if (date_take_weekday(&in))
        slice_skip(&in, ", ");
    size_t digits = 0;
    while (g_ascii_isdigit(slice_peek(in, digits)))
        digits++;

    Stamp date = {.has_date = true};
    bool found;
    if (digits == 0)
        found = take_name_and_day(&in, &date);
    else if (digits <= 2)
        found = g_ascii_isdigit(slice_peek(in, digits + 1)) ? take_year_last(&in, &date)
                                                            : take_day_and_name(&in, &date);
    else
        found = digits == 4 ? take_year_first(&in, &date) : take_packed_date(&in, &date);
    if (!found || !exists(&date))
        return false;
    stamp_set_day(stamp, &date);
    *text = in;
    return true;
}
