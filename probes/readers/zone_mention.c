#include "probes/readers/zone_mention.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/zone.h"

#define EAST(hours, minutes) ((hours) * 60 + (minutes))
#define WEST(hours, minutes) (-EAST(hours, minutes))

typedef struct {
    const char *name;
    int minutes[2];   /* east of UTC; the second is for a contested name */
    bool contested;   /* it counts only where the probe's zone bears it out */
    bool also_a_word; /* so it counts only in capitals */
    const char *zone; /* for a name that follows daylight saving */
} Abbreviation;

/* In alphabetical order. */
static const Abbreviation abbreviations[] = {
    {"ACDT", {EAST(10, 30)}},
    {"ACST", {EAST(9, 30)}},
    {"ADT", {WEST(3, 0)}},
    {"AEDT", {EAST(11, 0)}},
    {"AEST", {EAST(10, 0)}},
    {"AET", .zone = "Australia/Sydney"},
    {"AKDT", {WEST(8, 0)}},
    {"AKST", {WEST(9, 0)}},
    {"ART", {WEST(3, 0)}, .also_a_word = true},
    {"AST", {WEST(4, 0), EAST(3, 0)}, .contested = true, .also_a_word = true},
    {"AWST", {EAST(8, 0)}},
    {"BRT", {WEST(3, 0)}},
    {"BST", {EAST(1, 0)}},
    {"CAT", {EAST(2, 0)}, .also_a_word = true},
    {"CDT", {WEST(5, 0)}},
    {"CEST", {EAST(2, 0)}},
    {"CET", {EAST(1, 0)}},
    {"COT", {WEST(5, 0)}, .also_a_word = true},
    {"CST", {WEST(6, 0), EAST(8, 0)}, .contested = true},
    {"CT", .also_a_word = true, .zone = "America/Chicago"},
    {"EAT", {EAST(3, 0)}, .also_a_word = true},
    {"EDT", {WEST(4, 0)}},
    {"EEST", {EAST(3, 0)}},
    {"EET", {EAST(2, 0)}},
    {"EST", {WEST(5, 0)}},
    {"ET", .also_a_word = true, .zone = "America/New_York"},
    {"GST", {EAST(4, 0)}, .also_a_word = true},
    {"HKT", {EAST(8, 0)}},
    {"HST", {WEST(10, 0)}},
    {"ICT", {EAST(7, 0)}},
    {"IDT", {EAST(3, 0)}},
    {"IST", {EAST(5, 30)}, .contested = true, .also_a_word = true},
    {"JST", {EAST(9, 0)}},
    {"KST", {EAST(9, 0)}},
    {"MDT", {WEST(6, 0)}},
    {"MESZ", {EAST(2, 0)}},
    {"MEZ", {EAST(1, 0)}},
    {"MSK", {EAST(3, 0)}},
    {"MST", {WEST(7, 0)}},
    {"MT", .also_a_word = true, .zone = "America/Denver"},
    {"MYT", {EAST(8, 0)}},
    {"NDT", {WEST(2, 30)}},
    {"NPT", {EAST(5, 45)}},
    {"NST", {WEST(3, 30)}},
    {"NZDT", {EAST(13, 0)}},
    {"NZST", {EAST(12, 0)}},
    {"NZT", .zone = "Pacific/Auckland"},
    {"PDT", {WEST(7, 0)}},
    {"PHT", {EAST(8, 0)}},
    {"PKT", {EAST(5, 0)}, .also_a_word = true},
    {"PST", {WEST(8, 0)}},
    {"PT", .also_a_word = true, .zone = "America/Los_Angeles"},
    {"SAST", {EAST(2, 0)}, .also_a_word = true},
    {"SGT", {EAST(8, 0)}},
    {"TRT", {EAST(3, 0)}},
    {"WAT", {EAST(1, 0)}, .also_a_word = true},
    {"WEST", {EAST(1, 0)}, .also_a_word = true},
    {"WET", {}, .also_a_word = true},
    {"WIB", {EAST(7, 0)}},
    {"WITA", {EAST(8, 0)}},
};

/* How IANA names begin. Anything else with a slash is a path. */
static const char *const areas[] = {
    "africa/", "america/", "antarctica/", "asia/",      "atlantic/",   "australia/", "europe/",
    "indian/", "pacific/", "us/eastern",  "us/central", "us/mountain", "us/pacific", "etc/",
};

static int compare_abbreviation(const void *name, const void *row)
{
    return g_ascii_strcasecmp(name, ((const Abbreviation *)row)->name);
}

static const Abbreviation *find_abbreviation(const char *name)
{
    return bsearch(name, abbreviations, G_N_ELEMENTS(abbreviations), sizeof *abbreviations,
                   compare_abbreviation);
}

/* `sure` says that an offset is expected, so that a bare "+2" is one. */
static bool take_offset(Slice *text, bool sure, int *offset)
{
    Slice in = *text;
    int sign = slice_take(&in, "+") ? 1 : -1;
    if (sign < 0 && !slice_take(&in, "-") && !slice_take(&in, "−"))
        return false;
    int hours, minutes = 0;
    bool padded = slice_peek(in, 0) == '0', is_offset = true;
    if (slice_take_number(&in, 4, 4, &hours)) {
        minutes = hours % 100;
        hours /= 100;
    } else if (!slice_take_number(&in, sure ? 1 : 2, 2, &hours)) {
        return false;
    } else if (slice_peek(in, 0) == ':' && g_ascii_isdigit(slice_peek(in, 1))) {
        in.at++;
        if (!slice_take_number(&in, 2, 2, &minutes))
            return false;
    } else {
        /* "+12 items" is a count; date(1) writes "+12 2026". */
        is_offset = sure || padded || slice_is_empty(in) || slice_begins(in, " 20");
    }
    if (!is_offset || hours > 14 || minutes > 45 || minutes % 15 ||
        g_ascii_isalpha(slice_peek(in, 0)))
        return false;
    *offset = sign * EAST(hours, minutes) * 60;
    *text = in;
    return true;
}

static bool is_iana_name(Slice word)
{
    for (size_t i = 0; g_ascii_isupper(slice_peek(word, 0)) && i < G_N_ELEMENTS(areas); i++)
        if (slice_begins(word, areas[i]))
            return true;
    return false;
}

static bool take_name(Slice *text, ZoneMention *mention)
{
    size_t size = 0;
    bool slashed = false;
    for (;; size++) {
        char byte = slice_peek(*text, size);
        bool joins = byte == '/' || (slashed && is_one_of(byte, "_-+"));
        if (!g_ascii_isalnum(byte) && !(joins && g_ascii_isalnum(slice_peek(*text, size + 1))))
            break;
        slashed |= joins;
    }
    if (size < 2 || size >= (slashed ? sizeof mention->name : 5))
        return false;

    memcpy(mention->name, text->at, size);
    mention->name[size] = '\0';
    const Abbreviation *known = slashed ? nullptr : find_abbreviation(mention->name);
    if (known ? known->also_a_word && strcmp(known->name, mention->name) != 0
              : !slashed || !is_iana_name(*text))
        return false;
    /* Each new spelling of a zone costs a search of all zones, so there is only one. */
    for (size_t i = 1; slashed && i < size; i++)
        mention->name[i] = g_ascii_isalpha(text->at[i - 1]) ? g_ascii_tolower(text->at[i])
                                                            : g_ascii_toupper(text->at[i]);
    text->at += size;
    return true;
}

static bool take_one(Slice *text, bool attached, ZoneMention *mention)
{
    Slice in = *text;
    slice_skip(&in, " ");
    if (slice_is_empty(in) || is_one_of(*in.at, "|,\"]"))
        return false;
    ZoneMention found = {.stated = true};
    bool bracketed = slice_take(&in, "(") || slice_take(&in, "[");
    attached &= in.at == text->at;

    if (slice_take(&in, "utc") || slice_take(&in, "gmt")) {
        take_offset(&in, true, &found.offset);
    } else if (slice_peek(in, 0) == 'Z' || (attached && slice_peek(in, 0) == 'z')) {
        in.at++;
    } else if (!take_offset(&in, attached, &found.offset) && !take_name(&in, &found)) {
        return false;
    }
    if (g_ascii_isalnum(slice_peek(in, 0)))
        return false;
    if (bracketed && !slice_take(&in, ")") && !slice_take(&in, "]") && slice_peek(in, 0) != ',')
        return false;
    *text = in;
    *mention = found;
    return true;
}

bool zone_mention_take(Slice *text, ZoneMention *mention)
{
    if (!take_one(text, true, mention))
        return false;
    /* "+0200 CEST" and "IST (UTC+5:30)" say one thing twice, and the offset says it best. */
    ZoneMention again;
    if (take_one(text, false, &again) && mention->name[0] && !again.name[0])
        *mention = again;
    return true;
}

static bool choose_meaning(const Abbreviation *known, GTimeZone *home, Time when, Seconds *offset,
                           GError **error)
{
    /* The rest of the year counts too: people write CST all summer. */
    for (Time time = when; time > when - 365 * DAY; time -= 122 * DAY) {
        int interval = g_time_zone_find_interval(home, G_TIME_TYPE_UNIVERSAL, time);
        *offset = g_time_zone_get_offset(home, interval);
        if (strcmp(g_time_zone_get_abbreviation(home, interval), known->name) == 0 ||
            *offset == known->minutes[0] * MINUTE ||
            (*offset && *offset == known->minutes[1] * MINUTE))
            return true;
    }
    *offset = known->minutes[0] * MINUTE;
    return !known->contested ||
           fail(error, "%s names several time zones; set `timezone` to the one that is meant",
                known->name);
}

bool zone_mention_resolve(const ZoneMention *mention, GTimeZone *home, Time when, GTimeZone **zone,
                          Seconds *offset, GError **error)
{
    *zone = mention->stated ? nullptr : home;
    *offset = mention->offset;
    if (!mention->name[0])
        return true;

    const Abbreviation *known = find_abbreviation(mention->name);
    if (known && !known->zone)
        return choose_meaning(known, home, when, offset, error);
    *zone = zone_find(known ? known->zone : mention->name, error);
    return *zone != nullptr;
}
