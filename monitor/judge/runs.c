#include "monitor/judge/runs.h"

#include "monitor/judge/steps.h"

typedef struct {
    const Window *window;
    const Job *job;
    const Timeline *timeline;
    Runs *out;
    Run **run_of;     /* by observation, once its start has been taken */
    GPtrArray *going; /* runs that may be in progress, oldest first */
    GPtrArray *open;  /* runs with a start that the log has yet to close */
    GPtrArray *begun; /* runs whose start was stated for the instant `begun_at` */
    Time begun_at;
    Run *current[MOST_PROBES];        /* whose version is in the probe's one file */
    GHashTable *in_file[MOST_PROBES]; /* the same by file, where there are many */
} Builder;

static Row *row_at(const Builder *builder, Time time)
{
    guint opened = rows_opened_by(builder->out->rows, time);
    return opened ? builder->out->rows->pdata[opened - 1] : NULL;
}

static Row *add_row(Runs *runs, Slot *slot)
{
    Row *added = g_new0(Row, 1);
    added->slot = slot;
    g_ptr_array_add(runs->rows, added);
    return added;
}

static Run *open_run(Builder *builder, const Step *step)
{
    Run *run = g_malloc0(sizeof *run + builder->window->probe_count * sizeof *run->by);
    *run = (Run){.opener = step->observation,
                 .first = step->at,
                 .visible = NEVER,
                 .window = builder->window};
    run->home = builder->job->schedule ? row_at(builder, step->at) : add_row(builder->out, NULL);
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
        return run && run->home == row_at(builder, step->at) ? run : NULL;

    bool is_new_witness = !run->by[step->observation->probe].newest;
    return step->at <= (is_new_witness ? run_reach(run, builder->job)
                                       : run_going_until(run, builder->job))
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
        if (step->at <= run_going_until(run, builder->job))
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
        const ProbeView *known = &run->by[observation->probe];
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
    const Window *window = builder->window;
    Run *run = latest_open_start(builder);
    if (step->observation->changed || !run) {
        bool is_judged =
            run && run->home &&
            (run->home->slot ? run->home->slot->time : run->first) >= window->judged_from;
        if (!is_judged && window->before.open_start &&
            step->at >= window->judged_from - builder->job->early)
            builder->out->needs_from = window->before.open_start;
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

/* In a file that states no starts, "running" after a long silence, in a later slot, is a new run.
 */
static bool begins_anew(const Builder *builder, const Run *going, const Step *step)
{
    const Observation *version = step->observation;
    return builder->job->schedule && observation_form(version) == EVIDENCE_VERSIONS &&
           version->what.outcome == OUTCOME_RUNNING && going == file_holder(builder, version) &&
           going->home != row_at(builder, step->at) &&
           step->at - going->newest > builder->job->heartbeat_timeout;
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
    if (going && begins_anew(builder, going, step))
        going = NULL;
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
    if (!run->listed_as_going && step->at <= run_going_until(run, builder->job)) {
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

/* The unfinished run that a skip or a stop speaks of, if any. One in a later slot is the word of a
 * later start of the wrapper, and leaves a hung run hung. */
static Run *run_cut_short_by(Builder *builder, const Step *step)
{
    const Sighting *excuse = &step->observation->what;
    bool is_version = observation_form(step->observation) == EVIDENCE_VERSIONS;
    Run *run = is_version ? file_holder(builder, step->observation) : latest_open_start(builder);
    if (!run || run->ended || run->cancelled)
        return NULL;
    if (is_version && (excuse->file || excuse->start))
        return excuse->file || excuse->start == run->by[step->observation->probe].start ? run
                                                                                        : NULL;
    bool is_under_way = step->at <= run_going_until(run, builder->job) &&
                        (!builder->job->schedule || run->home == row_at(builder, step->at));
    return excuse->outcome == OUTCOME_STOPPED && is_under_way ? run : NULL;
}

/* A skip or a stop is no run, but may say what became of one. */
static void take_excuse(Builder *builder, Step *step)
{
    const Observation *excuse = step->observation;
    bool is_stop = excuse->what.outcome == OUTCOME_STOPPED;
    cancel_fresh_start(builder, step);

    Run *run = run_cut_short_by(builder, step);
    Row *home = run ? run->home : NULL;
    if (run) {
        run->word = run->by[excuse->probe].word = NULL;
        run->ended = run->newest = step->at;
        run->open_starts = 0;
    }
    if (observation_form(excuse) == EVIDENCE_VERSIONS)
        overwrite(builder, step, NULL);
    if (is_stop && !home)
        home = builder->job->schedule ? row_at(builder, step->at) : add_row(builder->out, NULL);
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

void runs_build(Runs *runs, const Window *window, const Timeline *timeline, Time now)
{
    *runs = (Runs){.runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free),
                   .rows = g_ptr_array_new_with_free_func(g_free),
                   .needs_from = NEVER};
    for (guint i = 0; i < window->slots->len && window->job->schedule; i++)
        if (((Slot *)window->slots->pdata[i])->ordinal == ROW_SLOT)
            add_row(runs, window->slots->pdata[i]);
    runs->steps = steps_of(window, runs->rows, now);

    g_autofree Run **run_of = g_new0(Run *, window->observations->len);
    g_autoptr(GPtrArray) going = g_ptr_array_new(), open = g_ptr_array_new(),
                         begun = g_ptr_array_new();
    Builder builder = {window, window->job, timeline, runs, run_of, going, open, begun};

    for (guint i = 0; i < runs->steps->len; i++) {
        Step *step = &g_array_index(runs->steps, Step, i);
        if (observation_shows_run(step->observation))
            attach(&builder, step, run_for_sighting(&builder, step));
        else
            take_excuse(&builder, step);
    }
    link_runs(runs);
    for (guint id = 0; id < window->probe_count; id++)
        g_clear_pointer(&builder.in_file[id], g_hash_table_unref);
}

void runs_clear(Runs *runs)
{
    g_clear_pointer(&runs->steps, g_array_unref);
    g_clear_pointer(&runs->runs, g_ptr_array_unref);
    g_clear_pointer(&runs->rows, g_ptr_array_unref);
}
