#include "monitor/init/proposal.h"

#include <string.h>

#include "base/zone.h"

constexpr int MOST_UNSEEN = 8;        /* declared jobs that are told of */
constexpr guint FEWEST_TOLD_RUNS = 5; /* of a job whose end is told of */

Proposal *proposals_add(Proposals *all, const char *title, const char *label)
{
    Proposal *job = pool_copy(&(Proposal){guesses_new(), title, label}, sizeof *job);
    g_ptr_array_add(all->jobs, job);
    return job;
}

Proposal *proposals_find(const Proposals *all, const Declared *declared)
{
    for (guint i = 0; i < all->jobs->len; i++) {
        Proposal *job = all->jobs->pdata[i];
        /* A manual repeats what another file declares. */
        if (job->declared && (declared_alike(job->declared, declared) ||
                              (!declared->is_workflow && job->declared->lines == declared->lines)))
            return job;
    }
    return nullptr;
}

/* A user who gives a subject or a schedule has one job in mind. */
static GPtrArray *find_series(Sources *sources)
{
    GPtrArray *all = guesses_get(sources->overrides, PROBE_GIT, "subject")
                         ? series_of_all(&sources->clues, sources->commits)
                         : series_find(&sources->clues, sources->commits);
    Timetable given = {guesses_get(sources->overrides, IN_JOB, "schedule"),
                       sources->clues.zones->pdata[0], .patience = 3 * HOUR};
    while (given.lines && all->len > 1) {
        const Series *one = all->pdata[0], *other = all->pdata[1];
        g_ptr_array_remove_index(all, timetable_measure(&given, one->traces, one->runs) >=
                                          timetable_measure(&given, other->traces, other->runs));
    }
    return all;
}

/* Whether a job's silence, beside others that still run, more likely means that it was retired. */
static bool has_ended(const Series *series, Time latest)
{
    const Traces *runs = series->runs;
    /* A few runs, and then none for several slots and days, were trials. */
    if (runs->len < FEWEST_TOLD_RUNS && series->declared.lines) {
        Time slot = traces_last(series->traces) + 2 * DAY;
        for (int i = 0; i < FEWEST_RUNS; i++)
            slot = schedule_next(timetable_schedule(&series->declared), slot);
        if (slot < latest)
            return true;
    }
    Seconds three_gaps = traces_last(runs) - trace_at(runs, runs->len - MIN(runs->len, 4))->time;
    /* One that commits only on a change may have run out of work, with its schedule still there. */
    Seconds patience = series->declared.tie < TIE_NAME                        ? 7 * DAY
                       : series->declared.declared->commits != COMMITS_ALWAYS ? 14 * DAY
                                                                              : 30 * DAY;
    return latest - traces_last(series->traces) > MAX(patience, three_gaps);
}

static const char *title_of(const Series *series, const GPtrArray *all)
{
    const Declared *declared = series->declared.declared;
    int sharers = 0;
    for (guint i = 0; i < all->len; i++)
        sharers += ((Series *)all->pdata[i])->declared.declared == declared;
    if (series->declared.tie > 0 && sharers == 1 &&
        (declared->is_workflow || declared->is_command || declared->select))
        return declared->name;
    return capture("^(?: (?:feat|fix|chore|docs|ci)(?= .))?(.*?)( (for|of|to|on|\\w))? ?$",
                   series->title);
}

/* Its max_silence, or 0. */
static Seconds silence_of(const Proposal *job)
{
    Seconds silence;
    const char *limit = guesses_get(job->guesses, IN_JOB, "max_silence");
    return limit && duration_parse(limit, &silence, nullptr) ? silence : 0;
}

static void propose_from_commits(Sources *sources, Proposals *all)
{
    const GPtrArray *found = find_series(sources);
    Time latest = TIME_NONE;
    for (guint i = 0; i < found->len; i++)
        latest = MAX(latest, traces_last(((Series *)found->pdata[i])->traces));
    bool any_is_scheduled = false;
    for (guint i = 0; i < found->len; i++) {
        Series *series = found->pdata[i];
        if (!has_ended(series, latest)) {
            Proposal *job = proposals_add(all, title_of(series, found), sources->git->label);
            job->commits = job->timing = series;
            guesses_take(job->guesses, sources->repository, IN_ANY);
            choose_timing(sources, job);
            any_is_scheduled |= guesses_get(job->guesses, IN_JOB, "schedule") != nullptr;
        } else if (series->runs->len >= FEWEST_TOLD_RUNS) {
            TimeText date = time_date(traces_last(series->traces), zone_utc());
            const char *name = name_from_words(title_of(series, found));
            all->notes = list_add(all->notes, phrase("%s last ran on %s.", name, date.text));
        }
    }
    for (guint i = all->jobs->len; i-- > 0;) {
        Proposal *job = all->jobs->pdata[i];
        bool is_untimed = !silence_of(job) && !guesses_get(job->guesses, IN_JOB, "schedule");
        if (any_is_scheduled &&
            (is_untimed || (silence_of(job) > 3 * DAY && job->commits->declared.tie < TIE_NAME))) {
            all->notes = list_add(
                all->notes, phrase("%s commits seldom and keeps no schedule, like work by hand.",
                                   name_from_words(job->title)));
            g_ptr_array_remove_index(all->jobs, i);
        } else {
            choose_filters(sources, job);
        }
    }
}

static const char *remedy_for(const Declared *declared)
{
    if (!declared || !declared->is_workflow)
        return "To see each run, have it add a line to a log, and give init that log too.";
    return phrase("To see each run, add: workflow = { url = \"https://HOST/OWNER/REPO\"; "
                  "file = \"%s\"; };",
                  strrchr(declared->path, '/') + 1);
}

static void note_unseen(const GArray *list, Proposals *all)
{
    g_autoptr(GHashTable) told = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < list->len; i++) {
        const Declared *at = &g_array_index(list, Declared, i);
        if (!at->lines || proposals_find(all, at) ||
            !g_hash_table_add(told, (void *)(at->is_workflow ? at->path : at->lines)))
            continue;
        const char *note = phrase("%s declares %s, but nothing shows its runs. %s", at->path,
                                  name_from_words(at->name), remedy_for(at));
        bool is_many = g_hash_table_size(told) > MOST_UNSEEN;
        all->notes = list_add(all->notes, is_many ? "More such jobs are declared." : note);
    }
}

static void finish(const Sources *sources, Proposal *job, bool is_alone)
{
    bool is_titled = !is_alone || (job->declared && job->declared->select);
    const char *name = is_titled ? name_from_words(job->title) : name_from_source(job->label);
    const char *given = guesses_get(sources->overrides, IN_JOB, "name");
    Guesses *whole = guesses_new();
    guesses_set(whole, IN_JOB, "name", name, nullptr);
    guesses_take(whole, job->guesses, IN_ANY);
    guesses_take(whole, sources->overrides, IN_JOB);
    if (guesses_has(whole, PROBE_GIT))
        guesses_take(whole, sources->overrides, PROBE_GIT);
    if (given && !is_alone)
        guesses_set(whole, IN_JOB, "name", phrase("%s-%s", given, name), nullptr);
    job->guesses = whole;

    const char *remedy = job->timing == job->commits ? remedy_for(job->declared)
                                                     : "If it has set times, give it a schedule.";
    if (silence_of(job) > DAY)
        job->notes = list_add(job->notes, phrase("That is over a day. %s", remedy));
}

Proposals propose(Sources *sources)
{
    Proposals all = {array_new()};
    if (sources->git)
        propose_from_commits(sources, &all);
    place_files(sources, &all);
    if (!all.jobs->len)
        guesses_take(proposals_add(&all, nullptr, sources->git->label)->guesses,
                     sources->repository, IN_ANY);
    note_unseen(sources->clues.declared, &all);
    for (guint i = 0; i < all.jobs->len; i++)
        finish(sources, all.jobs->pdata[i], all.jobs->len == 1);
    return all;
}
