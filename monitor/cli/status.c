#include <string.h>

#include "base/text.h"

#include "monitor/alerts/wording.h"
#include "monitor/cli/cli.h"
#include "monitor/report/overview.h"

constexpr int STRIP_LENGTH = 24;

static const Column columns[] = {
    {"job", "JOB"},
    {"state", "STATE"},
    {nullptr, "RECENT SLOTS"},
    {"slot", "NEWEST"},
    {nullptr, ""},
    {"next_slot", "NEXT"},
    {nullptr, ""},
    {"open_incidents"},
    {"paused_until"},
    {"fleet"},
    {},
};

static void fill(Cell *cells, size_t row, Format format, const void *context)
{
    const Overview *overview = context;
    const JobView *view = overview->jobs->pdata[row];
    const Slot *newest = view->newest;
    GTimeZone *zone = view->job->timezone;
    *cells++ = cell_text(view->job->name);
    *cells++ = newest ? cell_state(newest->verdict.state)
                      : cell_text(format == FORMAT_TEXT
                                      ? view->job->is_fleet ? "no members yet" : "no runs yet"
                                      : nullptr);
    *cells++ = cell_taking(terminal_strip(stdout, view->slots));
    *cells++ = cell_time(newest ? newest->time : TIME_NONE, zone);
    *cells++ = cell_text(newest ? time_ago(newest->time, overview->now).text : nullptr);
    *cells++ = cell_time(view->next_slot, zone);
    *cells++ = cell_text(view->next_slot < NEVER ? time_ago(view->next_slot, overview->now).text
                                                 : nullptr);
    *cells++ = cell_number(view->incidents->len);
    *cells++ = cell_time(view->is_paused ? view->pause.until : TIME_NONE, zone);
    *cells = cell_text(view->job->fleet ? view->job->fleet->name : nullptr);
}

static char *headline_of(const Job *job, const Incident *incident)
{
    return job ? wording_headline(job, incident) : g_strdup(incident->summary);
}

[[gnu::format(printf, 3, 4)]]
static void print_line(Colour colour, const char *mark, const char *format, ...);
static void print_line(Colour colour, const char *mark, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    terminal_append(line, stdout, colour, mark);
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(line, format, args);
    va_end(args);
    puts(line->str);
}

static void print_incidents(const Job *job, const GPtrArray *incidents, Time now)
{
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = incidents->pdata[i];
        g_autofree char *headline = headline_of(job, incident);
        print_line(incident->kind == KIND_STOPPED ? COLOUR_BLUE : COLOUR_RED, "! ",
                   "%s (opened %s%s)", headline, time_ago(incident->opened, now).text,
                   incident_status(incident));
        if (!job && incident->details)
            printf("  %.*s\n", (int)strcspn(incident->details, "\n"), incident->details);
    }
}

static void print_notes(const JobView *view, Time now)
{
    const Job *job = view->job;
    print_incidents(job, view->incidents, now);
    for (guint id = 0; id < view->probe_count; id++) {
        const ProbeRecord *probe = &view->probes[id];
        if (probe->error || probe->warning)
            print_line(COLOUR_YELLOW, "? ", "%s: %s %s: %s", job->name, probe->probe->name,
                       probe_status(probe), probe->error ? probe->error : probe->warning);
        if (probe->cause)
            print_line(COLOUR_YELLOW, "? ", "%s: %s", job->name, probe->cause);
    }
    if (view->pause.until)
        print_line(COLOUR_FAINT, "- ", "%s: %s%s until %s", job->name,
                   view->is_paused ? "paused" : "to be paused from ",
                   view->is_paused ? "" : time_local(view->pause.from, job->timezone).text,
                   time_local(view->pause.until, job->timezone).text);
}

static void print_legend(const Overview *overview)
{
    unsigned shown = 0;
    for (guint i = 0; i < overview->jobs->len; i++) {
        const GPtrArray *slots = ((JobView *)overview->jobs->pdata[i])->slots;
        for (guint j = 0; j < slots->len; j++)
            shown |= 1U << ((Slot *)slots->pdata[j])->verdict.state;
    }
    g_autoptr(GString) legend = g_string_new(nullptr);
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++) {
        if (!(shown & 1U << state))
            continue;
        terminal_append(legend, stdout, state_colour(state), state_symbol(state));
        g_string_append_printf(legend, " %s  ", state_names[state]);
    }
    printf("%s%s\n", g_strchomp(legend->str), shown ? "\n" : "");
}

static void print_text(const Overview *overview, const Table *table)
{
    Time now = overview->now;
    if (overview->config->notifiers == &stdout_notifier)
        print_line(COLOUR_YELLOW, "? ", "Alerts reach nobody: the config has no notifiers");
    table_print(table, FORMAT_TEXT, stdout);
    print_legend(overview);
    print_incidents(nullptr, overview->incidents, now);
    for (guint i = 0; i < overview->jobs->len; i++)
        print_notes(overview->jobs->pdata[i], now);
    if (overview->waiting)
        print_line(COLOUR_RED, "! ",
                   "%u alert%s not yet delivered, the oldest from %s; see noshow check --notify",
                   overview->waiting, plural(overview->waiting),
                   time_ago(overview->waiting_since, now).text);

    if (!overview->last_tick)
        print_line(COLOUR_RED, "! ", "No tick has run yet; start with: noshow run");
    else if (overview->is_stale)
        print_line(
            COLOUR_RED, "! ",
            "The last tick was %s, so nothing is being watched; see systemctl status noshow.timer",
            time_ago(overview->last_tick, now).text);
    else
        printf("Last tick: %s\n", time_ago(overview->last_tick, now).text);
    printf("Config: %s\nDatabase: %s\n", overview->config->path, overview->config->database);
}

static json_t *incidents_json(const Job *job, const GPtrArray *incidents)
{
    json_t *list = json_array();
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = incidents->pdata[i];
        g_autofree char *headline = headline_of(job, incident);
        json_array_append_new(list, json_pack("{s:s?, s:s, s:o, s:o, s:b, s:s?}", "id",
                                              incident->uid, "kind", kind_names[incident->kind],
                                              "slot", json_time(incident->slot), "opened",
                                              json_time(incident->opened), "acknowledged",
                                              incident->acked, "summary", headline));
    }
    return list;
}

static void add_details(json_t *object, const JobView *view)
{
    json_t *recent = json_array(), *probes = json_object();
    for (guint i = 0; i < view->slots->len; i++)
        json_array_append_new(
            recent, json_string(state_names[((Slot *)view->slots->pdata[i])->verdict.state]));
    for (guint id = 0; id < view->probe_count; id++) {
        const ProbeRecord *probe = &view->probes[id];
        json_object_set_new(probes, probe->probe->name,
                            json_pack("{s:o, s:s?, s:s?}", "last_read", json_time(probe->read_at),
                                      "error", probe->error, "warning", probe->warning));
    }
    json_object_set_new(object, "recent", recent);
    json_object_set_new(object, "incidents", incidents_json(view->job, view->incidents));
    json_object_set_new(object, "probes", probes);
}

static void print_json(const Overview *overview, const Table *table)
{
    json_t *jobs = table_json(table);
    for (guint i = 0; i < overview->jobs->len; i++)
        add_details(json_array_get(jobs, i), overview->jobs->pdata[i]);
    g_autofree char *config = g_utf8_make_valid(overview->config->path, -1);
    g_autofree char *database = g_utf8_make_valid(overview->config->database, -1);
    json_print(json_pack("{s:o, s:b, s:s, s:s, s:i, s:o, s:o}", "last_tick",
                         json_time(overview->last_tick), "stale", overview->is_stale, "config",
                         config, "database", database, "undelivered", (int)overview->waiting,
                         "incidents", incidents_json(nullptr, overview->incidents), "jobs", jobs));
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        cli_open(invocation, STORE_READ, error) ? cli_jobs(invocation, error) : nullptr;
    if (!jobs)
        return false;
    g_auto(Overview) overview = {};
    overview_load(&overview, invocation->store, invocation->config, jobs, TIME_NONE, STRIP_LENGTH,
                  invocation->now);
    if (!store_commit(invocation->store, error))
        return false;

    Table table = {columns, overview.jobs->len, fill, &overview};
    if (invocation->format == FORMAT_CSV)
        table_print(&table, FORMAT_CSV, stdout);
    else
        (invocation->format == FORMAT_JSON ? print_json : print_text)(&overview, &table);
    invocation->status = overview_is_calm(&overview) ? EXIT_FINE : EXIT_INCIDENT;
    return true;
}

const Command status_command = {
    .name = "status",
    .usage = "[JOB...]",
    .summary = "Show how each job stands, worst first",
    .is_listing = true,
    .most_arguments = ANY_NUMBER,
    .run = run,
};
