/* Gives logs, state files, transcripts and workflows' runs to the jobs that they show. */
#include "monitor/init/replay.h"

#include <string.h>

#include "base/zone.h"
#include "monitor/init/paths.h"

constexpr Seconds LONGEST_LEAD = HOUR; /* between a run's word in a file and its commit */
constexpr int MOST_TRIED = 12;         /* of a repository's files, and of its workflows */

/* How a file's sightings lie beside a job's runs, in the time that both cover. */
typedef struct {
    int runs, shown;
    double closeness; /* 0 unless it shows most of them */
    GTimeZone *zone;  /* in which it has to be read for that */
} Overlap;

static Overlap overlap_in(GTimeZone *zone, const Find *find, const Series *job)
{
    Overlap overlap = {.zone = zone};
    for (guint i = 0; find->traces->len && i < job->runs->len; i++) {
        Time start = trace_at(job->runs, i)->time;
        Time next = i + 1 < job->runs->len ? trace_at(job->runs, i + 1)->time : NEVER;
        Time end = trace_at(job->traces, traces_find(job->traces, next) - 1)->time;
        Seconds shift = zone_offset(zone, start) - zone_offset(find->probe->timezone, start);
        Seconds distance = MIN(traces_distance(find->traces, start + shift),
                               traces_distance(find->traces, end + shift));
        overlap.runs += end + shift + LONGEST_LEAD >= trace_at(find->traces, 0)->time;
        overlap.shown += distance <= LONGEST_LEAD;
        overlap.closeness += distance <= LONGEST_LEAD ? 2 - (double)distance / LONGEST_LEAD : 0;
    }
    overlap.closeness *= 2 * overlap.shown >= overlap.runs;
    return overlap;
}

static Overlap overlap_of(const Sources *sources, const Find *find, const Series *job)
{
    Overlap best = overlap_in(find->probe->timezone, find, job);
    for (guint z = 0; z < sources->clues.zones->len; z++) {
        Overlap tried = overlap_in(sources->clues.zones->pdata[z], find, job);
        /* One time alone fits some zone or other, so it must be right beside the run. */
        tried.closeness = 0.9 * tried.closeness * (tried.closeness > 1.8);
        best = tried.closeness > best.closeness ? tried : best;
    }
    return best;
}

static const Find *in_zone(Sources *sources, const Find *find, GTimeZone *zone, const char *reason)
{
    if (zone == find->probe->timezone || guesses_get(sources->overrides, find->kind, "timezone"))
        return find;
    const char *name = g_time_zone_get_identifier(zone);
    const Find *moved = sources_ask(sources, find->kind, find->settings, "timezone", name, reason);
    sources_read(sources);
    return moved;
}

/* Times from the future are those of a zone further east. */
static const Find *out_of_future(Sources *sources, const Find *find)
{
    Seconds ahead = find->newest ? find->newest->time - sources->now : 0, least = NEVER;
    GTimeZone *nearest = find->probe->timezone;
    for (guint z = 0; ahead > CLOCK_TOLERANCE && z < sources->clues.zones->len; z++) {
        Seconds offset = zone_offset(sources->clues.zones->pdata[z], sources->now);
        if (offset >= ahead && offset < least) {
            nearest = sources->clues.zones->pdata[z];
            least = offset;
        }
    }
    const Find *moved = in_zone(
        sources, find, nearest,
        "In UTC its newest time is still to come. This is the nearest zone in which it is not; check it.");
    return moved->traces->len > find->traces->len ? moved : find;
}

static GTimeZone *zone_of(const Sources *sources, const Proposal *job)
{
    const char *name = guesses_get(job->guesses, IN_JOB, "timezone");
    return name ? zone_find(name, nullptr) : sources->clues.zones->pdata[0];
}

/* Makes the find the job's measure of when it runs. */
static void time_by(Sources *sources, Proposal *job, const Find *find)
{
    const Declared *declared = job->declared;
    job->timing = series_new(&sources->clues, find->traces, job->title);
    if (declared && (declared->select || find->kind == PROBE_WORKFLOW))
        job->timing->declared = timetable_stated(&sources->clues, declared, job->timing->runs);
    job->finds[find->kind] = find;
    job->notes = nullptr;
    guesses_drop(job->guesses, IN_JOB);
    guesses_take(job->guesses, find->settings, IN_ANY);
    if (job->commits)
        guesses_set(job->guesses, PROBE_GIT, "optional", "true", "Not every run commits.");
    choose_timing(sources, job);

    if (find->kind != PROBE_WORKFLOW && zone_of(sources, job) != find->probe->timezone &&
        !guesses_get(find->settings, find->kind, "timezone"))
        guesses_set(job->guesses, find->kind, "timezone", "UTC", "For times that name no zone.");
    if (find->newest && find->newest->day_end && guesses_get(job->guesses, IN_JOB, "schedule"))
        guesses_set(job->guesses, IN_JOB, "grace", "24h", "The entries give only a date.");
}

static void add_job(Sources *sources, Proposals *all, const Find *find, const Declared *declared)
{
    const char *label = find->kind == PROBE_WORKFLOW ? sources->git->label : find->probe->label;
    Proposal *job = proposals_add(all, declared ? declared->name : name_from_source(label), label);
    job->declared = declared;
    if (find->probe->path || find->kind == PROBE_WORKFLOW) {
        guesses_take(job->guesses, sources->repository, IN_ANY);
        guesses_set(job->guesses, PROBE_GIT, "ignore", ".*",
                    "This group only says where the repository is, so every commit is ignored.");
        guesses_set(job->guesses, PROBE_GIT, "optional", "true", nullptr);
        if (find->probe->each)
            guesses_set(job->guesses, PROBE_GIT, "each", "(.*)",
                        "Every probe of a fleet needs one.");
    }
    time_by(sources, job, find);
}

/* Adds the file as it is, or else as optional, if the judge then raises no alarm that it did not
 * before, but for a few runs that the file shows to have gone wrong. */
static bool add_probe(const Sources *sources, Proposal *job, const Find *find, Overlap overlap)
{
    Replay before = replay(sources, job, nullptr, OWN_COMMITS);
    Guesses *changes = guesses_new();
    guesses_set(changes, find->kind, "", nullptr,
                overlap.runs > 1
                    ? phrase("It shows %d of the last %d runs.", overlap.shown, overlap.runs)
                    : "It shows the last run.");
    guesses_take(changes, find->settings, IN_ANY);
    if (find->probe->timezone == zone_of(sources, job))
        guesses_set(changes, find->kind, "timezone", nullptr, nullptr);
    else if (!guesses_get(changes, find->kind, "timezone"))
        guesses_set(changes, find->kind, "timezone", "UTC",
                    "Its times match the runs in this zone.");

    job->finds[find->kind] = find;
    for (int tries = 0; tries < 2; tries++) {
        Replay after = replay(sources, job, changes, OWN_COMMITS);
        int news = after.states[SLOT_FAILED] + after.states[SLOT_STUCK];
        if (after.rows && after.alarms - news <= before.alarms && 4 * news <= after.runs + 3) {
            guesses_take(job->guesses, changes, IN_ANY);
            return true;
        }
        guesses_set(changes, find->kind, "optional", "true", "So its silence is no alarm.");
    }
    job->finds[find->kind] = nullptr;
    return false;
}

/* Returns whether the job takes the file. */
static bool offer(Sources *sources, Proposal *job, const Find *find)
{
    const Traces *runs = job->timing->runs;
    Overlap best = overlap_of(sources, find, job->timing);
    if (best.closeness <= 0 || job->finds[find->kind])
        return false;
    /* The job's own zone needs no setting, and serves for times that name theirs. */
    const char *reason = "Its times that name no zone match the runs in this one.";
    const Find *read = in_zone(sources, find, zone_of(sources, job), reason);
    if (overlap_in(read->probe->timezone, read, job->timing).closeness < best.closeness)
        read = in_zone(sources, find, best.zone, reason);
    best = overlap_in(read->probe->timezone, read, job->timing);

    const Traces *its_runs = traces_recent_runs(read->traces);
    guint count = its_runs->len - traces_find(its_runs, trace_at(runs, 0)->time - LONGEST_LEAD);
    if (best.closeness > 0 && count > (guint)best.shown + 2 && job->timing == job->commits &&
        !guesses_get(job->guesses, IN_JOB, "schedule") && !read->probe->path) {
        time_by(sources, job, read);
        return true;
    }
    /* Another job's entries would pass for this one's runs. */
    return best.closeness > 0 && count <= 2 * (guint)best.runs + 1 &&
           add_probe(sources, job, read, best);
}

static void add_listed_jobs(Sources *sources, Proposals *all, const Find *list)
{
    const Declared *records = (Declared *)list->listed->data;
    GPtrArray *finds = array_new();
    for (guint i = 0; i < list->listed->len; i++)
        g_ptr_array_add(finds,
                        sources_ask(sources, list->kind, list->settings, "select",
                                    records[i].select, "Its record in the scheduler's list."));
    sources_read(sources);
    for (guint i = 0; i < finds->len; i++)
        if (((Find *)finds->pdata[i])->probe)
            add_job(sources, all, finds->pdata[i], &records[i]);
}

static void place_given(Sources *sources, Proposals *all, const Find *find)
{
    const Find *fleet = find_as_fleet(sources, find);
    Proposal *closest = nullptr;
    double most = 0;
    for (guint i = 0; i < all->jobs->len && !fleet; i++) {
        Proposal *job = all->jobs->pdata[i];
        double closeness = overlap_of(sources, find, job->timing).closeness;
        closest = closeness > most ? job : closest;
        most = MAX(most, closeness);
    }
    if (closest && offer(sources, closest, find))
        return;
    if (!closest || closest->finds[find->kind])
        add_job(sources, all, out_of_future(sources, fleet ? fleet : find), nullptr);
    else
        all->notes = list_add(
            all->notes,
            phrase(
                "%s does not keep step with one job's commits. To watch it by itself, give it to init --add.",
                find->probe->label));
}

/* The job whose commits change such files, if there is only one. */
static Proposal *writer_of(const Proposals *all, const char *family)
{
    Proposal *writer = nullptr;
    for (guint j = 0; j < all->jobs->len; j++) {
        const Series *series = ((Proposal *)all->jobs->pdata[j])->commits;
        bool writes = false;
        for (guint i = series ? series_first_recent(series) : 0; series && i < series->traces->len;
             i++)
            for (char **path = trace_at(series->traces, i)->commit->paths; path && *path; path++)
                writes |= path_family(*path) == family;
        if (writes && writer)
            return nullptr;
        writer = writes ? all->jobs->pdata[j] : writer;
    }
    return writer;
}

static void place_repository_files(Sources *sources, Proposals *all)
{
    GPtrArray *families = array_new(), *finds = array_new();
    for (guint i = 0; i < sources->sample.paths->len && finds->len < MOST_TRIED &&
                      families->len < 10 * MOST_TRIED;
         i++) {
        const char *path = sources->sample.paths->pdata[i];
        ProbeKindId kind = path_kind(path);
        const char *family = kind < PROBE_KIND_COUNT ? path_family(path) : nullptr;
        if (!family || g_ptr_array_find(families, family, nullptr))
            continue;
        g_ptr_array_add(families, (void *)family);
        if (writer_of(all, family))
            g_ptr_array_add(finds, sources_ask(sources, kind, nullptr, "path", family, nullptr));
    }
    sources_read(sources);
    for (guint i = 0; i < finds->len; i++) {
        const Find *find = finds->pdata[i];
        guint outcomes = 0;
        for (guint s = 0; s < find->reading.sightings->len; s++)
            outcomes += g_array_index(find->reading.sightings, Sighting, s).outcome != OUTCOME_NONE;
        /* A file that only dates the runs tells no more than the commits that change it. */
        Proposal *writer = writer_of(all, guesses_get(find->settings, find->kind, "path"));
        if (!writer || 2 * outcomes <= find->reading.sightings->len)
            continue;
        const Find *fleet = find_as_fleet(sources, find);
        if (fleet)
            add_job(sources, all, fleet, nullptr);
        else
            offer(sources, writer, find);
    }
}

/* The forge knows the runs that commit nothing. */
static void place_workflows(Sources *sources, Proposals *all)
{
    const GArray *list = sources->clues.declared;
    for (guint d = 0, tried = 0; d < list->len && tried < MOST_TRIED; d++) {
        const Declared *declared = &g_array_index(list, Declared, d);
        Proposal *job = proposals_find(all, declared);
        if (!declared->is_workflow ||
            (job && (job->timing != job->commits || guesses_get(job->guesses, IN_JOB, "schedule"))))
            continue;
        Guesses *forge = guesses_new();
        if (!g_str_has_prefix(declared->path, ".github/"))
            guesses_set(forge, PROBE_WORKFLOW, "forge", "gitea", nullptr);
        Find *find =
            sources_ask(sources, PROBE_WORKFLOW, forge, "file", strrchr(declared->path, '/') + 1,
                        "The forge lists its runs, also those that commit nothing.");
        sources_read(sources);
        tried = find->reading.error ? MOST_TRIED : tried + 1;
        if (find->traces->len && job)
            time_by(sources, job, find);
        else if (find->traces->len)
            add_job(sources, all, find, declared);
    }
}

void place_files(Sources *sources, Proposals *all)
{
    for (guint i = 0; i < sources->given->len; i++) {
        const Find *find = sources->given->pdata[i];
        (find->listed ? add_listed_jobs : place_given)(sources, all, find);
    }
    if (sources->git) {
        place_workflows(sources, all);
        place_repository_files(sources, all);
    }
}
