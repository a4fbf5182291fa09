#include "monitor/report/slot_events.h"

#include "monitor/history/assessment.h"
#include "monitor/judge/reason.h"

static void event_clear(SlotEvent *event)
{
    g_free(event->text);
}

static void add(GArray *events, SlotEvent event)
{
    g_array_append_val(events, event);
}

static int in_order(const void *left, const void *right)
{
    return COMPARE(((const SlotEvent *)left)->time, ((const SlotEvent *)right)->time);
}

/* The time whose sightings would count for the row. */
static Span span_of(const Window *window, const Slot *slot)
{
    if (slot->ordinal == ROW_SILENCE)
        return (Span){slot->time - window->job->max_silence, slot->time};
    Span span = {slot->opens, NEVER};
    for (guint i = window->slots->len; i-- > 0;) {
        const Slot *later = window->slots->pdata[i];
        if (later->time > slot->time && later->ordinal != ROW_SILENCE)
            span.until = later->opens - 1;
    }
    return span;
}

static bool belongs(const Run *run, const Slot *slot)
{
    if (!run || !run->home || run->cancelled)
        return false;
    return run->home->slot ? run->home->slot == slot
                           : run->first == slot->time && row_ordinal(run->opener) == slot->ordinal;
}

static void add_sighting(GArray *events, const Observation *seen, Time at, const char *note,
                         const Window *window)
{
    GTimeZone *zone = window->job->timezone;
    const Sighting *sighting = &seen->what;
    GString *text = g_string_new(sighting->file);
    if (sighting->text)
        g_string_append_printf(text, "%s%s", text->len ? ": " : "", sighting->text);
    if (seen->beating_since)
        g_string_append_printf(text, " (the last of the heartbeats since %s)",
                               time_local(seen->beating_since, zone).text);
    if (note)
        g_string_append_printf(text, " (%s)", note);

    const char *what = sighting->flags & SIGHTING_RETRY ? "retry"
                       : sighting->outcome == OUTCOME_RUNNING && sighting->start == sighting->time
                           ? "started"
                           : outcome_name(sighting->outcome);
    add(events, (SlotEvent){at, window_probe_name(window, seen->probe), what ? what : "seen",
                            g_strchug(g_string_free(text, FALSE)), step_floats(seen)});
}

static void add_usage(GArray *events, const Run *run)
{
    RunRecord record = run_record(run);
    g_autofree char *usage = usage_text(&record.usage);
    Time end = record.end ? record.end : run->newest;
    if (usage)
        add(events, (SlotEvent){end, .what = record.end ? "took" : "so far",
                                .text = g_steal_pointer(&usage)});
    if (record.link)
        add(events, (SlotEvent){end, .what = "link", .text = g_strdup(record.link)});
}

static void add_steps(GArray *events, const Window *window, const Slot *slot, Span span, Time now)
{
    g_auto(Assessment) assessment = {};
    assessment_gather(&assessment, window, now);
    for (guint i = 0; i < assessment.runs.steps->len; i++) {
        const Step *step = &g_array_index(assessment.runs.steps, Step, i);
        bool own = belongs(step->run, slot), near = step->at >= span.from && step->at <= span.until;
        if (!own && (!near || (step->run && slot->ordinal >= ROW_RUN)))
            continue;
        if (!step->is_start)
            add_sighting(events, step->observation, step->at,
                         own || !step->run || slot->ordinal == ROW_SILENCE ? nullptr
                         : step->run->cancelled ? "cancelled by what follows"
                                                : "belongs to an earlier run",
                         window);
        else if (step->began_run)
            add(events, (SlotEvent){step->at, window_probe_name(window, step->observation->probe),
                                    "started", g_strdup(step->observation->what.file)});
    }
    for (guint i = 0; i < assessment.runs.runs->len; i++)
        if (belongs(assessment.runs.runs->pdata[i], slot))
            add_usage(events, assessment.runs.runs->pdata[i]);
}

static void add_hints(GArray *events, const Window *window, Span span)
{
    for (guint i = 0; i < window->observations->len; i++) {
        const Observation *seen = window->observations->pdata[i];
        if (!observation_counts(seen) && seen->what.time >= span.from &&
            seen->what.time <= span.until)
            add_sighting(events, seen, seen->what.time,
                         seen->what.flags & SIGHTING_ELSEWHERE ? "does not count: another branch"
                         : seen->what.flags & SIGHTING_IGNORED
                             ? "does not count: ignore leaves it out"
                             : "does not count: it lay in the future when read",
                         window);
    }
    for (guint i = 0; i < window->intervals->len; i++) {
        const Interval *interval = window->intervals->pdata[i];
        if (interval->kind >= 0 || interval->until < span.from || interval->from > span.until)
            continue;
        bool is_pause = interval->kind == INTERVAL_PAUSE;
        add(events, (SlotEvent){interval->from, .what = is_pause ? "paused" : "switch on"});
        if (interval->until < NEVER)
            add(events, (SlotEvent){interval->until, .what = is_pause ? "resumed" : "switch off"});
    }
}

GArray *slot_events(const Window *window, const Slot *slot, Time now)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(SlotEvent));
    g_array_set_clear_func(events, (GDestroyNotify)event_clear);
    Span span = span_of(window, slot);

    if (slot->ordinal == ROW_SLOT)
        add(events, (SlotEvent){slot->time, .what = "due"});
    add_steps(events, window, slot, span, now);
    add_hints(events, window, (Span){span.from, MIN(span.until, MAX(now, slot->deadline) + DAY)});
    if (slot->ordinal == ROW_SLOT)
        add(events,
            (SlotEvent){slot->deadline, .what = "deadline",
                        .text = g_strdup_printf("for the first sign of a run (grace %s%s)",
                                                duration_text(slot->deadline - slot->time).text,
                                                window->job->grace == LEARNED ? ", learned" : "")});
    if (state_kind(slot->verdict.state) != KIND_COUNT)
        add(events, (SlotEvent){slot->verdict.since, .what = state_names[slot->verdict.state]});
    g_array_sort(events, in_order);
    return events;
}

static void append_coverage(GString *line, const Timeline *timeline, guint id, Span span)
{
    GTimeZone *zone = timeline->window->job->timezone;
    Time until = timeline_covered_until(timeline, id, span.from);
    const Interval *last = timeline_latest(timeline, (int)id, span.until);
    if (until >= span.until)
        g_string_append(line, "covers all of this time");
    else if (until)
        g_string_append_printf(line, "covers it up to %s", time_local(until, zone).text);
    else if (last && last->until >= span.from)
        g_string_append_printf(line, "covers it from %s", time_local(last->from, zone).text);
    else
        g_string_append(line, "covers none of this time");
}

GPtrArray *slot_coverage(const Window *window, const Slot *slot, Time now)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_auto(Timeline) timeline = {};
    timeline_init(&timeline, window);
    Span span = {span_of(window, slot).from, MAX(slot->deadline, MIN(slot->verdict.since, now))};

    for (guint id = 0; id < window->probe_count; id++) {
        const Probe *probe = window->probes[id].probe;
        const ProbeRecord *record = &window->probes[id];
        if (!probe)
            continue;
        GString *line = g_string_new(nullptr);
        g_string_printf(line, "%s (%s%s) ", probe->name, probe->label,
                        probe->optional ? ", optional" : "");
        append_coverage(line, &timeline, id, span);
        if (record->error || record->warning)
            g_string_append_printf(line, "; now: %s",
                                   record->error ? record->error : record->warning);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}
