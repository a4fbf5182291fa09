#include "base/spelling.h"
#include "monitor/cli/cli.h"
#include "monitor/cli/moment.h"
#include "probes/read_batch.h"

static char **assignments, *since;

static const GOptionEntry options[] = {
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &assignments,
     "A setting of the probe, as in the config", "KEY=VALUE"},
    {"since", 0, 0, G_OPTION_ARG_FILENAME, &since, "Read no further back than then", "WHEN"},
    {},
};

typedef struct {
    GPtrArray *sightings;
    GTimeZone *zone;
    Time now;
} Context;

static const Column columns[] = {
    {"time", "TIME"},
    {"start", "START"},
    {"outcome", "OUTCOME"},
    {"retries", "RETRIES"},
    {"member", "MEMBER"},
    {"duration", "TOOK"},
    {"cost", "COST"},
    {nullptr, "FILE"},
    {nullptr, "NOTE"},
    {"text", "TEXT"},
    {},
};

static Cell exact_time(Time time, GTimeZone *zone, Format format)
{
    return time && format == FORMAT_TEXT
               ? cell_text(time_format(time, zone, "%Y-%m-%d %H:%M:%S %Z").text)
               : cell_time(time, zone);
}

static const char *note_on(const Sighting *sighting, Time now)
{
    Time moment = sighting_moment(sighting);
    if (moment > now + CLOCK_TOLERANCE)
        return "in the future: would not count";
    return moment > sighting->time ? "counts at its start" : nullptr;
}

static void fill(Cell *cells, size_t row, Format format, const void *data)
{
    const Context *context = data;
    const Sighting *sighting = context->sightings->pdata[row];
    bool is_new_start = format != FORMAT_TEXT || sighting->start != sighting->time;
    *cells++ = sighting->day_end ? cell_text(time_date(sighting->time, context->zone).text)
                                 : exact_time(sighting->time, context->zone, format);
    *cells++ = exact_time(is_new_start && !sighting->day_end ? sighting->start : TIME_NONE,
                          context->zone, format);
    *cells++ = cell_text(outcome_name(sighting->outcome));
    *cells++ = sighting->retries == RETRIES_UNSTATED ? (Cell){} : cell_number(sighting->retries);
    *cells++ = cell_text(sighting->member);
    *cells++ = cell_duration(sighting->usage.duration, format);
    *cells++ = cell_cost(sighting->usage.cost, format);
    *cells++ = cell_text(sighting->file);
    *cells++ = cell_text(note_on(sighting, context->now));
    *cells = cell_text(sighting->text);
}

static void print_reading(const Invocation *invocation, const Probe *probe, const Reading *reading,
                          Time from)
{
    g_autoptr(GPtrArray) sightings = g_ptr_array_new();
    for (guint i = 0; i < reading->sightings->len; i++) {
        Sighting *sighting = &g_array_index(reading->sightings, Sighting, i);
        if (!(sighting->flags & SIGHTING_HINTS) && sighting_moment(sighting) >= from)
            g_ptr_array_add(sightings, sighting);
    }

    Context context = {sightings, probe->timezone, invocation->now};
    table_print(&(Table){columns, sightings->len, fill, &context, "sightings"}, invocation->format,
                stdout);
    if (!sightings->len && invocation->format == FORMAT_TEXT)
        puts("It can be read, and shows no run.");
    if (reading->cause)
        cli_complain("%s", reading->cause);
    if (reading->warning)
        cli_complain("%s", reading->warning);
}

static bool find_kind(const char *name, ProbeKindId *id, GError **error)
{
    Spelling spelling = {.typed = name};
    for (*id = 0; *id < PROBE_KIND_COUNT; ++*id) {
        if (g_str_equal(probe_kinds[*id]->name, name))
            return true;
        spelling_consider(&spelling, probe_kinds[*id]->name);
    }
    return spelling_fail(&spelling, "kind of probe", error);
}

static bool run(Invocation *invocation, GError **error)
{
    ProbeKindId id;
    if (!find_kind(invocation->arguments[0], &id, error) ||
        !(invocation->config = config_for_probe(id, invocation->arguments[1], assignments, error)))
        return false;
    const Job *job = invocation->config->jobs;
    const Probe *probe = job->probes[job->probe_count - 1];
    Span first = {TIME_NONE};
    if (since &&
        !moment_parse("--since", since, probe->timezone, invocation->now, LOOK_BACK, &first, error))
        return false;

    g_auto(Reading) reading;
    reading_init(&reading);
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_autoptr(ReadBatch) batch = read_batch_new(loop, invocation->now, !invocation->pretending);
    read_batch_add(batch, probe, nullptr, first.from, &reading);
    Progress *progress = progress_start("reading");
    read_batch_run(batch);
    progress_stop(progress);

    if (reading.error)
        return fail_usage(error, "%s", reading.error->message);
    print_reading(invocation, probe, &reading, first.from);
    return true;
}

const Command read_command = {
    .name = "read",
    .usage = "git|log|state|transcript|workflow SOURCE [--set KEY=VALUE]...",
    .summary = "Show what a probe makes of a file, URL or repository",
    .options = options,
    .is_listing = true,
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run,
};
