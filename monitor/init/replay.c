#include "monitor/init/replay.h"

#include "monitor/store/history.h"
#include "monitor/store/jobs.h"
#include "monitor/tick/tick.h"
#include "probes/sources/git/selection.h"

typedef struct {
    Tick tick; /* first, so that the read function finds the rest */
    const Sources *sources;
    const Proposal *job;
    ReplayedCommits commits;
    Time since;
} Stage;

static bool is_shown(const Stage *stage, const GitOptions *options, const Trace *trace)
{
    bool is_own = trace->owner && trace->owner == stage->job->commits;
    if (stage->commits == OWN_COMMITS)
        return is_own;
    bool is_watched = options->branch
                          ? selects_commit(options, trace->commit, stage->sources->default_branch)
                          : trace->commit->on_first_branch;
    return is_watched &&
           !(is_own && stage->commits == OTHERS_COMMITS && trace->time > stage->since);
}

static void read_commits(const Stage *stage, const ReadOrder *order)
{
    const GitOptions *options = order->probe->options;
    const Traces *commits = stage->sources->commits;
    for (guint i = traces_find(commits, order->horizon);
         i < traces_find(commits, stage->tick.now + 1); i++) {
        const Trace *trace = trace_at(commits, i);
        Sighting sighting;
        if (is_shown(stage, options, trace) && selects_paths(options, trace->commit) &&
            commit_sighting(order->probe, trace->commit, &sighting, nullptr))
            g_array_append_val(order->reading->sightings, sighting);
    }
    sightings_sort(order->reading->sightings);
    order->reading->covers_from = order->horizon;
}

static void read_again(const Reading *first, const ReadOrder *order)
{
    Reading *reading = order->reading;
    for (guint i = 0; i < first->sightings->len; i++) {
        Sighting sighting = g_array_index(first->sightings, Sighting, i);
        if (sighting.time < order->horizon)
            continue;
        sighting.file = g_strdup(sighting.file);
        sighting.member = g_strdup(sighting.member);
        sighting.text = g_strdup(sighting.text);
        sighting.link = nullptr;
        g_array_append_val(reading->sightings, sighting);
    }
    reading->covers_from = first->covers_from ? MAX(first->covers_from, order->horizon) : TIME_NONE;
    reading->ok_is_set = first->ok_is_set;
}

static void read_evidence(const Tick *tick, const ReadOrder *orders, size_t count)
{
    const Stage *stage = (const Stage *)tick;
    for (const ReadOrder *order = orders; order < orders + count; order++) {
        for (int kind = 0; kind < PROBE_KIND_COUNT; kind++)
            if (probe_kinds[kind] == order->probe->kind && stage->job->finds[kind])
                read_again(&stage->job->finds[kind]->reading, order);
        if (order->probe->kind->place == PLACE_REPOSITORY)
            read_commits(stage, order);
        order->reading->covers_until = tick->now;
        order->reading->changed = true;
    }
}

static void count_rows(Replay *result, const GPtrArray *slots, const Traces *runs)
{
    result->grace = HOUR;
    if (!slots->len)
        return;
    SlotState before = SLOT_OK;
    const Slot *last = slots->pdata[slots->len - 1];
    if (last->ordinal == ROW_SLOT)
        result->grace = last->deadline - last->time;
    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = slots->pdata[i];
        SlotState state = slot->verdict.state;
        bool is_run = slot->verdict.first_seen,
             begins_lapse = state == SLOT_MISSING && before != state;
        result->states[state]++;
        result->rows++;
        result->runs += is_run;
        result->alarms += state_kind(state) != KIND_COUNT;
        result->lapses += begins_lapse;
        result->streak = state == SLOT_MISSING ? 0 : result->streak + is_run;
        if (result->streak == 1 && is_run)
            result->streak_span = last->time - slot->time;
        result->recent_runs += is_run * recency(runs, slot->time);
        result->recent_late += (state == SLOT_LATE) * recency(runs, slot->time);
        result->recent_lapses += begins_lapse * recency(runs, slot->time);
        Seconds delay = slot->verdict.first_seen - slot->time;
        if (is_run && delay > result->grace && delay <= LONGEST_USUAL_DELAY) {
            result->tardy++;
            result->tardiness = MAX(result->tardiness, delay);
        }
        before = state;
    }
}

/* Making a database costs more than most replays, so those that end at the same time share one. */
static Store *store_at(Time now)
{
    GHashTable *stores = pool_cache(__func__);
    const char *key = phrase("%" G_GINT64_FORMAT, now);
    if (!g_hash_table_contains(stores, key))
        g_hash_table_insert(
            stores, (void *)key,
            POOL_KEEP(store_open(nullptr, STORE_WRITE, true, nullptr), store_close));
    return g_hash_table_lookup(stores, key);
}

static const char *next_name()
{
    GHashTable *names = pool_cache(__func__);
    const char *name = phrase("candidate-%u", g_hash_table_size(names));
    g_hash_table_add(names, (void *)name);
    return name;
}

Replay replay(const Sources *sources, const Proposal *job, const Guesses *changes,
              ReplayedCommits commits)
{
    /* It ends with the last run: an outage since then is the same for every candidate. */
    const Series *series = job->timing;
    if (!series->runs->len)
        return (Replay){};
    Time since = trace_at(series->runs, 0)->time, now = traces_last(series->traces) + MINUTE;
    for (int kind = 0; kind < PROBE_KIND_COUNT; kind++)
        if (job->finds[kind])
            now = MAX(now, traces_last(job->finds[kind]->traces) + MINUTE);
    now = MIN(now + 3 * HOUR, sources->now);

    Guesses *guesses = guesses_copy(job->guesses);
    if (changes)
        guesses_take(guesses, changes, IN_ANY);
    guesses_take(guesses, sources->overrides, IN_JOB);
    guesses_set(guesses, IN_JOB, "name", next_name(), nullptr);
    guesses_set(guesses, IN_JOB, "backfill", phrase("%dh", (int)((now - since) / HOUR) + 6),
                nullptr);
    g_autoptr(Config) config = guessed_config(&guesses, 1, guesses_new(), nullptr);
    Store *store = config ? store_at(now) : nullptr;
    Stage stage = {{config, store, sources->loop, now, .pretending = true, .read = read_evidence},
                   sources,
                   job,
                   commits,
                   since};
    Replay result = {.span = now - since};
    g_autoptr(GHashTable) earlier = store ? store_all_jobs(store) : nullptr;
    if (!store || !tick_judge(&stage.tick, nullptr))
        return result;

    g_autoptr(GHashTable) jobs = store_all_jobs(store);
    g_autoptr(GList) names = g_hash_table_get_keys(jobs);
    for (const GList *at = names; at; at = at->next) {
        if (g_hash_table_contains(earlier, at->data))
            continue;
        const JobRecord *record = g_hash_table_lookup(jobs, at->data);
        g_autoptr(GPtrArray) slots = store_slots(
            store, record->id, (Span){commits == OTHERS_COMMITS ? since : TIME_NONE, NEVER}, NEVER);
        count_rows(&result, slots, series->runs);
    }
    return result;
}
