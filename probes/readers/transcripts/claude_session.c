/* Claude Code's session files, in ~/.claude/projects. They have no result: a run ends with the
 * model's last reply. */
#include "base/hash.h"
#include "probes/readers/transcripts/claude.h"

static bool is_own(const json_t *event)
{
    return (text_at(event, "sessionId") &&
            (text_at(event, "uuid") || says(event, "type", "queue-operation")) &&
            text_at(event, "type")) ||
           says(event, "type", "file-history-snapshot") ||
           (says(event, "type", "summary") && text_at(event, "leafUuid"));
}

/* The program notes its own commands, such as /exit, as if the user had sent them. */
static bool is_prompt(const json_t *event, const char *text)
{
    return !is_true_at(event, "isMeta") && !is_true_at(event, "isCompactSummary") &&
           !g_str_has_prefix(text, "<command-name>") &&
           !g_str_has_prefix(text, "<local-command-") && !g_str_has_prefix(text, "<bash-");
}

static void add_user(Session *session, const json_t *event)
{
    const json_t *content = value_at(event, "message.content");
    const char *text = content_text(content);
    if (!text || says(json_array_get(content, 0), "type", "tool_result")) {
        if (text_at(event, "toolDenialKind"))
            session_deny(session, nullptr);
        claude_add_message(session, event, nullptr);
    } else if (g_str_has_prefix(text, "[Request interrupted")) {
        session_fail(session, "interrupted", nullptr);
        session_end(session);
    } else if (g_str_has_prefix(text, "<task-notification>")) {
        session_prompt(session, NEVER);
    } else if (is_prompt(event, text)) {
        session_name(session, text_at(event, "sessionId"));
        session_prompt(session, says(event, "entrypoint", "sdk-cli") ? NO_FURTHER_TURN : AT_ONCE);
    }
}

/* Each block of a reply is a line, with the reply's usage so far. */
static void add_tokens(Session *session, const json_t *event)
{
    AgentRun *run = &session->run;
    uint64_t reply = hash_text(0, text_at(event, "message.id"));
    int64_t tokens = claude_tokens(value_at(event, "message.usage"));
    session_spend(session,
                  (Usage){.tokens = tokens - (reply == run->reply ? run->reply_tokens : 0)});
    run->reply = reply;
    run->reply_tokens = tokens;
}

static void add_assistant(Session *session, const json_t *event)
{
    const char *words = content_text(value_at(event, "message.content"));
    const char *reason = text_at(event, "message.stop_reason");
    if (claude_add_api_error(session, event)) {
        session_fail(session, nullptr, words);
        session_end(session);
        return;
    }
    /* On a resume, the program makes up a reply to a prompt that had none. */
    if (says(event, "message.model", "<synthetic>"))
        return;

    claude_add_message(session, event, nullptr);
    add_tokens(session, event);
    if (g_strcmp0(reason, "refusal") == 0)
        session_fail(session, reason, words);
    /* Older versions state no reason, so there words that no call follows are the end. */
    bool is_last = reason
                       ? !g_str_equal(reason, "tool_use") && !g_str_equal(reason, "max_tokens") &&
                             !g_str_equal(reason, "pause_turn")
                       : words && !calls_awaited(&session->run.calls);
    if (is_last)
        session_end(session);
}

static void add_exit(Session *session, const json_t *event)
{
    session_total(session, (Usage){.cost = dollars_at(event, "totalCostUSD")});
    if (session->run.phase != PHASE_WORKING)
        return;
    const char *awaited = calls_awaited(&session->run.calls);
    session_fail(session,
                 awaited ? "it exited during a tool call" : "it exited before its last reply",
                 awaited);
    session_end(session);
}

static void add(Session *session, const json_t *event)
{
    const AgentRun *run = &session->run;
    const char *queued =
        says(event, "type", "queue-operation") ? text_at(event, "content") : nullptr;
    if (is_true_at(event, "isSidechain"))
        claude_add_message(session, event,
                           text_at(event, "agentId") ? text_at(event, "agentId") : "");
    else if (says(event, "type", "user"))
        add_user(session, event);
    else if (says(event, "type", "assistant"))
        add_assistant(session, event);
    else if (says(event, "type", "cost-state"))
        add_exit(session, event);
    else if (queued && strstr(queued, "<status>killed</status>") && run->phase == PHASE_ENDED &&
             !(run->flags & RUN_FAILED))
        session_fail(session, KILLED_AT_EXIT, nullptr);
}

const Dialect claude_session_dialect = {.program = "Claude Code", .is_own = is_own, .add = add};
