#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "monitor/alerts/alarm.h"
#include "monitor/cli/cli.h"
#include "monitor/report/advice.h"

constexpr int SLOTS_SHOWN = 3;

static gboolean notify;

static const GOptionEntry options[] = {
    {"notify", 0, 0, G_OPTION_ARG_NONE, &notify, "Send a test message to every notifier"},
    {},
};

static char *expectation_of(const Job *job)
{
    GString *words = g_string_new(nullptr);
    if (job->schedule) {
        g_autofree char *schedule = schedule_describe(job->schedule);
        g_string_printf(words, "%s (%s), with %s", schedule,
                        g_time_zone_get_identifier(job->timezone),
                        job->grace == LEARNED ? "learned" : duration_text(job->grace).text);
        g_string_append(words, job->grace == LEARNED ? " grace" : " of grace");
    }
    if (job->max_silence != NEVER)
        g_string_append_printf(words, "%sat least every %s", words->len ? "; " : "",
                               duration_text(job->max_silence).text);
    return g_string_free(words->len ? words : g_string_assign(words, "at no set time"), FALSE);
}

static void print_advice(const char *indent, GPtrArray *advice)
{
    for (guint i = 0; i < advice->len; i++) {
        g_autoptr(GString) line = g_string_new(indent);
        terminal_append(line, stdout, COLOUR_YELLOW, "note:");
        printf("%s %s\n", line->str, (char *)advice->pdata[i]);
    }
    g_ptr_array_unref(advice);
}

static void print_job(const Config *config, const Job *job, Time now)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    g_autofree char *expectation = expectation_of(job);
    terminal_append(line, stdout, COLOUR_BOLD, job->name);
    printf("%s: %s%s\n", line->str, job->is_fleet ? "a fleet; each member " : "", expectation);

    Time slot = now;
    for (int i = 0;
         job->schedule && i < SLOTS_SHOWN && (slot = schedule_next(job->schedule, slot)) < NEVER;
         i++)
        printf("%s%s", i ? ", " : "  next: ", time_local(slot, job->timezone).text);
    fputs(slot != now ? "\n" : "", stdout);
    for (guint id = 0; id < job->probe_count; id++)
        printf("  %s: %s%s\n", job->probes[id]->name, job->probes[id]->label,
               job->probes[id]->optional ? " (optional)" : "");
    print_advice("  ", advice_on_job(config, job, now));
    putchar('\n');
}

static void print_text(const Config *config, Time now)
{
    for (size_t i = 0; i < config->job_count; i++)
        print_job(config, &config->jobs[i], now);
    for (size_t i = 0; i < config->notifier_count && config->notifiers != &stdout_notifier; i++)
        printf("Notifier: %s (%s)\n", config->notifiers[i].name, config->notifiers[i].kind->name);
    if (config->digest.schedule) {
        g_autofree char *schedule = schedule_describe(config->digest.schedule);
        printf("Digest: %s (%s)\n", schedule, g_time_zone_get_identifier(config->digest.timezone));
    }
    print_advice("", advice_on_config(config));
}

static const Column columns[] = {{"job"}, {"expected"}, {"next_slot"}, {"notes"}, {}};

static void fill(Cell *cells, size_t row, Format, const void *context)
{
    const Invocation *invocation = context;
    const Job *job = &invocation->config->jobs[row];
    g_autoptr(GPtrArray) advice = advice_on_job(invocation->config, job, invocation->now);
    g_ptr_array_add(advice, nullptr);
    *cells++ = cell_text(job->name);
    *cells++ = cell_taking(expectation_of(job));
    *cells++ = cell_time(job->schedule ? schedule_next(job->schedule, invocation->now) : NEVER,
                         job->timezone);
    *cells = cell_taking(advice->len > 1 ? g_strjoinv(". ", (char **)advice->pdata) : nullptr);
}

/* Asked as the service's user: root can read a secret that the service cannot. */
static bool files_are_readable(const Config *config)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
    bool all = true;
    for (guint i = 0; i < config->files->len; i++) {
        char *path = config->files->pdata[i];
        if (g_hash_table_add(checked, path) && access(path, R_OK) != 0) {
            cli_complain("the user that runs the ticks cannot read %s: %s", path,
                         g_strerror(errno));
            all = false;
        }
    }
    return all;
}

static bool send_tests(const Config *config, Time now, FILE *out)
{
    g_autofree Delivery *deliveries = alarm_test(config, now);
    bool all = true;
    for (size_t i = 0; i < config->notifier_count; i++) {
        if (deliveries[i].missed_recipient)
            cli_complain("%s reached only some recipients: an address in `to` was refused",
                         config->notifiers[i].name);
        else if (deliveries[i].delivered)
            fprintf(out, "Sent a test message to %s.\n", config->notifiers[i].name);
        else
            cli_complain("%s did not take the test message: %s", config->notifiers[i].name,
                         deliveries[i].error);
        all &= deliveries[i].delivered && !deliveries[i].missed_recipient;
        g_free(deliveries[i].error);
    }
    return all;
}

static bool run(Invocation *invocation, GError **error)
{
    if (!cli_load_config(invocation, error))
        return false;
    const Config *config = invocation->config;
    bool is_text = invocation->format == FORMAT_TEXT;
    if (is_text)
        print_text(config, invocation->now);
    else
        table_print(&(Table){columns, config->job_count, fill, invocation}, invocation->format,
                    stdout);

    cli_complain_of_each(config->troubles);
    if (!files_are_readable(config) || config->troubles->len)
        invocation->status = EXIT_USAGE;
    else if (is_text)
        printf("%s is valid: %zu job%s.\n", config->path, config->job_count,
               plural((gint64)config->job_count));

    if (notify && !send_tests(config, invocation->now, is_text ? stdout : stderr) &&
        !invocation->status)
        invocation->status = EXIT_TROUBLE;
    return true;
}

const Command check_command = {
    .name = "check",
    .usage = "[--notify]",
    .summary = "Validate the config, and say what each job is expected to do",
    .options = options,
    .is_listing = true,
    .run = run,
};
