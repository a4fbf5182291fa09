#include "monitor/judge/attribution.h"

constexpr int MOST_SIDE_BY_SIDE = 100;

static ProbeRuns *runs_of(const Builder *builder, const Step *step)
{
    return &builder->probes[step->observation->probe];
}

static const ProbeView *view_of(const Run *run, const Step *step)
{
    return &run->by[step->observation->probe];
}

static bool is_entry(const Step *step)
{
    return observation_form(step->observation) == EVIDENCE_ENTRIES;
}

static Row *slot_at(const Builder *builder, Time time)
{
    guint opened = rows_opened_by(builder->out->rows, time);
    return opened ? builder->out->rows->pdata[opened - 1] : nullptr;
}

Row *row_for(Builder *builder, Time time)
{
    if (builder->job->schedule)
        return slot_at(builder, time);
    Row *row = g_new0(Row, 1);
    g_ptr_array_add(builder->out->rows, row);
    return row;
}

bool is_in_slot_of(const Builder *builder, const Run *run, Time time)
{
    return !builder->job->schedule || run->home == slot_at(builder, time);
}

Run *run_with_id(const Builder *builder, const Observation *observation)
{
    GHashTable *runs = builder->probes[observation->probe].by_id;
    return runs ? g_hash_table_lookup(runs, &observation->what.run_id) : nullptr;
}

Run *run_in_file(const Builder *builder, const Observation *version)
{
    const ProbeRuns *runs = &builder->probes[version->probe];
    if (!version->what.file)
        return runs->in_place;
    return runs->by_file ? g_hash_table_lookup(runs->by_file, version->what.file) : nullptr;
}

Run *latest_open_start(const Builder *builder, guint probe)
{
    GPtrArray *open = builder->probes[probe].open;
    for (; open && open->len; g_ptr_array_set_size(open, (gint)open->len - 1)) {
        Run *run = open->pdata[open->len - 1];
        if (run->by[probe].is_open && !run->cancelled)
            return run;
    }
    return nullptr;
}

static Run *open_run(Builder *builder, const Step *step)
{
    Run *run = run_new(builder->window, step);
    run->home = row_for(builder, step->at);
    run->follows_success = builder->any_success;
    g_ptr_array_add(builder->out->runs, run);
    return run;
}

bool follows_in_log(const Builder *builder, const Run *run, const Step *step)
{
    guint probe = step->observation->probe;
    if (!is_entry(step) || !run->by[probe].newest)
        return true;
    Time read_until =
        timeline_covered_until(builder->timeline, probe, run->by[probe].newest->what.time);
    return read_until + OVERWRITE_MARGIN >=
               MIN(step->at, builder->window->probes[probe].covers_until) ||
           (builder->job->schedule && is_in_slot_of(builder, run, step->at));
}

/* Unless a probe that saw it running was still looking, it may have ended long before. */
static bool is_known_to_go_on(const Builder *builder, const Run *run, const Step *step)
{
    if (step->at > run_going_until(run))
        return false;
    if (step->at <= run->alive_until)
        return true;
    if (run->word->probe == step->observation->probe ||
        (is_entry(step) && view_of(run, step)->newest))
        return follows_in_log(builder, run, step);
    for (guint id = 0; id < builder->window->probe_count; id++) {
        const Observation *word = run->by[id].word;
        if (word && word->what.outcome == run->word->what.outcome &&
            step->at <= timeline_covered_until(builder->timeline, id, word->what.time))
            return true;
    }
    return false;
}

static bool is_joinable(const Builder *builder, const Run *run, const Step *step)
{
    return !builder->job->schedule &&
           step->at <= run_joinable_until(run, step->observation->probe) &&
           follows_in_log(builder, run, step);
}

/* The latest run of the step's own slot; with no schedule, one that its probe may still join. */
static Run *latest_run(const Builder *builder, const Step *step)
{
    GPtrArray *runs = builder->out->runs;
    guint count = runs->len;
    while (count && ((Run *)runs->pdata[count - 1])->cancelled)
        count--;
    Run *run = count ? runs->pdata[count - 1] : nullptr;
    if (!run || builder->job->schedule)
        return run && is_in_slot_of(builder, run, step->at) ? run : nullptr;

    return is_joinable(builder, run, step) || is_known_to_go_on(builder, run, step) ? run : nullptr;
}

static Run *run_in_progress(Builder *builder, const Step *step)
{
    for (GPtrArray *going = builder->going; going->len;
         g_ptr_array_set_size(going, (gint)going->len - 1)) {
        Run *run = going->pdata[going->len - 1];
        if (step->at <= run_going_until(run))
            return is_known_to_go_on(builder, run, step) ? run : nullptr;
        run->listed_as_going = false;
    }
    return nullptr;
}

/* Whether a probe that saw the run start sees another start, nearer to this one. */
static bool has_nearer_start(const Builder *builder, const Run *run, const Step *step)
{
    const GArray *steps = builder->out->steps;
    const Step *last = &g_array_index(steps, Step, steps->len - 1);
    Time before = step->at + MIN(step->at - run->first, STEP_GAP);
    for (const Step *next = step + 1; step->start && next <= last && next->at < before; next++)
        if (next->start == next->at && observation_names_run(next->observation) &&
            view_of(run, next)->start)
            return true;
    return false;
}

/* A start is a new run, unless it is another probe's word on the run that has just begun. */
static Run *run_for_new_start(Builder *builder, const Step *step)
{
    Run *run = latest_run(builder, step);
    bool is_same = run && !view_of(run, step)->start &&
                   !(observation_names_run(step->observation) && view_of(run, step)->newest) &&
                   (run->ended ? step->at - run->ended < STEP_GAP
                               : !run->word || step->at <= run_limit(run)) &&
                   (builder->job->schedule || step->at - run->first <= CLOCK_TOLERANCE);
    return is_same && !has_nearer_start(builder, run, step) ? run : open_run(builder, step);
}

/* The run whose start this probe has stated for the same instant. */
static Run *run_begun_with(Builder *builder, const Step *step)
{
    if (builder->begun_at != step->at)
        g_ptr_array_set_size(builder->begun, 0);
    builder->begun_at = step->at;
    const Sighting *sighting = &step->observation->what;
    for (guint i = 0; i < builder->begun->len; i++) {
        Run *run = builder->begun->pdata[i];
        const ProbeView *known = view_of(run, step);
        if (known->start == step->at && !run->cancelled &&
            (!known->starter->what.run_id || !sighting->run_id ||
             known->starter->what.run_id == sighting->run_id) &&
            !g_strcmp0(known->starter->what.file, sighting->file))
            return run;
    }
    return nullptr;
}

static bool is_start_entry(const Observation *observation)
{
    return observation_form(observation) == EVIDENCE_ENTRIES &&
           observation->what.start == observation->what.time;
}

/* "Starting the upload", just after "run started" or a failure, is no second run. */
static bool is_step_of(const Run *run, const Step *step)
{
    const ProbeView *view = view_of(run, step);
    const Sighting *entry = &step->observation->what;
    if (!is_start_entry(step->observation) || entry->outcome != OUTCOME_RUNNING || !view->start ||
        run->cancelled)
        return false;
    if (entry->run_id)
        return !run->ended && entry->run_id == view->starter->what.run_id;
    /* Where the run's own start has no subject, one that has is a step for as long as the run may
     * last. */
    bool has_failed = step->at <= run_failing_until(run, step->observation->probe);
    bool is_going =
        view->is_open && step->at <= MIN(run_going_until(run), run->newest + DEFAULT_MAX_RUNTIME);
    if (entry->flags & ~view->starter->what.flags & SIGHTING_HAS_SUBJECT &&
        entry->branch == view->starter->what.branch && (is_going || has_failed))
        return true;
    return (has_failed || !run->ended) &&
           step->at - (has_failed ? view->word_since : view->start) < STEP_GAP &&
           entry->gist != view->starter->what.gist && entry->branch == view->starter->what.branch &&
           !(entry->flags & SIGHTING_FIRM);
}

/* The run that the evidence names, if that has stated no start and is still going. */
static Run *run_awaiting_start(const Builder *builder, const Step *step)
{
    const Observation *observation = step->observation;
    Run *run = observation->what.run_id ? run_with_id(builder, observation) : nullptr;
    run = !run && observation->what.file ? run_in_file(builder, observation) : run;
    return run && !view_of(run, step)->start && !run->ended && !run->cancelled &&
                   step->at <= run_limit(run)
               ? run
               : nullptr;
}

static Run *run_for_start(Builder *builder, Step *step)
{
    const Observation *observation = step->observation;
    Run *run =
        observation->what.run_id ? run_with_id(builder, observation) : runs_of(builder, step)->last;
    if (run && is_step_of(run, step))
        return run;
    run = run_begun_with(builder, step);
    if (run) {
        /* Two like entries of one second share a run, and are two starts all the same. */
        step->began_run =
            is_start_entry(observation) && is_start_entry(view_of(run, step)->starter);
        return run;
    }

    run = run_awaiting_start(builder, step);
    step->began_run = !run;
    run = run ? run : run_for_new_start(builder, step);
    run->by[observation->probe].start = step->at;
    run->by[observation->probe].starter = observation;
    run->start = run->start ? run->start : step->at;
    g_ptr_array_add(builder->begun, run);
    return run;
}

void ask_for_earlier_start(Builder *builder, const Step *step, const Run *found)
{
    const Window *window = builder->window;
    bool is_judged =
        found && found->home &&
        (found->home->slot ? found->home->slot->time : found->first) >= window->judged_from;
    if ((step->observation->changed || !found) && !is_judged && window->before.open_start &&
        step->at >= window->judged_from - builder->job->early)
        builder->out->needs_from = window->before.open_start;
}

static bool closes_start(const Step *step)
{
    return is_entry(step) &&
           (step->outcome == OUTCOME_OK || step->outcome == OUTCOME_FAILED ||
            step->outcome == OUTCOME_STOPPED || step->observation->what.flags & SIGHTING_ENDS_RUN);
}

/* Of runs that are going side by side, each in its own part of a log, the one in the
 * entry's part. */
static Run *open_start_in_part(const Builder *builder, const Step *step)
{
    Run *latest = latest_open_start(builder, step->observation->probe);
    GPtrArray *open = runs_of(builder, step)->open;
    for (guint i = latest ? open->len : 0; i-- > 0 && open->len - i <= MOST_SIDE_BY_SIDE;) {
        Run *run = open->pdata[i];
        const ProbeView *view = view_of(run, step);
        if (view->is_open && !run->cancelled && step->at <= run_going_until(run) &&
            view->starter->what.branch == step->observation->what.branch)
            return run;
    }
    return latest;
}

/* Some logs give a run's id on its start line only. */
static bool is_named_only_at_start(const Run *run, guint probe)
{
    const ProbeView *view = &run->by[probe];
    return view->is_open && view->starter->what.run_id && !view->repeats_id;
}

/* A log's closing entry. A second one of a recent run must not end a run that hung long ago. */
static Run *run_closed_by(Builder *builder, const Step *step)
{
    guint probe = step->observation->probe;
    Run *last = runs_of(builder, step)->last;
    Run *open =
        last && is_named_only_at_start(last, probe) ? last : open_start_in_part(builder, step);
    open = open && follows_in_log(builder, open, step) ? open : nullptr;
    if (open && step->at <= run_limit(open))
        return open;
    /* If another probe has seen a run begin since, that run's start was lost from the log. */
    const Run *latest = latest_run(builder, step);
    if (latest && latest != last && !latest->by[probe].newest && latest->start)
        return nullptr;
    if (last && last->ended && last->by[probe].start && step->at <= run_limit(last) &&
        (builder->job->schedule ? is_in_slot_of(builder, last, step->at)
                                : step->at - last->ended < STEP_GAP))
        return last;
    if (last && step->at <= run_failing_until(last, probe) && follows_in_log(builder, last, step))
        return last;
    ask_for_earlier_start(builder, step, open);
    return open;
}

/* In a file that states no starts, "running" after a long silence, in a later slot, is a
 * new run. */
static bool begins_anew(const Builder *builder, const Run *going, const Step *step)
{
    const Observation *version = step->observation;
    return observation_form(version) == EVIDENCE_VERSIONS && step->outcome == OUTCOME_RUNNING &&
           going == run_in_file(builder, version) && !is_in_slot_of(builder, going, step->at) &&
           step->at - going->newest > builder->job->heartbeat_timeout;
}

/* A probe that has told of a run's end, and speaks again when that run's time is long up. */
static bool speaks_of_another(const Run *run, const Step *step)
{
    return run->ended && step->outcome && view_of(run, step)->word && step->at > run_limit(run) &&
           step->at - run->ended >= STEP_GAP;
}

static Run *run_by_time(Builder *builder, const Step *step)
{
    Run *last = runs_of(builder, step)->last;
    Run *going = run_in_progress(builder, step), *latest = latest_run(builder, step);
    if (going && begins_anew(builder, going, step))
        going = nullptr;
    if (latest && speaks_of_another(latest, step))
        latest = nullptr;
    /* A run that died is in progress too, and must not take the last commit of a later one. */
    Run *run = latest && (!going || going->home != latest->home) ? latest : going;
    if (!run && last && step->at <= run_failing_until(last, step->observation->probe) &&
        follows_in_log(builder, last, step))
        run = last;
    /* Of runs that overlap, the last to end need not be the last to have begun. */
    if (!run && builder->last_ended && !step->outcome &&
        is_joinable(builder, builder->last_ended, step))
        run = builder->last_ended;
    return run ? run : open_run(builder, step);
}

/* Some ids never change. With no starts to go by, another outcome for a run that has ended is the
 * next run's, unless it is a retry or may still be that run's last word. */
static bool reuses_id(const Builder *builder, const Run *run, const Step *step)
{
    const Sighting *sighting = &step->observation->what;
    return run->ended && !view_of(run, step)->start && step->outcome &&
           step->at - run->ended >= STEP_GAP && !(sighting->flags & SIGHTING_RETRY) &&
           sighting->retries <= run->stated_retries &&
           (!builder->job->schedule || !is_in_slot_of(builder, run, step->at));
}

Run *attribute(Builder *builder, Step *step)
{
    const Observation *observation = step->observation;
    if (step->start)
        return run_for_start(builder, step);

    Run *run = nullptr;
    if (observation->what.run_id) {
        run = run_with_id(builder, observation);
        if (is_entry(step))
            ask_for_earlier_start(builder, step, run);
        run = run && reuses_id(builder, run, step) ? nullptr : run;
    }
    if (!run && observation->what.file) {
        run = run_in_file(builder, observation);
        run = run && !run->ended && run->word ? run : nullptr;
    }
    if (!run && closes_start(step))
        run = observation->what.run_id ? latest_open_start(builder, observation->probe)
                                       : run_closed_by(builder, step);
    if (run)
        return run;
    if (!observation_names_run(observation))
        return run_by_time(builder, step);
    step->began_run = !is_entry(step);
    return run_for_new_start(builder, step);
}
