#include "tests/sim/check_alerts.h"

#include "monitor/store/outbox.h"

static Subject *subject_named(Scenario *scenario, const char *job)
{
    for (int i = 0; i < scenario->subject_count; i++)
        if (g_str_equal(scenario->subjects[i].agent.job, job))
            return &scenario->subjects[i];
    g_error("seed %u: there is no job %s", scenario->seed, job);
}

static Kind kind_named(const char *name)
{
    Kind kind = 0;
    while (!g_str_equal(kind_names[kind], name))
        kind++;
    return kind;
}

Time latest_telling(const Scenario *scenario, const Subject *subject, Kind kind)
{
    const Setup *setup = subject->agent.setup;
    for (int i = 0; setup->is_fleet && i < scenario->subject_count; i++) {
        const Subject *member = &scenario->subjects[i];
        const Heard *heard = &member->heard[kind];
        /* A round may have passed in silence, if all that waited for it was paused. */
        Span recently = {scenario->now - setup->pace, scenario->now};
        if (member->agent.setup == setup &&
            (heard->heard_at > recently.from || agent_pause_within(&member->agent, recently)))
            return scenario->now + setup->pace;
    }
    return scenario->now;
}

static bool is_clock_right(const Scenario *scenario, Time since)
{
    return scenario->clock_right_since <= since;
}

static void check_fairness(Scenario *scenario, Subject *subject, const Alert *alert, Kind kind)
{
    /* What waited, for pace or because a tick died, was worded from what was known before. */
    const Setup *setup = subject->agent.setup;
    bool may_have_waited = setup->is_fleet || subject->heard[kind].open;
    Time seen_by = MIN(alert->opened, scenario->delivered_at - (may_have_waited ? setup->pace : 0));
    if (kind != KIND_BLIND &&
        !accusation_is_fair(&subject->agent, kind, alert->slot, seen_by, scenario->now))
        claim_broken(scenario, subject, CLAIM_FAIR, alert->slot, "%s", alert->summary);
}

static void check_quiet(Scenario *scenario, Subject *subject, const Alert *alert, Kind kind)
{
    const Span *pause = agent_pause_within(&subject->agent, (Span){scenario->now, scenario->now});
    if (pause && pause->from <= scenario->delivered_at && is_clock_right(scenario, pause->from))
        claim_broken(scenario, subject, CLAIM_QUIET, scenario->now, "paused: %s", alert->summary);
    /* An ack does not cover a probe that fails later. */
    if (subject->heard[kind].is_acked && (kind != KIND_BLIND || alert->event == EVENT_REMINDER))
        claim_broken(scenario, subject, CLAIM_QUIET, scenario->now, "acked: %s", alert->summary);
}

/* Within one pace, a job's trouble may be told and then found to be flapping. A fleet's may be told
 * of its first member, and then of the others together. */
static void check_pace(Scenario *scenario, Subject *subject, const Alert *alert, Kind kind)
{
    const Setup *setup = subject->agent.setup;
    Time from = scenario->now - setup->pace + 1, earlier = TIME_NONE;
    if (kind == KIND_BLIND || !is_clock_right(scenario, from) || scenario->late_delivery >= from)
        return;
    for (int i = 0; i < scenario->subject_count; i++)
        for (int j = 0; j < 2 && scenario->subjects[i].agent.setup == setup; j++) {
            Time told = scenario->subjects[i].heard[kind].opened[j];
            if (told < from || told == scenario->now)
                continue;
            if (earlier && told != earlier)
                claim_broken(scenario, subject, CLAIM_NO_STORM, scenario->now, "%s",
                             alert->summary);
            earlier = told;
        }
}

static void hear_trouble(Scenario *scenario, Subject *subject, const Alert *alert, Kind kind)
{
    Heard *heard = &subject->heard[kind];
    check_quiet(scenario, subject, alert, kind);
    heard->heard_at = scenario->now;
    if (alert->event == EVENT_REMINDER)
        return;
    heard->is_acked = false;
    check_fairness(scenario, subject, alert, kind);
    check_pace(scenario, subject, alert, kind);
    if (heard->opened[0] != scenario->now) {
        heard->opened[1] = heard->opened[0];
        heard->opened[0] = scenario->now;
    }
    if (heard->open)
        return;
    heard->open = g_strdup(alert->id);
    Time since = heard->flaps_until;
    heard->may_flap = since >= scenario->delivered_at || !is_clock_right(scenario, since) ||
                      agent_pause_within(&subject->agent, (Span){since, scenario->now});
}

static void hear_recovery(Scenario *scenario, Subject *subject, Kind kind)
{
    Heard *heard = &subject->heard[kind];
    g_clear_pointer(&heard->open, g_free);
    heard->resolved_at = scenario->now;
    heard->flaps_until = MAX(heard->flaps_until,
                             MAX(scenario->now, scenario->tick.now) + subject->agent.setup->pace);
    heard->is_acked = false;
}

/* A reminder that had waited is one item with the recovery, which is told even in a pause. */
static bool comes_with_recovery(const Message *message, const Alert *alert)
{
    for (const Alert *later = alert; later < message->alerts + message->alert_count; later++)
        if (later->event == EVENT_RESOLVED && g_str_equal(later->id, alert->id))
            return alert->event == EVENT_REMINDER;
    return false;
}

static char *event_name(const char *id, Event event, const char *summary)
{
    return g_strdup_printf("%s %d %s", id, event, summary);
}

void check_alert(Scenario *scenario, size_t channel, const Message *message, const Alert *alert)
{
    if (!alert->job)
        return;
    Subject *subject = subject_named(scenario, alert->job);
    Kind kind = kind_named(alert->kind);
    GHashTable *events = scenario->events[channel];
    bool is_known = !g_hash_table_add(events, g_strdup(alert->id));
    bool is_new = g_hash_table_add(events, event_name(alert->id, alert->event, alert->summary));
    if (!is_known && alert->event != EVENT_OPENED)
        claim_broken(scenario, subject, CLAIM_IN_ORDER, alert->slot, "never opened: %s",
                     alert->summary);
    if (channel != RELIABLE_CHANNEL)
        return;

    scenario->totals->alerts++;
    g_ptr_array_add(subject->journal,
                    g_strdup_printf("%s %c%s %s", time_iso(scenario->now).text, "+~-"[alert->event],
                                    alert->kind, alert->summary));
    const char *open = subject->heard[kind].open;
    if (open ? !g_str_equal(open, alert->id) : is_known)
        claim_broken(scenario, subject, CLAIM_IN_ORDER, scenario->now, "not the open one: %s",
                     alert->summary);
    if (!is_new && alert->event != EVENT_REMINDER && kind != KIND_BLIND)
        claim_broken(scenario, subject, CLAIM_IN_ORDER, scenario->now, "again: %s", alert->summary);

    if (alert->event == EVENT_RESOLVED)
        hear_recovery(scenario, subject, kind);
    else if (!comes_with_recovery(message, alert))
        hear_trouble(scenario, subject, alert, kind);
}

static gboolean has_prefix(void *event, void *, void *prefix)
{
    return g_str_has_prefix(event, prefix);
}

void forget_reminders(Scenario *scenario, const char *id)
{
    g_autofree char *prefix = g_strdup_printf("%s %d ", id, EVENT_REMINDER);
    g_hash_table_foreach_remove(scenario->events[RELIABLE_CHANNEL], has_prefix, prefix);
}

/* A channel that is behind gets a recovery only with the next opening, if pace is holding one. */
static void count_in_held(Scenario *scenario)
{
    g_autoptr(GPtrArray) outbox = store_outbox(scenario->tick.store);
    for (guint i = 0; i < outbox->len; i++)
        for (guint j = i + 1; j < outbox->len; j++) {
            const OutboxEntry *entry = outbox->pdata[i], *later = outbox->pdata[j];
            if (later->event == EVENT_OPENED && later->due > later->time &&
                later->kind == entry->kind && !g_strcmp0(later->job, entry->job) &&
                g_str_equal(later->notifier, "reliable"))
                g_hash_table_add(scenario->events[FLAKY_CHANNEL],
                                 event_name(entry->incident, entry->event, entry->summary));
        }
}

void check_nothing_lost(Scenario *scenario)
{
    count_in_held(scenario);
    GHashTableIter each;
    void *event;
    g_hash_table_iter_init(&each, scenario->events[RELIABLE_CHANNEL]);
    while (g_hash_table_iter_next(&each, &event, nullptr))
        if (!g_hash_table_contains(scenario->events[FLAKY_CHANNEL], event))
            claim_broken(scenario, scenario->subjects, CLAIM_NOTHING_LOST, scenario->now, "%s",
                         (char *)event);
}
