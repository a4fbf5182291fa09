#include "monitor/cli/selection.h"

#include "base/spelling.h"
#include "base/text.h"
#include "monitor/cli/moment.h"
#include "monitor/history/current.h"
#include "monitor/report/overview.h"
#include "monitor/store/lock.h"

static char *since, *until, **states;

const GOptionEntry selection_options[] = {
    {"since", 0, 0, G_OPTION_ARG_FILENAME, &since,
     "From a time, a date, yesterday or 7d ago (default 30d)", "WHEN"},
    {"until", 0, 0, G_OPTION_ARG_FILENAME, &until, "Up to and including then (default now)",
     "WHEN"},
    {"state", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &states, "Only these states, with commas between",
     "STATE"},
    {},
};

static bool parse_states(unsigned *wanted, GError **error)
{
    g_autofree char *joined = g_strjoinv(",", states);
    g_auto(GStrv) names = g_strsplit(joined, ",", -1);
    *wanted = 0;
    for (char **name = names; *name; name++) {
        Spelling spelling = {.typed = g_strstrip(*name)};
        SlotState state = 0;
        for (; state_names[state] && g_ascii_strcasecmp(state_names[state], *name) != 0; state++)
            spelling_consider(&spelling, state_names[state]);
        if (!state_names[state])
            return spelling_fail(&spelling, "state", error);
        *wanted |= 1U << state;
    }
    return true;
}

static bool collect_job(Selection *selection, const Job *job, Collector collect, void *listing,
                        GError **error)
{
    Time now = selection->invocation->now;
    Span first, last;
    if (!moment_parse("--since", since ? since : "30d", job->timezone, now, LOOK_BACK, &first,
                      error) ||
        !moment_parse("--until", until ? until : "now", job->timezone, now, LOOK_BACK, &last,
                      error))
        return false;

    g_auto(Window) window = {};
    current_load(&window, selection->invocation->store, job, now);
    selection->last_tick = MAX(selection->last_tick, window.record.judged);
    bool is_unreadable = false;
    for (guint id = 0; id < window.probe_count; id++)
        is_unreadable |= window.probes[id].probe && window.probes[id].error;
    selection->unreadable += is_unreadable;
    collect(selection, &window, (Span){first.from, MIN(last.until, now)}, listing);
    return true;
}

bool selection_collect(Selection *selection, Collector collect, void *listing, GError **error)
{
    Invocation *invocation = selection->invocation;
    if ((states && !parse_states(&selection->states, error)) ||
        !cli_open(invocation, STORE_READ, error))
        return false;
    selection->last_tick = lock_last_tick(invocation->config->database);
    g_autoptr(GPtrArray) jobs = cli_jobs(invocation, error);
    for (guint i = 0; jobs && i < jobs->len; i++)
        if (!collect_job(selection, jobs->pdata[i], collect, listing, error))
            return false;
    return jobs && store_commit(invocation->store, error);
}

void selection_conclude(const Selection *selection, const char *if_empty)
{
    Time now = selection->invocation->now;
    bool is_text = selection->invocation->format == FORMAT_TEXT;
    if (if_empty && selection->last_tick && is_text)
        puts(if_empty);
    if (!selection->last_tick)
        cli_complain("no tick has run yet, so nothing is known; start with: noshow run");
    else if (selection->last_tick < now - STALE_AFTER)
        cli_complain("the last tick was %s, so nothing since then is known",
                     time_ago(selection->last_tick, now).text);
    if (selection->unreadable && is_text)
        cli_complain("the evidence of %u job%s cannot be read; see noshow status",
                     selection->unreadable, plural(selection->unreadable));
}
