#include "monitor/judge/runs.h"

#include <string.h>

#include "monitor/judge/attribution.h"

static void append(GPtrArray **list, void *item)
{
    *list = *list ? *list : g_ptr_array_new();
    g_ptr_array_add(*list, item);
}

/* `run` is NULL for a version that shows none. */
static void overwrite(Builder *builder, const Step *step, Run *run)
{
    const Observation *version = step->observation;
    Run *old = run_in_file(builder, version);
    if (old && old != run) {
        old->by[version->probe].overwritten = step->at;
        old->by[version->probe].overwriter = run ? run->home : nullptr;
    }
    if (run)
        run->by[version->probe].overwritten = TIME_NONE;

    ProbeRuns *runs = &builder->probes[version->probe];
    if (!version->what.file) {
        runs->in_place = run;
        return;
    }
    runs->by_file = runs->by_file ? runs->by_file : g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(runs->by_file, version->what.file, run);
}

/* Whether it had neither asked a question nor passed a limit by then. */
static bool may_be_going(const Run *run, Time time)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (time > run_silent_at(run, &run->by[id]))
            return false;
    return run_outcome(run) != OUTCOME_BLOCKED && time <= run_limit(run);
}

/* A log with no ids cannot tell a restart from a second run, so the slot's other starts end too.
 * One that had hung by then stays hung, as does one that another probe knows by name. */
static void close_starts(Builder *builder, Run *closed, const Step *step)
{
    guint probe = step->observation->probe;
    closed->by[probe].is_open = false;
    Run *other;
    while (!step->observation->what.run_id && (other = latest_open_start(builder, probe)) &&
           other->home == closed->home && !run_has_name(other) && closed->by[probe].starter &&
           other->by[probe].starter->what.branch == closed->by[probe].starter->what.branch &&
           may_be_going(other, run_began(closed))) {
        other->by[probe].is_open = false;
        run_take_word(other, step);
    }
}

static void follow_starts(Builder *builder, Run *run, const Step *step)
{
    ProbeRuns *runs = &builder->probes[step->observation->probe];
    if (step->ends_run) {
        close_starts(builder, run, step);
    } else if (step->start && step->outcome == OUTCOME_RUNNING && !run->ended) {
        run->by[step->observation->probe].is_open = true;
        if (!step->observation->what.run_id)
            append(&runs->open, run);
    }
}

static void attach(Builder *builder, Step *step, Run *run)
{
    const Observation *observation = step->observation;
    ProbeRuns *runs = &builder->probes[observation->probe];
    run_take(run, step);
    runs->last = run;
    builder->any_success |= step->ends_run && (step->outcome == OUTCOME_OK || !step->outcome);
    builder->last_ended = step->ends_run ? run : builder->last_ended;
    runs->skipped = nullptr;
    for (; runs->preamble && runs->preamble->len; g_ptr_array_remove_index_fast(runs->preamble, 0))
        ((Step *)runs->preamble->pdata[0])->run = run;

    if (observation->what.run_id) {
        runs->by_id = runs->by_id ? runs->by_id : g_hash_table_new(g_int64_hash, g_int64_equal);
        g_hash_table_insert(runs->by_id, (void *)&observation->what.run_id, run);
        run->cancelled = false;
    }
    if (observation_form(observation) == EVIDENCE_VERSIONS)
        overwrite(builder, step, run);
    if (observation_form(observation) == EVIDENCE_ENTRIES && !step->is_start)
        follow_starts(builder, run, step);
    if (!run->listed_as_going && step->at <= run_going_until(run)) {
        run->listed_as_going = true;
        g_ptr_array_add(builder->going, run);
    }
}

/* The run that a skip or a stop names, if that has not ended. */
static Run *run_named_by(const Builder *builder, const Step *step)
{
    const Observation *excuse = step->observation;
    Run *run = excuse->what.run_id ? run_with_id(builder, excuse) : nullptr;
    if (!run && observation_form(excuse) == EVIDENCE_VERSIONS) {
        run = run_in_file(builder, excuse);
        if (run && !excuse->what.file &&
            !(step->start && step->start == run->by[excuse->probe].start))
            run = nullptr;
    }
    return run && !run->ended && !run->cancelled ? run : nullptr;
}

/* A stop that names no run ends the one under way in its slot. One in a later slot, or after a
 * later run, is the word of a later start of the wrapper, and leaves a hung run hung. */
static Run *run_stopped_by(const Builder *builder, const Step *step)
{
    const Observation *stop = step->observation;
    Run *run = run_named_by(builder, step);
    if (run || observation_names_run(stop) || step->start)
        return run;
    run = observation_form(stop) == EVIDENCE_VERSIONS ? run_in_file(builder, stop)
                                                      : latest_open_start(builder, stop->probe);
    bool is_under_way = run && run == builder->probes[stop->probe].last &&
                        step->at <= run_going_until(run) && is_in_slot_of(builder, run, step->at) &&
                        follows_in_log(builder, run, step);
    return is_under_way ? run : nullptr;
}

static Run *fresh_start(const Builder *builder, const Step *step)
{
    GPtrArray *runs = builder->out->runs;
    for (guint i = runs->len; i-- > 0 && !step->observation->what.run_id;) {
        Run *run = runs->pdata[i];
        if (run->first < step->at - STEP_GAP)
            break;
        if (!run->cancelled && !run->ended && run_outcome(run) == OUTCOME_RUNNING &&
            !g_strcmp0(run->file, step->observation->what.file))
            return run;
    }
    return nullptr;
}

/* Whether the log's last run has not ended, and a skip is the word of a later start on that. */
static bool is_locked_out(Builder *builder, const Step *skip, bool has_start)
{
    guint probe = skip->observation->probe;
    const Run *holder = latest_open_start(builder, probe), *last = nullptr;
    for (guint i = builder->out->runs->len; i-- > 0 && !last;) {
        const Run *run = builder->out->runs->pdata[i];
        last = run->cancelled ? nullptr : run;
    }
    if (observation_form(skip->observation) == EVIDENCE_ENTRIES &&
        (last ? last == holder : builder->window->before.bad_streak))
        ask_for_earlier_start(builder, skip, holder);
    if (!holder || holder != last)
        return false;
    return has_start || !is_in_slot_of(builder, holder, skip->at) ||
           skip->at > MIN(run_limit(holder), holder->newest + DEFAULT_MAX_RUNTIME);
}

/* A skip or a stop is no run, but may say what became of one. */
static void take_excuse(Builder *builder, Step *step)
{
    const Observation *excuse = step->observation;
    bool is_stop = step->outcome == OUTCOME_STOPPED;
    Run *cancelled = is_stop ? nullptr : run_named_by(builder, step);
    cancelled = cancelled ? cancelled : fresh_start(builder, step);
    if (cancelled) {
        cancelled->cancelled = true;
        builder->probes[excuse->probe].skipped = is_stop ? nullptr : cancelled;
    }

    if (!is_stop && (is_locked_out(builder, step, cancelled) ||
                     (cancelled && excuse->what.flags & SIGHTING_FIRM)))
        builder->probes[excuse->probe].locked_out_at = step->at;

    Run *run = is_stop ? run_stopped_by(builder, step) : nullptr;
    if (run) {
        run->word = run->by[excuse->probe].word = nullptr;
        run->ended = run->newest = step->at;
        run->by[excuse->probe].is_open = false;
    }
    if (observation_form(excuse) == EVIDENCE_VERSIONS)
        overwrite(builder, step, nullptr);
    Row *home = run ? run->home : is_stop ? row_for(builder, step->at) : nullptr;
    if (home) {
        home->stop = excuse;
        home->stop_at = step->at;
    }
}

/* A bare "stopped" is no kill switch if it closes a start. */
static bool is_bare_end(const Builder *builder, const Step *step)
{
    const Observation *stop = step->observation;
    if (step->outcome != OUTCOME_STOPPED || !(stop->what.flags & SIGHTING_BARE))
        return false;
    const Run *open = latest_open_start(builder, stop->probe),
              *last = builder->probes[stop->probe].last;
    return run_named_by(builder, step) ||
           (last && last->by[stop->probe].start &&
            step->at <= run_failing_until(last, stop->probe)) ||
           (open && (step->at <= run_going_until(open) ||
                     (builder->job->schedule && is_in_slot_of(builder, open, step->at))));
}

/* Lines just before a start belong to it, unless one may be the plain end of the run before. */
static bool is_preamble(const Builder *builder, const Step *step)
{
    guint probe = step->observation->probe;
    const Run *open = step->precedes_start ? latest_open_start(builder, probe) : nullptr;
    bool may_end_it = open && step->at < builder->window->probes[probe].says_ok_since &&
                      may_be_going(open, step->at) && step->at <= run_going_until(open) &&
                      is_in_slot_of(builder, open, step->at) && follows_in_log(builder, open, step);
    return step->precedes_start && !may_end_it;
}

/* If a log goes on after a skip, and no other run is there to write it, only a step was skipped. */
static Run *run_going_on_after_skip(const Builder *builder, const Step *step)
{
    const Observation *entry = step->observation;
    Run *run = builder->probes[entry->probe].skipped;
    GPtrArray *runs = builder->out->runs;
    if (!run || observation_form(entry) != EVIDENCE_ENTRIES || step->start || entry->what.run_id ||
        run != runs->pdata[runs->len - 1] || step->at > run_limit(run) ||
        !is_in_slot_of(builder, run, step->at))
        return nullptr;
    const Run *other = latest_open_start(builder, entry->probe);
    return other && step->at <= run_going_until(other) ? nullptr : run;
}

/* "backup.sh complete" is no step of the run that "backup.sh started" began. */
static bool answers_open_start(const Builder *builder, const Step *step)
{
    const Sighting *entry = &step->observation->what;
    const Run *last = builder->probes[step->observation->probe].last;
    const ProbeView *view = last ? &last->by[step->observation->probe] : nullptr;
    if (entry->outcome != OUTCOME_OK || step->outcome || !entry->text || !view || !view->is_open)
        return false;
    const Sighting *start = &view->starter->what;
    return start->flags & SIGHTING_HAS_SUBJECT && start->text &&
           strncmp(start->text, entry->text, strcspn(entry->text, " ") + 1) == 0;
}

static void take_step(Builder *builder, Step *step, Run **run_of)
{
    ProbeRuns *runs = &builder->probes[step->observation->probe];
    if (answers_open_start(builder, step))
        *step = (Step){step->at, step->observation, step->index, OUTCOME_OK};
    Run *run = run_of[step->index];
    if (!run && !observation_shows_run(step->observation) && !is_bare_end(builder, step)) {
        take_excuse(builder, step);
        return;
    }
    /* A wrapper that was locked out may still say "finished". That is no run, and ends none. */
    if (!run && !step->start && step->outcome != OUTCOME_FAILED &&
        !step->observation->what.run_id && step->at - runs->locked_out_at < STEP_GAP) {
        step->is_of_skip = true;
        return;
    }
    if (is_preamble(builder, step)) {
        append(&runs->preamble, step);
        return;
    }

    if (!run && step->outcome == OUTCOME_STOPPED)
        run = run_named_by(builder, step);
    if (!run && (run = run_going_on_after_skip(builder, step))) {
        run->cancelled = false;
        append(&runs->open, run);
    }
    run_of[step->index] = run ? run : attribute(builder, step);
    attach(builder, step, run_of[step->index]);
}

static void link_runs(Runs *runs)
{
    Run *previous = nullptr;
    for (guint i = 0; i < runs->runs->len; i++) {
        Run *run = runs->runs->pdata[i];
        if (run->cancelled || !run->home)
            continue;
        if (previous)
            previous->successor = run;
        previous = run;
        *(run->home->last_run ? &run->home->last_run->next : &run->home->first_run) = run;
        run->home->last_run = run;
    }
}

static void probe_runs_clear(ProbeRuns *runs)
{
    g_clear_pointer(&runs->by_file, g_hash_table_unref);
    g_clear_pointer(&runs->by_id, g_hash_table_unref);
    g_clear_pointer(&runs->open, g_ptr_array_unref);
    g_clear_pointer(&runs->preamble, g_ptr_array_unref);
}

void runs_build(Runs *runs, const Window *window, const Timeline *timeline, Time now)
{
    *runs = (Runs){.runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free),
                   .rows = g_ptr_array_new_with_free_func(g_free),
                   .needs_from = NEVER};
    for (guint i = 0; i < window->slots->len && window->job->schedule; i++) {
        Row row = {window->slots->pdata[i]};
        if (row.slot->ordinal == ROW_SLOT)
            g_ptr_array_add(runs->rows, g_memdup2(&row, sizeof row));
    }
    runs->steps = steps_of(window, runs->rows, now);

    g_autofree Run **run_of = g_new0(Run *, window->observations->len);
    g_autofree ProbeRuns *probes = g_new0(ProbeRuns, window->probe_count);
    g_autoptr(GPtrArray) going = g_ptr_array_new(), begun = g_ptr_array_new();
    Builder builder = {
        window, window->job, timeline,         runs,
        going,  begun,       .probes = probes, .any_success = window->before.any_success};
    for (guint i = 0; i < runs->steps->len; i++)
        take_step(&builder, &g_array_index(runs->steps, Step, i), run_of);
    link_runs(runs);
    for (guint id = 0; id < window->probe_count; id++)
        probe_runs_clear(&probes[id]);
}

void runs_clear(Runs *runs)
{
    g_clear_pointer(&runs->steps, g_array_unref);
    g_clear_pointer(&runs->runs, g_ptr_array_unref);
    g_clear_pointer(&runs->rows, g_ptr_array_unref);
}
