#include "monitor/judge/timeline.h"

static int compare_intervals(const void *left, const void *right)
{
    const Interval *a = left, *b = right;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->from, b->from);
}

void timeline_init(Timeline *timeline, const Window *window)
{
    GArray *all = g_array_sized_new(FALSE, FALSE, sizeof(Interval),
                                    window->intervals->len + window->probe_count);
    for (guint i = 0; i < window->intervals->len; i++) {
        Interval interval = *(Interval *)window->intervals->pdata[i];
        interval.kind = interval.kind == INTERVAL_HALT ? INTERVAL_STOP : interval.kind;
        g_array_append_val(all, interval);
    }
    for (guint id = 0; id < window->probe_count; id++) {
        const ProbeRecord *probe = &window->probes[id];
        Interval current = {(int)id, probe->covers_from, probe->covers_until};
        if (current.until)
            g_array_append_val(all, current);
    }
    g_array_sort(all, compare_intervals);

    Interval *intervals = (Interval *)all->data;
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        Interval *last = count ? &intervals[count - 1] : nullptr;
        if (last && last->kind == intervals[i].kind && intervals[i].from <= last->until)
            last->until = MAX(last->until, intervals[i].until);
        else
            intervals[count++] = intervals[i];
    }
    *timeline = (Timeline){window, g_array_set_size(all, count)};
}

void timeline_clear(Timeline *timeline)
{
    g_clear_pointer(&timeline->intervals, g_array_unref);
}

const Interval *timeline_latest(const Timeline *timeline, int kind, Time time)
{
    const Interval *intervals = (Interval *)timeline->intervals->data, wanted = {kind, time};
    guint low = 0, high = timeline->intervals->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (compare_intervals(&intervals[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && intervals[low - 1].kind == kind ? &intervals[low - 1] : nullptr;
}

Time timeline_covered_until(const Timeline *timeline, guint id, Time time)
{
    const Interval *coverage = timeline_latest(timeline, (int)id, time);
    return coverage && coverage->until >= time ? coverage->until : TIME_NONE;
}

bool timeline_proves(const Timeline *timeline, Time from, Time until)
{
    const Window *window = timeline->window;
    for (guint id = 0; id < window->probe_count; id++) {
        const Probe *probe = window->probes[id].probe;
        if (probe && !probe->optional && timeline_covered_until(timeline, id, from) >= until)
            return true;
    }
    return false;
}

bool timeline_stopped_between(const Timeline *timeline, Time from, Time until)
{
    const Interval *stop = timeline_latest(timeline, INTERVAL_STOP, until);
    return stop && stop->until > from;
}

Time maintenance_end(const Job *job, Time time)
{
    Time end = TIME_NONE;
    for (const Maintenance *period = job->maintenance; period && period->schedule; period++) {
        Time start = schedule_previous(period->schedule, time);
        if (start && start + period->duration > time)
            end = MAX(end, start + period->duration);
    }
    return end;
}

Time timeline_pause_end(const Timeline *timeline, Time time)
{
    const Interval *pause = timeline_latest(timeline, INTERVAL_PAUSE, time);
    return pause && pause->until > time ? pause->until
                                        : maintenance_end(timeline->window->job, time);
}
