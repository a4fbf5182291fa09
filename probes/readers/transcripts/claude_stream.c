/* `claude -p --output-format stream-json`, and `json`, which is its last event or a list of all. */
#include "base/hash.h"
#include "probes/readers/transcripts/claude.h"

static bool is_own(const json_t *event)
{
    if (says(event, "type", "assistant") || says(event, "type", "user"))
        return value_at(event, "message.content");
    if (says(event, "type", "system"))
        return text_at(event, "subtype") && text_at(event, "session_id");
    return (says(event, "type", "result") && text_at(event, "subtype")) ||
           (text_at(event, "type") && text_at(event, "session_id") && text_at(event, "uuid"));
}

/* Every turn has an `init`, and a resumed session keeps its id. The socket is named by the
 * process's number, which a container gives to one process after another. */
static void add_init(Session *session, const json_t *event)
{
    const AgentRun *run = &session->run;
    const char *socket = text_at(event, "messaging_socket_path");
    uint64_t process = socket ? hash_text(0, socket) : 0;
    if (process != run->process)
        session_begin(session);
    else if (process || run->flags & RUN_AWOKEN)
        session_prompt(session, 10 * MINUTE);
    else
        session_prompt(session, session->document->is_match ? MINUTE / 2 : NO_FURTHER_TURN);
    session->run.process = process;
}

static void add_task_event(Session *session, const json_t *event)
{
    AgentRun *run = &session->run;
    bool has_ended = run->phase == PHASE_ENDED && !(run->flags & RUN_FAILED);
    bool is_killed = says(event, "status", "stopped") || says(event, "patch.status", "killed");
    if (says(event, "subtype", "background_tasks_changed")) {
        run->flags &= ~RUN_IN_BACKGROUND;
        run->flags |= json_array_size(value_at(event, "tasks")) ? RUN_IN_BACKGROUND : 0;
    } else if (has_ended && is_killed) {
        session_fail(session, KILLED_AT_EXIT, text_at(event, "summary"));
    } else if (has_ended && says(event, "subtype", "task_notification")) {
        run->flags |= RUN_AWOKEN;
    }
    if (has_ended)
        session_touch(session);
}

static void add_system(Session *session, const json_t *event)
{
    const char *subtype = text_at(event, "subtype");
    if (says(event, "subtype", "api_retry")) {
        g_autofree char *message =
            g_strconcat("the API is tried again: ", text_at(event, "error"), nullptr);
        session_warn(session, nullptr, text_at(event, "error") ? message : nullptr);
    } else if (subtype && strstr(subtype, "task")) {
        add_task_event(session, event);
    } else {
        session_prepare(session);
    }
}

static Usage sum_models(json_t *models)
{
    Usage sum = {};
    const char *name;
    const json_t *model;
    json_object_foreach (models, name, model) {
        sum.cost += dollars_at(model, "costUSD");
        sum.tokens += count_at(model, "inputTokens") + count_at(model, "outputTokens") +
                      count_at(model, "cacheReadInputTokens") +
                      count_at(model, "cacheCreationInputTokens");
    }
    return sum;
}

/* The stated cost covers a process's earlier turns, and in newer versions the runs before a
 * resume too. The tokens in `modelUsage` cover the same, so they show which is meant. */
static void add_usage(Session *session, const json_t *result)
{
    Usage before = session->total;
    Usage total = {.cost = dollars_at(result, "total_cost_usd"),
                   .tokens = sum_models(value_at(result, "modelUsage")).tokens};
    Usage own = sum_models(value_at(result, "model_usage_since_last_result"));
    if (!value_at(result, "model_usage_since_last_result")) {
        own.tokens = claude_tokens(value_at(result, "usage"));
        bool is_sum =
            session->run.turns || !total.tokens || total.tokens >= before.tokens + own.tokens;
        own.cost = total.cost - (is_sum && total.cost >= before.cost ? before.cost : 0);
    }
    own.duration = milliseconds_at(result, "duration_ms");
    session_spend(session, own);
    session->total = total;
}

/* What went wrong, in the program's word; NULL if it has none. */
static const char *bad_status(const json_t *result)
{
    const char *reason = text_at(result, "terminal_reason");
    if (!says(result, "subtype", "success"))
        return text_at(result, "subtype") ? text_at(result, "subtype") : "error";
    if (says(result, "stop_reason", "refusal"))
        return "refusal";
    return reason && g_str_has_prefix(reason, "aborted") ? reason : nullptr;
}

static void add_result(Session *session, const json_t *result)
{
    AgentRun *run = &session->run;
    bool is_further = count_at(result, "result_index") || value_at(result, "origin");
    if (run->phase == PHASE_ENDED)
        session_prompt(session, is_further ? NEVER : NO_FURTHER_TURN);
    add_usage(session, result);
    run->turns += count_at(result, "num_turns");

    size_t index;
    const json_t *denial;
    json_array_foreach (value_at(result, "permission_denials"), index, denial) {
        session_deny(session, text_at(denial, "tool_name"));
    }

    const char *words = text_at(result, "result");
    const char *error = json_string_value(json_array_get(value_at(result, "errors"), 0));
    if (bad_status(result) || is_true_at(result, "is_error"))
        session_fail(session, bad_status(result), error ? error : words);
    else if (value_at(result, "num_turns") && !run->turns)
        session_fail(session, NO_TURN, words);
    else
        session_conclude(session, words);
    session_end(session);
}

static void add(Session *session, const json_t *event)
{
    if (!text_at(event, "type"))
        return;
    /* Subagents, and the hooks of a resume, may bear another session's id. */
    const char *caller = text_at(event, "parent_tool_use_id");
    bool is_system = says(event, "type", "system"),
         is_init = is_system && says(event, "subtype", "init");
    if (!caller && (is_init || !is_system))
        session_name(session, text_at(event, "session_id"));

    if (is_init && !caller) {
        add_init(session, event);
    } else if (is_system) {
        add_system(session, event);
    } else if (says(event, "type", "result") && !caller) {
        add_result(session, event);
    } else if (says(event, "rate_limit_info.status", "rejected")) {
        session->run.resets_at = count_at(event, "rate_limit_info.resetsAt");
    } else {
        if (!agent_run_is_over(&session->run))
            session_touch(session);
        if (caller || !says(event, "type", "assistant") || !claude_add_api_error(session, event))
            claude_add_message(session, event, caller);
    }
}

const Dialect claude_stream_dialect = {
    .program = "Claude Code",
    .filler = "{\"type\":\"stream_event\"",
    .is_own = is_own,
    .add = add,
};
