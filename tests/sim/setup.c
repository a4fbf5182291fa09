#include "tests/sim/setup.h"

bool one_in(GRand *dice, int chances)
{
    return g_rand_int_range(dice, 0, chances) == 0;
}

Seconds random_seconds(GRand *dice, Seconds least, Seconds limit)
{
    return g_rand_int_range(dice, (int)least, (int)limit);
}

Setup setup_random(GRand *dice, int number, Time edit)
{
    static const Seconds periods[] = {HOUR, 2 * HOUR, 4 * HOUR, 12 * HOUR, 12 * HOUR, DAY};
    Setup setup = {};
    g_snprintf(setup.name, sizeof setup.name, "job%d", number);
    int probes = g_rand_int_range(dice, 1, 1 << SIMULATED_PROBES);
    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        setup.has[id] = probes & 1 << id;
    setup.log_files = g_rand_int_range(dice, LOG_KEPT_WHOLE, LOG_DAILY + 1);
    setup.log_wording = g_rand_int_range(dice, LOG_SAYS_OK, LOG_HAS_RUN_IDS + 1);
    setup.is_fleet = one_in(dice, 5);
    setup.has_run_folders = one_in(dice, 2) || setup.is_fleet;
    setup.is_scheduled = !one_in(dice, 4);

    setup.period = periods[g_rand_int_range(dice, 0, G_N_ELEMENTS(periods))];
    setup.edit = setup.is_scheduled && setup.period < DAY ? edit : NEVER;
    /* A learned grace may be as short as an hour, which the slowest healthy run must keep to. */
    setup.learns_grace = one_in(dice, 4) && setup.period <= 4 * HOUR;
    setup.grace = setup.period / 3;
    setup.longest_run = random_seconds(dice, 5 * MINUTE, setup.period / 8);
    setup.max_runtime = setup.period * (one_in(dice, 3) ? 10 : 1) / 4;
    setup.max_silence = setup.is_scheduled ? NEVER : setup.period * 3 / 2;
    setup.pace = one_in(dice, 2) ? HOUR : one_in(dice, 2) ? MINUTE : 3 * setup.period;
    return setup;
}

Seconds setup_period(const Setup *setup, Time now)
{
    return now >= setup->edit ? 2 * setup->period : setup->period;
}

Span setup_deadline(const Setup *setup, Time slot)
{
    /* The gap after the last slot of the old schedule may be that of the new one. */
    Seconds gap = setup_period(setup, slot + setup->period);
    return setup->learns_grace ? (Span){slot + HOUR, slot + gap}
                               : (Span){slot + setup->grace, slot + setup->grace};
}

static const char *probe_place(const Setup *setup, ProbeKindId id)
{
    if (id == PROBE_GIT)
        return "repository";
    if (id == PROBE_STATE)
        return setup->has_run_folders ? "runs/*/state.json" : "state.json";
    return setup->log_files == LOG_DAILY     ? "logs/*.log"
           : setup->log_files == LOG_ROTATED ? "run.log*"
                                             : "run.log";
}

static void describe_duration(const char *name, Seconds duration, GString *config)
{
    g_string_append_printf(config, " %s = \"%ds\";", name, (int)duration);
}

void setup_describe(const Setup *setup, Time now, GString *config)
{
    Seconds period = setup_period(setup, now);
    g_string_append_printf(config, "{ name = \"%s\"; backfill = \"300d\";", setup->name);
    if (!setup->is_scheduled)
        describe_duration("max_silence", setup->max_silence, config);
    else if (period == DAY)
        g_string_append(config, " schedule = \"@daily\";");
    else
        g_string_append_printf(config, " schedule = \"0 */%d * * *\";", (int)(period / HOUR));
    if (!setup->learns_grace)
        describe_duration("grace", setup->grace, config);
    describe_duration("max_runtime", setup->max_runtime, config);
    describe_duration("pace", setup->pace, config);

    for (ProbeKindId id = 0; id < SIMULATED_PROBES; id++)
        if (setup->has[id])
            g_string_append_printf(config, " %s = { url = \"/%s/%s\";%s };", probe_kinds[id]->name,
                                   setup->name, probe_place(setup, id),
                                   setup->is_fleet ? " each = \"(member.)\";" : "");
    g_string_append(config, " },\n");
}
