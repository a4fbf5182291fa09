#include "tests/sim/scenario.h"

#include <string.h>

#include "monitor/judge/window_rules.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"
#include "monitor/store/runs.h"
#include "tests/sim/check_alerts.h"
#include "tests/sim/check_history.h"
#include "tests/sim/check_tick.h"

constexpr Time BEGINNING = 1790812800;
constexpr int TICKS = 1000;

/* Send functions and inspectors have no context of their own. */
static Scenario *playing;

GPtrArray *subject_rows(const Subject *subject, Store *store, Span span, int64_t limit)
{
    return store_slots(store, store_find_job(store, subject->agent.job).id, span, limit);
}

GArray *subject_runs(const Subject *subject, Store *store, Span rows)
{
    return store_runs(store, store_find_job(store, subject->agent.job).id, rows, NEVER);
}

static void inspect_window(const Window *window, Time now)
{
    g_autoptr(GError) error = nullptr;
    if (!window_check(window, now, &error))
        claim_broken(playing, playing->subjects, CLAIM_WINDOW, now, "%s", error->message);
}

static void read_hosts(const Tick *tick, const ReadOrder *orders, size_t count)
{
    Scenario *scenario = (Scenario *)tick;
    for (const ReadOrder *order = orders; order < orders + count; order++) {
        Host *host = scenario->hosts[order->probe->url[strlen("/job")] - '0'];
        while (probe_kinds[host->id] != order->probe->kind)
            host++;
        host_answer(host, order, scenario->now, tick->now);
    }
}

static void send_messages(TransferLoop *, Delivery *deliveries, size_t count)
{
    for (Delivery *delivery = deliveries; delivery < deliveries + count; delivery++) {
        const Message *message = delivery->message;
        size_t channel = delivery->notifier - playing->config->notifiers;
        size_t arrived = delivery->alerts_accepted = message->alert_count;
        delivery->delivered =
            channel == RELIABLE_CHANNEL || playing->now >= playing->channel_down_until;
        if (!delivery->delivered) {
            /* Some alerts may get through, and some of those unconfirmed. */
            arrived = one_in(playing->channel_dice, 8)
                          ? g_rand_int_range(playing->channel_dice, 0, (int)arrived + 1)
                          : 0;
            delivery->alerts_accepted = arrived / 2;
            delivery->error = g_strdup("HTTP 503");
            delivery->retry_after = one_in(playing->channel_dice, 2) ? 0 : 5 * MINUTE;
        }
        for (size_t i = 0; i < arrived; i++)
            check_alert(playing, channel, message, &message->alerts[i]);
    }
}

static void configure(Scenario *scenario)
{
    g_autoptr(GString) text = g_string_new(
        "notifiers = ( { name = \"reliable\"; type = \"command\"; command = [\"true\"]; },\n"
        "              { name = \"flaky\"; type = \"command\"; command = [\"true\"]; } );\njobs = (\n");
    for (int i = 0; i < SETUPS; i++)
        setup_describe(&scenario->setups[i], scenario->now, text);
    g_autoptr(GError) error = nullptr;
    config_free(scenario->config);
    scenario->tick.config = scenario->config =
        config_parse(g_string_append(text, ");")->str, "/simulated.conf", &error);
    g_assert_no_error(error);
}

/* Every other pause is booked for too long, and ended with `resume`. */
static void give_pause_commands(Scenario *scenario, Subject *subject)
{
    const GArray *pauses = subject->agent.pauses;
    for (guint i = subject->pauses_ended; i < pauses->len; i = ++subject->pauses_ended) {
        Span pause = g_array_index(pauses, Span, i);
        if (pause.from > scenario->now)
            return;
        if (subject->pauses_booked == i)
            store_add_pause(scenario->tick.store, subject->agent.job,
                            (Span){pause.from, pause.until + i % 2 * DAY});
        subject->pauses_booked = i + 1;
        if (pause.until > scenario->now)
            return;
        if (i % 2)
            store_end_pause(scenario->tick.store, subject->agent.job, pause.until);
    }
}

static void acknowledge(Scenario *scenario, Subject *subject)
{
    Store *store = scenario->tick.store;
    int64_t id = store_find_job(store, subject->agent.job).id;
    g_autoptr(GPtrArray) incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free);
    store_load_incidents(store, id, incidents);
    for (guint i = 0; id != WATCHER_ID && i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        Heard *heard = &subject->heard[incident->kind];
        if (!heard->open || g_strcmp0(heard->open, incident->uid) != 0)
            continue;
        incident->acked = heard->is_acked = true;
        store_save_incident(store, id, incident);
        forget_reminders(scenario, incident->uid);
    }
}

/* One that `dies` does so after it has judged, and before it has sent anything. */
static void tick(Scenario *scenario, Seconds clock_error, bool dies)
{
    for (int i = 0; i < scenario->subject_count; i++)
        give_pause_commands(scenario, &scenario->subjects[i]);
    scenario->tick.now = scenario->now + clock_error;
    scenario->totals->ticks++;
    if (clock_error)
        scenario->clock_right_since = NEVER;
    else if (scenario->clock_right_since == NEVER)
        scenario->clock_right_since = scenario->now;

    g_autoptr(GError) error = nullptr;
    tick_judge(&scenario->tick, &error);
    g_assert_no_error(error);
    for (int i = 0; i < scenario->subject_count; i++) {
        Subject *subject = &scenario->subjects[i];
        for (guint j = 0; subject->known_since == NEVER && j < subject->agent.runs->len; j++)
            subject->known_since = true_run_first_seen(agent_run(&subject->agent, j));
    }
    if (dies) {
        scenario->late_delivery = NEVER;
        return;
    }

    scenario->late_delivery = MIN(scenario->late_delivery, scenario->now);
    tick_deliver(&scenario->tick, &error);
    g_assert_no_error(error);
    for (int i = 0; i < scenario->subject_count; i++)
        check_tick(scenario, &scenario->subjects[i]);
    scenario->delivered_at = scenario->now;
}

static Time some_ticks_on(Scenario *scenario, Seconds interval, int most)
{
    return scenario->now + interval * g_rand_int_range(scenario->dice, 1, most);
}

static Subject *any_subject(Scenario *scenario)
{
    return &scenario->subjects[g_rand_int_range(scenario->dice, 0, scenario->subject_count)];
}

static void live_through(Scenario *scenario, Seconds interval)
{
    GRand *dice = scenario->dice;
    Time watcher_down_until = TIME_NONE, clock_wrong_until = TIME_NONE;
    Seconds clock_error = 0;
    while ((scenario->now += interval) < scenario->life.until) {
        if (one_in(dice, 100)) {
            Host *hosts = any_subject(scenario)->hosts;
            hosts += g_rand_int_range(dice, 0, SIMULATED_PROBES);
            hosts->down_until = some_ticks_on(scenario, interval, 90);
        }
        if (one_in(dice, 200))
            scenario->channel_down_until = some_ticks_on(scenario, interval, 150);
        if (one_in(dice, 300))
            watcher_down_until = some_ticks_on(scenario, interval, 200);
        if (one_in(dice, 500)) {
            clock_wrong_until = some_ticks_on(scenario, interval, 10);
            clock_error = one_in(dice, 2) ? -3 * MINUTE : random_seconds(dice, HOUR, 3 * DAY);
        }

        /* An edit holds from the tick that first sees it, so that tick must happen, and on time. */
        bool is_edit = scenario->now == scenario->edit;
        if (is_edit)
            configure(scenario);
        else if (scenario->now < watcher_down_until)
            continue;
        tick(scenario, is_edit || scenario->now >= clock_wrong_until ? 0 : clock_error,
             one_in(dice, 100));
        if (one_in(dice, 10) && scenario->delivered_at == scenario->now)
            acknowledge(scenario, any_subject(scenario));
        if (one_in(dice, 300))
            check_in_one_go(scenario, any_subject(scenario));
    }
}

static Store *new_store()
{
    g_autoptr(GError) error = nullptr;
    Store *store = store_open(nullptr, STORE_WRITE, true, &error);
    g_assert_no_error(error);
    return store;
}

Store *scenario_read_afresh(Scenario *scenario)
{
    Store *own = scenario->tick.store, *fresh = scenario->tick.store = new_store();
    for (int i = 0; i < SETUPS; i++)
        for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
            host_restore(&scenario->hosts[i][id]);
    for (int i = 0; i < scenario->subject_count; i++) {
        Subject *subject = &scenario->subjects[i];
        subject->pauses_booked = subject->pauses_ended = 0;
        give_pause_commands(scenario, subject);
    }
    g_autoptr(GError) error = nullptr;
    tick_judge(&scenario->tick, &error);
    g_assert_no_error(error);
    scenario->tick.store = own;
    return fresh;
}

/* With everything mended, and time for every wait between tries to pass. */
static void finish(Scenario *scenario)
{
    for (int i = 0; i < SETUPS; i++)
        for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
            scenario->hosts[i][id].down_until = TIME_NONE;
    scenario->channel_down_until = TIME_NONE;
    scenario->tick.all = true;
    for (int i = 0; i < 3; i++) {
        scenario->now += 6 * MINUTE;
        tick(scenario, 0, false);
    }

    check_nothing_lost(scenario);
    for (int i = 0; i < scenario->subject_count; i++) {
        check_against_truth(scenario, &scenario->subjects[i]);
        check_in_one_go(scenario, &scenario->subjects[i]);
    }
    g_autoptr(Store) fresh = scenario_read_afresh(scenario);
    for (int i = 0; i < scenario->subject_count; i++)
        check_against_fresh(scenario, &scenario->subjects[i], fresh);
}

/* A fleet's last member joins later, but not before an edit: a newcomer's past is judged by the
 * present schedule. */
static void add_setup(Scenario *scenario, int number)
{
    Span life = scenario->life;
    Setup *setup = &scenario->setups[number];
    *setup = setup_random(scenario->dice, number, scenario->edit);
    Host *hosts = scenario->hosts[number];
    GArray *traces[SIMULATED_PROBES];
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++) {
        host_init(&hosts[id], setup, id, life.from);
        traces[id] = hosts[id].traces;
    }

    for (int member = 0; member < (setup->is_fleet ? FLEET_SIZE : 1); member++) {
        Time born = member < FLEET_SIZE - 1 ? life.from - 3 * DAY
                    : setup->edit != NEVER  ? setup->edit
                                            : (life.from + life.until) / 2;
        Subject *subject = &scenario->subjects[scenario->subject_count++];
        *subject = (Subject){.hosts = hosts,
                             .current = g_ptr_array_new(),
                             .known_since = NEVER,
                             .journal = g_ptr_array_new_with_free_func(g_free)};
        agent_init(&subject->agent, scenario->dice, setup, member,
                   (Span){born, life.until + 4 * DAY}, life.from);
        traces_write(&subject->agent, scenario->dice, traces);
        subject->problems = problems_find(&subject->agent);
    }
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        host_sort(&hosts[id]);
}

static void scenario_clear(Scenario *scenario)
{
    for (int i = 0; i < scenario->subject_count; i++) {
        Subject *subject = &scenario->subjects[i];
        for (Kind kind = 0; kind < KIND_COUNT; kind++)
            g_free(subject->heard[kind].open);
        g_ptr_array_unref(subject->journal);
        g_ptr_array_unref(subject->current);
        g_array_unref(subject->problems);
        agent_clear(&subject->agent);
    }
    for (int i = 0; i < SETUPS; i++)
        for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
            host_clear(&scenario->hosts[i][id]);
    config_free(scenario->config);
}

void scenario_play(guint32 seed, Totals *totals)
{
    static const Seconds intervals[] = {MINUTE,      5 * MINUTE,   20 * MINUTE,
                                        61 * MINUTE, 187 * MINUTE, 311 * MINUTE};
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    /* Dice of its own, so that a seed's story stays the same when noshow sends other messages. */
    g_autoptr(GRand) channel_dice = g_rand_new_with_seed(~seed);
    g_autoptr(Store) store = new_store();
    g_autoptr(GHashTable) reliable =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) flaky = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);

    Seconds interval = intervals[g_rand_int_range(dice, 0, G_N_ELEMENTS(intervals))];
    Time start = BEGINNING + random_seconds(dice, 0, DAY);
    Scenario scenario = {
        .tick = {.store = store,
                 .pretending = true,
                 .read = read_hosts,
                 .send = send_messages,
                 .inspect = inspect_window},
        .seed = seed,
        .dice = dice,
        .channel_dice = channel_dice,
        .totals = totals,
        .now = start,
        .life = {start, start + TICKS * interval},
        .edit = one_in(dice, 3) ? start + g_rand_int_range(dice, 1, TICKS) * interval : NEVER,
        .events = {reliable, flaky},
    };
    playing = &scenario;
    for (int i = 0; i < SETUPS; i++)
        add_setup(&scenario, i);
    configure(&scenario);

    tick(&scenario, 0, false);
    live_through(&scenario, interval);
    finish(&scenario);
    for (int i = 0; i < scenario.subject_count; i++)
        totals->watched += MAX(scenario.life.until - scenario.subjects[i].known_since, 0);
    scenario_clear(&scenario);
    playing = nullptr;
}
