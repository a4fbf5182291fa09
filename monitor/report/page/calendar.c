#include "base/zone.h"
#include "monitor/alerts/anchor.h"
#include "monitor/report/page/charts.h"
#include "monitor/report/page/markup.h"

constexpr int LEAST_DAYS = 7;

typedef struct {
    bool is_used;
    Seconds minute;              /* that all its slots share, or else 0 */
    PageEntry *worst[PAGE_DAYS]; /* or NULL */
} Hour;

static Time wall_day(GTimeZone *zone, Time time)
{
    return (time + zone_offset(zone, time)) / DAY;
}

Axis axis_of(const PageHistory *history)
{
    GTimeZone *zone = history->job->timezone;
    Time today = wall_day(zone, history->now);
    Time first = wall_day(zone, history->entries[history->first_recent].slot->time);
    int days = (int)CLAMP(today - first + 1, LEAST_DAYS, PAGE_DAYS);
    return (Axis){zone, (today - days + 1) * DAY, days};
}

Seconds axis_place(const Axis *axis, Time time)
{
    /* Clocks may go back over midnight. */
    return MIN(time + zone_offset(axis->zone, time) - axis->first_day, axis->days * DAY - 1);
}

/* States are declared from harmless to grave, but a pause must not hide a late run. */
static int badness(const Slot *slot)
{
    SlotState state = slot->verdict.state;
    bool is_bad = state_is_missed(state) || slot->verdict.problems;
    return 2 * (is_bad * SLOT_STATE_COUNT + (int)state) + slot_had_trouble(slot);
}

/* Returns how many hours of the day have slots. */
static int gather(Hour *hours, PageHistory *history, const Axis *axis)
{
    int used = 0;
    for (guint i = history->first_recent; i < history->count; i++) {
        PageEntry *entry = &history->entries[i];
        Seconds place = axis_place(axis, entry->slot->time);
        if (place < 0)
            continue;
        Hour *hour = &hours[place % DAY / HOUR];
        Seconds minute = place % HOUR / MINUTE;
        hour->minute = !hour->is_used || hour->minute == minute ? minute : 0;
        used += !hour->is_used;
        hour->is_used = true;

        PageEntry **worst = &hour->worst[place / DAY];
        if (!*worst || badness(entry->slot) >= badness((*worst)->slot))
            *worst = entry;
    }
    return used;
}

/* A plain square is a kept run, so that every symbol stands out. Of a streak, only the first square
 * takes the keyboard's focus. */
static void append_square(GString *page, const Job *job, PageEntry *entry, const PageEntry *before)
{
    Mark mark = mark_of_slot(entry->slot);
    if (entry->slot->verdict.state == SLOT_OK && !slot_had_trouble(entry->slot)) {
        g_string_append(page, "<i></i>");
        return;
    }
    entry->is_listed = true;
    g_autofree char *anchor = page_anchor(job->name, entry->slot->time);
    g_string_append_printf(page, "<a class=%s href=#%s", mark.name, anchor);
    if (before && slot_had_trouble(before->slot) && mark_of_slot(before->slot).name == mark.name)
        g_string_append(page, " tabindex=-1");
    else
        html_append(page, " aria-label='%s, %s'", mark.name,
                    time_local(entry->slot->time, job->timezone).text);
    g_string_append_printf(page, ">%s</a>", mark.symbol);
}

/* Mondays are labelled, unless that would hang over the edge; in a short calendar, every other
 * day is. */
static void append_date(GString *page, const Axis *axis, int day)
{
    Time wall = axis->first_day + day * DAY;
    bool is_monday = wall / DAY % 7 == 4;
    bool has_label = axis->days < 2 * LEAST_DAYS ? (axis->days - day) % 2 == 0
                                                 : is_monday && day < axis->days - 3;
    g_string_append_printf(page, "<b>%s</b>",
                           has_label ? time_format(wall, zone_utc(), "%-d %b").text : "");
}

/* The grid is filled by columns, so that the squares stand in the order of time. */
void html_calendar(GString *page, PageHistory *history, const Axis *axis)
{
    Hour hours[HOURS] = {};
    int used = gather(hours, history, axis);
    if (!used)
        return;
    /* A few times of day get a row each; any more, and the whole day is drawn to scale. */
    bool is_dense = used > HOURS / 3;
    g_autofree char *anchor = page_anchor(history->job->name, TIME_NONE);
    html_append(page,
                "<a class=skip href=#after.%s>Skip the calendar</a>"
                "<div class='calendar%s' style='--days:%d;--hours:%d' role=group"
                " aria-label='Slots by day and time'><span></span>",
                anchor, is_dense ? " dense" : "", axis->days, is_dense ? HOURS : used);
    for (int hour = 0; hour < HOURS; hour++) {
        if (is_dense && hour % 3)
            g_string_append(page, "<span></span>");
        else if (is_dense || hours[hour].is_used)
            g_string_append_printf(page, "<span>%02d:%02d</span>", hour,
                                   is_dense ? 0 : (int)hours[hour].minute);
    }

    const PageEntry *before = nullptr;
    for (int day = 0; day < axis->days; day++) {
        append_date(page, axis, day);
        for (int hour = 0; hour < HOURS; hour++) {
            PageEntry *entry = hours[hour].worst[day];
            if (entry)
                append_square(page, history->job, entry, before);
            else if (is_dense || hours[hour].is_used)
                g_string_append(page, "<u></u>");
            before = entry ? entry : before;
        }
    }
    html_append(page, "</div><div id=after.%s></div>\n", anchor);
}
