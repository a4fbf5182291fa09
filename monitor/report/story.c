#include "monitor/report/story.h"

#include "monitor/judge/steps.h"
#include "monitor/tick/review.h"

static void line_clear(StoryLine *line)
{
    g_free(line->text);
}

static void add(GArray *story, StoryLine line)
{
    g_array_append_val(story, line);
}

static int in_order(const void *left, const void *right)
{
    return COMPARE(((const StoryLine *)left)->time, ((const StoryLine *)right)->time);
}

/* The time whose sightings would count for the row. */
static Span span_of(const Ledger *ledger, const Slot *slot)
{
    if (slot->ordinal == ROW_SILENCE)
        return (Span){slot->time - ledger->job->max_silence, slot->time};
    Span span = {slot->opens, NEVER};
    for (guint i = ledger->slots->len; i-- > 0;) {
        const Slot *later = ledger->slots->pdata[i];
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

static void add_sighting(GArray *story, const Observation *seen, Time at, const char *note,
                         GTimeZone *zone)
{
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
    add(story, (StoryLine){at, probe_kinds[seen->probe]->name, what ? what : "seen",
                           g_strchug(g_string_free(text, FALSE)), step_floats(seen)});
}

static void add_steps(GArray *story, const Ledger *ledger, const Slot *slot, Span span, Time now)
{
    g_auto(Review) review = {0};
    review_gather(&review, ledger, now);
    for (guint i = 0; i < review.runs.steps->len; i++) {
        const Step *step = &g_array_index(review.runs.steps, Step, i);
        bool own = belongs(step->run, slot), near = step->at >= span.from && step->at <= span.until;
        if (!own && (!near || (step->run && slot->ordinal >= ROW_RUN)))
            continue;
        if (!step->is_start)
            add_sighting(story, step->observation, step->at,
                         own || !step->run || slot->ordinal == ROW_SILENCE ? NULL
                         : step->run->cancelled ? "cancelled by what follows"
                                                : "belongs to an earlier run",
                         ledger->job->timezone);
        else if (step->began_run)
            add(story, (StoryLine){step->at, probe_kinds[step->observation->probe]->name, "started",
                                   g_strdup(step->observation->what.file)});
    }
}

static void add_hints(GArray *story, const Ledger *ledger, Span span)
{
    for (guint i = 0; i < ledger->observations->len; i++) {
        const Observation *seen = ledger->observations->pdata[i];
        if (!observation_counts(seen) && seen->what.time >= span.from &&
            seen->what.time <= span.until)
            add_sighting(story, seen, seen->what.time,
                         seen->what.flags & SIGHTING_ELSEWHERE
                             ? "does not count: another branch"
                             : "does not count: it lay in the future when read",
                         ledger->job->timezone);
    }
    for (guint i = 0; i < ledger->stretches->len; i++) {
        const Stretch *stretch = ledger->stretches->pdata[i];
        if (stretch->kind >= 0 || stretch->until < span.from || stretch->from > span.until)
            continue;
        bool is_pause = stretch->kind == STRETCH_PAUSE;
        add(story, (StoryLine){stretch->from, .what = is_pause ? "paused" : "switch on"});
        if (stretch->until < NEVER)
            add(story, (StoryLine){stretch->until, .what = is_pause ? "resumed" : "switch off"});
    }
}

GArray *story_of(const Ledger *ledger, const Slot *slot, Time now)
{
    GArray *story = g_array_new(FALSE, FALSE, sizeof(StoryLine));
    g_array_set_clear_func(story, (GDestroyNotify)line_clear);
    Span span = span_of(ledger, slot);

    if (slot->ordinal == ROW_SLOT)
        add(story, (StoryLine){slot->time, .what = "due"});
    add_steps(story, ledger, slot, span, now);
    add_hints(story, ledger, (Span){span.from, MIN(span.until, MAX(now, slot->deadline) + DAY)});
    if (slot->ordinal == ROW_SLOT)
        add(story, (StoryLine){slot->deadline, .what = "deadline",
                               .text = g_strdup_printf(
                                   "for the first sign of a run (grace %s%s)",
                                   duration_text(slot->deadline - slot->time).text,
                                   ledger->job->grace == GRACE_LEARNED ? ", learned" : "")});
    if (state_kind(slot->verdict.state) != KIND_COUNT)
        add(story, (StoryLine){slot->verdict.since, .what = state_names[slot->verdict.state]});
    g_array_sort(story, in_order);
    return story;
}

static void append_coverage(GString *line, const Timeline *timeline, ProbeId id, Span span)
{
    GTimeZone *zone = timeline->job->timezone;
    Time until = timeline_covered_until(timeline, id, span.from);
    const Stretch *last = timeline_latest(timeline, (int)id, span.until);
    if (until >= span.until)
        g_string_append(line, "covers all of this time");
    else if (until)
        g_string_append_printf(line, "covers it up to %s", time_local(until, zone).text);
    else if (last && last->until >= span.from)
        g_string_append_printf(line, "covers it from %s", time_local(last->from, zone).text);
    else
        g_string_append(line, "covers none of this time");
}

GPtrArray *story_coverage(const Ledger *ledger, const Slot *slot, Time now)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_auto(Timeline) timeline = {0};
    timeline_init(&timeline, ledger);
    Span span = {span_of(ledger, slot).from, MAX(slot->deadline, MIN(slot->verdict.since, now))};

    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
        const Probe *probe = ledger->job->probes[id];
        const ProbeRecord *record = &ledger->probes[id];
        if (!probe)
            continue;
        GString *line = g_string_new(NULL);
        g_string_printf(line, "%s (%s%s) ", probe->kind->name, probe->label,
                        probe->optional ? ", optional" : "");
        append_coverage(line, &timeline, id, span);
        if (record->error || record->warning)
            g_string_append_printf(line, "; now: %s",
                                   record->error ? record->error : record->warning);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}
