#include "probes/readers/transcripts/agent_run.h"

#include "base/text.h"
#include "probes/readers/fatal_message.h"

#define RUN_FORMAT "((uuttttxxxx)(xxxxxtx)(msxmsmsmsms)@*)"

void agent_run_clear(AgentRun *run)
{
    calls_clear(&run->calls);
    g_free(run->cause);
    g_free(run->error);
    g_free(run->warning);
    g_free(run->words);
    g_free(run->refused);
    *run = (AgentRun){};
}

bool agent_run_is_over(const AgentRun *run)
{
    return run->flags & RUN_FAILED ||
           (run->phase == PHASE_ENDED && !(run->flags & RUN_IN_BACKGROUND));
}

/* Returns the text, for the caller to append the clause to. */
static GString *clause(GString *text)
{
    return g_string_append(text, text->len ? "; " : "");
}

static void append_count(GString *text, int64_t count, const char *noun)
{
    g_string_append_printf(text, "%" G_GINT64_FORMAT " %s%s", count, noun, plural(count));
}

static void append_failure(GString *text, const AgentRun *run, GTimeZone *zone)
{
    if (run->cause) {
        g_string_append(text, run->cause);
        if (run->resets_at && g_str_equal(run->cause, CAUSE_LIMIT))
            g_string_append_printf(text, ", resets %s", time_local(run->resets_at, zone).text);
        g_string_append(text, run->error ? ": " : "");
    }
    g_string_append(text, run->error ? run->error : run->cause ? "" : "error");
}

static void append_work(GString *text, const AgentRun *run, const char *lead)
{
    if (run->turns || run->calls.count)
        append_count(g_string_append(text, lead), run->turns ? run->turns : run->calls.count,
                     run->turns ? "turn" : "tool call");
    Cost cents = (run->usage.cost + DOLLAR / 200) / (DOLLAR / 100);
    if (cents)
        g_string_append_printf(text, ", $%" G_GINT64_FORMAT ".%02d", cents / 100,
                               (int)(cents % 100));
}

static void append_denials(GString *text, const AgentRun *run)
{
    append_count(clause(text), run->usage.denials, "permission");
    g_string_append(text, " refused");
    if (run->refused)
        g_string_append_printf(text, ": %s", run->refused);
}

static void describe_end(const AgentRun *run, int64_t max_denials, GTimeZone *zone,
                         const char *loop, GString *text, Sighting *sighting)
{
    bool has_failed = run->flags & RUN_FAILED, is_refused = run->usage.denials > max_denials;
    sighting->outcome = has_failed || is_refused ? OUTCOME_FAILED : OUTCOME_OK;
    if (has_failed && (run->cause || run->flags & RUN_FIRM))
        sighting->flags |= SIGHTING_FIRM;

    if (has_failed)
        append_failure(text, run, zone);
    else if (is_refused)
        g_string_append(text, "over max_denials");
    if (loop)
        g_string_append(clause(text), loop);
    if (sighting->outcome == OUTCOME_OK)
        g_string_append(clause(text), "success");
    append_work(text, run, sighting->outcome == OUTCOME_OK ? " after " : "; after ");
    if (run->usage.denials) {
        sighting->flags |= SIGHTING_NOTEWORTHY;
        append_denials(text, run);
    }
}

static void describe_progress(const AgentRun *run, const char *loop, GString *text,
                              Sighting *sighting)
{
    const char *awaited =
        run->phase == PHASE_ENDED ? "background work" : calls_awaited(&run->calls);
    g_string_append(text, loop ? loop : "");
    if (awaited) {
        sighting->flags |= SIGHTING_NOTEWORTHY;
        g_string_append_printf(clause(text), "waits on %s", awaited);
    } else {
        append_count(g_string_append(clause(text), "no result after "), run->calls.count,
                     "tool call");
    }
    if (run->warning)
        g_string_append(clause(text), run->warning);
}

static void describe_other_text(const AgentRun *run, GString *text, Sighting *sighting)
{
    sighting->flags |= SIGHTING_NO_EVENTS;
    g_string_append(text, run->error);
    if (run->warning) {
        text_shorten(text, EXCERPT_LENGTH / 2);
        g_string_append_printf(text, " … %s", run->warning);
    }
}

void agent_run_describe(const AgentRun *run, int64_t max_denials, GTimeZone *zone,
                        Sighting *sighting)
{
    g_autoptr(GString) text = g_string_new("");
    g_autofree char *loop = calls_loop(&run->calls);
    sighting->flags |= loop ? SIGHTING_CIRCLING : 0;
    sighting->usage = run->usage;
    /* What is stated covers the turns, but not the waits between them. */
    if (run->usage.duration)
        sighting->usage.duration = MAX(run->usage.duration, run->newest - run->oldest);
    sighting->outcome = OUTCOME_RUNNING;
    if (run->phase == PHASE_NO_EVENTS && !run->error)
        return;
    if (agent_run_is_over(run))
        describe_end(run, max_denials, zone, loop, text, sighting);
    else if (run->phase == PHASE_NO_EVENTS)
        describe_other_text(run, text, sighting);
    else
        describe_progress(run, loop, text, sighting);
    sighting->text = text_excerpt(text->str, (gssize)text->len, EXCERPT_LENGTH);
}

GVariant *agent_run_pack(const AgentRun *run)
{
    const Usage *usage = &run->usage;
    return g_variant_new(RUN_FORMAT, run->phase, run->flags, run->offset, run->identity,
                         run->process, run->id, run->oldest, run->newest, run->start, run->time,
                         run->turns, usage->duration, usage->cost, usage->tokens, usage->denials,
                         run->reply, run->reply_tokens, run->cause, run->resets_at, run->error,
                         run->warning, run->words, run->refused, calls_pack(&run->calls));
}

void agent_run_unpack(AgentRun *run, GVariant *packed)
{
    Usage *usage = &run->usage;
    g_autoptr(GVariant) calls = nullptr;
    g_variant_get(packed, RUN_FORMAT, &run->phase, &run->flags, &run->offset, &run->identity,
                  &run->process, &run->id, &run->oldest, &run->newest, &run->start, &run->time,
                  &run->turns, &usage->duration, &usage->cost, &usage->tokens, &usage->denials,
                  &run->reply, &run->reply_tokens, &run->cause, &run->resets_at, &run->error,
                  &run->warning, &run->words, &run->refused, &calls);
    calls_unpack(&run->calls, calls);
}
