#include "monitor/alerts/causes.h"
#include "monitor/cli/cli.h"
#include "monitor/cli/moment.h"
#include "monitor/history/assessment.h"
#include "monitor/history/current.h"
#include "monitor/judge/reason.h"
#include "monitor/report/overview.h"
#include "monitor/report/slot_events.h"

/* Enough to get past the slots that are still pending, or the runs of one second. */
constexpr int CANDIDATES = 200;

typedef struct {
    const Job *job;
    const Slot *slot;
    GArray *events;
    GPtrArray *coverage, *causes;
    char *reason;
} Explanation;

/* The row that holds a time, the worst of a date, or else the newest that is due. */
static const Slot *choose(const GPtrArray *rows, Span when, bool was_asked)
{
    const Slot *chosen = nullptr;
    for (guint i = 0; i < rows->len; i++) {
        const Slot *row = rows->pdata[i];
        if (row->opens > when.until || (!was_asked && chosen && row->verdict.state == SLOT_PENDING))
            continue;
        bool is_rival = chosen && (chosen->time == row->time ||
                                   (when.from < when.until && chosen->time >= when.from));
        if (!is_rival || row->verdict.state >= chosen->verdict.state)
            chosen = row;
    }
    return chosen;
}

static const Slot *find_row(const Invocation *invocation, Window *window, GError **error)
{
    const Job *job = window->job;
    const char *asked = invocation->arguments[1];
    Span when;
    if (!moment_parse("the slot", asked ? asked : "now", job->timezone, invocation->now, LOOK_BACK,
                      &when, error))
        return nullptr;

    g_autoptr(GPtrArray) rows = current_slots(
        window, invocation->store, (Span){TIME_NONE, when.until + job->early}, CANDIDATES);
    const Slot *chosen = choose(rows, when, asked);
    if (chosen) {
        assessment_add_context(invocation->store, window, chosen->time);
        for (guint i = 0; i < window->slots->len; i++) {
            const Slot *slot = window->slots->pdata[i];
            if (slot->time == chosen->time && slot->ordinal == chosen->ordinal)
                return slot;
        }
    }
    if (store_check(invocation->store, error))
        fail_usage(error, "%s has no slot %s; see noshow status", job->name,
                   asked ? "at that time" : "yet");
    return nullptr;
}

static const Column columns[] = {
    {"time", "TIME"}, {"probe", "PROBE"}, {"what", "WHAT"}, {"text", ""}, {}};

static void fill(Cell *cells, size_t row, Format format, const void *context)
{
    const Explanation *explanation = context;
    const SlotEvent *event = &g_array_index(explanation->events, SlotEvent, row);
    GTimeZone *zone = explanation->job->timezone;
    if (event->date_only)
        *cells++ = cell_text(time_date(event->time, zone).text);
    else
        *cells++ = format == FORMAT_TEXT
                       ? cell_text(time_format(event->time, zone, "%a %-d %b %H:%M:%S").text)
                       : cell_time(event->time, zone);
    *cells++ = cell_text(event->source);
    *cells = cell_text(event->what);
    (cells++)->colour = event->source ? COLOUR_NONE : COLOUR_BOLD;
    *cells = cell_text(event->text);
}

static void print_text(const Explanation *explanation, const Table *table, Time now)
{
    const Slot *slot = explanation->slot;
    g_autoptr(GString) heading = g_string_new(nullptr);
    g_string_printf(heading, "%s, %s (%s): ", explanation->job->name,
                    time_local(slot->time, explanation->job->timezone).text,
                    time_ago(slot->time, now).text);
    terminal_append(heading, stdout, state_colour(slot->verdict.state),
                    state_names[slot->verdict.state]);
    printf("%s\nWhy: %s\n", heading->str, explanation->reason);
    for (guint i = 0; i < explanation->causes->len; i++)
        printf("%s: %s\n", i ? "Also" : "Likely cause", (char *)explanation->causes->pdata[i]);
    putchar('\n');
    table_print(table, FORMAT_TEXT, stdout);
    putchar('\n');
    for (guint i = 0; i < explanation->coverage->len; i++)
        puts(explanation->coverage->pdata[i]);
}

static void print_json(const Explanation *explanation, const Table *table)
{
    const Slot *slot = explanation->slot;
    json_print(json_pack("{s:s, s:o, s:o, s:s, s:o, s:i, s:s, s:o, s:o, s:o}", "job",
                         explanation->job->name, "slot", json_time(slot->time), "deadline",
                         json_time(slot->deadline), "state", state_names[slot->verdict.state],
                         "first_seen", json_time(slot->verdict.first_seen), "retries",
                         slot->verdict.retries, "reason", explanation->reason, "causes",
                         json_texts(explanation->causes), "evidence", table_json(table), "coverage",
                         json_texts(explanation->coverage)));
}

/* A fleet stands for the member that is worst off. */
static const Job *find_job(const Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    if (!job_list_select(&invocation->jobs, invocation->arguments[0], jobs, error))
        return nullptr;
    if (jobs->len == 1)
        return jobs->pdata[0];
    g_auto(Overview) overview = {};
    overview_load(&overview, invocation->store, invocation->config, jobs, TIME_NONE, 2,
                  invocation->now);
    return ((JobView *)overview.jobs->pdata[0])->job;
}

static bool run(Invocation *invocation, GError **error)
{
    const Job *job =
        cli_open(invocation, STORE_READ, error) ? find_job(invocation, error) : nullptr;
    if (!job)
        return false;
    Time now = invocation->now;
    g_auto(Window) window = {};
    current_load(&window, invocation->store, job, now);
    const Slot *slot = find_row(invocation, &window, error);
    if (!slot || !store_commit(invocation->store, error))
        return false;

    g_autoptr(GArray) events = slot_events(&window, slot, now);
    g_autoptr(GPtrArray) coverage = slot_coverage(&window, slot, now),
                         causes = causes_of(&window, slot, now);
    g_autofree char *reason = slot_reason(job, slot);
    Explanation explanation = {job, slot, events, coverage, causes, reason};
    Table table = {columns, events->len, fill, &explanation};

    if (invocation->format == FORMAT_JSON)
        print_json(&explanation, &table);
    else if (invocation->format == FORMAT_CSV)
        table_print(&table, FORMAT_CSV, stdout);
    else
        print_text(&explanation, &table, now);
    return true;
}

const Command explain_command = {
    .name = "explain",
    .usage = "JOB [SLOT]",
    .summary = "Show one slot's evidence, and the rule that decided it",
    .is_listing = true,
    .least_arguments = 1,
    .most_arguments = 2,
    .run = run,
};
