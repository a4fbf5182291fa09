#include "monitor/cli/cli.h"
#include "monitor/config/file.h"
#include "monitor/tick/guard.h"

static gboolean all, dry_run;

static const GOptionEntry options[] = {
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Read every job, due or not"},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Print the alerts; send and store nothing"},
    {},
};

static bool run_dry(Invocation *invocation, GPtrArray *complaints, GError **error)
{
    if (!cli_load_config(invocation, error))
        return false;
    const Config *config = invocation->config;
    invocation->store = store_open(config->database, STORE_REHEARSE, invocation->pretending, error);
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    Tick tick = {config, invocation->store,       loop, invocation->now, invocation->pretending,
                 all,    .complaints = complaints};

    bool judged = tick.store && tick_judge(&tick, error);
    if (judged)
        sender_print(&(AlertContext){tick.store, config, tick.now});
    return judged;
}

static bool run_for_real(Invocation *invocation, GPtrArray *complaints, GError **error)
{

    g_autofree char *good_text = nullptr, *breakage = nullptr;
    invocation->config =
        config_load_or_last_good(invocation->config_path, &good_text, &breakage, error);
    if (!invocation->config || !cli_become_owner(invocation->config->database, error))
        return false;
    if (breakage)
        cli_complain("%s (running the last good config instead)", breakage);

    Tick tick = {
        invocation->config, .now = invocation->now,      .pretending = invocation->pretending,
        .all = all,         .config_breakage = breakage, .complaints = complaints};
    bool sound = guarded_tick(&tick, error);

    g_autoptr(GError) unkept = nullptr;
    if (good_text && !config_keep_last_good(invocation->config_path, good_text, &unkept))
        cli_complain("cannot keep a copy of the config against a bad edit: %s", unkept->message);
    invocation->status = !sound ? EXIT_TROUBLE : breakage ? EXIT_USAGE : EXIT_FINE;
    return !*error;
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) complaints = g_ptr_array_new_with_free_func(g_free);
    bool done = (dry_run ? run_dry : run_for_real)(invocation, complaints, error);
    cli_complain_of_each(complaints);
    return done;
}

const Command run_command = {
    .name = "run",
    .usage = "[--all] [--dry-run]",
    .summary = "One tick: read the jobs that are due, judge them, and send alerts",
    .options = options,
    .run = run,
};
