#include "monitor/judge/runs.h"

#include "monitor/judge/steps.h"

/* With no limit on its runtime, a run claims sightings for this long after it last said that it
 * was going. Otherwise one that died would claim them for ever. */
#define LONGEST_CLAIM DAY

typedef struct {
    const Ledger *ledger;
    const Job *job;
    const Timeline *timeline;
    Runs *out;
    Run **run_of;     /* by observation, once its start has been taken */
    GPtrArray *going; /* runs that may be in progress, oldest first */
    GPtrArray *open;  /* runs with a start that the log has yet to close */
    GPtrArray *begun; /* runs whose start was stated for the instant `begun_at` */
    Time begun_at;
    Run *current[PROBE_COUNT];        /* whose version is in the probe's one file */
    GHashTable *in_file[PROBE_COUNT]; /* the same by file, where there are many */
} Builder;

static Outcome outcome_of(const Observation *word)
{
    return word ? word->what.outcome : OUTCOME_NONE;
}

const Observation *run_decider(const Run *run)
{
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        if (outcome_of(run->by[id].word) == OUTCOME_FAILED)
            return run->by[id].word;
    return run->word;
}

Outcome run_outcome(const Run *run)
{
    return outcome_of(run_decider(run));
}

int run_retries(const Run *run)
{
    return MAX(run->stated_retries, run->unnumbered_retries);
}

Time run_began(const Run *run)
{
    return run->start ? run->start : run->first;
}

Time run_limit(const Run *run, const Job *job)
{
    return run->deadline ? run->deadline : run_began(run) + job->max_runtime;
}

static bool is_overwritten(const Run *run)
{
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        if (run->by[id].overwritten)
            return true;
    return false;
}

/* The last instant at which the run counts as in progress. */
static Time going_until(const Run *run, const Job *job)
{
    if (run->ended || run->cancelled || is_overwritten(run))
        return TIME_NONE;
    Time limit = run_limit(run, job);
    if (!run->word)
        return MIN(limit, run->alive_until);
    return limit < NEVER ? limit : run->alive_until + LONGEST_CLAIM;
}

/* With no schedule there is no slot to unite what several probes see of one run, so a probe that
 * has not shown the latest run may still join it for a while. */
static Time joinable_until(const Run *run, const Job *job)
{
    return run->newest + (job->grace == GRACE_LEARNED ? HOUR : job->grace);
}

Time run_reach(const Run *run, const Job *job)
{
    Time reach = MAX(run->newest, going_until(run, job));
    /* Even if one probe's record of it is overwritten, another may yet prove it stuck. */
    if (run_outcome(run) == OUTCOME_RUNNING && run_limit(run, job) < NEVER)
        reach = MAX(reach, run_limit(run, job));
    for (ProbeId id = 0; id < PROBE_COUNT && !job->schedule; id++)
        if (job->probes[id] && !run->by[id].newest)
            reach = MAX(reach, joinable_until(run, job));
    return reach;
}

static Case *case_at(const Builder *builder, Time time)
{
    guint opened = cases_opened_by(builder->out->cases, time);
    return opened ? builder->out->cases->pdata[opened - 1] : NULL;
}

static Case *add_case(Runs *runs, Slot *slot)
{
    Case *added = g_new0(Case, 1);
    added->slot = slot;
    g_ptr_array_add(runs->cases, added);
    return added;
}

static Run *open_run(Builder *builder, const Step *step)
{
    Run *run = g_new(Run, 1);
    *run = (Run){.opener = step->observation, .first = step->at, .visible = NEVER};
    run->home = builder->job->schedule ? case_at(builder, step->at) : add_case(builder->out, NULL);
    g_ptr_array_add(builder->out->runs, run);
    return run;
}

/* The latest run of the step's own slot; with no schedule, one that its probe may still join. */
static Run *latest_run(const Builder *builder, const Step *step)
{
    GPtrArray *runs = builder->out->runs;
    guint count = runs->len;
    while (count && ((Run *)runs->pdata[count - 1])->cancelled)
        count--;
    Run *run = count ? runs->pdata[count - 1] : NULL;
    if (!run || builder->job->schedule)
        return run && run->home == case_at(builder, step->at) ? run : NULL;

    bool is_new_witness = !run->by[step->observation->probe].newest;
    return step->at <=
                   (is_new_witness ? run_reach(run, builder->job) : going_until(run, builder->job))
               ? run
               : NULL;
}

/* Unless the probe that saw it running was still looking, it may have ended long before. */
static bool is_known_to_go_on(const Builder *builder, const Run *run, const Step *step)
{
    if (step->at <= run->alive_until || run->word->probe == step->observation->probe)
        return true;
    return step->at <=
           timeline_covered_until(builder->timeline, run->word->probe, run->word->what.time);
}

static Run *run_in_progress(Builder *builder, const Step *step)
{
    while (builder->going->len) {
        Run *run = builder->going->pdata[builder->going->len - 1];
        if (step->at <= going_until(run, builder->job))
            return is_known_to_go_on(builder, run, step) ? run : NULL;
        run->listed_as_going = false;
        g_ptr_array_set_size(builder->going, (gint)builder->going->len - 1);
    }
    return NULL;
}

/* A start is a new run, unless it is another probe's word on the run that has just begun. */
static Run *run_for_new_start(Builder *builder, const Step *step)
{
    const Observation *observation = step->observation;
    Run *run = latest_run(builder, step);
    bool is_same = run && !run->by[observation->probe].start &&
                   !(observation->what.file && run->by[observation->probe].newest) &&
                   (!run->ended || step->at - run->ended < MINUTE) &&
                   (builder->job->schedule || step->at - run->first <= CLOCK_TOLERANCE);
    return is_same ? run : open_run(builder, step);
}

static Run *take_start(Builder *builder, Step *step)
{
    const Observation *observation = step->observation;
    if (builder->begun_at != step->at)
        g_ptr_array_set_size(builder->begun, 0);
    builder->begun_at = step->at;
    for (guint i = 0; i < builder->begun->len; i++) {
        Run *run = builder->begun->pdata[i];
        const Testimony *known = &run->by[observation->probe];
        if (known->start == step->at && !run->cancelled &&
            !g_strcmp0(known->newest->what.file, observation->what.file))
            return run;
    }

    Run *run = run_for_new_start(builder, step);
    run->by[observation->probe].start = step->at;
    run->start = run->start ? run->start : step->at;
    step->began_run = true;
    g_ptr_array_add(builder->begun, run);
    return run;
}

static bool closes_run(const Observation *observation)
{
    Outcome outcome = observation->what.outcome;
    return outcome == OUTCOME_OK || outcome == OUTCOME_FAILED ||
           observation->what.flags & SIGHTING_ENDS_RUN;
}

static Run *latest_open_start(Builder *builder)
{
    while (builder->open->len) {
        Run *run = builder->open->pdata[builder->open->len - 1];
        if (run->open_starts && !run->cancelled)
            return run;
        g_ptr_array_set_size(builder->open, (gint)builder->open->len - 1);
    }
    return NULL;
}

/* The start that a closing entry belongs to may lie before what is judged, or even loaded. */
static Run *run_closed_by(Builder *builder, const Step *step)
{
    const Ledger *ledger = builder->ledger;
    Run *run = latest_open_start(builder);
    if (step->observation->changed || !run) {
        bool is_judged =
            run && run->home &&
            (run->home->slot ? run->home->slot->time : run->first) >= ledger->judged_from;
        if (!is_judged && ledger->before.open_start &&
            step->at >= ledger->judged_from - builder->job->early)
            builder->out->needs_from = ledger->before.open_start;
    }
    return run;
}

static Run *file_holder(const Builder *builder, const Observation *version)
{
    if (!version->what.file)
        return builder->current[version->probe];
    GHashTable *files = builder->in_file[version->probe];
    return files ? g_hash_table_lookup(files, version->what.file) : NULL;
}

static Run *run_for_sighting(Builder *builder, Step *step)
{
    const Observation *observation = step->observation;
    if (builder->run_of[step->index])
        return builder->run_of[step->index];
    if (observation->what.start)
        return take_start(builder, step);

    Run *run = NULL;
    if (observation->what.file) {
        run = file_holder(builder, observation);
        step->began_run = !run || run->ended || !run->word;
        return step->began_run ? run_for_new_start(builder, step) : run;
    }
    if (observation_form(observation) == EVIDENCE_ENTRIES && closes_run(observation))
        run = run_closed_by(builder, step);
    if (run)
        return run;

    /* A run that died is in progress too, and must not take the last commit of a later one. */
    Run *going = run_in_progress(builder, step), *latest = latest_run(builder, step);
    run = latest && (!going || going->home != latest->home) ? latest : going;
    return run ? run : open_run(builder, step);
}

/* `run` is NULL for a version that shows none. */
static void overwrite(Builder *builder, const Step *step, Run *run)
{
    const Observation *version = step->observation;
    Run *old = file_holder(builder, version);
    if (old && old != run) {
        old->by[version->probe].overwritten = step->at;
        old->by[version->probe].overwriter = run ? run->home : NULL;
    }
    if (run)
        run->by[version->probe].overwritten = TIME_NONE;

    GHashTable **files = &builder->in_file[version->probe];
    if (!version->what.file)
        builder->current[version->probe] = run;
    else
        g_hash_table_insert(*files ? *files : (*files = g_hash_table_new(g_str_hash, g_str_equal)),
                            version->what.file, run);
}

static void take_word(Run *run, const Step *step)
{
    const Observation *word = step->observation;
    run->by[word->probe].word = word;
    /* Among many runs at once, another probe's word may well be about a different one. */
    if (run->file && !word->what.file)
        return;
    if (word->what.outcome || !run->ended)
        run->word = word;
    run->ended = closes_run(word) ? step->at : TIME_NONE;
    run->alive_until = MAX(run->alive_until, step->at);
}

static void close_starts(Builder *builder, Run *closed, const Step *step)
{
    closed->open_starts = 0;
    Run *other;
    while ((other = latest_open_start(builder)) && other->home == closed->home) {
        other->open_starts = 0;
        take_word(other, step);
    }
}

static void attach(Builder *builder, Step *step, Run *run)
{
    const Observation *observation = step->observation;
    const Sighting *sighting = &observation->what;
    step->run = builder->run_of[step->index] = run;
    run->by[observation->probe].newest = observation;
    run->newest = MAX(run->newest, step->at);
    run->visible = MIN(run->visible, MAX(step->at, observation->unseen_until));
    run->deadline = sighting->deadline ? sighting->deadline : run->deadline;
    run->file = sighting->file ? sighting->file : run->file;
    if (observation_form(observation) == EVIDENCE_VERSIONS)
        overwrite(builder, step, run);

    if (step->is_start) {
        run->alive_until = MAX(run->alive_until, sighting->time);
    } else {
        run->stated_retries = MAX(run->stated_retries, sighting->retries);
        run->unnumbered_retries += sighting->flags & SIGHTING_RETRY && sighting->retries < 0;
        if (sighting->outcome || closes_run(observation))
            take_word(run, step);
    }

    if (observation_form(observation) == EVIDENCE_ENTRIES && !step->is_start) {
        if (closes_run(observation))
            close_starts(builder, run, step);
        else if (sighting->start && sighting->outcome == OUTCOME_RUNNING && !run->open_starts++)
            g_ptr_array_add(builder->open, run);
    }
    if (!run->listed_as_going && step->at <= going_until(run, builder->job)) {
        run->listed_as_going = true;
        g_ptr_array_add(builder->going, run);
    }
}

static void cancel_fresh_start(Builder *builder, const Step *step)
{
    GPtrArray *runs = builder->out->runs;
    for (guint i = runs->len; i-- > 0;) {
        Run *run = runs->pdata[i];
        if (run->first < step->at - MINUTE)
            return;
        if (!run->cancelled && !run->ended && run_outcome(run) == OUTCOME_RUNNING &&
            !g_strcmp0(run->file, step->observation->what.file)) {
            run->cancelled = true;
            return;
        }
    }
}

/* A skip or a stop is no run, but may say what became of one. */
static void take_excuse(Builder *builder, Step *step)
{
    const Observation *excuse = step->observation;
    bool is_stop = excuse->what.outcome == OUTCOME_STOPPED;
    cancel_fresh_start(builder, step);

    Case *home = NULL;
    if (observation_form(excuse) == EVIDENCE_VERSIONS) {
        Run *run = file_holder(builder, excuse);
        bool is_its_own =
            run && !run->ended && !run->cancelled &&
            (excuse->what.file ||
             (excuse->what.start && excuse->what.start == run->by[excuse->probe].start));
        if (is_its_own) {
            run->word = run->by[excuse->probe].word = NULL;
            run->ended = run->newest = step->at;
            home = run->home;
        }
        overwrite(builder, step, NULL);
    }
    if (is_stop && !home)
        home = builder->job->schedule ? case_at(builder, step->at) : add_case(builder->out, NULL);
    if (is_stop && home) {
        home->stop = excuse;
        home->stop_at = step->at;
    }
}

static void link_runs(Runs *runs)
{
    for (guint i = 0; i < runs->runs->len; i++) {
        Run *run = runs->runs->pdata[i];
        if (run->cancelled || !run->home)
            continue;
        *(run->home->last_run ? &run->home->last_run->next : &run->home->first_run) = run;
        run->home->last_run = run;
    }
}

static void run_free(Run *run)
{
    g_free(run->loop);
    g_free(run);
}

void runs_build(Runs *runs, const Ledger *ledger, const Timeline *timeline, Time now)
{
    *runs = (Runs){.runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free),
                   .cases = g_ptr_array_new_with_free_func(g_free),
                   .needs_from = NEVER};
    for (guint i = 0; i < ledger->slots->len && ledger->job->schedule; i++)
        if (((Slot *)ledger->slots->pdata[i])->ordinal == ROW_SLOT)
            add_case(runs, ledger->slots->pdata[i]);
    runs->steps = steps_of(ledger, runs->cases, now);

    g_autofree Run **run_of = g_new0(Run *, ledger->observations->len);
    g_autoptr(GPtrArray) going = g_ptr_array_new(), open = g_ptr_array_new(),
                         begun = g_ptr_array_new();
    Builder builder = {ledger, ledger->job, timeline, runs, run_of, going, open, begun};

    for (guint i = 0; i < runs->steps->len; i++) {
        Step *step = &g_array_index(runs->steps, Step, i);
        if (observation_shows_run(step->observation))
            attach(&builder, step, run_for_sighting(&builder, step));
        else
            take_excuse(&builder, step);
    }
    link_runs(runs);
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        g_clear_pointer(&builder.in_file[id], g_hash_table_unref);
}

void runs_clear(Runs *runs)
{
    g_clear_pointer(&runs->steps, g_array_unref);
    g_clear_pointer(&runs->runs, g_ptr_array_unref);
    g_clear_pointer(&runs->cases, g_ptr_array_unref);
}
