#include <errno.h>
#include <signal.h>

#include "base/spelling.h"
#include "base/zone.h"
#include "monitor/cli/cli.h"
#include "monitor/cli/moment.h"
#include "monitor/config/file.h"

static const Command *const commands[] = {
    &run_command,   &status_command,  &missed_command, &slots_command,
    &runs_command,  &explain_command, &check_command,  &next_command,
    &read_command,  &pause_command,   &resume_command, &ack_command,
    &reset_command, &report_command,  &init_command,   &alarm_command,
};

static void print_help(FILE *out)
{
    fputs("Usage: noshow [-c FILE] COMMAND [ARGUMENT...]\n\n"
          "Tells you when a scheduled, unattended agent did not do its job.\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nnoshow COMMAND --help lists a command's options.\n", out);
}

/* Finds the command's name, before which only the shared options may stand. */
static int command_index(char **argv)
{
    int i = 1;
    while (argv[i] && argv[i][0] == '-') {
        bool takes_value =
            g_strv_contains((const char *[]){"-c", "--config", "--now", nullptr}, argv[i]);
        i += takes_value && argv[i + 1] ? 2 : 1;
    }
    return i;
}

static const Command *find_command(const char *name, GError **error)
{
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
        spelling_consider(&spelling, commands[i]->name);
    }
    spelling_fail(&spelling, "command", error);
    return nullptr;
}

/* Values are taken as file names, which GLib passes through whatever the locale. */
static char *config_option, *now_option;
static gboolean json_option, csv_option;

static const GOptionEntry shared_options[] = {
    {"config", 'c', 0, G_OPTION_ARG_FILENAME, &config_option, "The config to use", "FILE"},
    {"now", 0, 0, G_OPTION_ARG_FILENAME, &now_option, "Act as if it were then", "TIME"},
    {},
};

static const GOptionEntry listing_options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &json_option, "Print JSON"},
    {"csv", 0, 0, G_OPTION_ARG_NONE, &csv_option, "Print CSV"},
    {},
};

/* Leaves the program's name, the command's name and its arguments in `words`. */
static bool parse_options(const Command *command, char ***words, GError **error)
{
    g_autofree char *usage = g_strdup_printf("%s %s", command->name, command->usage);
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, command->summary);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, nullptr);
    if (command->is_listing)
        g_option_context_add_main_entries(context, listing_options, nullptr);
    g_option_context_add_main_entries(context, shared_options, nullptr);

    g_autoptr(GError) cause = nullptr;
    if (!g_option_context_parse_strv(context, words, &cause))
        return fail_usage(error, "%s; see noshow %s --help", cause->message, command->name);
    guint count = g_strv_length(*words) - 2;
    if (count < command->least_arguments || count > command->most_arguments)
        return fail_usage(error, "usage: noshow %s", usage);
    return !(json_option && csv_option) || fail_usage(error, "choose one of --json and --csv");
}

static bool invoke(const Command *command, char **argv, Invocation *invocation, GError **error)
{
    g_auto(GStrv) words = g_strdupv(argv);
    Span now = {time_now()};
    if (!parse_options(command, &words, error) ||
        (now_option &&
         !moment_parse("--now", now_option, zone_utc(), now.from, LOOK_BACK, &now, error)))
        return false;

    g_autofree char *config_path = config_locate(config_option);
    *invocation = (Invocation){words + 2, config_path, now.from, now_option != nullptr,
                               json_option  ? FORMAT_JSON
                               : csv_option ? FORMAT_CSV
                                            : FORMAT_TEXT};
    bool succeeded = command->run(invocation, error);
    job_list_clear(&invocation->jobs);
    store_close(invocation->store);
    config_free(invocation->config);
    return succeeded && ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE ||
                         fail(error, "cannot write the output: %s", g_strerror(errno)));
}

int main(int argc, char **argv)
{
    /* Both become errors that can be reported, rather than ending the tick. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_set_prgname("noshow");
    /* GLib would otherwise print help in ASCII, with question marks for the rest. */
    g_setenv("CHARSET", "UTF-8", TRUE);

    const char *name = argv[command_index(argv)], *last = argv[argc - 1];
    if (!name && g_str_equal(last, "--version")) {
        puts("noshow " NOSHOW_VERSION);
        return EXIT_FINE;
    }
    if (!name || g_str_equal(name, "help")) {
        bool was_asked = name || g_str_equal(last, "--help") || g_str_equal(last, "-h");
        print_help(was_asked ? stdout : stderr);
        return was_asked ? EXIT_FINE : EXIT_USAGE;
    }

    g_autoptr(GError) error = nullptr;
    Invocation invocation = {};
    const Command *command = find_command(name, &error);
    if (command && invoke(command, argv, &invocation, &error))
        return invocation.status;
    cli_complain("%s", error->message);
    return g_error_matches(error, NOSHOW_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_TROUBLE;
}
