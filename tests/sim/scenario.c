#include "tests/sim/scenario.h"

#include <string.h>

#include "tests/sim/checks.h"

#define BEGINNING ((Time)1790812800)
#define TICKS 1000

/* Send functions have no context of their own. */
static Scenario *playing;

static void read_agents(const Tick *tick, const ReadOrder *orders, size_t count)
{
    Scenario *scenario = (Scenario *)tick;
    for (size_t i = 0; i < count; i++) {
        int number = orders[i].probe->url[strlen("/agent")] - '0';
        ProbeKindId id = 0;
        while (probe_kinds[id] != orders[i].probe->kind)
            id++;

        Time *failing_since = &scenario->failing_since[number][id];
        bool is_down = scenario->now < scenario->source_down_until[number][id];
        *failing_since = !is_down ? TIME_NONE : *failing_since ? *failing_since : tick->now;
        if (is_down)
            fail(&orders[i].reading->error, "%s: the host is down", orders[i].probe->label);
        else
            agent_show(scenario->agents[number], &orders[i], id, scenario->now, tick->now);
    }
}

static void carry(TransferLoop *loop G_GNUC_UNUSED, Delivery *deliveries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Delivery *delivery = &deliveries[i];
        const Message *message = delivery->message;
        size_t channel = delivery->notifier - playing->config->notifiers,
               arrived = message->alert_count;
        delivery->delivered = !channel || playing->now >= playing->channel_down_until;
        delivery->alerts_accepted = arrived;
        if (!delivery->delivered) {
            /* Some alerts may get through, and some of those unconfirmed. */
            arrived = g_rand_int_range(playing->dice, 0, 8)
                          ? 0
                          : g_rand_int_range(playing->dice, 0, (int)arrived + 1);
            delivery->alerts_accepted = arrived / 2;
            delivery->error = g_strdup("HTTP 503");
            delivery->retry_after = g_rand_boolean(playing->dice) ? 0 : 5 * MINUTE;
        }
        for (size_t j = 0; j < arrived; j++)
            check_alert(playing, channel, &message->alerts[j]);
    }
}

static void configure(Scenario *scenario, bool is_edited)
{
    g_autoptr(GString) text = g_string_new(
        "notifiers = ( { name = \"witness\"; type = \"command\"; command = [\"true\"]; },\n"
        "              { name = \"flaky\"; type = \"command\"; command = [\"true\"]; } );\njobs = (\n");
    for (int i = 0; i < AGENTS; i++)
        agent_describe(scenario->agents[i], is_edited, text);
    g_autoptr(GError) error = NULL;
    config_free(scenario->config);
    scenario->tick.config = scenario->config =
        config_parse(g_string_append(text, ");")->str, "/simulated.conf", &error);
    g_assert_no_error(error);
}

static void tick(Scenario *scenario, Seconds clock_error)
{
    g_autoptr(GError) error = NULL;
    for (int i = 0; i < AGENTS; i++)
        for (Kind kind = 0; kind < KIND_COUNT; kind++)
            if (scenario->standings[i].open[kind])
                scenario->standings[i].last_open[kind] = scenario->now;
    scenario->tick.now = scenario->now + clock_error;
    if (tick_judge(&scenario->tick, &error))
        tick_deliver(&scenario->tick, &error);
    g_assert_no_error(error);
    scenario->totals->ticks++;
}

static bool once_in(Scenario *scenario, int ticks)
{
    return g_rand_int_range(scenario->dice, 0, ticks) == 0;
}

static Time some_ticks_on(Scenario *scenario, Seconds interval, int most)
{
    return scenario->now + interval * g_rand_int_range(scenario->dice, 1, most);
}

static void live_through(Scenario *scenario, Seconds interval)
{
    Time watcher_down_until = TIME_NONE, clock_wrong_until = TIME_NONE;
    Seconds clock_error = 0;
    Span rest = {0};
    for (; scenario->now < scenario->life.until; scenario->now += interval) {
        if (once_in(scenario, 150))
            scenario->source_down_until[g_rand_int_range(scenario->dice, 0, AGENTS)]
                                       [g_rand_int_range(scenario->dice, 0, PROBE_WORKFLOW)] =
                some_ticks_on(scenario, interval, 90);
        if (once_in(scenario, 200))
            scenario->channel_down_until = some_ticks_on(scenario, interval, 150);
        if (once_in(scenario, 300))
            watcher_down_until = some_ticks_on(scenario, interval, 200);
        if (once_in(scenario, 500)) {
            clock_wrong_until = some_ticks_on(scenario, interval, 10);
            clock_error = g_rand_boolean(scenario->dice)
                              ? -3 * MINUTE
                              : g_rand_int_range(scenario->dice, 1, 3 * DAY);
        }

        /* An edit holds from the tick that first sees it, so that tick must happen, and on time. */
        bool is_edit = scenario->now == scenario->edit;
        if (is_edit)
            configure(scenario, true);
        else if (scenario->now < watcher_down_until)
            continue;
        bool is_clock_right = is_edit || scenario->now >= clock_wrong_until;
        tick(scenario, is_clock_right ? 0 : clock_error);
        /* A job that a fast clock saw as fine rests by that clock. */
        if (!is_clock_right)
            rest = (Span){scenario->tick.now, scenario->tick.now + 15 * MINUTE};
        else if (scenario->now < rest.from || scenario->now >= rest.until)
            check_after_tick(scenario);
    }
}

static Store *new_store(void)
{
    g_autoptr(GError) error = NULL;
    Store *store = store_open(NULL, STORE_WRITE, true, &error);
    g_assert_no_error(error);
    return store;
}

Store *scenario_first_tick(Scenario *scenario)
{
    g_autoptr(GError) error = NULL;
    Store *own = scenario->tick.store, *fresh = scenario->tick.store = new_store();
    tick_judge(&scenario->tick, &error);
    g_assert_no_error(error);
    scenario->tick.store = own;
    return fresh;
}

/* With everything mended, and time for every pause between tries to pass. */
static void settle(Scenario *scenario)
{
    memset(scenario->source_down_until, 0, sizeof scenario->source_down_until);
    scenario->channel_down_until = TIME_NONE;
    scenario->tick.all = true;
    for (int i = 0; i < 3; i++) {
        scenario->now += 6 * MINUTE;
        tick(scenario, 0);
    }
}

void scenario_play(guint32 seed, Totals *totals)
{
    static const Seconds intervals[] = {MINUTE,      MINUTE,      5 * MINUTE,
                                        20 * MINUTE, 61 * MINUTE, 187 * MINUTE};
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(Store) store = new_store();
    g_autoptr(GHashTable) witness = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) flaky = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    Seconds interval = intervals[g_rand_int_range(dice, 0, G_N_ELEMENTS(intervals))];
    Time start = BEGINNING + g_rand_int_range(dice, 0, DAY);
    Scenario scenario = {
        .tick = {.store = store, .pretending = true, .read = read_agents, .send = carry},
        .seed = seed,
        .dice = dice,
        .totals = totals,
        .now = start,
        .life = {start, start + TICKS * interval},
        .edit = g_rand_int_range(dice, 0, 3) ? NEVER
                                             : start + g_rand_int_range(dice, 1, TICKS) * interval,
        .heard = {witness, flaky},
    };
    playing = &scenario;
    for (int i = 0; i < AGENTS; i++)
        scenario.agents[i] =
            agent_new(dice, i, (Span){start - DAY, scenario.life.until + DAY}, scenario.edit);
    configure(&scenario, false);

    tick(&scenario, 0);
    live_through(&scenario, interval);
    settle(&scenario);
    check_at_end(&scenario);
    totals->watched += AGENTS * (scenario.life.until - start);

    for (int i = 0; i < AGENTS; i++)
        agent_free(scenario.agents[i]);
    config_free(scenario.config);
    playing = NULL;
}
