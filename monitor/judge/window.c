#include "monitor/judge/window.h"

#include "base/hash.h"

static void run_record_clear(RunRecord *run)
{
    g_free(run->link);
}

GArray *run_records_new()
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(RunRecord));
    g_array_set_clear_func(runs, (GDestroyNotify)run_record_clear);
    return runs;
}

Slot *slot_copy(const Slot *slot)
{
    Slot *copy = g_memdup2(slot, sizeof *slot);
    copy->reason = g_strdup(slot->reason);
    copy->unusual = g_strdup(slot->unusual);
    copy->new_runs = nullptr;
    return copy;
}

void slot_free(Slot *slot)
{
    if (!slot)
        return;
    g_free(slot->reason);
    g_free(slot->unusual);
    g_clear_pointer(&slot->new_runs, g_array_unref);
    g_free(slot);
}

void observation_free(Observation *observation)
{
    if (observation)
        sighting_clear(&observation->what);
    g_free(observation);
}

void incident_free(Incident *incident)
{
    if (!incident)
        return;
    g_free(incident->uid);
    g_free(incident->reason);
    g_free(incident->untold_reason);
    g_free(incident->link);
    g_free(incident->summary);
    g_free(incident->details);
    g_free(incident->audience);
    g_free(incident);
}

void probe_record_clear(ProbeRecord *record)
{
    g_clear_pointer(&record->cursor, g_bytes_unref);
    g_clear_pointer(&record->error, g_free);
    g_clear_pointer(&record->warning, g_free);
    g_clear_pointer(&record->cause, g_free);
}

void window_init(Window *window, const Job *job, const JobRecord *record)
{
    *window = (Window){
        .job = job,
        .record = *record,
        .loaded_from = NEVER,
        .judged_from = NEVER,
        .slots = g_ptr_array_new_with_free_func((GDestroyNotify)slot_free),
        .observations = g_ptr_array_new_with_free_func((GDestroyNotify)observation_free),
        .intervals = g_ptr_array_new_with_free_func(g_free),
        .incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free),
        .dropped_slots = g_ptr_array_new_with_free_func((GDestroyNotify)slot_free),
        .dropped_observations = g_ptr_array_new_with_free_func((GDestroyNotify)observation_free),
        .dropped_intervals = g_ptr_array_new_with_free_func(g_free),
    };
}

void window_clear(Window *window)
{
    for (guint id = 0; id < window->probe_count; id++)
        probe_record_clear(&window->probes[id]);
    g_clear_pointer(&window->probes, g_free);
    g_clear_pointer(&window->slots, g_ptr_array_unref);
    g_clear_pointer(&window->observations, g_ptr_array_unref);
    g_clear_pointer(&window->intervals, g_ptr_array_unref);
    g_clear_pointer(&window->incidents, g_ptr_array_unref);
    g_clear_pointer(&window->dropped_slots, g_ptr_array_unref);
    g_clear_pointer(&window->dropped_observations, g_ptr_array_unref);
    g_clear_pointer(&window->dropped_intervals, g_ptr_array_unref);
    g_clear_pointer(&window->delays, g_array_unref);
    g_clear_pointer(&window->good_runs, g_array_unref);
}

ProbeRecord *window_probe(Window *window, guint number)
{
    if (number >= window->probe_count)
        window->probes = g_renew(ProbeRecord, window->probes, number + 1);
    while (window->probe_count <= number)
        window->probes[window->probe_count++] = (ProbeRecord){PROBE_KIND_COUNT};
    return &window->probes[number];
}

static bool claim_record(Window *window, const Probe *probe, bool exactly)
{
    for (guint id = 0; id < window->probe_count; id++) {
        ProbeRecord *record = &window->probes[id];
        if (!record->probe && record->kind < PROBE_KIND_COUNT &&
            probe_kinds[record->kind] == probe->kind &&
            (!exactly || record->fingerprint == probe->fingerprint)) {
            record->probe = probe;
            return true;
        }
    }
    return false;
}

void window_match_probes(Window *window)
{
    const Job *job = window->job;
    bool matched[MOST_PROBES];
    for (guint i = 0; i < job->probe_count; i++)
        matched[i] = claim_record(window, job->probes[i], true);
    for (guint i = 0; i < job->probe_count; i++) {
        if (matched[i] || claim_record(window, job->probes[i], false))
            continue;
        guint number = 0;
        while (window_probe(window, number)->kind != PROBE_KIND_COUNT)
            number++;
        ProbeRecord *record = &window->probes[number];
        *record = (ProbeRecord){.probe = job->probes[i]};
        while (probe_kinds[record->kind] != record->probe->kind)
            record->kind++;
    }
}

const char *window_probe_name(const Window *window, guint number)
{
    const ProbeRecord *record = &window->probes[number];
    return record->probe ? record->probe->name : probe_kinds[record->kind]->name;
}

static int compare_slots(const void *left, const void *right)
{
    const Slot *a = *(Slot *const *)left, *b = *(Slot *const *)right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->ordinal, b->ordinal);
}

static int compare_observations(const void *left, const void *right)
{
    const Observation *a = *(Observation *const *)left, *b = *(Observation *const *)right;
    return a->what.time != b->what.time ? COMPARE(a->what.time, b->what.time)
                                        : COMPARE(a->serial, b->serial);
}

void window_sort(Window *window)
{
    g_ptr_array_sort(window->slots, compare_slots);
    g_ptr_array_sort(window->observations, compare_observations);
}

Incident *window_open_incident(const Window *window, Kind kind)
{
    for (guint i = 0; i < window->incidents->len; i++) {
        Incident *incident = window->incidents->pdata[i];
        if (incident->kind == kind && !incident->resolved)
            return incident;
    }
    return nullptr;
}

void window_drop(GPtrArray *items, GPtrArray *dropped, Unwanted unwanted, const void *context)
{
    guint kept = 0;
    for (guint i = 0; i < items->len; i++) {
        void *item = g_steal_pointer(&items->pdata[i]);
        if (unwanted(item, context))
            g_ptr_array_add(dropped, item);
        else
            items->pdata[kept++] = item;
    }
    g_ptr_array_set_size(items, (gint)kept);
}

bool observation_counts(const Observation *observation)
{
    return !(observation->what.flags & SIGHTING_HINTS);
}

bool observation_shows_run(const Observation *observation)
{
    Outcome outcome = observation->what.outcome;
    return observation_counts(observation) && outcome != OUTCOME_SKIPPED &&
           outcome != OUTCOME_STOPPED;
}

bool observation_names_run(const Observation *observation)
{
    return observation->what.run_id || observation->what.file;
}

EvidenceForm observation_form(const Observation *observation)
{
    return observation->kind->form;
}

/* A version's key changes with each heartbeat, so its run is known by its file. */
int64_t row_ordinal(const Observation *opener)
{
    uint64_t identity = observation_form(opener) == EVIDENCE_VERSIONS
                            ? hash_text(opener->probe, opener->what.file)
                        : observation_form(opener) == EVIDENCE_RUNS ? opener->what.run_id
                                                                    : opener->what.key;
    return ROW_RUN + (int64_t)(hash_number(0, identity) >> 33);
}

bool slot_has_problem(const Slot *slot, Kind kind)
{
    return slot->verdict.problems & KIND_BIT(kind);
}
