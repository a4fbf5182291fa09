/* What a cron line and an OnCalendar expression both come to: sets of clock readings. */
#pragma once

#include "base/error.h"
#include "base/times.h"

constexpr int FIRST_YEAR = 1970;
constexpr int LAST_YEAR = 2199;          /* as in systemd */
constexpr Time END_OF_TIME = 7258118400; /* the first second after it */

typedef uint64_t Set; /* bit n stands for the value n */
constexpr int SET_SIZE = 64;
#define SET_OF(value) ((Set)1 << (value))
#define SET_RANGE(first, last) ((SET_OF(last) << 1) - SET_OF(first))

#define ALL_DAYS SET_RANGE(1, 31)
#define ALL_MONTHS SET_RANGE(1, 12)
#define ALL_WEEKDAYS SET_RANGE(1, 7)

/* What becomes of a reading that the clocks skip or repeat. */
typedef enum {
    SHIFT_AT_MOST_ONCE, /* systemd: lost if skipped; the first pass if repeated */
    SHIFT_EXACTLY_ONCE, /* cron's fixed times: as the gap ends; the first pass */
    SHIFT_FOLLOW_CLOCK, /* cron's wildcards: lost; both passes */
} ShiftRule;

typedef struct {
    Set seconds, minutes, hours, days, months;
    Set weekdays;                                       /* Monday is 1, Sunday 7 */
    Set years[(LAST_YEAR - FIRST_YEAR) / SET_SIZE + 1]; /* counted from FIRST_YEAR */
    bool some_years;                                    /* else `years` is unused */
    bool days_from_end;                                 /* day 1 is the month's last */
    bool either_day;                                    /* `days` or `weekdays` is enough */
    ShiftRule shift_rule;
    GTimeZone *zone; /* NULL unless the expression names one */
} Calendar;

typedef enum {
    BACKWARD = -1,
    FORWARD = 1,
} Direction;

/* Each fills a zeroed calendar from an expression's words, which it may overwrite. */
bool cron_parse(Calendar *calendar, char **words, int count, GError **error);
bool oncalendar_parse(Calendar *calendar, char **words, int count, GError **error);

bool calendar_has_year(const Calendar *calendar, int year);

/* Moves a wall time (see base/zone.h) to the nearest that matches, which may be itself. */
bool calendar_seek(const Calendar *calendar, Time *wall, Direction direction);

void calendar_describe(const Calendar *calendar, GString *out);
