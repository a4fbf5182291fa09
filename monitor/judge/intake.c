#include "monitor/judge/intake.h"

#include "base/text.h"
#include "monitor/judge/log_habits.h"
#include "monitor/judge/merge.h"
#include "monitor/judge/plan.h"
#include "monitor/judge/steps.h"

/* Further than any change of zone can move a time. */
constexpr Seconds LARGEST_SHIFT = 2 * DAY;

typedef struct {
    Time horizon;
    bool starts_over;
} Intake;

bool intake_starts_over(const Probe *probe, const ProbeRecord *record)
{
    return !record->read_at || record->fingerprint != probe->fingerprint;
}

Time intake_horizon(const Job *job, const JobRecord *record, bool starts_over, Time now)
{
    /* The margin takes in a run that came early for the first slot. */
    return MAX(record->horizon, starts_over && record->judged ? now - job->backfill : TIME_NONE) -
           MAX(job->early, HOUR);
}

static Intake intake_begin(const Window *window, guint id, Time now)
{
    bool starts_over = intake_starts_over(window->probes[id].probe, &window->probes[id]);
    return (Intake){.starts_over = starts_over,
                    .horizon = intake_horizon(window->job, &window->record, starts_over, now)};
}

/* On a first read, one sighting from before the horizon shows that the job had begun by then. */
static guint first_wanted(const Intake *intake, const Reading *reading)
{
    guint first = 0;
    while (first < reading->sightings->len &&
           sighting_moment(&g_array_index(reading->sightings, Sighting, first)) < intake->horizon)
        first++;
    return first - (intake->starts_over && first > 0);
}

static Time coverage_start(const Intake *intake, const ProbeRecord *record, const Reading *reading)
{
    Time from = reading->covers_from;
    if (!from)
        from = intake->starts_over ? reading->covers_until : record->covers_until;
    /* What the one sighting from before the horizon says may still stand. */
    guint first = first_wanted(intake, reading);
    Time limit = first < reading->sightings->len
                     ? g_array_index(reading->sightings, Sighting, first).time
                     : NEVER;
    /* Being the newest from before the horizon, it also shows that no other followed. */
    if (!record->read_at && from <= intake->horizon)
        from = MIN(from, limit);
    return MIN(MAX(from, MIN(intake->horizon, limit)), reading->covers_until);
}

Time intake_reach(const Window *window, guint id, const Reading *reading, Time now)
{
    if (reading->error)
        return NEVER;
    const ProbeRecord *record = &window->probes[id];
    Intake intake = intake_begin(window, id, now);

    Time reach = coverage_start(&intake, record, reading);
    if (!intake.starts_over && reach >= record->covers_from)
        reach = record->covers_until;
    for (guint i = first_wanted(&intake, reading); i < reading->sightings->len; i++) {
        const Sighting *sighting = &g_array_index(reading->sightings, Sighting, i);
        /* A log's start takes the lines just before it. */
        Seconds preamble =
            sighting->start && record->probe->kind->form == EVIDENCE_ENTRIES ? STEP_GAP : 0;
        reach = MIN(reach, sighting->start ? MIN(sighting->start, sighting->time) - preamble
                                           : sighting->time);
    }
    for (guint i = 0; reading->switches && i < reading->switches->len; i++)
        reach = MIN(reach, g_array_index(reading->switches, SwitchChange, i).time);
    return intake.starts_over ? MIN(reach, intake.horizon) - LARGEST_SHIFT : reach;
}

static void add_interval(Window *window, int kind, Time from, Time until)
{
    Interval interval = {kind, from, until, .changed = true};
    g_ptr_array_add(window->intervals, g_memdup2(&interval, sizeof interval));
}

static bool runs_past(const void *item, const void *limit)
{
    const Interval *interval = item, *end = limit;
    return interval->kind == end->kind && interval->until > end->until;
}

static void cut_intervals(Window *window, int kind, Time end)
{
    guint first = window->dropped_intervals->len;
    window_drop(window->intervals, window->dropped_intervals, runs_past,
                &(Interval){kind, .until = end});
    for (guint i = first; i < window->dropped_intervals->len; i++) {
        const Interval *cut = window->dropped_intervals->pdata[i];
        if (cut->from < end)
            add_interval(window, kind, cut->from, end);
    }
}

static void throw_switch(Window *window, int kind, Time time, bool on)
{
    cut_intervals(window, kind, time);
    if (on)
        add_interval(window, kind, time, NEVER);
}

void intake_forget_switches(Window *window, Time now)
{
    bool has[EVIDENCE_RUNS + 1] = {};
    for (guint i = 0; i < window->job->probe_count; i++)
        has[window->job->probes[i]->kind->form] = true;
    if (!has[EVIDENCE_COMMITS])
        cut_intervals(window, INTERVAL_STOP, now);
    if (!has[EVIDENCE_VERSIONS])
        cut_intervals(window, INTERVAL_HALT, now);
}

static void take_switches(Window *window, const GArray *switches, Time now)
{
    for (guint i = 0; switches && i < switches->len; i++) {
        SwitchChange change = g_array_index(switches, SwitchChange, i);
        throw_switch(window, INTERVAL_STOP, MIN(change.time, now), change.on);
    }
}

/* A state file that says "stopped" is a switch that stays on until the file says otherwise. */
static void take_halts(Window *window, guint id, const GArray *sightings, guint first, Time now)
{
    for (guint i = first;
         i < sightings->len && window->probes[id].probe->kind->form == EVIDENCE_VERSIONS; i++) {
        const Sighting *version = &g_array_index(sightings, Sighting, i);
        bool only_ends_run = version->flags & SIGHTING_BARE && version->start;
        if (!version->file)
            throw_switch(window, INTERVAL_HALT, MIN(version->time, now),
                         version->outcome == OUTCOME_STOPPED && !only_ends_run);
    }
}

static void take_coverage(Window *window, guint id, Time from, Time until)
{
    ProbeRecord *record = &window->probes[id];
    if (until < record->covers_from) {
        add_interval(window, (int)id, from, until);
    } else if (from > record->covers_until) {
        if (record->covers_until)
            add_interval(window, (int)id, record->covers_from, record->covers_until);
        record->covers_from = from;
    } else {
        record->covers_from = MIN(record->covers_from, from);
    }
    record->covers_until = MAX(record->covers_until, until);
}

static int earliest_first(const void *left, const void *right)
{
    return COMPARE(((const Span *)left)->from, ((const Span *)right)->from);
}

static void take_coverage_around_gaps(Window *window, guint id, Time from, Reading *reading)
{
    if (reading->gaps)
        g_array_sort(reading->gaps, earliest_first);
    for (guint i = 0; reading->gaps && i < reading->gaps->len; i++) {
        Span gap = g_array_index(reading->gaps, Span, i);
        if (from < gap.from && from < reading->covers_until)
            take_coverage(window, id, from, MIN(gap.from, reading->covers_until));
        from = MAX(from, gap.until);
    }
    if (from <= reading->covers_until)
        take_coverage(window, id, from, reading->covers_until);
}

/* A version hides what it overwrote. But if the file was being read all along and now says only
 * "skipped", no run can have come in between. */
static bool says_only_skipped(const Window *window, const ProbeRecord *record,
                              const Reading *reading, Time now)
{
    bool so = record->probe->kind->form == EVIDENCE_VERSIONS && reading->sightings->len &&
              now - record->covers_until <= MIN(window->job->poll, DEFAULT_POLL) + CLOCK_TOLERANCE;
    for (guint i = 0; so && i < reading->sightings->len; i++)
        so = g_array_index(reading->sightings, Sighting, i).outcome == OUTCOME_SKIPPED;
    return so;
}

static void replace_note(char **note, const char *text)
{
    g_free(*note);
    *note = text ? text_excerpt(text, -1, 2 * EXCERPT_LENGTH) : nullptr;
}

/* Notes what a read says of the probe itself, and no more. */
static void intake_note(ProbeRecord *record, const Reading *reading, Time now)
{
    const char *failure = reading->error      ? reading->error->message
                          : reading->is_blind ? reading->warning
                                              : nullptr;
    record->changed = true;
    record->tried_at = now;
    record->not_before = reading->not_before;
    record->token_expires =
        reading->error && !reading->token_expires ? record->token_expires : reading->token_expires;
    replace_note(&record->error, failure);
    record->failing_since = !failure                ? TIME_NONE
                            : record->failing_since ? record->failing_since
                                                    : now;
    if (reading->error)
        return;

    bool starts_over = intake_starts_over(record->probe, record);
    replace_note(&record->cause, reading->cause);
    replace_note(&record->warning, reading->warning);
    if (reading->cursor || starts_over) {
        g_clear_pointer(&record->cursor, g_bytes_unref);
        record->cursor = reading->cursor ? g_bytes_ref(reading->cursor) : nullptr;
    }
    record->fingerprint = record->probe->fingerprint;
    record->read_at = now;
}

static void take_evidence(Window *window, guint id, Reading *reading, Time now)
{
    ProbeRecord *record = &window->probes[id];
    Intake intake = intake_begin(window, id, now);
    Time from = coverage_start(&intake, record, reading);
    if (!intake.starts_over && says_only_skipped(window, record, reading, now))
        from = MIN(from, record->covers_until);
    guint first = first_wanted(&intake, reading);
    if (record->probe->kind->form == EVIDENCE_ENTRIES)
        log_habits_learn(window, record, reading, first, intake.starts_over);
    take_halts(window, id, reading->sightings, first, now);
    bool yielded = merge_sightings(window, id, reading->sightings, first,
                                   intake.starts_over ? from : NEVER, now);
    if (intake.starts_over && record->probe->kind->form == EVIDENCE_COMMITS)
        cut_intervals(window, INTERVAL_STOP, from);
    take_switches(window, reading->switches, now);
    take_coverage_around_gaps(window, id, from, reading);
    if (reading->changed || intake.starts_over)
        record->idle_change = yielded || intake.starts_over ? TIME_NONE : now;
}

void intake(Window *window, guint id, Reading *reading, Time now)
{
    if (!reading->error)
        take_evidence(window, id, reading, now);
    intake_note(&window->probes[id], reading, now);
}

static bool was_dated_by_old_clock(const void *item, const void *now)
{
    const Observation *observation = item;
    return observation->what.time == observation->seen &&
           observation->seen > *(const Time *)now + CLOCK_TOLERANCE;
}

void intake_rewind(Window *window, Time now)
{
    window_drop(window->observations, window->dropped_observations, was_dated_by_old_clock, &now);
    for (guint id = 0; id < window->probe_count; id++) {
        ProbeRecord *probe = &window->probes[id];
        Time *times[] = {&probe->covers_from, &probe->covers_until,  &probe->read_at,
                         &probe->tried_at,    &probe->failing_since, &probe->idle_change,
                         &probe->not_before};
        for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
            *times[i] = MIN(*times[i], now);
        probe->changed = probe->tried_at != TIME_NONE;
        cut_intervals(window, (int)id, now);
    }
    for (guint i = 0; i < window->incidents->len; i++) {
        Incident *incident = window->incidents->pdata[i];
        incident->opened = MIN(incident->opened, now);
        incident->told_at = MIN(incident->told_at, now);
        incident->fine_since = MIN(incident->fine_since, now);
        incident->changed = true;
    }
    plan_rewind(window, now);
}
