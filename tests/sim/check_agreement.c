#include "monitor/history/assessment.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"
#include "tests/sim/check_history.h"

#define DIFFERS(field) (a->field != b->field ? #field : nullptr)

/* The name of a field in which they differ, or NULL. What depends on when the evidence was read is
 * compared only if it is the same reading. */
static const char *row_difference(const Slot *a, const Slot *b, bool is_same_reading)
{
    const char *const differences[] = {
        DIFFERS(time),
        DIFFERS(opens),
        DIFFERS(deadline),
        DIFFERS(verdict.state),
        DIFFERS(verdict.problems),
        DIFFERS(verdict.retry_trouble),
        DIFFERS(verdict.retries),
        DIFFERS(verdict.first_seen),
        DIFFERS(verdict.last_start),
        DIFFERS(verdict.well_since),
        DIFFERS(verdict.since),
        DIFFERS(verdict.going),
        DIFFERS(verdict.settled),
        g_strcmp0(a->reason, b->reason) != 0 ? "reason" : nullptr,
        g_strcmp0(a->unusual, b->unusual) != 0 ? "unusual" : nullptr,
        DIFFERS(carry.failed_at),
        DIFFERS(carry.stuck_at),
        DIFFERS(carry.retry_streak),
        DIFFERS(carry.bad_streak),
        DIFFERS(runs_digest), /* of all that is stored of its runs */
        is_same_reading ? DIFFERS(ordinal) : nullptr,
        is_same_reading ? DIFFERS(verdict.delay) : nullptr,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i];
    return nullptr;
}

static void compare_rows(Scenario *scenario, const Subject *subject, Claim claim,
                         const GPtrArray *others)
{
    g_autoptr(GPtrArray) rows =
        subject_rows(subject, scenario->tick.store, (Span){TIME_NONE, NEVER}, NEVER);
    for (guint i = 0; i < MAX(rows->len, others->len); i++) {
        const Slot none = {NEVER};
        const Slot *a = i < rows->len ? rows->pdata[i] : &none;
        const Slot *b = i < others->len ? others->pdata[i] : &none;
        const char *field = row_difference(a, b, claim == CLAIM_SAME_IN_ONE_GO);
        if (field) {
            claim_broken(scenario, subject, claim, MIN(a->time, b->time), "%s differs (%s: %s)",
                         field, state_names[b->verdict.state], b->reason ? b->reason : "");
            return;
        }
    }
}

void check_in_one_go(Scenario *scenario, const Subject *subject)
{
    Store *store = scenario->tick.store;
    const Job *entry = config_job(scenario->config, subject->agent.setup->name, nullptr);
    const Job job = entry->is_fleet ? job_member(entry, subject->agent.job) : *entry;
    JobRecord record = store_find_job(store, subject->agent.job);
    if (!record.judged)
        return;
    g_auto(Window) window = {};
    g_auto(Assessment) assessment = {};
    window_init(&window, &job, &record);
    store_load_probes(store, &window);
    store_widen(store, &window, TIME_NONE);
    assessment_judge(&assessment, store, &window, record.judged);
    compare_rows(scenario, subject, CLAIM_SAME_IN_ONE_GO, window.slots);
}

/* An overwritten state file, a learned grace and an old schedule cannot be had again. And a new
 * watcher is shown what this one may have lost. */
static bool can_be_read_again(const Scenario *scenario, const Subject *subject)
{
    const Setup *setup = subject->agent.setup;
    return (!setup->has[PROBE_STATE] || setup->has_run_folders) && !setup->learns_grace &&
           setup->edit == NEVER &&
           (!setup->has[PROBE_LOG] ||
            subject->hosts[PROBE_LOG].unbroken_since <= scenario->life.from);
}

void check_against_fresh(Scenario *scenario, const Subject *subject, Store *fresh)
{
    if (!can_be_read_again(scenario, subject))
        return;
    g_autoptr(GPtrArray) rows = subject_rows(subject, fresh, (Span){TIME_NONE, NEVER}, NEVER);
    compare_rows(scenario, subject, CLAIM_SAME_AFRESH, rows);
}
