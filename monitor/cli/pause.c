/* `pause`, and `resume`, which undoes it. */
#include "monitor/cli/cli.h"
#include "monitor/cli/moment.h"
#include "monitor/store/jobs.h"

static char *length, *from, *until;

static const GOptionEntry options[] = {
    {"for", 0, 0, G_OPTION_ARG_FILENAME, &length, "How long, such as 2h", "DURATION"},
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &from, "When it begins (default now)", "WHEN"},
    {"until", 0, 0, G_OPTION_ARG_FILENAME, &until, "When it ends; a date means its beginning",
     "WHEN"},
    ALL_OPTION,
    {},
};

static bool span_of_pause(const Job *job, Time now, Span *pause, GError **error)
{
    Span first, last = {};
    Seconds duration = 0;
    if (!moment_parse("--from", from ? from : "now", job->timezone, now, LOOK_AHEAD, &first, error))
        return false;
    if (length ? !duration_parse(length, &duration, error)
               : !moment_parse("--until", until, job->timezone, MAX(now, first.from), LOOK_AHEAD,
                               &last, error))
        return false;
    *pause = (Span){first.from, length ? first.from + duration : last.from};
    return pause->from < pause->until ||
           fail_usage(error, "the pause would end at %s, which is not after its beginning",
                      time_local(pause->until, job->timezone).text);
}

static bool pause_job(const Invocation *invocation, const Job *job, GString *report, GError **error)
{
    Span pause;
    if (!span_of_pause(job, invocation->now, &pause, error))
        return false;
    store_add_pause(invocation->store, job->name, pause);
    /* Members that are yet to come take it from their fleet. */
    if (cli_names_whole_fleet(invocation, job))
        store_add_pause(invocation->store, job->fleet->name, pause);
    g_string_append_printf(report, "%s is paused from %s until %s.\n", job->name,
                           time_local(pause.from, job->timezone).text,
                           time_local(pause.until, job->timezone).text);
    return true;
}

static bool resume_job(const Invocation *invocation, const Job *job, GString *report, GError **)
{
    /* Once only, or the pauses that are booked ahead would go too. */
    if (cli_names_whole_fleet(invocation, job) &&
        job == job_list_first_member(&invocation->jobs, job->fleet))
        store_end_pause(invocation->store, job->fleet->name, invocation->now);
    Time beginning = store_end_pause(invocation->store, job->name, invocation->now);
    g_string_append_printf(report, "%s %s.\n", job->name,
                           beginning == NEVER            ? "was not paused"
                           : beginning > invocation->now ? "will not be paused after all"
                                                         : "is watched again");
    return true;
}

static bool pause_jobs(Invocation *invocation, GError **error)
{
    if (!length == !until)
        return fail_usage(error, "a pause must end by itself: give either --for or --until");
    return cli_change_jobs(invocation, pause_job, error);
}

static bool resume_jobs(Invocation *invocation, GError **error)
{
    return cli_change_jobs(invocation, resume_job, error);
}

const Command pause_command = {
    .name = "pause",
    .usage = "JOB... | --all  [--from WHEN] --for DURATION | --until WHEN",
    .summary = "Excuse a job's slots and hold back its alerts for a while",
    .options = options,
    .most_arguments = ANY_NUMBER,
    .run = pause_jobs,
};

const Command resume_command = {
    .name = "resume",
    .usage = "JOB... | --all",
    .options = (const GOptionEntry[]){ALL_OPTION, {}},
    .summary = "End a job's pause, or cancel those booked ahead",
    .most_arguments = ANY_NUMBER,
    .run = resume_jobs,
};
