#include "tests/sim/claims.h"

#include <stdio.h>
#include <string.h>

#include "monitor/judge/reason.h"
#include "tests/sim/scenario.h"

const char *const claim_texts[CLAIM_COUNT] = {
    [CLAIM_READ_IN_TIME] = "a job is read as often as the manual says",
    [CLAIM_FAULT_TOLD] = "a fault is told by the first tick that can prove it, or within pace",
    [CLAIM_BLINDNESS_TOLD] = "each probe that stays unreadable is told",
    [CLAIM_NEWEST_SLOT] = "if the newest due slot is not fine, an incident is open",
    [CLAIM_FAIR] = "no run is accused of what it did not do",
    [CLAIM_NO_FALSE_RECOVERY] = "no incident resolves while its problem lasts",
    [CLAIM_RECOVERY_TOLD] = "every incident of a job that is well again resolves",
    [CLAIM_IN_ORDER] = "a channel hears each event once, and in order",
    [CLAIM_NOTHING_LOST] = "a channel that failed gets every alert in the end",
    [CLAIM_QUIET] = "a pause or an ack is obeyed",
    [CLAIM_NO_STORM] = "alerts keep to pace",
    [CLAIM_TRUE_VERDICT] = "each verdict fits the truth",
    [CLAIM_TRUE_RUNS] = "the stored runs are the true ones",
    [CLAIM_SAME_IN_ONE_GO] = "judging the stored evidence in one go changes nothing",
    [CLAIM_SAME_AFRESH] = "a new watcher comes to the same verdicts and runs",
    [CLAIM_WINDOW] = "the window keeps its invariants",
};

static TimeText brief(Time time)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    return time == NEVER || !time ? (TimeText){"never"} : time_format(time, utc, "%d+%T");
}

static void print_truth(const Subject *subject, Span span)
{
    const Agent *agent = &subject->agent;
    for (guint i = agent_slot_at(agent, span.from); i < agent->runs->len; i++) {
        const TrueRun *run = agent_run(agent, i);
        if (run->start > span.until)
            break;
        printf("  %s to %s it %s", brief(run->start).text, brief(run->end).text,
               behaviour_names[run->behaviour]);
        for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++) {
            const Footprint *left = &run->left[id];
            if (left->count)
                printf("; %s %d/%d, the last (%s) read %s", probe_kinds[id]->name, left->seen,
                       left->count, brief(left->last_time).text, brief(left->last_seen).text);
        }
        putchar('\n');
    }
    const Span *pause = agent_pause_within(agent, span);
    if (pause)
        printf("  paused from %s until %s\n", brief(pause->from).text, brief(pause->until).text);
}

static void print_context(const Scenario *scenario, const Subject *subject, Time about)
{
    const Setup *setup = subject->agent.setup;
    Span span = {about - setup->period, about + 2 * setup_period(setup, about)};
    g_autoptr(GString) config = g_string_new(nullptr);
    setup_describe(setup, scenario->now, config);
    printf("  %s  log files %d, wording %d; the watcher's clock says %s, and is right from %s\n",
           config->str, setup->log_files, setup->log_wording, brief(scenario->tick.now).text,
           brief(scenario->clock_right_since).text);
    print_truth(subject, span);

    g_autoptr(GPtrArray) rows = subject_rows(subject, scenario->tick.store, span, NEVER);
    for (guint i = 0; i < rows->len; i++) {
        const Slot *row = rows->pdata[i];
        printf("  row %s %s: %s\n", brief(row->time).text, state_names[row->verdict.state],
               row->reason ? row->reason : "");
    }
    TimeText from = time_iso(span.from);
    for (guint i = 0, printed = 0; i < subject->journal->len && printed < 8; i++)
        if (strcmp(subject->journal->pdata[i], from.text) >= 0 && ++printed)
            printf("  told %s\n", (char *)subject->journal->pdata[i]);
}

void claim_broken(Scenario *scenario, const Subject *subject, Claim claim, Time about,
                  const char *format, ...)
{
    if (scenario->broken & 1U << claim)
        return;
    scenario->broken |= 1U << claim;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *how = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("seed %u, at %s, %s of %s: not so that %s: %s\n", scenario->seed,
           time_iso(scenario->now).text, time_iso(about).text, subject->agent.job,
           claim_texts[claim], how);

    Totals *totals = scenario->totals;
    if (totals->broken[claim].scenarios++)
        return;
    totals->broken[claim].first_after =
        totals->watched + scenario->subject_count * (scenario->now - scenario->life.from);
    print_context(scenario, subject, about);
}
