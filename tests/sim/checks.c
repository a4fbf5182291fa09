#include "tests/sim/checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/history/assessment.h"
#include "monitor/judge/reason.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"

static void expect(const Scenario *scenario, bool holds, int number, Time time, const char *promise)
{
    if (holds)
        return;
    g_autoptr(GString) job = g_string_new(NULL);
    const Agent *agent = scenario->agents[number];
    const Deed *deed = agent_deed_at(agent, time);
    agent_describe(agent, scenario->now >= scenario->edit, job);
    fprintf(stderr, "seed %u, at %s: %s\nabout %s (act %d) of %s", scenario->seed,
            time_iso(scenario->now).text, promise, time_iso(time).text, deed ? (int)deed->act : -1,
            job->str);

    int64_t id = store_find_job(scenario->tick.store, agent->name).id;
    g_autoptr(GPtrArray) slots =
        store_slots(scenario->tick.store, id,
                    (Span){time - 3 * agent->period, time + 3 * agent->period}, NEVER);
    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = slots->pdata[i];
        g_autofree char *reason = slot_reason(&scenario->config->jobs[number], slot);
        deed = agent_deed_at(agent, slot->time);
        fprintf(stderr, "  %s act %d told %u %s: %s\n", time_iso(slot->time).text,
                deed ? (int)deed->act : -1, slot->told, state_names[slot->verdict.state], reason);
    }
    abort();
}

static bool is_to_blame(const Agent *agent, Kind kind, Time time)
{
    const Deed *deed = agent_deed_at(agent, time);
    if (!deed)
        return false;
    /* Evidence that is held back looks like none, or like that of one probe only. */
    if (deed->act == ACT_PUSH_LATE)
        return kind == KIND_MISSING || kind == KIND_PARTIAL;
    /* While the probes that would show a hung run cannot be read, git shows only its absence. */
    if (deed->act == ACT_HANG && (agent->has[PROBE_GIT] || !agent->has[PROBE_LOG]))
        return kind == KIND_STUCK || kind == KIND_MISSING;
    return kind == deed->fault || (kind == KIND_MISSING && deed->act == ACT_SKIP);
}

static Kind kind_named(const char *name)
{
    Kind kind = 0;
    while (!g_str_equal(kind_names[kind], name))
        kind++;
    return kind;
}

void check_alert(Scenario *scenario, size_t channel, const Alert *alert)
{
    if (!alert->job)
        return;
    int number = alert->job[strlen("agent")] - '0';
    Kind kind = kind_named(alert->kind);
    GHashTable *heard = scenario->heard[channel];
    bool is_known = !g_hash_table_add(heard, g_strdup(alert->id));
    bool is_new = g_hash_table_add(
        heard, g_strdup_printf("%s %d %s", alert->id, alert->event, alert->summary));
    expect(scenario, is_known || alert->event == EVENT_OPENED, number, alert->slot,
           "an incident's first event must be its opening");
    if (channel)
        return;

    Standing *standing = &scenario->standings[number];
    scenario->totals->alerts++;
    expect(scenario, is_new || alert->event == EVENT_REMINDER, number, alert->slot,
           "a working channel must hear each event once");
    standing->open[kind] += alert->event == EVENT_RESOLVED ? -1 : !is_known;
    standing->last_open[kind] = scenario->now;
    expect(scenario, standing->open[kind] == 0 || standing->open[kind] == 1, number, alert->slot,
           "a job must have one incident of a kind at a time");
    if (alert->event == EVENT_OPENED && kind != KIND_BLIND)
        expect(scenario, is_to_blame(scenario->agents[number], kind, alert->slot), number,
               alert->slot, alert->summary);
}

static Time failing_since(const Scenario *scenario, int number)
{
    Time since = NEVER;
    for (ProbeKindId id = 0; id < PROBE_WORKFLOW; id++)
        if (scenario->failing_since[number][id])
            since = MIN(since, scenario->failing_since[number][id]);
    return since;
}

static void check_fault(Scenario *scenario, int number, const Deed *deed)
{
    const Agent *agent = scenario->agents[number];
    int64_t id = store_find_job(scenario->tick.store, agent->name).id;
    Span span = {deed->slot - MINUTE, deed->slot + agent->first_period - 2 * MINUTE};
    g_autoptr(GPtrArray) slots = store_slots(scenario->tick.store, id, span, NEVER);
    bool is_told = false;
    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = slots->pdata[i];
        is_told |= slot_has_problem(slot, deed->fault) && slot->told & 1U << deed->fault;
    }
    expect(scenario, is_told, number, deed->slot,
           "a fault must be taken up by the first tick that can prove it");
    expect(scenario, scenario->standings[number].last_open[deed->fault] >= deed->slot - MINUTE,
           number, deed->slot, "the channel must have heard of it");
    scenario->totals->faults++;
}

static void check_newest(Scenario *scenario, int number)
{
    Standing *standing = &scenario->standings[number];
    const Agent *agent = scenario->agents[number];
    int64_t id = store_find_job(scenario->tick.store, agent->name).id;
    g_autoptr(GPtrArray) slots =
        store_slots(scenario->tick.store, id, (Span){scenario->life.from, scenario->now}, -2);
    const Slot *newest = NULL;
    for (guint i = 0; i < slots->len; i++)
        if (((Slot *)slots->pdata[i])->verdict.state != SLOT_PENDING)
            newest = slots->pdata[i];
    if (newest && newest->ordinal == ROW_SILENCE && newest->verdict.settled)
        return;
    for (Kind kind = 0; newest && kind < KIND_BLIND; kind++)
        expect(scenario, !slot_has_problem(newest, kind) || standing->open[kind], number,
               newest->time, "if the newest due slot is not fine, an incident must be open");
}

void check_after_tick(Scenario *scenario)
{
    for (int number = 0; number < AGENTS; number++) {
        Standing *standing = &scenario->standings[number];
        GArray *deeds = scenario->agents[number]->deeds;
        Time failing = failing_since(scenario, number);
        expect(scenario, scenario->now < failing + 10 * MINUTE || standing->open[KIND_BLIND],
               number, failing, "a source that stays unreadable must be told");
        check_newest(scenario, number);

        for (guint i = standing->first_unchecked; i < deeds->len && failing == NEVER; i++) {
            Deed *deed = &g_array_index(deeds, Deed, i);
            if (deed->slot > scenario->now)
                break;
            bool is_moot = deed->fault == KIND_COUNT ||
                           deed->slot <= scenario->life.from + 2 * MINUTE ||
                           scenario->now >= deed->erased_at;
            if (!deed->is_checked && !is_moot && scenario->now >= deed->provable_at) {
                check_fault(scenario, number, deed);
                deed->is_checked = true;
            }
            standing->first_unchecked +=
                i == standing->first_unchecked && (deed->is_checked || is_moot);
        }
    }
}

static void check_rejudging(Scenario *scenario, int number)
{
    Store *store = scenario->tick.store;
    const Job *job = &scenario->config->jobs[number];
    JobRecord record = store_find_job(store, job->name);
    g_auto(Window) window = {0};
    g_auto(Assessment) assessment = {0};
    window_init(&window, job, &record);
    store_load_probes(store, &window);
    store_widen(store, &window, TIME_NONE);
    assessment_judge(&assessment, store, &window, scenario->now);

    g_autoptr(GPtrArray) stored = store_slots(store, record.id, (Span){TIME_NONE, NEVER}, NEVER);
    for (guint i = 0; i < MAX(stored->len, window.slots->len); i++) {
        const Slot *a = i < stored->len ? stored->pdata[i] : NULL,
                   *b = i < window.slots->len ? window.slots->pdata[i] : NULL;
        bool agree = a && b && a->time == b->time && a->verdict.state == b->verdict.state &&
                     a->verdict.retry_trouble == b->verdict.retry_trouble &&
                     a->verdict.first_seen == b->verdict.first_seen;
        expect(scenario, agree, number,
               b   ? b->time
               : a ? a->time
                   : TIME_NONE,
               "judging the stored evidence in one go must change nothing");
    }
}

/* A state file's past and a learned grace cannot be had again, and nor can an old schedule. */
static void check_against_fresh(Scenario *scenario, Store *fresh, int number)
{
    const Agent *agent = scenario->agents[number];
    if (agent->has[PROBE_STATE] || agent->learns_grace || agent->period != agent->first_period)
        return;
    Store *stores[] = {scenario->tick.store, fresh};
    GPtrArray *slots[2];
    for (int i = 0; i < 2; i++)
        slots[i] = store_slots(stores[i], store_find_job(stores[i], agent->name).id,
                               (Span){scenario->life.from, NEVER}, NEVER);
    for (guint i = 0; i < MAX(slots[0]->len, slots[1]->len); i++) {
        const Slot *a = i < slots[0]->len ? slots[0]->pdata[i] : NULL,
                   *b = i < slots[1]->len ? slots[1]->pdata[i] : NULL;
        expect(scenario, a && b && a->time == b->time && a->verdict.state == b->verdict.state,
               number,
               b   ? b->time
               : a ? a->time
                   : TIME_NONE,
               "a new watcher must come to the same verdicts");
    }
    g_ptr_array_unref(slots[0]);
    g_ptr_array_unref(slots[1]);
}

void check_at_end(Scenario *scenario)
{
    GHashTableIter each;
    void *event;
    for (g_hash_table_iter_init(&each, scenario->heard[0]);
         g_hash_table_iter_next(&each, &event, NULL);)
        expect(scenario, g_hash_table_contains(scenario->heard[1], event), 0, scenario->now,
               "a channel that failed must get every alert in the end");

    g_autoptr(Store) fresh = scenario_first_tick(scenario);
    for (int number = 0; number < AGENTS; number++) {
        check_rejudging(scenario, number);
        check_against_fresh(scenario, fresh, number);
    }
}
