/* `gemini -o stream-json`, and `-o json`, which is one summary at the end. */
#include "probes/readers/transcripts/dialect.h"

static bool is_summary(const json_t *event)
{
    return !value_at(event, "type") &&
           (value_at(event, "stats.models") ||
            (text_at(event, "session_id") && text_at(event, "error.message")));
}

static bool is_own(const json_t *event)
{
    return is_summary(event) || (says(event, "type", "init") && text_at(event, "session_id")) ||
           (says(event, "type", "tool_use") && text_at(event, "tool_id"));
}

static void add_summary(Session *session, const json_t *summary)
{
    session_name(session, text_at(summary, "session_id"));
    session_begin(session);
    const char *name;
    const json_t *model;
    json_object_foreach (value_at(summary, "stats.models"), name, model) {
        session_spend(session, (Usage){.tokens = count_at(model, "tokens.total")});
    }
    session->run.calls.count = count_at(summary, "stats.tools.totalCalls");
    session->run.usage.denials = count_at(summary, "stats.tools.totalDecisions.reject");
    session_conclude(session, text_at(summary, "response"));

    const char *warning = json_string_value(json_array_get(value_at(summary, "warnings"), 0));
    if (value_at(summary, "error"))
        session_fail(session, nullptr, text_at(summary, "error.message"));
    else if (warning && g_str_has_prefix(warning, "Loop detected"))
        session_fail(session, warning, nullptr);
    else if (!session->run.usage.tokens && !g_strcmp0(text_at(summary, "response"), ""))
        session_fail(session, NO_TURN, nullptr);
    session_end(session);
}

/* The program stops at a loop, and at an error, and still calls the result a success. */
static void add_error(Session *session, const json_t *event)
{
    const char *message = text_at(event, "message");
    if (says(event, "severity", "error") || (message && g_str_has_prefix(message, "Loop detected")))
        session_fail(session, nullptr, message);
    else
        session_warn(session, nullptr, message);
}

static void add_result(Session *session, const json_t *result)
{
    const json_t *stats = value_at(result, "stats");
    int64_t tokens = count_at(stats, "input_tokens") + count_at(stats, "output_tokens");
    session_spend(session, (Usage){.duration = milliseconds_at(stats, "duration_ms"),
                                   .tokens = MAX(tokens, count_at(stats, "total_tokens"))});
    bool is_idle = !(session->run.flags & (RUN_WORKED | RUN_FAILED));
    if (!says(result, "status", "success") &&
        (value_at(result, "error") || !(session->run.flags & RUN_FAILED)))
        session_fail(session, nullptr, text_at(result, "error.message"));
    else if (is_idle && value_at(stats, "total_tokens") && !session->run.usage.tokens)
        session_fail(session, NO_TURN, nullptr);
    session_end(session);
}

static void add(Session *session, const json_t *event)
{
    if (says(event, "role", "assistant") && text_at(event, "content")) {
        session_say_part(session, text_at(event, "content"));
        return;
    }
    session_end_parts(session);
    if (is_summary(event)) {
        add_summary(session, event);
    } else if (says(event, "type", "init")) {
        session_name(session, text_at(event, "session_id"));
        session_begin(session);
    } else if (says(event, "type", "tool_use")) {
        session_call(session, text_at(event, "tool_id"), nullptr, text_at(event, "tool_name"),
                     value_at(event, "parameters"));
    } else if (says(event, "type", "tool_result")) {
        const char *output = text_at(event, "output");
        session_answer(session, text_at(event, "tool_id"),
                       value_at(event, output && *output ? "output" : "error"));
    } else if (says(event, "type", "error")) {
        add_error(session, event);
    } else if (says(event, "type", "result")) {
        add_result(session, event);
    }
}

const Dialect gemini_dialect = {.program = "Gemini CLI", .is_own = is_own, .add = add};
