#include "monitor/alerts/wording.h"

#include <string.h>

#include "base/text.h"
#include "base/url.h"
#include "monitor/alerts/causes.h"
#include "monitor/judge/reason.h"

constexpr int QUOTE_LENGTH = 120;
constexpr int MOST_CAUSES = 2;

static const struct {
    const char *one, *many, *one_past, *many_past;
} predicates[] = {
    [KIND_MISSING] = {"is missing", "are missing", "was missing", "were missing"},
    [KIND_PARTIAL] = {"showed only in part", "showed only in part", "showed only in part",
                      "showed only in part"},
    [KIND_FAILED] = {"failed", "have failed", "had failed", "had failed"},
    [KIND_STUCK] = {"is stuck", "are stuck", "was stuck", "were stuck"},
    [KIND_LOOPING] = {"is going in circles", "have gone in circles", "was going in circles",
                      "went in circles"},
    [KIND_UNUSUAL] = {"is unusual", "are unusual", "was unusual", "were unusual"},
    [KIND_RETRIES] = {"needed too many retries", "needed too many retries",
                      "needed too many retries", "needed too many retries"},
};

/* `incident` need only say which rows have which problem. */
static char *problem_in_words(const Job *job, const Incident *incident, bool is_over)
{
    TimeText slot = time_local(incident->slot, job->timezone);
    if (incident->kind == KIND_BLIND)
        return g_strdup(is_over ? "noshow can see it again"
                                : "noshow cannot tell whether it is running");
    if (incident->kind == KIND_STOPPED)
        return g_strdup(is_over ? "it is no longer stopped" : "stopped by its kill switch");
    if (incident->ordinal == ROW_SILENCE)
        return g_strdup(is_over ? "no run had shown for too long"
                                : "no run has shown for too long");

    if (incident->slots > 1)
        return g_strdup_printf("%d runs since %s %s", (int)incident->slots, slot.text,
                               is_over ? predicates[incident->kind].many_past
                                       : predicates[incident->kind].many);
    return g_strdup_printf(
        "the run %s %s %s", incident->ordinal == ROW_SLOT ? "due" : "of", slot.text,
        is_over ? predicates[incident->kind].one_past : predicates[incident->kind].one);
}

char *wording_headline(const Job *job, const Incident *incident)
{
    g_autofree char *problem = problem_in_words(job, incident, false);
    return g_strdup_printf("%s: %s%s", job->name, incident->flapping ? "flapping: " : "", problem);
}

static char *summary_of(const WordingContext *context, const Notice *notice)
{
    const Job *job = context->window->job;
    const Incident *incident = notice->incident;
    g_autofree char *problem = problem_in_words(job, incident, notice->event == EVENT_RESOLVED);
    TimeText age = duration_text((context->now - incident->opened) / MINUTE * MINUTE);

    if (notice->event == EVENT_RESOLVED)
        return g_strdup_printf("%s: resolved: %s", job->name, problem);
    if (notice->escalates)
        return g_strdup_printf("%s: %s (unacknowledged for %s)", job->name, problem, age.text);
    if (notice->more_runs)
        return g_strdup_printf("%s: %d more run%s %s", job->name, (int)notice->more_runs,
                               plural(notice->more_runs),
                               notice->more_runs > 1 ? predicates[incident->kind].many
                                                     : predicates[incident->kind].one);
    if (notice->event == EVENT_REMINDER)
        return g_strdup_printf("%s: still open after %s: %s", job->name, age.text, problem);
    return wording_headline(job, incident);
}

/* Leaves out what has been `said` already. */
static void append_sighting(GString *line, const Job *job, const Observation *seen,
                            const char *said, Time now)
{
    const Sighting *sighting = &seen->what;
    if (sighting->day_end)
        g_string_append(line, time_format(sighting->time, job->timezone, "%a %-d %b").text);
    else
        g_string_append_printf(line, "%s (%s)", time_local(sighting->time, job->timezone).text,
                               time_ago(MIN(sighting->time, now), now).text);
    if (sighting->file && !strstr(said, sighting->file))
        g_string_append_printf(line, " in %s", sighting->file);
    if (sighting->text && !strstr(said, sighting->text)) {
        g_autoptr(GString) quote = g_string_new(sighting->text);
        text_shorten(quote, QUOTE_LENGTH);
        g_string_append_printf(line, ": “%s”", quote->str);
    }
}

/* "git: last commit Thu 1 Oct 07:30 EDT (5 h ago): “…”", or why the probe cannot be read. */
static char *probe_in_words(const Job *job, const ProbeRecord *record, const Observation *last,
                            const char *said, Time now)
{
    GString *line = g_string_new(record->probe->name);
    if (record->error) {
        g_string_append_printf(line, ": unreadable since %s: %s",
                               time_local(record->failing_since, job->timezone).text,
                               record->error);
    } else if (last) {
        g_string_append_printf(line, ": last %s ", record->probe->kind->noun);
        append_sighting(line, job, last, said, now);
    } else {
        g_string_append_printf(line,
                               record->read_at ? ": no %s seen yet" : ": not read for any %s yet",
                               record->probe->kind->noun);
    }
    if (record->warning && !record->error)
        g_string_append_printf(line, " (but %s)", record->warning);
    return g_string_free(line, FALSE);
}

/* A reason may begin with a file's name, whose case must stay. */
static void append_sentence(GString *details, const char *text)
{
    bool is_name = text[strcspn(text, " /.:")] != ' ' || g_str_has_prefix(text, "git ");
    g_string_append_printf(details, "%c%s%s\n", is_name ? text[0] : g_ascii_toupper(text[0]),
                           text + 1, g_str_has_suffix(text, "”") ? "" : ".");
}

static void append_probes(GString *details, const WordingContext *context)
{
    const Window *window = context->window;
    for (guint id = 0; id < window->probe_count; id++) {
        if (!window->probes[id].probe)
            continue;
        g_autofree char *line = probe_in_words(window->job, &window->probes[id],
                                               context->last_seen[id], details->str, context->now);
        g_string_append_printf(details, "%s\n", line);
    }
}

static void append_command(GString *details, const char *lead, const char *command, const Job *job,
                           Time slot)
{
    bool is_plain = !job->name[strspn(job->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/")];
    g_autofree char *name = is_plain ? g_strdup(job->name) : g_shell_quote(job->name);
    g_string_append_printf(details, "%s: noshow %s %s%s%s\n", lead, command, name, slot ? " " : "",
                           slot ? time_iso(slot).text : "");
}

static char *reason_of(const Job *job, const Notice *notice)
{
    const Incident *incident = notice->incident;
    if (notice->more_runs)
        return g_strdup_printf("%s%s", notice->more_runs > 1 ? "the latest: " : "",
                               incident->untold_reason);
    if (!notice->latest)
        return g_strdup(incident->reason);
    g_autofree char *reason = reason_for_problem(job, notice->latest, incident->kind);
    if (notice->latest->time == incident->slot || incident->slots < 2)
        return g_steal_pointer(&reason);
    return g_strdup_printf("the latest, of %s: %s",
                           time_local(notice->latest->time, job->timezone).text, reason);
}

/* What a host being down has in common across jobs: the error, without the path that it names. */
static char *shared_failure(const Window *window)
{
    for (guint id = 0; id < window->probe_count; id++) {
        const Probe *probe = window->probes[id].probe;
        const char *error = window->probes[id].error;
        if (!probe || !error)
            continue;
        const char *label = probe->repository ? probe->repository->label : probe->label;
        g_autofree char *host = url_host(label);
        const char *named = strstr(error, label);
        return *host && named ? g_strconcat(host, named + strlen(label), nullptr) : g_strdup(error);
    }
    return nullptr;
}

static void describe_problem(GString *details, Wording *wording, const WordingContext *context,
                             const Notice *notice)
{
    const Window *window = context->window;
    Kind kind = notice->incident->kind;
    g_autofree char *reason = reason_of(window->job, notice);
    if (reason)
        append_sentence(details, reason);
    if (kind == KIND_STOPPED)
        append_sentence(details, "while it stays on, no run is expected and no reminder is sent");
    if (notice->incident->flapping && notice->event == EVENT_OPENED)
        g_string_append_printf(
            details,
            "It keeps coming back, so this stays open until the job has been fine for %s.\n",
            duration_text(window->job->pace).text);
    if (notice->was_paused)
        append_sentence(details, "a pause held this back, and has now ended");
    append_probes(details, context);

    g_autoptr(GPtrArray) causes =
        notice->latest ? causes_of(window, notice->latest, context->now) : nullptr;
    for (guint i = 0; causes && i < MIN(causes->len, MOST_CAUSES); i++)
        g_string_append_printf(details, "%s: %s\n", i ? "Also" : "Likely cause",
                               (char *)causes->pdata[i]);

    wording->cause = kind == KIND_BLIND ? shared_failure(window) : nullptr;
    /* Jobs that fell silent together did so at slightly different times. */
    if (kind == KIND_MISSING && notice->incident->ordinal == ROW_SILENCE)
        wording->cause = g_strdup_printf("no run showed for %s (max_silence)",
                                         duration_text(window->job->max_silence).text);
    if (!wording->cause)
        wording->cause =
            g_strjoin("; ", reason, causes && causes->len ? causes->pdata[0] : nullptr, nullptr);

    Time slot = notice->latest ? notice->latest->time : notice->incident->slot;
    append_command(details, "More", slot ? "explain" : "status", window->job, slot);
    if (notice->event == EVENT_REMINDER || notice->escalates)
        append_command(details, "To stop reminders", "ack", window->job, TIME_NONE);
}

static const Observation *proof_of(const Runs *runs, const Slot *cure)
{
    for (guint i = runs->rows->len; i-- > 0;) {
        const Row *row = runs->rows->pdata[i];
        if (row->slot == cure && row->last_run)
            return run_decider(row->last_run) ? run_decider(row->last_run) : row->last_run->opener;
    }
    return nullptr;
}

static void describe_cure(GString *details, const WordingContext *context, const Notice *notice)
{
    const Job *job = context->window->job;
    const Slot *cure = notice->cure;
    if (notice->more_runs)
        g_string_append_printf(details, "%d of them came after the last message. The latest: %s\n",
                               (int)notice->more_runs, notice->incident->untold_reason);
    if (notice->incident->flapping)
        g_string_append_printf(details, "It has been fine since %s.\n",
                               time_local(notice->incident->fine_since, job->timezone).text);
    if (cure && cure->ordinal != ROW_SILENCE) {
        g_autofree char *reason = reason_for_state(job, cure);
        g_string_append_printf(details, "The run %s %s is %s%s: %s.\n",
                               cure->ordinal == ROW_SLOT ? "due" : "of",
                               time_local(cure->time, job->timezone).text,
                               cure->time == notice->incident->slot ? "now " : "",
                               state_names[cure->verdict.state], reason);
    }

    const Observation *proof = cure ? proof_of(context->runs, cure) : nullptr;
    if (!proof) {
        append_probes(details, context);
        return;
    }
    g_autofree char *said = g_strdup(details->str);
    g_string_append_printf(details, "%s: %s ", window_probe_name(context->window, proof->probe),
                           proof->kind->noun);
    append_sighting(details, job, proof, said, context->now);
    g_string_append_c(details, '\n');
}

Wording wording_of(const WordingContext *context, const Notice *notice)
{
    Wording wording = {summary_of(context, notice)};
    GString *details = g_string_new(nullptr);
    if (notice->event == EVENT_RESOLVED)
        describe_cure(details, context, notice);
    else
        describe_problem(details, &wording, context, notice);
    wording.details = g_strchomp(g_string_free(details, FALSE));
    return wording;
}

void wording_clear(Wording *wording)
{
    g_clear_pointer(&wording->summary, g_free);
    g_clear_pointer(&wording->details, g_free);
    g_clear_pointer(&wording->cause, g_free);
    g_clear_pointer(&wording->link, g_free);
}
