/* A job's slots are gathered by local day and hour, which bounds the size of every chart. */
#include "base/zone.h"
#include "monitor/judge/reason.h"
#include "monitor/report/html_parts.h"
#include "monitor/report/terminal.h"

#define HOURS 24
#define PLOT_WIDTH (CALENDAR_DAYS * HOURS)
#define PLOT_HEIGHT 100

typedef struct {
    guint slots;
    guint worst;        /* its index; set if there are any */
    const Slot *latest; /* the one whose run took longest to show; or NULL */
} Square;

typedef struct {
    guint slots;
    Seconds minute; /* that all its slots share, or else -1 */
    Square squares[CALENDAR_DAYS];
} Row;

typedef struct {
    Time first_day; /* a wall time */
    Row rows[HOURS];
    guint rows_used;
    int retries[CALENDAR_DAYS], most_retries; /* in one run */
    Seconds longest_lateness;
} Calendar;

static Time first_wall_day(GTimeZone *zone, Time now)
{
    return ((now + zone_offset(zone, now)) / DAY - (CALENDAR_DAYS - 1)) * DAY;
}

Time html_calendar_start(GTimeZone *zone, Time now)
{
    Time instants[2];
    zone_instants(zone, first_wall_day(zone, now), instants);
    return instants[0];
}

static Seconds lateness(const Slot *slot)
{
    return MAX(slot->verdict.first_seen - slot->time, 0);
}

/* States are declared from harmless to grave, but a pause must not hide a late run. */
static int gravity(const Slot *slot)
{
    SlotState state = slot->verdict.state;
    return 2 * (state_is_missed(state) * SLOT_STATE_COUNT + (int)state) +
           (slot->verdict.retries > 0);
}

static void gather(Calendar *calendar, const Sheet *sheet, guint index)
{
    const Slot *slot = sheet->slots->pdata[index];
    Seconds since =
        slot->time + zone_offset(sheet->job->timezone, slot->time) - calendar->first_day;
    since = CLAMP(since, 0, CALENDAR_DAYS * DAY - 1); /* clocks may go back over midnight */
    Seconds day = since / DAY, minute = since % HOUR / MINUTE;

    Row *row = &calendar->rows[since % DAY / HOUR];
    calendar->rows_used += !row->slots;
    row->minute = !row->slots++ || row->minute == minute ? minute : -1;

    Square *square = &row->squares[day];
    if (!square->slots++ || gravity(slot) >= gravity(sheet->slots->pdata[square->worst]))
        square->worst = index;
    if (slot->ordinal == ROW_SLOT && slot->verdict.first_seen &&
        (!square->latest || lateness(slot) > lateness(square->latest))) {
        square->latest = slot;
        calendar->longest_lateness = MAX(calendar->longest_lateness, lateness(slot));
    }
    calendar->retries[day] = MAX(calendar->retries[day], slot->verdict.retries);
    calendar->most_retries = MAX(calendar->most_retries, slot->verdict.retries);
}

static void append_square(GString *page, const Sheet *sheet, const Square *square)
{
    if (!square->slots) {
        g_string_append(page, "<td>");
        return;
    }
    const Slot *slot = sheet->slots->pdata[square->worst];
    SlotState state = slot->verdict.state;
    g_autofree char *reason = slot_reason(sheet->job, slot);
    html_append(page, "<td class=%s title='%s, %s: %s", state_names[state],
                time_local(slot->time, sheet->job->timezone).text, state_names[state], reason);
    if (square->slots > 1)
        g_string_append_printf(page, " (the worst of %u)", square->slots);
    /* A plain square is a kept run, so that every symbol stands out. */
    if (state == SLOT_OK)
        g_string_append(page, "'>");
    else if (sheet->is_listed[square->worst])
        g_string_append_printf(page, "'><a href=#job%u-%u>%s</a>", sheet->number, square->worst,
                               state_symbol(state));
    else
        g_string_append_printf(page, "'>%s", state_symbol(state));
}

/* A label for each Monday, unless it would hang over the edge. */
static void append_dates(GString *page, const Calendar *calendar)
{
    g_string_append(page, "<thead><tr><td>");
    for (int day = 0; day < CALENDAR_DAYS; day++) {
        Time wall = calendar->first_day + day * DAY;
        bool is_monday = wall / DAY % 7 == 4;
        g_string_append(page, is_monday ? "<th class=week>" : "<th>");
        if (is_monday && day < CALENDAR_DAYS - 3)
            html_append(page, "%s", time_format(wall, zone_utc(), "%-d %b").text);
    }
    g_string_append(page, "</thead>\n");
}

static void append_calendar(GString *page, const Sheet *sheet, const Calendar *calendar)
{
    /* A few times of day get a row each; any more, and the whole day is drawn to scale. */
    bool is_dense = calendar->rows_used > HOURS / 3;
    html_append(page, "<table class='calendar%s' aria-label='Slots by day and time'>",
                is_dense ? " dense" : "");
    append_dates(page, calendar);
    for (int hour = 0; hour < HOURS; hour++) {
        const Row *row = &calendar->rows[hour];
        if (!row->slots && !is_dense)
            continue;
        g_string_append_printf(page, "<tr><th>%02d:%02d", hour,
                               is_dense ? 0 : (int)MAX(row->minute, 0));
        for (int day = 0; day < CALENDAR_DAYS; day++)
            append_square(page, sheet, &row->squares[day]);
        g_string_append_c(page, '\n');
    }
    g_string_append(page, "</table>\n");
}

/* The drawing intervals to the calendar's width, so its labels stand outside it. */
static void open_plot(GString *page, const char *name, const char *caption, const char *top)
{
    html_append(page,
                "<figure class=%s><figcaption>%s</figcaption><p><span>%s</span><span>0</span></p>"
                "<svg viewBox='0 0 %d %d' preserveAspectRatio=none role=img"
                " aria-label='%s, from 0 to %s'>",
                name, caption, top, PLOT_WIDTH, PLOT_HEIGHT, caption, top);
}

static int plot_y(int64_t value, int64_t top)
{
    return (int)(PLOT_HEIGHT - value * PLOT_HEIGHT / top);
}

static Seconds round_ceiling(Seconds longest)
{
    static const Seconds steps[] = {5 * MINUTE, 10 * MINUTE, 20 * MINUTE, 30 * MINUTE, HOUR,
                                    2 * HOUR,   3 * HOUR,    4 * HOUR,    6 * HOUR,    12 * HOUR};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (longest <= steps[i])
            return steps[i];
    return (longest + DAY - 1) / DAY * DAY;
}

static void append_lateness(GString *page, const Calendar *calendar)
{
    Seconds top = round_ceiling(calendar->longest_lateness);
    g_autoptr(GString) dots = g_string_new(NULL);
    g_autoptr(GString) stems = g_string_new(NULL);
    g_autoptr(GString) heads = g_string_new(NULL);
    g_autoptr(GString) limit = g_string_new(NULL);
    for (int x = 0; x < PLOT_WIDTH; x++) {
        const Slot *slot = calendar->rows[x % HOURS].squares[x / HOURS].latest;
        if (!slot)
            continue;
        int y = plot_y(lateness(slot), top);
        bool is_late = slot->verdict.first_seen > slot->deadline;
        g_string_append_printf(is_late ? heads : dots, "M%d %dh0", x, y);
        if (is_late)
            g_string_append_printf(stems, "M%d %dV%d", x, y, PLOT_HEIGHT);
        if (slot->deadline - slot->time <= top)
            g_string_append_printf(limit, "%c%d %d", limit->len ? 'L' : 'M', x,
                                   plot_y(slot->deadline - slot->time, top));
    }
    if (!dots->len && !heads->len)
        return;
    open_plot(page, "lateness",
              limit->len ? "Time from slot to run (dashed: the deadline)" : "Time from slot to run",
              duration_text(top).text);
    g_string_append_printf(page,
                           "<path class=limit d='%s'/><path class=dots d='%s'/>"
                           "<path class=stems d='%s'/><path class=heads d='%s'/></svg></figure>\n",
                           limit->str, dots->str, stems->str, heads->str);
}

static void append_retries(GString *page, const Calendar *calendar, int64_t allowed)
{
    int top = calendar->most_retries;
    g_autofree char *label = g_strdup_printf("%d", top);
    open_plot(page, "retries",
              allowed <= top ? "Most retries in a run (dashed: max_retries)"
                             : "Most retries in a run",
              label);
    for (int day = 0; day < CALENDAR_DAYS; day++) {
        int retries = calendar->retries[day], y = plot_y(retries, top);
        if (retries)
            g_string_append_printf(
                page, "<rect class=%s x=%d y=%d width=%d height=%d><title>%d</title></rect>",
                retries > allowed ? "over" : "within", day * HOURS + HOURS / 4, y, HOURS / 2,
                PLOT_HEIGHT - y, retries);
    }
    if (allowed <= top)
        g_string_append_printf(page, "<path class=limit d='M0 %dH%d'/>", plot_y(allowed, top),
                               PLOT_WIDTH);
    g_string_append(page, "</svg></figure>\n");
}

void html_charts(GString *page, const Sheet *sheet)
{
    Calendar calendar = {first_wall_day(sheet->job->timezone, sheet->now)};
    for (guint i = 0; i < sheet->slots->len; i++)
        gather(&calendar, sheet, i);
    append_calendar(page, sheet, &calendar);
    append_lateness(page, &calendar);
    if (calendar.most_retries)
        append_retries(page, &calendar, sheet->job->max_retries);
}
