#include "monitor/report/advice.h"

#include "monitor/alerts/post.h"

constexpr int SLOTS_TRIED = 2000;

static void advise(GPtrArray *advice, bool applies, const char *sentence)
{
    if (applies)
        g_ptr_array_add(advice, g_strdup(sentence));
}

static void advise_on_probes(GPtrArray *advice, const Job *job)
{
    bool any_required = false;
    for (guint i = 0; i < job->probe_count; i++)
        any_required |= !job->probes[i]->optional;
    bool expects_runs = job->schedule || job->max_silence != NEVER;
    advise(advice, !expects_runs,
           "with no schedule and no max_silence, a run that never starts goes unnoticed");
    advise(advice, expects_runs && !any_required,
           "every probe is optional, so no run can ever be proven missing");
    if (job->probe_count == 1 && job->probes[0]->kind->advise)
        job->probes[0]->kind->advise(job->probes[0], expects_runs, advice);
}

static bool maintenance_covers_all(const Job *job, Time now)
{
    Time slot = now;
    for (int i = 0; i < SLOTS_TRIED && (slot = schedule_next(job->schedule, slot)) < NEVER; i++)
        if (!maintenance_end(job, slot))
            return false;
    return true;
}

GPtrArray *advice_on_job(const Config *config, const Job *job, Time now)
{
    GPtrArray *advice = g_ptr_array_new_with_free_func(g_free);
    advise_on_probes(advice, job);
    advise(advice, job->schedule && job->maintenance && maintenance_covers_all(job, now),
           "every slot lies in a maintenance window, so no run can ever be missing");
    advise(advice, job->blind_after == NEVER,
           "with blind_after off, a source that cannot be read hides every failure");

    g_autoptr(GString) unheard = g_string_new(nullptr);
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        bool is_heard = kind == KIND_WATCHER;
        for (size_t i = 0; i < config->notifier_count; i++)
            is_heard |= post_routes_to(job, kind, &config->notifiers[i]);
        if (!is_heard)
            g_string_append_printf(unheard, "%s%s",
                                   unheard->len ? ", " : "no notifier takes its incidents of kind ",
                                   kind_names[kind]);
    }
    advise(advice, unheard->len, unheard->str);
    return advice;
}

GPtrArray *advice_on_config(const Config *config)
{
    GPtrArray *advice = g_ptr_array_new_with_free_func(g_free);
    advise(
        advice, config->notifiers == &stdout_notifier,
        "there are no notifiers, so alerts go to standard output, which under systemd only the journal sees");
    advise(advice,
           !config->ping_url && !config->ping_trouble && !config->heartbeat_file &&
               !config->digest.schedule,
           "nothing watches noshow itself; set ping_url, heartbeat_file or digest");
    return advice;
}
