#include "monitor/judge/run.h"

#include "monitor/judge/grace.h"

/* With no limit on its runtime, a run claims sightings for this long after it last said that it
 * was going. Otherwise one that died would claim them for ever. */
constexpr Seconds LONGEST_CLAIM = DAY;
/* A run may go on after what looked like its end. Its further lines come within this time. */
constexpr Seconds LONGEST_AFTERWARDS = HOUR;
/* A run that goes on this long after "nothing to do" said so of one step only. */
constexpr Seconds LONGEST_WITHOUT_WORK = 5 * MINUTE;

Run *run_new(const Window *window, const Step *opener)
{
    Run *run = g_malloc0(sizeof *run + window->probe_count * sizeof *run->by);
    run->window = window;
    run->opener = opener->observation;
    run->first = opener->at;
    run->visible = NEVER;
    return run;
}

void run_free(Run *run)
{
    g_free(run->loop);
    g_free(run);
}

/* A bare "stopped" that ends a run says nothing of how it went. */
static Outcome outcome_of(const Observation *word)
{
    return word && word->what.outcome != OUTCOME_STOPPED ? word->what.outcome : OUTCOME_NONE;
}

static bool is_unfinished(const Observation *word)
{
    return outcome_of(word) == OUTCOME_RUNNING || outcome_of(word) == OUTCOME_BLOCKED;
}

/* Whether the step would take the place of a failure that its probe has stated. */
static bool step_undoes_failure(const Step *step, const Observation *failure)
{
    const Sighting *sighting = &step->observation->what;
    if (step->outcome == OUTCOME_OK && failure->what.flags & SIGHTING_BARE)
        return true;
    if (!step->outcome || sighting->flags & SIGHTING_BARE)
        return false;
    if (observation_form(failure) != EVIDENCE_ENTRIES || step->began_run ||
        sighting->flags & SIGHTING_RETRY || sighting->retries > 0)
        return true;
    return !(failure->what.flags & SIGHTING_FIRM) && step->outcome != OUTCOME_RUNNING;
}

/* A log that is known to close its starts must close this one too. */
static bool awaits_own_end(const Run *run, guint id)
{
    const ProbeView *view = &run->by[id];
    const ProbeRecord *log = &run->window->probes[id];
    return is_unfinished(view->word) && (observation_names_run(view->word) ||
                                         (view->is_open && log->probe && !log->probe->optional &&
                                          log->says_ok_since <= view->start));
}

/* Evidence that names its run outweighs a guess, and only it can end that run. */
static const Observation *word_that_stands(const Run *run, const Observation *newest)
{
    /* A question ends nothing, so any probe may tell of it. */
    if (outcome_of(newest) == OUTCOME_BLOCKED && !run->ended)
        return newest;
    for (guint id = 0; id < run->window->probe_count; id++)
        if (outcome_of(run->by[id].word) == OUTCOME_BLOCKED &&
            observation_names_run(run->by[id].word))
            return run->by[id].word;
    for (guint id = 0; id < run->window->probe_count; id++)
        if (awaits_own_end(run, id) &&
            (observation_names_run(run->by[id].word) || !is_unfinished(newest)))
            return run->by[id].word;
    bool is_guess = run->word && observation_names_run(run->word) &&
                    !observation_names_run(newest) && run->word->probe != newest->probe;
    return is_guess || (run->ended && !outcome_of(newest)) ? run->word : newest;
}

void run_take_word(Run *run, const Step *step)
{
    const Observation *word = step->observation;
    ProbeView *view = &run->by[word->probe];
    run->alive_until = MAX(run->alive_until, step->at);
    if (outcome_of(view->word) == OUTCOME_FAILED && !step_undoes_failure(step, view->word)) {
        run->ended = run->ended && step->ends_run ? step->at : run->ended;
        return;
    }

    if (view->word &&
        (outcome_of(view->word) == OUTCOME_FAILED || view->word->what.flags & SIGHTING_RETRY))
        view->error = view->word;
    if (!view->word || outcome_of(view->word) != outcome_of(word))
        view->word_since = step->at;
    if (outcome_of(word) || outcome_of(view->word) != OUTCOME_OK)
        view->word = word;

    run->word = word_that_stands(run, word);
    if (run->word == word || is_unfinished(run->word))
        run->ended = is_unfinished(run->word) ? TIME_NONE : step->at;
}

static bool ends_run(const Run *run, const Step *step)
{
    const Observation *observation = step->observation;
    if (step->outcome)
        return step->outcome != OUTCOME_RUNNING && step->outcome != OUTCOME_BLOCKED;
    if (observation->what.flags & SIGHTING_ENDS_RUN)
        return true;
    /* In a log that never says ok, the next plain entry is the end. */
    return observation_form(observation) == EVIDENCE_ENTRIES &&
           step->at < run->window->probes[observation->probe].says_ok_since &&
           outcome_of(run->by[observation->probe].word) == OUTCOME_RUNNING;
}

/* A forge's run that is tried again, or let go after a wait, has its time afresh. */
static bool resumes(const Run *run, const Step *step)
{
    const Observation *word = run->by[step->observation->probe].word;
    return observation_form(step->observation) == EVIDENCE_RUNS &&
           step->outcome == OUTCOME_RUNNING &&
           (step->observation->what.retries > run->stated_retries ||
            (word && outcome_of(word) != OUTCOME_RUNNING));
}

static void take_usage(Usage *usage, const Usage *stated)
{
    usage->duration = MAX(usage->duration, stated->duration);
    usage->cost = MAX(usage->cost, stated->cost);
    usage->tokens = MAX(usage->tokens, stated->tokens);
    usage->denials = MAX(usage->denials, stated->denials);
}

void run_take(Run *run, Step *step)
{
    const Observation *observation = step->observation;
    const Sighting *sighting = &observation->what;
    step->run = run;
    run->by[observation->probe].newest = observation;
    run->newest = MAX(run->newest, step->at);
    run->visible = MIN(run->visible, MAX(step->at, observation->unseen_until));
    run->deadline = sighting->deadline ? sighting->deadline : run->deadline;
    run->file = sighting->file ? sighting->file : run->file;
    /* A run's own page says more than one of its commits. */
    if (sighting->link && (!run->link || sighting->run_id))
        run->link = sighting->link;
    if (step->is_start) {
        run->alive_until = MAX(run->alive_until, sighting->time);
        return;
    }

    run->flags |= sighting->flags;
    run->no_work_at = sighting->flags & SIGHTING_NO_WORK ? step->at : run->no_work_at;
    if (observation_form(observation) == EVIDENCE_ENTRIES &&
        step->at > run->no_work_at + LONGEST_WITHOUT_WORK)
        run->flags &= ~SIGHTING_NO_WORK;
    run->resumed = resumes(run, step) ? step->at : run->resumed;
    run->stated_retries = MAX(run->stated_retries, sighting->retries);
    run->unnumbered_retries += sighting->flags & SIGHTING_RETRY && sighting->retries < 0;
    take_usage(&run->usage, &sighting->usage);
    ProbeView *view = &run->by[observation->probe];
    view->repeats_id |= sighting->run_id && observation != view->starter;
    /* Among lines that carry the run's id, one with none can only bring bad news of it. */
    bool is_bad_news = step->outcome == OUTCOME_FAILED || step->outcome == OUTCOME_BLOCKED;
    if (view->repeats_id && view->is_open && !sighting->run_id && !is_bad_news &&
        observation_form(observation) == EVIDENCE_ENTRIES)
        return;
    step->ends_run = ends_run(run, step);
    if (step->outcome || step->ends_run)
        run_take_word(run, step);
}

const Observation *run_decider(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (outcome_of(run->by[id].word) == OUTCOME_FAILED)
            return run->by[id].word;
    return run->word;
}

Outcome run_outcome(const Run *run)
{
    return outcome_of(run_decider(run));
}

static int run_retries(const Run *run)
{
    return MAX(run->stated_retries, run->unnumbered_retries);
}

Time run_began(const Run *run)
{
    return run->start ? run->start : run->first;
}

Time run_began_at_earliest(const Run *run)
{
    if (run->start || run->first != run->ended)
        return run_began(run);
    /* Runs with names of their own may overlap, so one that ends just after another
     * began before. */
    return run->first - (run->usage.duration ? run->usage.duration
                         : run_has_name(run) ? CLOCK_TOLERANCE
                                             : 0);
}

bool run_has_name(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (run->by[id].starter ? observation_names_run(run->by[id].starter)
                                : run->by[id].newest && observation_names_run(run->by[id].newest))
            return true;
    return false;
}

Time run_overdue_at(const Run *run)
{
    const Job *job = run->window->job;
    if (!job->may_be_daemon || !(run->follows_success || run->file) || run->deadline ||
        run_outcome(run) != OUTCOME_RUNNING)
        return NEVER;
    return run->by[run->word->probe].newest->what.time + job->max_silence;
}

Time run_limit(const Run *run)
{
    return run->deadline ? run->deadline
                         : MAX(run_began(run), run->resumed) + run->window->job->max_runtime;
}

Time run_silent_at(const Run *run, const ProbeView *view)
{
    bool has_heartbeat = view->word && observation_form(view->word) == EVIDENCE_VERSIONS &&
                         view->newest->what.time > run_began(run) + MINUTE;
    if (!has_heartbeat)
        return NEVER;
    /* Among runs that have names, what another probe shows may be the work of a different one. */
    Time sign = observation_names_run(view->newest) ? view->newest->what.time : run->newest;
    return sign + run->window->job->heartbeat_timeout;
}

bool run_is_overwritten(const Run *run)
{
    for (guint id = 0; id < run->window->probe_count; id++)
        if (run->by[id].overwritten)
            return true;
    return false;
}

Time run_going_until(const Run *run)
{
    if (run->ended || run->cancelled || run_is_overwritten(run))
        return TIME_NONE;
    Time limit = run_limit(run);
    if (!run->word)
        return MIN(limit, run->alive_until);
    return limit < NEVER ? limit : run->alive_until + LONGEST_CLAIM;
}

Time run_failing_until(const Run *run, guint probe)
{
    const ProbeView *view = &run->by[probe];
    if (outcome_of(view->word) != OUTCOME_FAILED ||
        observation_form(view->word) != EVIDENCE_ENTRIES)
        return TIME_NONE;
    if (view->start)
        return MAX(MIN(run_limit(run), view->word_since + LONGEST_AFTERWARDS),
                   view->word_since + STEP_GAP - 1);
    /* With no start to go by, a later slot's entry is that slot's. */
    return run->window->job->schedule ? TIME_NONE : view->word_since + STEP_GAP - 1;
}

Time run_joinable_until(const Run *run, guint probe)
{
    const ProbeView *view = &run->by[probe];
    /* A commit joins a run that has not ended only while that is known to go on. */
    const Probe *source = run->window->probes[probe].probe;
    if (!view->newest && is_unfinished(run->word) && source &&
        source->kind->form == EVIDENCE_COMMITS)
        return TIME_NONE;
    if (!view->newest)
        return run->newest + grace_without_slot(run->window->job);
    EvidenceForm form = observation_form(view->newest);
    if (!run->ended || !(form == EVIDENCE_COMMITS || (form == EVIDENCE_ENTRIES && view->start)))
        return TIME_NONE;
    /* A last commit or line may follow the end. An end that was only a plain line may be no end. */
    bool is_plain_end = form == EVIDENCE_ENTRIES && view->word && !view->word->what.outcome;
    return is_plain_end ? run->newest + LONGEST_AFTERWARDS : run->ended + STEP_GAP;
}

/* After a plain entry has ended it, the further ones of that log show that it went on. */
static Time end_of(const Run *run)
{
    if (!run->ended || !run->word || run->word->what.outcome ||
        run->word->what.flags & SIGHTING_ENDS_RUN)
        return run->ended;
    return MAX(run->ended, run->by[run->word->probe].newest->what.time);
}

RunRecord run_record(const Run *run)
{
    RunRecord record = {
        .first_seen = run->first,
        .start = run->start,
        .end = end_of(run),
        .outcome = run_outcome(run),
        .retries = run_retries(run),
        .usage = run->usage,
        .had_no_work = run->flags & SIGHTING_NO_WORK,
        .had_unknown_status = run->flags & SIGHTING_UNKNOWN_STATUS,
        .link = (char *)run->link,
    };
    /* A version that gives one time for both does not know how long it took. */
    bool is_timed = record.start && record.end && run->word && !run->word->what.day_end &&
                    (record.end > record.start || run->word != run->by[run->word->probe].starter);
    if (!record.usage.duration && is_timed)
        record.usage.duration = MAX(record.end - record.start, 1);
    for (guint id = 0; id < run->window->probe_count; id++)
        record.successes |= outcome_of(run->by[id].word) == OUTCOME_OK ? PROBE_BIT(id) : 0;
    return record;
}
