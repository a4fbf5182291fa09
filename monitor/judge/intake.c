#include "monitor/judge/intake.h"

#include "base/hash.h"
#include "base/text.h"
#include "monitor/judge/plan.h"

/* Further than any change of zone can move a time. */
#define LARGEST_SHIFT (2 * DAY)

typedef struct {
    Ledger *ledger;
    ProbeId id;
    Time now, horizon;
    bool starts_over;
    GHashTable *known;   /* this probe's observations, by identity */
    GHashTable *beating; /* the newest version of each of its files */
    GHashTable *unwanted;
    Observation *newest_dated; /* the last new entry that has only today's date */
    bool yielded;
} Intake;

bool intake_starts_over(const Probe *probe, const ProbeRecord *record)
{
    return !record->read_at || record->fingerprint != probe->fingerprint;
}

Time intake_horizon(const Job *job, const JobRecord *record, bool starts_over, Time now)
{
    /* The margin takes in a run that came early for the first slot. */
    return MAX(record->horizon, starts_over ? now - job->backfill : TIME_NONE) -
           MAX(job->early, HOUR);
}

static Intake intake_begin(const Ledger *ledger, ProbeId id, Time now)
{
    bool starts_over = intake_starts_over(ledger->job->probes[id], &ledger->probes[id]);
    return (Intake){.id = id,
                    .now = now,
                    .starts_over = starts_over,
                    .horizon = intake_horizon(ledger->job, &ledger->record, starts_over, now)};
}

/* On a first read, one sighting from before the horizon shows that the job had begun by then. */
static guint first_wanted(const Intake *intake, const Reading *reading)
{
    guint first = 0;
    while (first < reading->sightings->len &&
           g_array_index(reading->sightings, Sighting, first).time < intake->horizon)
        first++;
    return first - (intake->starts_over && first > 0);
}

static Time coverage_start(const Intake *intake, const ProbeRecord *record, const Reading *reading)
{
    Time from = reading->covers_from;
    if (!from)
        from = intake->starts_over ? reading->covers_until : record->covers_until;
    return MIN(MAX(from, intake->horizon), reading->covers_until);
}

Time intake_reach(const Ledger *ledger, ProbeId id, const Reading *reading, Time now)
{
    if (reading->error)
        return NEVER;
    const ProbeRecord *record = &ledger->probes[id];
    Intake intake = intake_begin(ledger, id, now);

    Time reach = coverage_start(&intake, record, reading);
    if (!intake.starts_over && reach >= record->covers_from)
        reach = record->covers_until;
    for (guint i = first_wanted(&intake, reading); i < reading->sightings->len; i++) {
        const Sighting *sighting = &g_array_index(reading->sightings, Sighting, i);
        reach = MIN(reach, sighting->start ? MIN(sighting->start, sighting->time) : sighting->time);
    }
    for (guint i = 0; reading->switches && i < reading->switches->len; i++)
        reach = MIN(reach, g_array_index(reading->switches, SwitchChange, i).time);
    return intake.starts_over ? MIN(reach, intake.horizon) - LARGEST_SHIFT : reach;
}

/* An entry with only a date keeps its identity when it is given the time that it appeared. */
static guint hash_identity(const void *item)
{
    const Sighting *sighting = item;
    return (guint)hash_number(sighting->key,
                              sighting->day_end ? sighting->day_end : sighting->time);
}

static gboolean same_identity(const void *left, const void *right)
{
    const Sighting *a = left, *b = right;
    return a->key == b->key && a->day_end == b->day_end && (a->day_end || a->time == b->time);
}

static void index_observation(Intake *intake, Observation *observation)
{
    g_hash_table_insert(intake->known, &observation->what, observation);
    if (observation_form(observation) == EVIDENCE_VERSIONS && observation_counts(observation))
        g_hash_table_insert(intake->beating,
                            observation->what.file ? observation->what.file : (char *)"",
                            observation);
}

/* A log's entry may have grown since it was last read. Its time, and its being too far ahead when
 * first seen, never change. */
static void revise(Observation *known, Sighting *sighting)
{
    Sighting *old = &known->what;
    sighting->time = old->time;
    sighting->flags |= old->flags & SIGHTING_FUTURE;
    if (old->outcome == sighting->outcome && old->flags == sighting->flags &&
        old->start == sighting->start && old->deadline == sighting->deadline &&
        old->retries == sighting->retries && old->gist == sighting->gist &&
        old->progress_since == sighting->progress_since && !g_strcmp0(old->text, sighting->text))
        return;

    char *file = old->file;
    g_free(old->text);
    *old = *sighting;
    old->file = file;
    old->text = g_steal_pointer(&sighting->text);
    known->changed = true;
}

/* A long run's heartbeats are kept as one row, so that they do not slow each later tick. */
static void fold_heartbeat(Intake *intake, Observation *next)
{
    const Sighting *beat = &next->what;
    Observation *last = g_hash_table_lookup(intake->beating, beat->file ? beat->file : "");
    if (!last || !beat->start || !observation_counts(next) || last->what.start != beat->start ||
        last->what.outcome != beat->outcome || last->what.retries != beat->retries ||
        (beat->outcome != OUTCOME_RUNNING && beat->outcome != OUTCOME_NONE) ||
        beat->time < last->what.time ||
        beat->time - last->what.time > intake->ledger->job->max_silence)
        return;

    next->beating_since = last->beating_since ? last->beating_since : last->what.time;
    next->unseen_until = last->unseen_until;
    g_hash_table_add(intake->unwanted, last);
}

static void add(Intake *intake, Sighting *sighting)
{
    Ledger *ledger = intake->ledger;
    Observation *observation = g_new(Observation, 1);
    *observation = (Observation){
        .what = *sighting,
        .probe = intake->id,
        .serial = ++ledger->record.serial,
        .seen = intake->now,
        .unseen_until = intake->starts_over ? TIME_NONE : ledger->probes[intake->id].covers_until,
        .changed = true,
    };
    sighting->text = sighting->file = NULL;
    if (MAX(sighting->time, sighting->start) > intake->now + CLOCK_TOLERANCE)
        observation->what.flags |= SIGHTING_FUTURE;

    fold_heartbeat(intake, observation);
    index_observation(intake, observation);
    g_ptr_array_add(ledger->observations, observation);
    if (observation_counts(observation))
        plan_take_in(ledger, &observation->what);
    if (sighting->time <= observation->unseen_until && intake->now < sighting->day_end)
        intake->newest_dated = observation;
    intake->yielded |=
        sighting->time > ledger->probes[intake->id].read_at - HOUR || sighting->day_end;
}

static bool is_listed(const void *item, const void *table)
{
    return g_hash_table_contains((GHashTable *)table, item);
}

/* What the old settings made of the text that is still there gives way to what the new ones do. */
static void mark_superseded(Intake *intake, const Reading *reading, Time covers_from)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < reading->sightings->len; i++)
        g_hash_table_add(keys, &g_array_index(reading->sightings, Sighting, i).key);

    GPtrArray *observations = intake->ledger->observations;
    for (guint i = 0; i < observations->len; i++) {
        Observation *old = observations->pdata[i];
        if (old->probe == intake->id &&
            (old->what.time >= covers_from || g_hash_table_contains(keys, &old->what.key)))
            g_hash_table_add(intake->unwanted, old);
    }
}

static void take_sightings(Intake *intake, Reading *reading, Time covers_from)
{
    Ledger *ledger = intake->ledger;
    g_autoptr(GHashTable) known = intake->known = g_hash_table_new(hash_identity, same_identity);
    g_autoptr(GHashTable) beating = intake->beating = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) unwanted = intake->unwanted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ledger->observations->len; i++)
        if (((Observation *)ledger->observations->pdata[i])->probe == intake->id)
            index_observation(intake, ledger->observations->pdata[i]);
    if (intake->starts_over)
        mark_superseded(intake, reading, covers_from);

    for (guint i = first_wanted(intake, reading); i < reading->sightings->len; i++) {
        Sighting *sighting = &g_array_index(reading->sightings, Sighting, i);
        Observation *old = g_hash_table_lookup(known, sighting);
        if (!old) {
            add(intake, sighting);
            continue;
        }
        revise(old, sighting);
        intake->yielded |= old->changed;
        if (intake->starts_over)
            g_hash_table_remove(unwanted, old);
    }

    /* Two reads on its date bracket it. Of several, only the newest need be this recent. */
    if (intake->newest_dated)
        intake->newest_dated->what.time = intake->now;
    ledger_drop(ledger->observations, ledger->dropped_observations, is_listed, unwanted);
    ledger_sort(ledger);
}

static void add_stretch(Ledger *ledger, int kind, Time from, Time until)
{
    Stretch stretch = {kind, from, until, .changed = true};
    g_ptr_array_add(ledger->stretches, g_memdup2(&stretch, sizeof stretch));
}

static bool runs_past(const void *item, const void *limit)
{
    const Stretch *stretch = item, *end = limit;
    return stretch->kind == end->kind && stretch->until > end->until;
}

static void cut_stretches(Ledger *ledger, int kind, Time end)
{
    guint first = ledger->dropped_stretches->len;
    ledger_drop(ledger->stretches, ledger->dropped_stretches, runs_past,
                &(Stretch){kind, .until = end});
    for (guint i = first; i < ledger->dropped_stretches->len; i++) {
        const Stretch *cut = ledger->dropped_stretches->pdata[i];
        if (cut->from < end)
            add_stretch(ledger, kind, cut->from, end);
    }
}

void intake_forget_stops(Ledger *ledger, Time time)
{
    cut_stretches(ledger, STRETCH_STOP, time);
}

static void take_switches(Ledger *ledger, const GArray *switches, Time now)
{
    for (guint i = 0; switches && i < switches->len; i++) {
        SwitchChange change = g_array_index(switches, SwitchChange, i);
        intake_forget_stops(ledger, MIN(change.time, now));
        if (change.on)
            add_stretch(ledger, STRETCH_STOP, MIN(change.time, now), NEVER);
    }
}

static void take_coverage(Ledger *ledger, ProbeId id, Time from, Time until)
{
    ProbeRecord *record = &ledger->probes[id];
    if (until < record->covers_from) {
        add_stretch(ledger, (int)id, from, until);
    } else if (from > record->covers_until) {
        if (record->covers_until)
            add_stretch(ledger, (int)id, record->covers_from, record->covers_until);
        record->covers_from = from;
    } else {
        record->covers_from = MIN(record->covers_from, from);
    }
    record->covers_until = MAX(record->covers_until, until);
}

void intake(Ledger *ledger, ProbeId id, Reading *reading, Time now)
{
    ProbeRecord *record = &ledger->probes[id];
    record->changed = true;
    record->tried_at = now;
    g_clear_pointer(&record->error, g_free);
    if (reading->error) {
        record->error = text_excerpt(reading->error->message, -1, 2 * EXCERPT_LENGTH);
        record->failing_since = record->failing_since ? record->failing_since : now;
        return;
    }

    Intake intake = intake_begin(ledger, id, now);
    intake.ledger = ledger;
    Time from = coverage_start(&intake, record, reading);
    if (reading->sightings->len || intake.starts_over)
        take_sightings(&intake, reading, from);
    if (intake.starts_over && probe_kinds[id]->form == EVIDENCE_COMMITS)
        intake_forget_stops(ledger, from);
    take_switches(ledger, reading->switches, now);
    take_coverage(ledger, id, from, reading->covers_until);

    if (reading->changed || intake.starts_over)
        record->idle_change = intake.yielded || intake.starts_over ? TIME_NONE : now;
    if (reading->changed || reading->warning) {
        g_free(record->warning);
        record->warning =
            reading->warning ? text_excerpt(reading->warning, -1, 2 * EXCERPT_LENGTH) : NULL;
    }
    if (reading->cursor || intake.starts_over) {
        g_clear_pointer(&record->cursor, g_bytes_unref);
        record->cursor = g_steal_pointer(&reading->cursor);
    }
    record->fingerprint = ledger->job->probes[id]->fingerprint;
    record->read_at = now;
    record->failing_since = TIME_NONE;
}

static bool was_dated_by_old_clock(const void *item, const void *now)
{
    const Observation *observation = item;
    return observation->what.time == observation->seen &&
           observation->seen > *(const Time *)now + CLOCK_TOLERANCE;
}

void intake_rewind(Ledger *ledger, Time now)
{
    ledger_drop(ledger->observations, ledger->dropped_observations, was_dated_by_old_clock, &now);
    for (ProbeId id = 0; id < PROBE_COUNT; id++) {
        ProbeRecord *probe = &ledger->probes[id];
        Time *times[] = {&probe->covers_from, &probe->covers_until,  &probe->read_at,
                         &probe->tried_at,    &probe->failing_since, &probe->idle_change};
        for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
            *times[i] = MIN(*times[i], now);
        probe->changed = probe->tried_at != TIME_NONE;
        cut_stretches(ledger, (int)id, now);
    }
    for (guint i = 0; i < ledger->incidents->len; i++) {
        Incident *incident = ledger->incidents->pdata[i];
        incident->opened = MIN(incident->opened, now);
        incident->told_at = MIN(incident->told_at, now);
        incident->changed = true;
    }
    plan_rewind(ledger, now);
}
