#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "monitor/cli/cli.h"
#include "monitor/init/findings.h"
#include "monitor/report/listing.h"
#include "monitor/report/overview.h"
#include "monitor/tick/tick.h"

#define PREVIEW_SPAN (30 * DAY)
#define STRIP_WIDTH 60
#define MOST_STRIPS 4  /* lines for one job */
#define MOST_LISTED 15 /* of one job's missed slots */

static char **assignments, *output;

static const GOptionEntry options[] = {
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &assignments, "Fix a setting, rather than guess it",
     "KEY=VALUE"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the config to this new file", "FILE"},
    {0},
};

static void print_counts(const JobView *view, FILE *out)
{
    guint counts[SLOT_STATE_COUNT] = {0};
    for (guint i = 0; i < view->slots->len; i++)
        counts[((Slot *)view->slots->pdata[i])->verdict.state]++;

    g_autoptr(GString) line = g_string_new("\n");
    terminal_append(line, out, COLOUR_BOLD, view->job->name);
    g_string_append(line, view->slots->len ? ":" : ": no runs");
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++) {
        if (!counts[state])
            continue;
        g_string_append(line, "  ");
        terminal_append(line, out, state_colour(state), state_symbol(state));
        g_string_append_printf(line, " %u %s", counts[state], state_names[state]);
    }
    fprintf(out, "%s\n", line->str);
}

static void print_strips(const JobView *view, FILE *out)
{
    const GPtrArray *slots = view->slots;
    for (guint i = slots->len - MIN(slots->len, MOST_STRIPS * STRIP_WIDTH); i < slots->len;
         i += STRIP_WIDTH) {
        GPtrArray line = {slots->pdata + i, MIN(slots->len - i, STRIP_WIDTH)};
        g_autofree char *strip = terminal_strip(out, &line);
        Time first = ((Slot *)line.pdata[0])->time;
        fprintf(out, "  %s  %s\n", time_format(first, view->job->timezone, "%e %b").text, strip);
    }
}

/* Takes the missed slots out of the view. */
static void print_missed(JobView *view, Time now, FILE *out)
{
    unsigned missed = 0;
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++)
        missed |= (unsigned)state_is_missed(state) << state;
    g_autoptr(GArray) listing = listing_new();
    listing_take(listing, view->job, view->slots, missed);
    if (!listing->len)
        return;

    guint older = listing->len - MIN(listing->len, MOST_LISTED);
    g_array_remove_range(listing, 0, older);
    fputc('\n', out);
    listing_print(listing, FORMAT_TEXT, now, out);
    if (older)
        fprintf(out, "and %u earlier slot%s\n", older, plural(older));
}

static bool preview(Invocation *invocation, FILE *out, GError **error)
{
    invocation->store = store_open(NULL, STORE_WRITE, invocation->pretending, error);
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    Time now = invocation->now;
    /* A tick looks for notes of its own beside the config. Nothing can lie beside this one. */
    Config config = *invocation->config;
    config.path = "/dev/null/preview";
    Tick tick = {&config, invocation->store, loop, now, invocation->pretending};
    if (!tick.store || !tick_judge(&tick, error))
        return false;

    g_auto(Overview) overview = {0};
    overview_load(&overview, tick.store, tick.config, NULL, now - PREVIEW_SPAN, NEVER, now);
    fputs("The last 30 days, as noshow would have judged them:\n", out);
    for (guint i = 0; i < overview.jobs->len; i++) {
        JobView *view = overview.jobs->pdata[i];
        print_counts(view, out);
        print_strips(view, out);
        for (guint id = 0; id < view->probe_count; id++)
            if (view->probes[id].error)
                fprintf(out, "  %s cannot be read: %s\n", view->probes[id].probe->name,
                        view->probes[id].error);
        print_missed(view, now, out);
    }
    return store_check(tick.store, error);
}

static bool write_new_file(const char *path, const char *text, GError **error)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return fail_usage(error, "cannot create %s: %s", path, g_strerror(errno));
    bool is_written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && is_written)
        return true;
    fail(error, "cannot write %s: %s", path, g_strerror(errno));
    unlink(path);
    return false;
}

/* Returns the config's text, and gives the invocation the same config with its secrets. */
static char *guess_config(Invocation *invocation, GError **error)
{
    g_auto(Overrides) overrides = {0};
    g_auto(Findings) findings = {0};

    if (!overrides_parse(&overrides, assignments, error) ||
        !findings_gather(&findings, invocation->arguments, &overrides, invocation->now, error))
        return NULL;
    g_autoptr(GPtrArray) drafts = propose(&findings, &overrides, invocation->now, error);
    invocation->config = drafts ? drafts_load(drafts, overrides.top, error) : NULL;
    return invocation->config ? drafts_text(drafts, overrides.top, invocation->now) : NULL;
}

static bool run(Invocation *invocation, GError **error)
{
    if (output && g_file_test(output, G_FILE_TEST_EXISTS))
        return fail_usage(error, "%s exists, and init overwrites nothing", output);
    Progress *progress = progress_start("reading");
    g_autofree char *text = guess_config(invocation, error);
    progress_stop(progress);
    if (!text) {
        (*error)->code = ERROR_USAGE; /* a source that cannot be read was wrongly given */
        return false;
    }

    if (!output) {
        fputs(text, stdout);
        fflush(stdout);
        fputc('\n', stderr);
        return preview(invocation, stderr, error);
    }
    if (!write_new_file(output, text, error) || !preview(invocation, stdout, error))
        return false;
    printf("\nWrote %s. Read its comments, add a notifier, and try: noshow -c %s check --notify\n",
           output, output);
    return true;
}

const Command init_command = {
    .name = "init",
    .usage = "SOURCE... [--set KEY=VALUE]... [--output FILE]",
    .summary = "Write a config from an agent's history, and show what it would have said",
    .options = options,
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .run = run,
};
