/* `slots`, and `missed`, which is the same listing with fewer states. */
#include "base/spelling.h"
#include "base/text.h"
#include "monitor/cli/cli.h"
#include "monitor/cli/moment.h"
#include "monitor/history/current.h"
#include "monitor/report/listing.h"
#include "monitor/report/overview.h"
#include "monitor/store/lock.h"

static char *since, *until, **states;

static const GOptionEntry options[] = {
    {"since", 0, 0, G_OPTION_ARG_FILENAME, &since,
     "From a time, a date, yesterday or 7d ago (default 30d)", "WHEN"},
    {"until", 0, 0, G_OPTION_ARG_FILENAME, &until, "Up to and including then (default now)",
     "WHEN"},
    {"state", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &states, "Only these states, with commas between",
     "STATE"},
    {0},
};

/* Why an empty listing may not be good news. */
typedef struct {
    Time last_tick;
    guint unreadable; /* jobs with a probe that is failing */
} Doubts;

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

static bool collect(const Invocation *invocation, const Job *job, unsigned wanted, GArray *listing,
                    Doubts *doubts, GError **error)
{
    Time now = invocation->now;
    Span first, last;
    if (!moment_parse("--since", since ? since : "30d", job->timezone, now, LOOK_BACK, &first,
                      error) ||
        !moment_parse("--until", until ? until : "now", job->timezone, now, LOOK_BACK, &last,
                      error))
        return false;

    g_auto(Window) window = {0};
    current_load(&window, invocation->store, job, now);
    doubts->last_tick = MAX(doubts->last_tick, window.record.judged);
    bool is_unreadable = false;
    for (guint id = 0; id < window.probe_count; id++)
        is_unreadable |= window.probes[id].probe && window.probes[id].error;
    doubts->unreadable += is_unreadable;
    g_autoptr(GPtrArray) slots =
        current_slots(&window, invocation->store, (Span){first.from, MIN(last.until, now)}, NEVER);
    listing_take(listing, job, slots, wanted);
    return true;
}

static void voice_doubts(const Doubts *doubts, const Invocation *invocation)
{
    Time now = invocation->now;
    if (!doubts->last_tick)
        cli_complain("no tick has run yet, so nothing is known; start with: noshow run");
    else if (doubts->last_tick < now - STALE_AFTER)
        cli_complain("the last tick was %s, so nothing since then is known",
                     time_ago(doubts->last_tick, now).text);
    if (doubts->unreadable && invocation->format == FORMAT_TEXT)
        cli_complain("the evidence of %u job%s cannot be read; see noshow status",
                     doubts->unreadable, plural(doubts->unreadable));
}

static bool list(Invocation *invocation, unsigned wanted, const char *if_none, GError **error)
{
    if ((states && !parse_states(&wanted, error)) || !cli_open(invocation, STORE_READ, error))
        return false;
    g_autoptr(GPtrArray) jobs = cli_jobs(invocation, error);
    if (!jobs)
        return false;

    g_autoptr(GArray) listing = listing_new();
    Doubts doubts = {lock_last_tick(invocation->config->database)};
    for (guint i = 0; i < jobs->len; i++)
        if (!collect(invocation, jobs->pdata[i], wanted, listing, &doubts, error))
            return false;
    if (!store_commit(invocation->store, error))
        return false;

    listing_print(listing, invocation->format, invocation->now, stdout);
    if (!listing->len && doubts.last_tick && invocation->format == FORMAT_TEXT)
        puts(if_none);
    voice_doubts(&doubts, invocation);
    return true;
}

static bool list_all(Invocation *invocation, GError **error)
{
    return list(invocation, G_MAXUINT, "No such slots in that time.", error);
}

static bool list_missed(Invocation *invocation, GError **error)
{
    unsigned wanted = 0;
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++)
        wanted |= (unsigned)state_is_missed(state) << state;
    return list(invocation, wanted, "No slot was missed in that time.", error);
}

const Command slots_command = {
    .name = "slots",
    .usage = "[JOB...]",
    .summary = "List every slot up to now",
    .options = options,
    .is_listing = true,
    .most_arguments = ANY_NUMBER,
    .run = list_all,
};

const Command missed_command = {
    .name = "missed",
    .usage = "[JOB...]",
    .summary = "List the slots that were missed, late, or went wrong",
    .options = options,
    .is_listing = true,
    .most_arguments = ANY_NUMBER,
    .run = list_missed,
};
