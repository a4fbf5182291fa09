#include <stdlib.h>

#include "monitor/judge/reason.h"
#include "monitor/report/page/charts.h"
#include "monitor/report/page/markup.h"

constexpr int HEIGHT = 100;
constexpr int MOST_JOINED = 150; /* more points than this make a line by themselves */

/* A value so many times that of nine in ten is an outlier, and a limit so many times the greatest
 * value is far off. Neither sets the scale. */
constexpr int OUTLIER_FACTOR = 3;
constexpr int FAR_LIMIT_FACTOR = 5;

typedef struct {
    int64_t value, limit; /* the limit is NEVER if there is none */
    bool is_bad, is_set;
} Point;

/* One point for each hour: the worst in it. */
typedef struct {
    Point points[PAGE_DAYS * HOURS];
    Point latest;
} Plot;

typedef enum {
    DELAY,
    DURATION,
    COST,
    DAILY_COST,
    TOKENS,
    RETRIES,
    QUANTITY_COUNT
} Quantity;

static TimeText count_text(int64_t count)
{
    static const char *const units[] = {"", "k", "M", "G"};
    double value = (double)count;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    TimeText text;
    g_snprintf(text.text, sizeof text.text, "%.3g%s", value, units[unit]);
    return text;
}

static int64_t round_number(int64_t value)
{
    static const int steps[] = {1, 2, 3, 4, 5, 6, 8};
    for (int64_t power = 1; power < NEVER / 10; power *= 10)
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
            if (value <= steps[i] * power)
                return steps[i] * power;
    return value;
}

static Seconds round_duration(Seconds value)
{
    Seconds unit = value > DAY ? DAY : value > 50 * MINUTE ? HOUR : MINUTE;
    return round_number((value + unit - 1) / unit) * unit;
}

static const struct {
    const char *name, *caption, *limit;
    TimeText (*text)(int64_t value);
    int64_t (*round_up)(int64_t value);
} quantities[QUANTITY_COUNT] = {
    [DELAY] = {"delay", "Time from slot to run", "deadline", duration_text, round_duration},
    [DURATION] = {"duration", "Duration", "max_runtime", duration_text, round_duration},
    [COST] = {"cost", "Cost of a run", "max_cost", cost_text, round_number},
    [DAILY_COST] = {"daily", "Cost of a day", "max_daily_cost", cost_text, round_number},
    [TOKENS] = {"tokens", "Tokens", nullptr, count_text, round_number},
    [RETRIES] = {"tries", "Retries", "max_retries", count_text, round_number},
};

static void add(Plot *plot, Seconds place, int64_t value, int64_t limit, bool is_unusual)
{
    Point point = {CLAMP(value, 0, NEVER / HEIGHT / 100), limit, is_unusual || value > limit, true};
    Point *worst = &plot->points[place / HOUR];
    if (point.is_bad != worst->is_bad ? point.is_bad : point.value >= worst->value)
        *worst = point;
    plot->latest = point;
}

static void gather_run(Plot *all, const Job *job, const RunRecord *run, Seconds place)
{
    bool is_unusual = run->likeness == LIKENESS_UNUSUAL;
    const Usage *usage = &run->usage;
    if (usage->duration)
        add(&all[DURATION], place, usage->duration, job->max_runtime, is_unusual);
    if (usage->cost)
        add(&all[COST], place, usage->cost, job->max_cost == LEARNED ? NEVER : job->max_cost,
            is_unusual);
    else if (usage->tokens)
        add(&all[TOKENS], place, usage->tokens, NEVER, is_unusual);
}

static void gather(Plot *all, const Job *job, const PageEntry *entry, Seconds place)
{
    const Slot *slot = entry->slot;
    if (slot->ordinal == ROW_SLOT && slot->verdict.first_seen)
        add(&all[DELAY], place, slot->verdict.first_seen - slot->time, slot->deadline - slot->time,
            false);
    if (slot->verdict.retries)
        add(&all[RETRIES], place, slot->verdict.retries, job->max_retries,
            slot_has_problem(slot, KIND_RETRIES));
    for (guint i = 0; i < entry->run_count; i++)
        gather_run(all, job, &entry->runs[i], place);
    if (job->max_daily_cost < NEVER && entry->run_count &&
        entry->runs[entry->run_count - 1].usage.cost)
        add(&all[DAILY_COST], place / DAY * DAY + DAY / 2, slot->carry.day_cost,
            job->max_daily_cost, false);
}

/* `values` are sorted. */
static int64_t scale_of(const int64_t *values, size_t count, int64_t limit)
{
    int64_t most_usual = OUTLIER_FACTOR * values[(count - 1) * 9 / 10];
    while (values[count - 1] > most_usual)
        count--;
    int64_t top = values[count - 1];
    /* If nearly all are 0, the limit flattens nothing. */
    return limit < NEVER && (!top || limit <= FAR_LIMIT_FACTOR * top) ? MAX(top, limit) : top;
}

static int y_of(int64_t value, int64_t top)
{
    return (int)(HEIGHT - MIN(value, top) * HEIGHT / top);
}

/* An SVG path. Its steps are relative, which halves its size. */
typedef struct {
    GString *steps;
    int x, y;
} Path;

enum {
    LIMIT,
    LINE,
    GOOD,
    BAD,
    BEYOND,
    PATH_COUNT
};
static const char *const path_names[PATH_COUNT] = {"limit", "line", "good", "bad", "beyond"};

static void step(Path *path, char command, int x, int y, const char *then)
{
    g_string_append_printf(path->steps, "%c%d %d%s", path->steps->len ? command : 'm', x - path->x,
                           y - path->y, then);
    path->x = x;
    path->y = y;
}

/* In steps, since a learned limit changes. Where it is out of scale, it keeps to the edge. */
static void draw_limit(Path *path, const Plot *plot, int width, int64_t top)
{
    for (int x = 0; x < width; x++) {
        int y = y_of(plot->points[x].limit, top);
        if (!plot->points[x].is_set || (path->steps->len && y == path->y))
            continue;
        if (path->steps->len)
            step(path, 'l', x, path->y, "");
        step(path, 'l', path->x, y, "");
    }
    step(path, 'l', width, path->y, "");
}

static void draw(GString *page, const Plot *plot, int width, int64_t top, bool is_joined)
{
    Path paths[PATH_COUNT];
    for (int i = 0; i < PATH_COUNT; i++)
        paths[i] = (Path){g_string_new(nullptr)};
    if (plot->latest.limit <= top)
        draw_limit(&paths[LIMIT], plot, width, top);
    for (int x = 0; x < width; x++) {
        const Point *point = &plot->points[x];
        if (!point->is_set)
            continue;
        int y = y_of(point->value, top);
        step(&paths[point->is_bad ? BAD : GOOD], 'm', x, y, "h0");
        if (point->value > top)
            g_string_append_printf(paths[BEYOND].steps, "M%d 0v-14", x);
        if (is_joined)
            step(&paths[LINE], 'l', x, y, "");
    }
    for (int i = 0; i < PATH_COUNT; i++) {
        g_autoptr(GString) steps = paths[i].steps;
        if (steps->len)
            g_string_append_printf(page, "<path class=%s d='%s'/>", path_names[i], steps->str);
    }
}

/* The drawing stretches to the calendar's width, so its labels stand outside it. */
static void append_plot(GString *page, Quantity quantity, const Plot *plot, int width)
{
    int64_t values[G_N_ELEMENTS(plot->points)];
    size_t count = 0;
    for (int x = 0; x < width; x++)
        if (plot->points[x].is_set)
            values[count++] = plot->points[x].value;
    if (!count)
        return;
    qsort(values, count, sizeof *values, compare_int64);
    if (quantity == DELAY && values[count - 1] < MINUTE && plot->latest.limit > 5 * MINUTE)
        return; /* punctual runs make a line along the floor */

    TimeText (*text)(int64_t) = quantities[quantity].text;
    const Point *latest = &plot->latest;
    int64_t top = quantities[quantity].round_up(MAX(scale_of(values, count, latest->limit), 1));
    html_append(page, "<figure class=%s><figcaption><b>%s</b> <span>last %s</span>",
                quantities[quantity].name, quantities[quantity].caption, text(latest->value).text);
    if (latest->limit < NEVER)
        html_append(page, " <span%s>%s %s</span>", latest->limit <= top ? " class=dashed" : "",
                    quantities[quantity].limit, text(latest->limit).text);
    if (values[count - 1] > top)
        html_append(page, " <span>↑ up to %s</span>", text(values[count - 1]).text);
    html_append(page,
                "</figcaption><p><span>%s</span><span>0</span></p>"
                "<svg viewBox='-.5 0 %d %d' preserveAspectRatio=none aria-hidden=true>",
                text(top).text, width, HEIGHT);
    draw(page, plot, width, top, count <= MOST_JOINED && quantity != RETRIES);
    g_string_append(page, "</svg></figure>\n");
}

void html_plots(GString *page, const PageHistory *history, const Axis *axis)
{
    g_autofree Plot *all = g_new0(Plot, QUANTITY_COUNT);
    for (guint i = history->first_recent; i < history->count; i++) {
        Seconds place = axis_place(axis, history->entries[i].slot->time);
        if (place >= 0)
            gather(all, history->job, &history->entries[i], place);
    }
    for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        append_plot(page, quantity, &all[quantity], axis->days * HOURS);
}
