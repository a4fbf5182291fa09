/* `opencode run --format json`. It has no last event: a run ends with a step that calls no tool. */
#include "probes/readers/transcripts/dialect.h"

static bool is_own(const json_t *event)
{
    return text_at(event, "type") && text_at(event, "sessionID") &&
           (value_at(event, "part") || value_at(event, "error.name"));
}

/* A call is written only once it has its answer. */
static void add_tool(Session *session, const json_t *part)
{
    const char *id = text_at(part, "callID"), *error = text_at(part, "state.error");
    session_call(session, id, nullptr, text_at(part, "tool"), value_at(part, "state.input"));
    session_answer(session, id, value_at(part, error ? "state.error" : "state.output"));
    session->run.flags |= RUN_STEP_HAS_CALL;
    if (error && strstr(error, "rejected permission")) {
        session_deny(session, text_at(part, "tool"));
        session_warn(session, nullptr, error);
    }
}

static void add_finish(Session *session, const json_t *part)
{
    const json_t *tokens = value_at(part, "tokens");
    int64_t sum = count_at(tokens, "input") + count_at(tokens, "output") +
                  count_at(tokens, "cache.read") + count_at(tokens, "cache.write");
    session_spend(session, (Usage){.cost = dollars_at(part, "cost"),
                                   .tokens = MAX(sum, count_at(tokens, "total"))});
    /* Older versions state no reason. */
    const char *reason = text_at(part, "reason");
    if (!reason)
        reason = session->run.flags & RUN_STEP_HAS_CALL ? "tool-calls" : "stop";
    session->run.flags &= ~RUN_STEP_HAS_CALL;
    if (session->run.flags & RUN_FAILED)
        return;
    if (g_str_equal(reason, "tool-calls") || g_str_equal(reason, "unknown")) {
        session_touch(session);
        return;
    }
    if (!g_str_equal(reason, "stop"))
        session_fail(session, "the reply was cut short", reason);
    session_end(session);
}

static void add_error(Session *session, const json_t *error)
{
    const char *message = text_at(error, text_at(error, "data.message") ? "data.message" : "name");
    int64_t status = count_at(error, "data.statusCode");
    g_autofree char *numbered =
        g_strdup_printf("HTTP %" G_GINT64_FORMAT ": %s", status, message ? message : "");
    session_prompt(session, AT_ONCE);
    session_fail(session, nullptr, status ? numbered : message);
    session_end(session);
}

static void add(Session *session, const json_t *event)
{
    const json_t *part = value_at(event, "part");
    session_name(session, text_at(event, "sessionID"));
    if (says(event, "type", "step_start"))
        session_prompt(session, NO_FURTHER_TURN);
    else if (says(event, "type", "text"))
        session_say(session, text_at(part, "text"));
    else if (says(event, "type", "tool_use"))
        add_tool(session, part);
    else if (says(event, "type", "step_finish"))
        add_finish(session, part);
    else if (says(event, "type", "error"))
        add_error(session, value_at(event, "error"));
}

const Dialect opencode_dialect = {.program = "OpenCode", .is_own = is_own, .add = add};
