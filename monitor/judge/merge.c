#include "monitor/judge/merge.h"

#include <string.h>

#include "base/hash.h"
#include "base/zone.h"
#include "monitor/judge/plan.h"

/* A heartbeat that differs in these is more than a heartbeat. */
#define TELLING_FLAGS (SIGHTING_NO_EVENTS | SIGHTING_UNKNOWN_STATUS)

typedef struct {
    Window *window;
    guint id;
    Time now;
    bool starts_over;
    GHashTable *known;  /* this probe's observations, by identity */
    GHashTable *newest; /* its newest sighting in each file */
    GHashTable *unwanted;
    GHashTable
        *dated; /* by `day_end`: a queue of the superseded entries that have only that date */
    Observation *newest_dated; /* the last new entry that has only today's date */
    bool yielded;
} Merge;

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

static void index_observation(Merge *merge, Observation *observation)
{
    g_hash_table_insert(merge->known, &observation->what, observation);
    if (observation_counts(observation))
        g_hash_table_insert(merge->newest,
                            observation->what.file ? observation->what.file : (char *)"",
                            observation);
}

/* A log's entry may have grown since it was last read. Its time, and its being too far ahead when
 * first seen, never change. */
static void revise(Observation *known, Sighting *sighting)
{
    Sighting *old = &known->what;
    sighting->time = old->time;
    sighting->branch = old->branch; /* a commit that is merged stays where it was made */
    sighting->flags |= old->flags & SIGHTING_FUTURE;
    if (old->outcome == sighting->outcome && old->flags == sighting->flags &&
        old->start == sighting->start && old->deadline == sighting->deadline &&
        old->retries == sighting->retries && old->gist == sighting->gist &&
        old->progress_since == sighting->progress_since && old->run_id == sighting->run_id &&
        !memcmp(&old->usage, &sighting->usage, sizeof old->usage) &&
        !g_strcmp0(old->link, sighting->link) && !g_strcmp0(old->text, sighting->text))
        return;

    Sighting replaced = *old;
    *old = *sighting;
    old->file = replaced.file;
    replaced.file = sighting->file;
    *sighting = replaced;
    known->changed = true;
}

/* A long run's heartbeats are kept as one row, so that they do not slow each later tick. */
static void fold_heartbeat(Merge *merge, Observation *next)
{
    const Sighting *beat = &next->what;
    Observation *last = g_hash_table_lookup(merge->newest, beat->file ? beat->file : "");
    if (!last || observation_form(next) != EVIDENCE_VERSIONS || !beat->start ||
        !observation_counts(next) || last->what.start != beat->start ||
        last->what.outcome != beat->outcome || last->what.retries != beat->retries ||
        last->what.run_id != beat->run_id || (last->what.flags ^ beat->flags) & TELLING_FLAGS ||
        (beat->outcome != OUTCOME_RUNNING && beat->outcome != OUTCOME_NONE) ||
        beat->time < last->what.time ||
        beat->time - last->what.time > merge->window->job->max_silence)
        return;

    next->beating_since = last->beating_since ? last->beating_since : last->what.time;
    next->unseen_until = last->unseen_until;
    g_hash_table_add(merge->unwanted, last);
}

/* An entry with only a date may have another key when it is read again. It appeared when it did. */
static void keep_time_of_dated(const Merge *merge, Observation *entry)
{
    GQueue *of_day =
        entry->what.day_end ? g_hash_table_lookup(merge->dated, &entry->what.day_end) : nullptr;
    const Observation *old = of_day ? g_queue_pop_head(of_day) : nullptr;
    if (!old)
        return;
    entry->what.time = old->what.time;
    entry->seen = old->seen;
    entry->unseen_until = old->unseen_until;
}

static void add(Merge *merge, Sighting *sighting)
{
    Window *window = merge->window;
    Observation *observation = g_new(Observation, 1);
    *observation = (Observation){
        .what = *sighting,
        .probe = merge->id,
        .kind = window->probes[merge->id].probe->kind,
        .serial = ++window->record.serial,
        .seen = merge->now,
        .unseen_until = merge->starts_over ? TIME_NONE : window->probes[merge->id].covers_until,
        .changed = true,
    };
    sighting->text = sighting->file = sighting->link = sighting->member = nullptr;
    if (sighting->time > merge->now + CLOCK_TOLERANCE)
        observation->what.flags |= SIGHTING_FUTURE;

    fold_heartbeat(merge, observation);
    index_observation(merge, observation);
    g_ptr_array_add(window->observations, observation);
    if (observation_counts(observation))
        plan_take_in(window, &observation->what);
    if (sighting->time <= observation->unseen_until && merge->now < sighting->day_end)
        merge->newest_dated = observation;
    keep_time_of_dated(merge, observation);
    merge->yielded |=
        sighting->time > window->probes[merge->id].read_at - HOUR || sighting->day_end;
}

static bool is_listed(const void *item, const void *table)
{
    return g_hash_table_contains((GHashTable *)table, item);
}

/* What the old settings made of the text that is still there gives way to what the new ones do. */
static void mark_superseded(Merge *merge, GArray *sightings, Time covers_from)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < sightings->len; i++)
        g_hash_table_add(keys, &g_array_index(sightings, Sighting, i).key);

    GPtrArray *observations = merge->window->observations;
    for (guint i = 0; i < observations->len; i++) {
        Observation *old = observations->pdata[i];
        bool is_read_again = g_hash_table_contains(keys, &old->what.key);
        if (old->probe != merge->id || (old->what.time < covers_from && !is_read_again))
            continue;
        g_hash_table_add(merge->unwanted, old);
        if (!old->what.day_end || is_read_again)
            continue;
        GQueue *of_day = g_hash_table_lookup(merge->dated, &old->what.day_end);
        if (!of_day)
            g_hash_table_insert(merge->dated, &old->what.day_end, of_day = g_queue_new());
        g_queue_push_tail(of_day, old);
    }
}

/* On the night that clocks go back, a time with no zone is read as the first of its two instants.
 * It was the second if a read after the first did not show it. */
static void settle_repeated_hour(const Merge *merge, Sighting *sighting)
{
    GTimeZone *zone = merge->window->probes[merge->id].probe->timezone;
    Time passes[2];
    if (zone == zone_utc() || merge->window->probes[merge->id].probe->kind->place != PLACE_FILE ||
        zone_instants(zone, sighting->time + zone_offset(zone, sighting->time), passes) != 2)
        return;

    Seconds shift = passes[1] - sighting->time;
    Sighting later = *sighting;
    later.time += shift;
    later.start += later.start > sighting->time - shift ? shift : 0;
    bool was_not_there =
        !merge->starts_over && !g_hash_table_contains(merge->known, sighting) &&
        sighting->time + CLOCK_TOLERANCE < merge->window->probes[merge->id].covers_until &&
        later.time <= merge->now + CLOCK_TOLERANCE;
    if (was_not_there || g_hash_table_contains(merge->known, &later))
        *sighting = later;
}

/* What has no time of its own keeps the one that it was given, when it is read again under other
 * settings. Where the old one's key was not of its content, only another outcome shows other
 * content. */
static void keep_time_of_undated(const Merge *merge, Sighting *sighting)
{
    const Observation *last =
        g_hash_table_lookup(merge->newest, sighting->file ? sighting->file : "");
    if (!merge->starts_over || !last || !(sighting->flags & SIGHTING_UNDATED) ||
        (last->what.flags & SIGHTING_UNDATED ? last->what.key != sighting->key
                                             : last->what.outcome != sighting->outcome))
        return;
    sighting->time = last->what.time;
    sighting->start = sighting->start ? MIN(sighting->start,
                                            last->what.start ? last->what.start : last->what.time)
                                      : TIME_NONE;
    g_hash_table_add(merge->unwanted, (void *)last);
}

static void merge_one(Merge *merge, Sighting *sighting)
{
    /* A success with no time may be of any age, unless an earlier read did not show it. */
    if (sighting->flags & SIGHTING_UNDATED && sighting->outcome == OUTCOME_OK &&
        !merge->window->probes[merge->id].read_at)
        return;
    keep_time_of_undated(merge, sighting);
    sighting->time = sighting_moment(sighting);
    settle_repeated_hour(merge, sighting);
    Observation *old = g_hash_table_lookup(merge->known, sighting);
    if (!old) {
        add(merge, sighting);
        return;
    }
    revise(old, sighting);
    merge->yielded |= old->changed;
    if (merge->starts_over)
        g_hash_table_remove(merge->unwanted, old);
}

bool merge_sightings(Window *window, guint id, GArray *sightings, guint first, Time replaces_from,
                     Time now)
{
    bool starts_over = replaces_from != NEVER;
    if (first == sightings->len && !starts_over)
        return false;

    g_autoptr(GHashTable) known = g_hash_table_new(hash_identity, same_identity);
    g_autoptr(GHashTable) newest = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) unwanted = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) dated =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, (GDestroyNotify)g_queue_free);
    Merge merge = {window, id, now, starts_over, known, newest, unwanted, dated};
    for (guint i = 0; i < window->observations->len; i++)
        if (((Observation *)window->observations->pdata[i])->probe == id)
            index_observation(&merge, window->observations->pdata[i]);
    if (starts_over)
        mark_superseded(&merge, sightings, replaces_from);

    for (guint i = first; i < sightings->len; i++)
        merge_one(&merge, &g_array_index(sightings, Sighting, i));

    /* Two reads on its date bracket it. Of several, only the newest need be this recent. */
    if (merge.newest_dated)
        merge.newest_dated->what.time = now;
    window_drop(window->observations, window->dropped_observations, is_listed, unwanted);
    window_sort(window);
    return merge.yielded;
}
