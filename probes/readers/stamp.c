#include "probes/readers/stamp.h"

#include <time.h>

#include "base/hash.h"
#include "probes/readers/date.h"

constexpr int FIRST_EPOCH = 1000000000; /* 2001 */
constexpr Time LAST_EPOCH = 4102444800; /* 2100 */
constexpr int LONGEST_NAMES = 24;       /* "Wednesday, September " */

static void skip_spaces(Slice *in)
{
    while (slice_take(in, " ") || slice_take(in, "\u202F") || slice_take(in, "\u00A0"))
        continue;
}

static bool take_half_of_day(Slice *text, int *hour)
{
    Slice in = *text;
    skip_spaces(&in);
    bool morning = slice_take(&in, "am") || slice_take(&in, "a.m.");
    if (!(morning || slice_take(&in, "pm") || slice_take(&in, "p.m.")) ||
        g_ascii_isalnum(slice_peek(in, 0)) || *hour > 12)
        return false;
    *hour = *hour % 12 + (morning ? 0 : 12);
    *text = in;
    return true;
}

static bool take_part(Slice *text, char mark, int *number)
{
    Slice in = *text;
    if (!slice_take_byte(&in, mark) || !slice_take_number(&in, 2, 2, number))
        return false;
    *text = in;
    return true;
}

static void skip_fraction(Slice *in)
{
    char mark = slice_peek(*in, 0);
    Slice digits = {in->at + (mark != '\0'), in->end};
    size_t count = slice_skip(&digits, G_CSET_DIGITS);
    /* After a comma, anything but milli-, micro- or nanoseconds is the next cell. */
    if (count && (mark == '.' || (mark == ',' && count % 3 == 0)))
        *in = digits;
}

typedef enum {
    CLOCK_ALONE,  /* only 07:08 will do */
    CLOCK_DATED,  /* so will 7 pm, 07h08, 07.08.00 and 0708Z */
    CLOCK_JOINED, /* after T or _, so will 07-08 and 0708 */
} ClockPlace;

static bool take_reading(Slice *text, ClockPlace place, int *clock, bool *has_seconds)
{
    Slice in = *text;
    int hour, minute = 0, second = -1;
    bool sure = place == CLOCK_JOINED;
    if (slice_take_number(&in, 1, 2, &hour)) {
        char mark = slice_peek(in, 0);
        if (is_one_of(mark, place == CLOCK_ALONE ? ":" : ":-._h") && take_part(&in, mark, &minute))
            sure |= take_part(&in, mark, &second) || mark == ':' || mark == 'h';
        else
            sure = false;
    } else if ((hour = slice_take_digits(&in, 2)) >= 0 &&
               (minute = slice_take_digits(&in, 2)) >= 0) {
        second = slice_take_digits(&in, 2);
    } else {
        return false;
    }
    if (second >= 0)
        skip_fraction(&in);
    if (!sure && place == CLOCK_ALONE)
        return false;
    sure |= take_half_of_day(&in, &hour) || slice_begins(in, "z") || slice_begins(in, " utc");
    if (!sure || g_ascii_isdigit(slice_peek(in, 0)) || hour > 24 || minute > 59 || second > 60 ||
        (hour == 24 && minute))
        return false;
    *has_seconds = second >= 0;
    *clock = (hour * 60 + minute) * 60 + MAX(second, 0);
    *text = in;
    return true;
}

/* In "07:08-07:20 UTC" the second time ends a range, and is no offset. */
static void take_end_of_range(Slice *text, int *clock, bool may_be_offset)
{
    Slice in = *text;
    int end;
    bool has_seconds, hyphen = slice_take(&in, "-");
    if ((hyphen || slice_take(&in, "–") || slice_take(&in, " – ")) &&
        take_reading(&in, CLOCK_ALONE, &end, &has_seconds) &&
        (!hyphen || has_seconds || (!may_be_offset && end > *clock))) {
        /* "7:08-7:20 PM" names the half of the day once for both. */
        bool shares_half = is_one_of(in.at[-1], "mM.") && g_ascii_isdigit(text->at[-1]);
        if (shares_half && end - *clock >= DAY / 2)
            *clock += DAY / 2;
        *text = in;
    }
}

static bool take_clock(Slice *in, ClockPlace place, Stamp *stamp)
{
    const char *from = in->at;
    bool has_seconds;
    if (!take_reading(in, place, &stamp->clock, &has_seconds))
        return false;
    stamp->has_clock = true;
    take_end_of_range(in, &stamp->clock, has_seconds || place == CLOCK_JOINED);

    /* In a name such as 20261001-070800-01, what follows is a serial number. */
    if (place != CLOCK_JOINED || slice_peek(*in, 0) != '-' || in->at[-3] == ':' ||
        (has_seconds && !is_one_of(from[-1], "-_")))
        zone_mention_take(in, &stamp->zone);
    return true;
}

/* What may stand between a date and its time: " at ", ", ", " | ", " (Thu) ", " — ~" */
static void skip_joiner(Slice *in)
{
    static const char *const words[] = {"—", "–", "·", "at ", "on ", "um ", "\u00A0", "- "};
    for (const char *before = nullptr, *limit = slice_head(*in, LONGEST_NAMES).end;
         before != in->at && in->at < limit;) {
        before = in->at;
        slice_skip(in, " \t,;|\"*`@~()[]");
        for (size_t i = 0; !g_ascii_isdigit(slice_peek(*in, 0)) && i < G_N_ELEMENTS(words); i++)
            slice_take(in, words[i]);
        date_take_weekday(in);
    }
}

static bool take_clock_after_date(Slice *text, Stamp *stamp)
{
    Slice in = *text;
    char next = slice_peek(in, 0);
    bool joined = is_one_of(next, "Tt_-:") && g_ascii_isdigit(slice_peek(in, 1));
    if (joined)
        in.at++;
    else
        skip_joiner(&in);
    if (!take_clock(&in, joined || g_ascii_isdigit(next) ? CLOCK_JOINED : CLOCK_DATED, stamp))
        return false;

    /* date(1) puts the year after the zone, and git puts it before. */
    Slice year = in;
    if (!stamp->year && slice_skip(&year, " ") && date_take_year(&year, &stamp->year)) {
        in = year;
        if (!stamp->zone.stated)
            zone_mention_take(&in, &stamp->zone);
    }
    *text = in;
    return true;
}

bool stamp_take(Slice *text, Stamp *stamp)
{
    Slice in = *text;
    *stamp = (Stamp){};
    if (date_take(&in, stamp)) {
        /* Eight digits with no time are just a number, unless they are all that there is. */
        bool packed = in.at - text->at == 8 && g_ascii_isdigit(text->at[4]) &&
                      g_ascii_isdigit(text->at[2]) && g_ascii_isdigit(text->at[5]);
        if (!take_clock_after_date(&in, stamp)) {
            if (g_ascii_isalnum(slice_peek(in, 0)) && slice_peek(in, 0) != 'T')
                return false;
            if (packed && is_one_of(slice_peek(in, 0), G_CSET_DIGITS " "))
                return false;
            if (slice_peek(in, 0) == ' ')
                zone_mention_take(&in, &stamp->zone);
        }
    } else if (take_clock(&in, CLOCK_ALONE, stamp)) {
        Slice date = in;
        Stamp dated = *stamp;
        skip_joiner(&date);
        if (date_take(&date, &dated) && dated.year) {
            *stamp = dated;
            in = date;
        }
    } else {
        return false;
    }
    *text = in;
    return true;
}

bool stamp_take_epoch(Slice *text, Stamp *stamp)
{
    Slice in = *text;
    size_t digits = slice_skip(&in, G_CSET_DIGITS);
    if (digits < 10 || digits > 19 || digits % 3 != 1)
        return false;
    time_t seconds = 0;
    for (size_t i = 0; i < 10; i++)
        seconds = seconds * 10 + (text->at[i] - '0');
    if (slice_peek(in, 0) == '.')
        skip_fraction(&in);

    struct tm utc;
    if (seconds < FIRST_EPOCH || seconds >= LAST_EPOCH || g_ascii_isalpha(slice_peek(in, 0)) ||
        !gmtime_r(&seconds, &utc))
        return false;
    *stamp = (Stamp){.has_date = true,
                     .has_clock = true,
                     .year = utc.tm_year + 1900,
                     .month = utc.tm_mon + 1,
                     .day = utc.tm_mday,
                     .clock = (int)(seconds % DAY),
                     .zone.stated = true};
    *text = in;
    return true;
}

/* `before` is the part of the same word that comes first. */
static bool stands_apart(Slice before, const Stamp *stamp, Slice after)
{
    char last = slice_peek((Slice){before.end - !slice_is_empty(before), before.end}, 0);
    char next = slice_peek(after, 0);
    bool word_goes_on = g_ascii_isalnum(slice_peek(after, 1));
    if (next == '/' || (next == '.' && word_goes_on))
        return false;
    if (last && memchr(before.at, '/', slice_size(before)))
        return false;
    if (stamp_is_full(stamp))
        return last != '.';
    bool hyphenated = last == '-' && slice_size(before) > 1 && next;
    return !hyphenated && !is_one_of(last, stamp->has_clock ? "_.:" : "_.#") &&
           !(is_one_of(next, "-_") && word_goes_on);
}

bool stamp_find(Slice text, Stamp *stamp, Slice *where)
{
    const char *word = text.at, *digit = text.at;
    for (const char *at = text.at; at < text.end;) {
        if (!g_ascii_isalnum(*at)) {
            at++;
            if (is_one_of(at[-1], " \t,;|") || at - word > LONGEST_LINE / 8)
                word = at;
            continue;
        }
        for (digit = MAX(digit, at); digit < text.end && !g_ascii_isdigit(*digit);)
            digit++;
        if (digit == text.end)
            return false;

        Slice rest = {at, text.end};
        if (digit - at <= LONGEST_NAMES && stamp_take(&rest, stamp)) {
            *where = (Slice){at, rest.at};
            if (stands_apart((Slice){word, at}, stamp, rest))
                return true;
            at = rest.at;
        }
        while (at < text.end && g_ascii_isalnum(*at))
            at++;
    }
    return false;
}

bool stamp_find_in_name(const char *name, Stamp *stamp)
{
    bool found = false;
    for (Slice rest = slice_of(name ? name : ""); !slice_is_empty(rest);) {
        Stamp here;
        if (!g_ascii_isdigit(*rest.at)) {
            rest.at++;
        } else if (!stamp_take(&rest, &here) && !stamp_take_epoch(&rest, &here)) {
            slice_skip(&rest, G_CSET_DIGITS);
        } else if (here.year && !here.either_order) {
            *stamp = here;
            found = true;
        }
    }
    return found;
}

void stamp_set_day(Stamp *stamp, const Stamp *day)
{
    Stamp dated = *day;
    dated.has_clock = stamp->has_clock;
    dated.clock = stamp->clock;
    if (stamp->zone.stated)
        dated.zone = stamp->zone;
    *stamp = dated;
}

uint64_t stamp_hash(uint64_t hash, const Stamp *stamp)
{
    hash = hash_number(hash, (stamp->year * 100 + stamp->month) * 100 + stamp->day);
    hash = hash_number(hash, stamp->has_clock ? stamp->clock : -1);
    return hash_text(hash_number(hash, stamp->zone.offset), stamp->zone.name);
}
