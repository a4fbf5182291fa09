/* From the windows in which runs come to the cron lines that may have started them. A run that
 * comes before its slot is counted for the slot before, so every doubt is settled early. */
#include "monitor/init/rhythm.h"

#include "monitor/init/trial.h"

#define MINUTES_A_DAY (24 * 60)

/* Opens each window at the earliest run that belongs to it. */
static Rhythm with_early_runs(const Rhythm *rhythm, Times runs)
{
    Rhythm opened = *rhythm, loose = rhythm_loosened(rhythm);
    g_autoptr(GArray) visits = rhythm_visits(&loose, runs);
    for (guint i = 0; i < visits->len; i++) {
        const Visit *visit = &g_array_index(visits, Visit, i);
        Window *window = &opened.windows[visit->window];
        Seconds start = loose.windows[visit->window].start;
        Seconds early = window->start - (start + visit->run - visit->opens);
        if (!visit->run || early <= 0)
            continue;
        /* An extra run just before the usual one says nothing about the slot. */
        Time usual = visit->opens + rhythm->windows[visit->window].start - start;
        if (times_first_from(runs, usual) < usual + rhythm->windows[visit->window].width)
            continue;
        early = (early + MINUTE - 1) / MINUTE * MINUTE;
        window->start -= early;
        window->width += early;
    }
    return opened;
}

/* A busy scheduler is later at some hours than at others. If the windows are evenly spaced but for
 * such delays, they are one. */
static void even_out(Rhythm *rhythm)
{
    Seconds cycle = rhythm->cycle / rhythm->count, first = NEVER, last = -NEVER;
    if (cycle * rhythm->count != rhythm->cycle || (cycle % HOUR && HOUR % cycle) || cycle % MINUTE)
        return;
    for (int i = 0; i < rhythm->count; i++) {
        if (rhythm->windows[i].days != EVERY_DAY)
            return;
        first = MIN(first, rhythm->windows[i].start - i * cycle);
        last = MAX(last, rhythm->windows[i].start - i * cycle);
    }
    Seconds widest = rhythm_widest(rhythm);
    if (last - first <= MIN(cycle / 4, 4 * widest))
        *rhythm =
            (Rhythm){rhythm->zone, cycle, .count = 1, .windows = {{first, widest, EVERY_DAY}}};
}

/* How much earlier than any so far a run may yet come. Runs that crowd at the start of their
 * window show a hard edge; where the first few are spread out, more will follow. */
static Seconds margin_of(const Rhythm *rhythm, Times runs)
{
    g_autoptr(GArray) visits = rhythm_visits(rhythm, runs), delays = times_new();
    for (guint i = 0; i < visits->len; i++) {
        const Visit *visit = &g_array_index(visits, Visit, i);
        if (visit->run)
            times_add(delays, visit->run - visit->opens);
    }
    Seconds spread = quantile(delays, 0.1), most = rhythm_widest(rhythm) / 16;
    return MAX(MIN(spread, most) - DEFAULT_EARLY, 0);
}

/* The roundest time that the window's runs could be late for. */
static Seconds slot_of(const Rhythm *rhythm, int index, Seconds margin)
{
    static const Seconds roundness[] = {HOUR, 30 * MINUTE, 15 * MINUTE, 10 * MINUTE, 5 * MINUTE};
    const Window *window = &rhythm->windows[index];
    Seconds room = rhythm_room_before(rhythm, index) / 3;
    margin = MIN(margin, room) / MINUTE * MINUTE;
    Seconds latest = window->start + DAY - margin;
    Seconds slack = MIN(2 * (window->width - MINUTE), room - margin);
    for (size_t i = 0; i < G_N_ELEMENTS(roundness); i++)
        if (latest % roundness[i] <= slack)
            return latest - latest % roundness[i] - DAY;
    return latest - DAY;
}

/* Marks the days on which each minute of the day is a slot. */
static void place_slots(const Rhythm *rhythm, Seconds margin, Days *minutes)
{
    for (int i = 0; i < rhythm->count; i++) {
        Seconds slot = slot_of(rhythm, i, margin);
        Days days = rhythm->windows[i].days;
        if (slot < 0 && days != EVERY_DAY) {
            if (rhythm->monthly || rhythm->cycle < DAY)
                slot = 0;
            else
                days = days >> 1 | (days & 1) << 6;
        }
        for (slot = (slot + DAY) % rhythm->cycle; slot < DAY; slot += rhythm->cycle)
            minutes[slot / MINUTE] |= days;
    }
}

static uint64_t every_nth(int step, int size)
{
    uint64_t set = 0;
    for (int value = 0; value < size; value += step)
        set |= (uint64_t)1 << value;
    return set;
}

/* Bit n of the set is the value n + `least`. */
static void add_field(GString *line, uint64_t set, int least, int size)
{
    g_string_append(line, line->len ? " " : "");
    for (int step = 1; step <= size / 2 && (step == 1 || !least); step++) {
        if (set == every_nth(step, size)) {
            g_string_append_printf(line, step == 1 ? "*" : "*/%d", step);
            return;
        }
    }
    for (const char *comma = ""; set; comma = ",") {
        int first = __builtin_ctzll(set), length = __builtin_ctzll(~(set >> first));
        length = length > 2 ? length : 1;
        g_string_append_printf(line, "%s%d", comma, first + least);
        if (length > 1)
            g_string_append_printf(line, "-%d", first + length - 1 + least);
        set &= ~(every_nth(1, length) << first);
    }
}

static uint64_t hours_at(const Days *minutes, int minute, Days days)
{
    uint64_t hours = 0;
    for (int hour = 0; hour < 24; hour++)
        hours |= (uint64_t)(minutes[hour * 60 + minute] == days) << hour;
    return hours;
}

/* Writes the line that holds the slot at `index`, and removes all that it covers. */
static char *take_line(Days *minutes, int index, bool monthly)
{
    Days days = minutes[index];
    uint64_t hours = hours_at(minutes, index % 60, days), shared = 0;
    for (int minute = 0; minute < 60; minute++) {
        if (hours_at(minutes, minute, days) != hours)
            continue;
        shared |= (uint64_t)1 << minute;
        for (int hour = 0; hour < 24; hour++)
            if (hours >> hour & 1)
                minutes[hour * 60 + minute] = 0;
    }

    GString *line = g_string_new(NULL);
    add_field(line, shared, 0, 60);
    add_field(line, hours, 0, 24);
    add_field(line, (monthly ? days : EVERY_DAY) & every_nth(1, 31), 1, 31);
    g_string_append(line, " *");
    add_field(line, (monthly ? EVERY_DAY : days) & every_nth(1, 7), 1, 7);
    return g_string_free(line, FALSE);
}

GStrv rhythm_cron_lines(const Rhythm *rhythm, Times runs)
{
    Rhythm opened = with_early_runs(rhythm, runs);
    even_out(&opened);
    Days minutes[MINUTES_A_DAY] = {0};
    place_slots(&opened, margin_of(&opened, runs), minutes);

    GPtrArray *lines = g_ptr_array_new();
    for (int i = 0; i < MINUTES_A_DAY; i++)
        if (minutes[i])
            g_ptr_array_add(lines, take_line(minutes, i, rhythm->monthly));
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}
