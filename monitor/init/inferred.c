/* Infers cron lines from the times of day and the weekdays at which runs begin. */
#include "monitor/init/timetable.h"

#include <string.h>

#include "base/zone.h"

constexpr Seconds BIN = 5 * MINUTE;
#define BINS ((int)(DAY / BIN))
constexpr int PER_HOUR = HOUR / BIN;
constexpr Seconds CROWD = 30 * MINUTE;
constexpr int MOST_DAYS = 56;
constexpr int MOST_FREE_SLOTS = 6; /* in a day, at times that follow no rule */
constexpr int EVERY_DAY = 0x7f;
constexpr int WORKING_DAYS = 0x3e;

/* For each time of day, a bit for each day on which a run began then. */
typedef struct {
    uint64_t bins[BINS];
    int64_t first_day;
    int day_count;
    unsigned weekdays; /* on which any run came, from Sunday */
} Chart;

static Time wall_time(GTimeZone *zone, Time time)
{
    return time + zone_offset(zone, time);
}

static Chart chart_of(const Traces *runs, GTimeZone *zone)
{
    guint first = traces_find(runs, traces_last(runs) - MOST_DAYS * DAY);
    Chart chart = {.first_day = wall_time(zone, trace_at(runs, first)->time) / DAY - 1};
    for (guint i = first; i < runs->len; i++) {
        Time wall = wall_time(zone, trace_at(runs, i)->time);
        chart.weekdays |= 1U << (wall / DAY + 4) % 7;
        chart.day_count = (int)(wall / DAY - chart.first_day) + 1;
        chart.bins[wall % DAY / BIN] |= (uint64_t)1 << (chart.day_count - 1);
    }
    return chart;
}

/* A window may reach past midnight, and then counts for the day on which it began. */
static uint64_t days_in(const Chart *chart, int from, int width)
{
    uint64_t days = 0;
    for (int bin = from; bin < from + width; bin++)
        days |= chart->bins[bin % BINS] >> bin / BINS;
    return days;
}

/* A bit for each weekday on which the runs are due, from Sunday; 0 if they keep none. */
static unsigned weekdays_of(const Chart *chart, uint64_t days)
{
    int seen[7] = {}, ran[7] = {}, due = 0, runs = 0;
    for (int day = !(days & 1); day < chart->day_count; day++) {
        int weekday = (int)((chart->first_day + day + 4) % 7);
        seen[weekday]++;
        ran[weekday] += (int)(days >> day & 1);
    }
    unsigned mostly = 0, sometimes = 0;
    for (int day = 0; day < 7; day++) {
        mostly |= (unsigned)(2 * ran[day] > seen[day]) << day;
        sometimes |= (unsigned)(5 * ran[day] > seen[day] || !seen[day]) << day;
    }
    /* Runs on other days too show a daily job that loses many, not one of a few chosen days. */
    bool is_sparse = __builtin_popcount(mostly) <= 3 && chart->day_count > 14 &&
                     (__builtin_popcount(mostly) < 2 || mostly == sometimes);
    /* It takes three weeks to tell a day off from a lost run, unless no run ever came on it. */
    bool is_sure =
        chart->day_count > 21 || (sometimes == WORKING_DAYS && chart->weekdays == WORKING_DAYS);
    unsigned weekdays = is_sparse ? mostly : is_sure ? sometimes : EVERY_DAY;
    for (int day = 0; day < 7; day++) {
        due += weekdays >> day & 1 ? seen[day] : 0;
        runs += weekdays >> day & 1 ? ran[day] : 0;
    }
    bool is_kept = is_sparse ? runs >= 0.75 * due && runs >= 2.5 * __builtin_popcount(mostly)
                             : runs >= REGULAR * due;
    return runs >= FEWEST_RUNS && is_kept ? weekdays : 0;
}

/* A round time a little before the window's runs, and before those that straggle ahead of it. */
static int slot_before(const Chart *chart, int from, int width)
{
    int half = __builtin_popcountll(days_in(chart, from, width)) / 2, middle = from;
    while (__builtin_popcountll(days_in(chart, from, middle - from + 1)) <= half)
        middle++;
    int first = middle + BINS;
    for (int bin = first; first - bin <= width / 3 && bin > from + BINS - width; bin--)
        first = chart->bins[bin % BINS] ? bin : first;
    int step = width >= HOUR / BIN ? (int)(30 * MINUTE / BIN) : 1;
    return (first - (middle + BINS - first) / 2) / step * step % BINS;
}

/* Takes the busiest window of `width` bins again and again. Returns the number of slots. */
static int find_slots(Chart chart, int width, unsigned weekdays[BINS])
{
    for (int count = 0;; count++) {
        int best = 0, most = 0;
        for (int bin = 0; bin < BINS; bin++) {
            int days = chart.bins[bin] ? __builtin_popcountll(days_in(&chart, bin, width)) : 0;
            best = days > most ? bin : best;
            most = MAX(most, days);
        }
        if (most < FEWEST_RUNS)
            return count;
        int slot = slot_before(&chart, best, width), length = (best + width - slot + BINS) % BINS;
        unsigned days = weekdays_of(&chart, days_in(&chart, slot, length));
        /* Among many runs, some will keep a weekday by chance. */
        if (!days || (count > 2 && __builtin_popcount(days) < 5))
            return count;
        weekdays[slot] = days;
        for (int bin = slot; bin < slot + length; bin++)
            chart.bins[bin % BINS] = 0;
    }
}

/* A cron field: "*", or the set bits with their ranges. */
static const char *field_of(uint32_t bits, int count)
{
    const char *field = "";
    for (int first = 0, last; first < count; first = last + 1) {
        for (last = first; (bits >> first & 1) && (bits >> (last + 1) & 1);)
            last++;
        if (bits >> first & 1)
            field = last > first ? phrase("%s,%d-%d", field, first, last)
                                 : phrase("%s,%d", field, first);
    }
    return bits == (1U << count) - 1 ? "*" : field + 1;
}

static const char *lines_of(const unsigned weekdays[BINS])
{
    const char *lines = nullptr;
    for (int bin = 0; bin < BINS; bin++) {
        uint32_t hours = 0;
        for (int hour = 0; hour < 24; hour++)
            hours |= (uint32_t)(weekdays[hour * PER_HOUR + bin % PER_HOUR] == weekdays[bin])
                     << hour;
        if (weekdays[bin])
            lines = list_add(lines, phrase("%d %s * * %s", (int)(bin % PER_HOUR * BIN / MINUTE),
                                           field_of(hours, 24), field_of(weekdays[bin], 7)));
    }
    return lines;
}

/* Runs that follow daylight saving crowd closer together on their own zone's clock. */
static GTimeZone *zone_of(const GPtrArray *zones, const Traces *traces)
{
    GTimeZone *best = nullptr;
    double most = 0;
    for (guint z = 0; z < zones->len; z++) {
        int counts[DAY / CROWD] = {};
        double crowding = 0;
        /* Only a change of the clocks may tell one zone from another, so their offsets
         * are undone. */
        Seconds offset = zone_offset(zones->pdata[z], traces_last(traces));
        for (guint i = 0; i < traces->len; i++) {
            Time wall = wall_time(zones->pdata[z], trace_at(traces, i)->time) - offset + DAY;
            int neighbours = counts[wall % DAY / CROWD]++;
            crowding += neighbours;
        }
        if (!z || crowding > most) {
            best = zones->pdata[z];
            most = z ? crowding : 1.2 * crowding;
        }
    }
    return best;
}

static double merit_of(const Timetable *timetable)
{
    double hours_late = (double)timetable->delay / (double)HOUR;
    return (timetable->filled - 2 * timetable->empty) * (1 - hours_late / 12);
}

/* Every few hours, at the time that the runs follow most closely. Such runs may come at any time
 * in most of the interval, so that no window finds them. */
static Timetable infer_interval(GTimeZone *zone, const Traces *traces, const Traces *runs)
{
    int hours =
        (int)(((traces_last(runs) - trace_at(runs, 0)->time) / (runs->len - 1) + HOUR / 4) / HOUR);
    Seconds period = hours * HOUR, best = 0, least = NEVER;
    if (!hours || hours > 6 || 24 % hours || runs->len < 24)
        return (Timetable){};
    for (Seconds phase = 0; phase < period; phase += BIN) {
        Seconds delays = 0;
        for (guint i = 0; i < runs->len; i++)
            delays += (wall_time(zone, trace_at(runs, i)->time) - phase) % period;
        best = delays < least ? phase : best;
        least = MIN(least, delays);
    }
    const char *from = hours == 1 ? "*" : phrase("%d-23/%d", (int)(best / HOUR), hours);
    Timetable tried = {phrase("%d %s * * *", (int)(best % HOUR / MINUTE), from), zone,
                       .patience = period * 3 / 4};
    return timetable_measure(&tried, traces, runs) >= 0.85 ? tried : (Timetable){};
}

/* Runs that come all day can be fitted by many slots, which then fit no other week. One who wants
 * many slots writes a rule: these minutes of these hours. */
static bool is_plausible(const unsigned weekdays[BINS], int count)
{
    unsigned hours = 0, minutes = 0;
    for (int bin = 0; bin < BINS; bin++) {
        hours |= (unsigned)!!weekdays[bin] << bin / PER_HOUR;
        minutes |= (unsigned)!!weekdays[bin] << bin % PER_HOUR;
    }
    return count <= MOST_FREE_SLOTS ||
           2 * count >= __builtin_popcount(hours) * __builtin_popcount(minutes);
}

static Timetable infer_in(GTimeZone *zone, const Traces *traces, const Traces *runs)
{
    static const Seconds widths[] = {HOUR, 2 * HOUR, 4 * HOUR, 4 * BIN, BIN};
    Chart chart = chart_of(runs, zone);
    Timetable best = {};
    for (size_t w = 0; w < G_N_ELEMENTS(widths); w++) {
        unsigned weekdays[BINS] = {};
        int count = find_slots(chart, (int)(widths[w] / BIN), weekdays);
        /* Windows that cover much of the day catch any runs, however they come. */
        double covered = (double)(count * widths[w]) / DAY;
        Timetable tried = {lines_of(weekdays), zone, .patience = 2 * widths[w] + 3 * BIN};
        if (count && covered <= 0.5 && is_plausible(weekdays, count) &&
            timetable_measure(&tried, traces, runs) >= REGULAR + covered / 2 &&
            merit_of(&tried) > 1.15 * merit_of(&best))
            best = tried;
    }
    Timetable interval = infer_interval(zone, traces, runs);
    return merit_of(&interval) > 1.05 * merit_of(&best) ? interval : best;
}

Timetable timetable_inferred(const Clues *clues, const Traces *traces, const Traces *runs)
{
    if (runs->len < FEWEST_RUNS)
        return (Timetable){};
    Timetable best = infer_in(clues->zones->pdata[0], traces, runs);
    GTimeZone *zone = best.lines ? zone_of(clues->zones, traces) : clues->zones->pdata[0];
    best = zone == clues->zones->pdata[0] ? best : infer_in(zone, traces, runs);

    /* The last week alone shows a schedule that has just changed. */
    guint first = traces_find(runs, traces_last(runs) - 7 * DAY - 12 * HOUR);
    const Traces week = {runs->pdata + first, runs->len - first};
    if (!first || week.len < 5)
        return best;
    Timetable changed = infer_in(zone, traces, &week), old = best;
    if (old.lines)
        timetable_measure(&old, traces, &week);
    /* Two lost runs would pass for a weekend. */
    bool has_new_days_off =
        changed.lines && has_days_off(&changed) && !(best.lines && has_days_off(&best));
    return changed.likeness >= 0.9 && !has_new_days_off && merit_of(&changed) > 1.2 * merit_of(&old)
               ? changed
               : best;
}
