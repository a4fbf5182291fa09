#include "monitor/judge/timeline.h"

static int compare_stretches(const void *left, const void *right)
{
    const Stretch *a = left, *b = right;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->from, b->from);
}

void timeline_init(Timeline *timeline, const Ledger *ledger)
{
    GArray *all =
        g_array_sized_new(FALSE, FALSE, sizeof(Stretch), ledger->stretches->len + PROBE_COUNT);
    for (guint i = 0; i < ledger->stretches->len; i++) {
        Stretch stretch = *(Stretch *)ledger->stretches->pdata[i];
        stretch.kind = stretch.kind == STRETCH_HALT ? STRETCH_STOP : stretch.kind;
        g_array_append_val(all, stretch);
    }
    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
        const ProbeRecord *probe = &ledger->probes[id];
        Stretch current = {(int)id, probe->covers_from, probe->covers_until};
        if (current.until)
            g_array_append_val(all, current);
    }
    g_array_sort(all, compare_stretches);

    Stretch *stretches = (Stretch *)all->data;
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        Stretch *last = count ? &stretches[count - 1] : NULL;
        if (last && last->kind == stretches[i].kind && stretches[i].from <= last->until)
            last->until = MAX(last->until, stretches[i].until);
        else
            stretches[count++] = stretches[i];
    }
    *timeline = (Timeline){ledger->job, g_array_set_size(all, count)};
}

void timeline_clear(Timeline *timeline)
{
    g_clear_pointer(&timeline->stretches, g_array_unref);
}

const Stretch *timeline_latest(const Timeline *timeline, int kind, Time time)
{
    const Stretch *stretches = (Stretch *)timeline->stretches->data, wanted = {kind, time};
    guint low = 0, high = timeline->stretches->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (compare_stretches(&stretches[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && stretches[low - 1].kind == kind ? &stretches[low - 1] : NULL;
}

Time timeline_covered_until(const Timeline *timeline, ProbeId id, Time time)
{
    const Stretch *coverage = timeline_latest(timeline, (int)id, time);
    return coverage && coverage->until >= time ? coverage->until : TIME_NONE;
}

bool timeline_proves(const Timeline *timeline, Time from, Time until)
{
    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
        const Probe *probe = timeline->job->probes[id];
        if (probe && !probe->optional && timeline_covered_until(timeline, id, from) >= until)
            return true;
    }
    return false;
}

bool timeline_stopped_between(const Timeline *timeline, Time from, Time until)
{
    const Stretch *stop = timeline_latest(timeline, STRETCH_STOP, until);
    return stop && stop->until > from;
}

Time timeline_maintenance_end(const Timeline *timeline, Time time)
{
    Time end = TIME_NONE;
    for (const Maintenance *window = timeline->job->maintenance; window && window->schedule;
         window++) {
        Time start = schedule_previous(window->schedule, time);
        if (start && start + window->duration > time)
            end = MAX(end, start + window->duration);
    }
    return end;
}

Time timeline_pause_end(const Timeline *timeline, Time time)
{
    const Stretch *pause = timeline_latest(timeline, STRETCH_PAUSE, time);
    return pause && pause->until > time ? pause->until : timeline_maintenance_end(timeline, time);
}
