/* Makes jobs of what was found: whose commits, which files, and when. */
#include "monitor/init/findings.h"

#include <string.h>

#include "base/text.h"
#include "base/zone.h"
#include "monitor/init/groups.h"
#include "monitor/init/naming.h"
#include "monitor/init/timing.h"
#include "monitor/init/tracking.h"
#include "monitor/init/trial.h"
#include "probes/readers/timestamp.h"

/* A file in one job. */
typedef struct {
    const Find *find;
    size_t reading; /* in the zone that fits best */
    Tracking tracking;
} Choice;

typedef struct {
    JobDraft *draft;
    char *title;
    GArray *commits; /* the Traces that its filters let through */
    GArray *commit_times;
    Choice files[PROBE_KIND_COUNT];
} Plan;

typedef struct {
    const Findings *findings;
    const Overrides *overrides;
    Time now;
    GPtrArray *drafts, *plans;
    GStringChunk *texts;
} Proposal;

static void plan_free(void *data)
{
    Plan *plan = data;
    g_free(plan->title);
    g_array_unref(plan->commits);
    g_array_unref(plan->commit_times);
    g_free(plan);
}

static Plan *plan_new(const char *title)
{
    return g_memdup2(&(Plan){NULL, g_strdup(title), traces_new(), times_new()}, sizeof(Plan));
}

/* As much of the agent's text as is fit to be written into a config, and still matches. */
static const char *harmless_start(GStringChunk *texts, const char *text)
{
    g_autofree char *excerpt = text_excerpt(text, -1, EXCERPT_LENGTH);
    size_t size = 0;
    while (text[size] && text[size] == excerpt[size])
        size++;
    const char *end;
    g_utf8_validate(text, (gssize)size, &end);
    return g_string_chunk_insert_len(texts, text, end - text);
}

/* The commits that pass the user's filters and the guessed ones, which may be NULL. */
static bool filter_commits(Proposal *proposal, const GPtrArray *filters, Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) drafts = drafts_new();
    GPtrArray *git = draft_probe(drafts_add(drafts, "init"), PROBE_GIT);
    if (filters)
        overrides_apply(filters, git);
    overrides_apply(proposal->findings->repository, git);
    g_autoptr(Config) config = drafts_load(drafts, NULL, error);
    if (!config)
        return false;

    const GitOptions *options = config->jobs[0].probes[PROBE_GIT]->options;
    const GArray *commits = proposal->findings->sample.commits;
    for (guint i = 0; i < commits->len; i++) {
        const Commit *commit = &g_array_index(commits, Commit, i);
        if (commit->time > proposal->now + CLOCK_TOLERANCE || commit->time <= TIME_NONE ||
            !commit_counts(options, commit, error))
            continue;
        Trace trace = {commit->time, harmless_start(proposal->texts, commit->author),
                       harmless_start(proposal->texts, commit->subject),
                       timestamp_gist(commit->subject, strlen(commit->subject)), commit->merge};
        g_array_append_val(plan->commits, trace);
        times_add(plan->commit_times, commit->time);
    }
    return !*error;
}

static int slots_filled(const Proposal *proposal, const Guess *lines, const Plan *plan)
{
    GTimeZone *zone = proposal->findings->zone;
    g_autoptr(Schedule) schedule = schedule_of_lines(lines->values, zone ? zone : zone_utc());
    g_auto(Trial) trial = {0};
    if (schedule)
        trial_run(&trial, schedule, times_of(plan->commit_times));
    bool is_prompt =
        schedule && quantile(trial.delays, 0.5) < MIN(3 * HOUR, trial.shortest_gap / 2);
    return is_prompt && trial_is_kept(&trial) && 2 * trial.filled > trial.due ? trial.filled : 0;
}

/* A user who gives a schedule or a subject has one job in mind. */
static void keep_wished_job(Proposal *proposal)
{
    const Guess *lines = guesses_find(proposal->overrides->job, "schedule");
    if (!lines && !guesses_find(proposal->overrides->probes[PROBE_GIT], "subject"))
        return;
    while (proposal->plans->len > 1) {
        bool second_wins = lines && slots_filled(proposal, lines, proposal->plans->pdata[1]) >
                                        slots_filled(proposal, lines, proposal->plans->pdata[0]);
        g_ptr_array_remove_index(proposal->plans, !second_wins);
        g_ptr_array_remove_index(proposal->drafts, !second_wins);
    }
}

static Plan *add_plan(Proposal *proposal, const char *title)
{
    Plan *plan = plan_new(title);
    plan->draft = drafts_add(proposal->drafts, "");
    g_ptr_array_add(proposal->plans, plan);
    return plan;
}

static void add_git_probe(const Proposal *proposal, Plan *plan, GPtrArray *filters)
{
    GPtrArray *git = draft_probe(plan->draft, PROBE_GIT);
    overrides_apply(proposal->findings->repository, git);
    guesses_adopt(git, filters);
}

static bool plan_from_commits(Proposal *proposal, GError **error)
{
    Plan *all = plan_new(NULL);
    g_autoptr(GPtrArray) groups = filter_commits(proposal, NULL, all, error)
                                      ? groups_find(all->commits, proposal->findings->zone)
                                      : NULL;
    plan_free(all);
    if (!groups)
        return false;
    if (!groups->len)
        add_git_probe(proposal, add_plan(proposal, NULL), NULL);

    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        if (guesses_find(proposal->overrides->probes[PROBE_GIT], "subject"))
            g_ptr_array_set_size(group->filters, 1); /* the author */
        Plan *plan = add_plan(proposal, group->title);
        add_git_probe(proposal, plan, group->filters);
        if (!filter_commits(proposal, group->filters, plan, error))
            return false;
    }
    keep_wished_job(proposal);
    return true;
}

static Tracking measure(const Find *find, size_t reading, const Plan *plan)
{
    if (find->readings[reading].error)
        return (Tracking){0};
    return tracking_measure(find->readings[reading].sightings, times_of(plan->commit_times));
}

static Choice best_reading(const Find *find, const Plan *plan)
{
    Choice best = {find, 0, measure(find, 0, plan)};
    for (size_t i = 1; i < find->zone_count; i++) {
        Tracking tracking = measure(find, i, plan);
        /* One time alone fits some zone or other, unless it is right beside the run. */
        bool is_sure = tracking.shown >= 3 || tracking.distance <= 10 * MINUTE;
        bool is_needed = !tracking_is_good(best.tracking) || tracking.shown >= 3;
        if (is_sure && is_needed && tracking_is_good(tracking) &&
            tracking_is_better(tracking, best.tracking))
            best = (Choice){find, i, tracking};
    }
    return best;
}

/* Gives a file to each job whose runs it tracks better than any other file does. */
static void place_find(Proposal *proposal, const Find *find)
{
    bool is_placed = false;
    Plan *vacant = NULL;
    for (guint i = 0; i < proposal->plans->len; i++) {
        Plan *plan = proposal->plans->pdata[i];
        Choice choice = best_reading(find, plan), *held = &plan->files[find->id];
        vacant = vacant || held->find ? vacant : plan;
        if (tracking_is_good(choice.tracking) &&
            (!held->find ||
             (!held->find->is_given && choice.tracking.shown > held->tracking.shown))) {
            *held = choice;
            is_placed = true;
        }
    }
    if (!is_placed && find->is_given) {
        Plan *plan = vacant ? vacant : add_plan(proposal, NULL);
        plan->files[find->id] = best_reading(find, plan);
    }
}

static const GArray *sightings_of(const Choice *choice)
{
    return choice->find->readings[choice->reading].sightings;
}

/* Adds a file's sightings, and returns how many of them are bare dates. */
static guint add_traces(GArray *traces, const Choice *choice, bool with_dates, Time now)
{
    guint dates = 0;
    const GArray *sightings = sightings_of(choice);
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *seen = &g_array_index(sightings, Sighting, i);
        if (seen->time > now + CLOCK_TOLERANCE || (seen->day_end && !with_dates) ||
            seen->outcome == OUTCOME_SKIPPED)
            continue;
        dates += seen->day_end != TIME_NONE;
        Trace trace = {seen->start ? seen->start : seen->time, .gist = seen->gist,
                       .is_start = seen->start &&
                                   (seen->start == seen->time || choice->find->id != PROBE_LOG)};
        g_array_append_val(traces, trace);
    }
    return dates;
}

/* Where there are several jobs, what else the file shows is more likely another's runs. */
static bool has_quiet_runs(const Proposal *proposal, const Choice *choice)
{
    return proposal->plans->len == 1 && choice->find && tracking_sees_more(choice->tracking);
}

static const Declared *guess_timing(const Proposal *proposal, const Plan *plan)
{
    /* A log tells of a run before its commit does, and the slot has to lie before both. */
    g_autoptr(GArray) traces = g_array_copy(plan->commits);
    guint dates = 0;
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++) {
        const Choice *choice = &plan->files[id];
        if (choice->find && (!plan->commits->len || tracking_is_good(choice->tracking) ||
                             has_quiet_runs(proposal, choice)))
            dates += add_traces(traces, choice, !plan->commits->len, proposal->now);
    }
    times_sort(traces);

    const Guess *lines = guesses_find(proposal->overrides->job, "schedule");
    Clues clues = {proposal->now,
                   proposal->findings->declared,
                   proposal->findings->zone,
                   lines ? lines->values : NULL,
                   guesses_find(proposal->overrides->job, "max_silence") != NULL,
                   .dates_only = 2 * dates > traces->len};
    return timing_guess(plan->draft->settings, traces, &clues);
}

static bool reads_alike(const Choice *choice, GTimeZone *zone)
{
    const GArray *chosen = sightings_of(choice);
    for (size_t i = 0; i < choice->find->zone_count && chosen->len; i++) {
        const Reading *reading = &choice->find->readings[i];
        if (choice->find->zones[i] == zone && !reading->error && reading->sightings->len)
            return g_array_index(reading->sightings, Sighting, reading->sightings->len - 1).time ==
                   g_array_index(chosen, Sighting, chosen->len - 1).time;
    }
    return !chosen->len || choice->find->id == PROBE_TRANSCRIPT;
}

static void make_optional(GPtrArray *probe, const char *reason)
{
    if (!guesses_find(probe, "optional"))
        guesses_add(probe, "optional", "true", "%s, so its silence is no alarm.", reason)->is_bare =
            true;
}

static void add_file_probe(const Proposal *proposal, const Plan *plan, const Choice *choice,
                           GTimeZone *job_zone)
{
    GPtrArray *probe = draft_probe(plan->draft, choice->find->id);
    Tracking tracking = choice->tracking;
    if (tracking.runs > 1)
        guesses_add(probe, "", NULL, "It shows %d of the last %d runs.", tracking.shown,
                    tracking.runs);
    else if (tracking.shown)
        guesses_add(probe, "", NULL, "It shows the last run.");
    overrides_apply(choice->find->place, probe);

    if (!reads_alike(choice, job_zone) && !guesses_find(probe, "timezone"))
        guesses_add(probe, "timezone",
                    g_time_zone_get_identifier(choice->find->zones[choice->reading]),
                    "Its times that name no zone match the runs if read in this one.");
    if (has_quiet_runs(proposal, choice))
        make_optional(plan->draft->probes[PROBE_GIT], "Not every run commits");
    else if (tracking.shown < tracking.runs)
        make_optional(probe, "It does not show every run");
}

static char *choose_name(const Proposal *proposal, const Plan *plan, const Declared *declared)
{
    const char *label = plan->draft->probes[PROBE_GIT] ? proposal->findings->name : NULL;
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT && !label; id++)
        label = plan->files[id].find ? plan->files[id].find->name : NULL;
    const GPtrArray *git = plan->draft->probes[PROBE_GIT];
    bool is_main = plan == proposal->plans->pdata[0] && git && !guesses_find(git, "subject");
    const char *title = declared && declared->name ? declared->name : is_main ? NULL : plan->title;
    bool is_alone = proposal->plans->len == 1;
    g_autofree char *name = is_alone || !title ? name_from_source(label) : name_from_words(title);

    const Guess *wish = guesses_find(proposal->overrides->job, "name");
    return wish ? g_strjoin("-", wish->values[0], is_alone ? NULL : name, NULL)
                : g_steal_pointer(&name);
}

/* A switch that only other jobs' workflows test for would excuse this job's real outages. */
static bool minds_switch(const Findings *findings, const Declared *own)
{
    for (guint i = 0; own && i < findings->stop_readers->len; i++) {
        const char *reader = findings->stop_readers->pdata[i];
        bool is_anothers = false;
        for (guint j = 0; j < findings->declared->len; j++)
            is_anothers |= g_str_equal(reader, ((Declared *)findings->declared->pdata[j])->path);
        if (!is_anothers || g_str_equal(reader, own->path))
            return true;
    }
    return !own || !findings->stop_readers->len;
}

static void finish_plan(const Proposal *proposal, const Plan *plan, GHashTable *names)
{
    GPtrArray *settings = plan->draft->settings;
    const Declared *declared = guess_timing(proposal, plan);
    if (plan->draft->probes[PROBE_GIT] && minds_switch(proposal->findings, declared))
        guesses_adopt(plan->draft->probes[PROBE_GIT], proposal->findings->stop_file);
    g_autofree char *stem = choose_name(proposal, plan, declared);
    overrides_apply(proposal->overrides->job, settings);
    char *name = g_strdup(stem);
    for (int number = 2; !g_hash_table_add(names, name); number++)
        name = g_strdup_printf("%s-%d", stem, number);
    guesses_set(settings, "name", name);

    const Guess *zone = guesses_find(settings, "timezone");
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        if (plan->files[id].find)
            add_file_probe(proposal, plan, &plan->files[id],
                           zone ? zone_find(zone->values[0], NULL) : zone_utc());
}

GPtrArray *propose(const Findings *findings, const Overrides *overrides, Time now, GError **error)
{
    g_autoptr(GPtrArray) drafts = drafts_new(), plans = g_ptr_array_new_with_free_func(plan_free);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    Proposal proposal = {findings, overrides, now, drafts, plans, texts};
    if (findings->repository && !plan_from_commits(&proposal, error))
        return NULL;
    for (guint i = 0; i < findings->finds->len; i++)
        place_find(&proposal, findings->finds->pdata[i]);

    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < plans->len; i++)
        finish_plan(&proposal, plans->pdata[i], names);
    return g_steal_pointer(&drafts);
}
