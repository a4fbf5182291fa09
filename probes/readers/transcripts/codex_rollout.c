/* Codex's session files, ~/.codex/sessions/…/rollout-*.jsonl. */
#include "probes/readers/document.h"
#include "probes/readers/transcripts/dialect.h"

static bool is_own(const json_t *event)
{
    return value_at(event, "payload") &&
           (says(event, "type", "session_meta") || says(event, "type", "event_msg") ||
            says(event, "type", "response_item"));
}

/* JSON within a string, or NULL. */
static json_t *parse_inner(const char *text)
{
    return text && !json_is_crowded(slice_of(text)) ? json_loads(text, JSON_LENIENT, nullptr)
                                                    : nullptr;
}

static void add_call(Session *session, const json_t *call)
{
    g_autoptr(json_t) arguments = parse_inner(text_at(call, "arguments"));
    session_call(session, text_at(call, "call_id"), nullptr, text_at(call, "name"),
                 arguments ? arguments : value_at(call, "input"));
}

/* A command's output comes under a heading, or in older versions in JSON, with timings that differ
 * each time. The heading also says if the command still runs, and waiting for one is no loop. */
static void add_answer(Session *session, const json_t *answer)
{
    const char *output = text_at(answer, "output");
    const char *body = output ? strstr(output, "\nOutput:\n") : nullptr;
    bool is_waiting = body && g_strstr_len(output, body - output, "Process running");
    g_autoptr(json_t) inner = body ? json_string(body) : parse_inner(output);
    const json_t *steady = body ? inner : value_at(inner, "output");
    session_answer(session, text_at(answer, "call_id"),
                   is_waiting ? answer
                   : steady   ? steady
                              : value_at(answer, "output"));
}

static void add_item(Session *session, const json_t *item)
{
    if (says(item, "type", "function_call") || says(item, "type", "custom_tool_call")) {
        add_call(session, item);
    } else if (text_at(item, "call_id")) {
        add_answer(session, item);
    } else if (says(item, "role", "assistant")) {
        session_say(session, content_text(value_at(item, "content")));
        if (!(session->run.flags & RUN_MARKS_TURNS) && !says(item, "phase", "commentary"))
            session_end(session);
    }
}

static void add_token_count(Session *session, const json_t *count)
{
    static const char *const windows[] = {"rate_limits.primary", "rate_limits.secondary"};
    if (value_at(count, "info"))
        session_total(session,
                      (Usage){.tokens = count_at(count, "info.total_token_usage.total_tokens")});
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
        const json_t *window = value_at(count, windows[i]);
        if (count_at(window, "used_percent") >= 100)
            session->run.resets_at = MAX(session->run.resets_at, count_at(window, "resets_at"));
    }
}

static void add_end(Session *session, const json_t *end)
{
    const AgentRun *run = &session->run;
    if (says(end, "type", "turn_aborted"))
        session_fail(session, "aborted", text_at(end, "reason"));
    else if (value_at(end, "error"))
        session_fail(session, nullptr, text_at(end, "error.message"));
    else if (text_at(end, "last_agent_message"))
        session_conclude(session, text_at(end, "last_agent_message"));
    else if (!(run->flags & (RUN_WORKED | RUN_FAILED)))
        session_fail(session, NO_TURN, nullptr);
    session_spend(session, (Usage){.duration = milliseconds_at(end, "duration_ms")});
    session_end(session);
}

static void add_notice(Session *session, const json_t *notice)
{
    if (says(notice, "type", "task_started")) {
        if (agent_run_is_over(&session->run) || !(session->run.flags & RUN_MARKS_TURNS))
            session_prompt(session, AT_ONCE);
        else
            session_begin(session);
        session->run.flags |= RUN_MARKS_TURNS;
    } else if (says(notice, "type", "user_message")) {
        session_prompt(session, AT_ONCE);
    } else if (says(notice, "type", "task_complete") || says(notice, "type", "turn_aborted")) {
        add_end(session, notice);
    } else if (says(notice, "type", "token_count")) {
        add_token_count(session, notice);
    } else if (says(notice, "type", "error")) {
        session_fail(session, nullptr, text_at(notice, "message"));
    }
}

static void add(Session *session, const json_t *event)
{
    const json_t *payload = value_at(event, "payload");
    if (says(event, "type", "session_meta")) {
        session_name(session, text_at(payload, "id"));
        session_prepare(session);
    } else if (says(event, "type", "event_msg")) {
        add_notice(session, payload);
    } else if (says(event, "type", "response_item")) {
        add_item(session, payload);
    }
}

const Dialect codex_rollout_dialect = {.program = "Codex", .is_own = is_own, .add = add};
