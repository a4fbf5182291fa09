#include "monitor/store/runs.h"
#include "monitor/cli/selection.h"

typedef struct {
    const Job *job;
    RunRecord run;
} ListedRun;

static void listed_clear(ListedRun *listed)
{
    g_free(listed->run.link);
}

static void collect(const Selection *selection, const Window *window, Span span, void *listing)
{
    g_autoptr(GArray) runs =
        store_runs(selection->invocation->store, window->record.id, span, NEVER);
    for (guint i = 0; i < runs->len; i++) {
        RunRecord *run = &g_array_index(runs, RunRecord, i);
        if (!(selection->states & 1U << run->state))
            continue;
        ListedRun listed = {window->job, *run};
        run->link = nullptr;
        g_array_append_val(listing, listed);
    }
}

static int oldest_first(const void *left, const void *right)
{
    return COMPARE(((const ListedRun *)left)->run.first_seen,
                   ((const ListedRun *)right)->run.first_seen);
}

static const Column columns[] = {
    {"job", "JOB"},
    {"slot"},
    {"first_seen", "BEGAN"},
    {"start"},
    {"end"},
    {"outcome"},
    {"state", "STATE"},
    {"unusual", ""},
    {"duration", "TOOK"},
    {"retries", "RETRIES"},
    {"cost", "COST"},
    {"tokens", "TOKENS"},
    {"link", "LINK"},
    {},
};

static void fill(Cell *cells, size_t row, Format format, const void *listing)
{
    const ListedRun *listed = &g_array_index((GArray *)listing, ListedRun, row);
    const RunRecord *run = &listed->run;
    const Usage *usage = &run->usage;
    GTimeZone *zone = listed->job->timezone;
    bool is_text = format == FORMAT_TEXT, is_unusual = run->likeness == LIKENESS_UNUSUAL;
    *cells++ = cell_text(listed->job->name);
    *cells++ = cell_time(run->slot, zone);
    *cells++ = cell_time(run->first_seen, zone);
    *cells++ = cell_time(run->start, zone);
    *cells++ = cell_time(run->end, zone);
    *cells++ = cell_text(outcome_name(run->outcome));
    *cells++ = cell_state(run->state);
    *cells++ = is_text ? cell_text(is_unusual ? "unusual" : nullptr) : cell_flag(is_unusual);
    *cells++ = cell_duration(usage->duration, format);
    *cells++ = is_text && !run->retries ? (Cell){} : cell_number(run->retries);
    *cells++ = cell_cost(usage->cost, format);
    *cells++ = usage->tokens ? cell_number(usage->tokens) : (Cell){};
    *cells = cell_text(run->link);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GArray) listing = g_array_new(FALSE, FALSE, sizeof(ListedRun));
    g_array_set_clear_func(listing, (GDestroyNotify)listed_clear);
    Selection selection = {invocation, G_MAXUINT};
    if (!selection_collect(&selection, collect, listing, error))
        return false;
    g_array_sort(listing, oldest_first);
    table_print(&(Table){columns, listing->len, fill, listing}, invocation->format, stdout);

    selection_conclude(&selection, listing->len ? nullptr : "No such runs in that time.");
    return true;
}

const Command runs_command = {
    .name = "runs",
    .usage = "[JOB...]",
    .summary = "List every run, with its outcome, duration and cost",
    .options = selection_options,
    .is_listing = true,
    .most_arguments = ANY_NUMBER,
    .run = run,
};
