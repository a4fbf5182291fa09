/* OpenClaw's session files. One process serves all sessions, so each prompt begins a run. */
#include "probes/readers/transcripts/dialect.h"

static bool is_own(const json_t *event)
{
    return (says(event, "type", "session") && text_at(event, "id") &&
            (value_at(event, "version") || text_at(event, "cwd"))) ||
           (says(event, "type", "message") && text_at(event, "message.role"));
}

static void add_reply(Session *session, const json_t *reply)
{
    const json_t *content = value_at(reply, "content");
    bool is_aborted = says(reply, "stopReason", "aborted");
    session_spend(session, (Usage){.cost = dollars_at(reply, "usage.cost.total"),
                                   .tokens = count_at(reply, "usage.totalTokens")});
    if (is_aborted || says(reply, "stopReason", "error")) {
        session_fail(session, is_aborted ? "aborted" : nullptr, text_at(reply, "errorMessage"));
        session_end(session);
        return;
    }

    session_say(session, content_text(content));
    size_t index;
    const json_t *block;
    json_array_foreach (content, index, block) {
        if (says(block, "type", "toolCall"))
            session_call(session, text_at(block, "id"), nullptr, text_at(block, "name"),
                         value_at(block, "arguments"));
    }
    if (says(reply, "stopReason", "length"))
        session_fail(session, "the reply was cut short", "length");
    if (says(reply, "stopReason", "stop") || says(reply, "stopReason", "length"))
        session_end(session);
}

static void add(Session *session, const json_t *event)
{
    const json_t *message = value_at(event, "message");
    /* The program notes what it has delivered as replies from itself. */
    bool is_note = says(message, "provider", "openclaw") && says(message, "stopReason", "stop");
    if (says(event, "type", "session"))
        session_name(session, text_at(event, "id"));
    else if (says(message, "role", "user"))
        session_prompt(session, AT_ONCE);
    else if (says(message, "role", "assistant") && !is_note)
        add_reply(session, message);
    else if (says(message, "role", "toolResult"))
        session_answer(session, text_at(message, "toolCallId"), value_at(message, "content"));
}

const Dialect openclaw_dialect = {.program = "OpenClaw", .is_own = is_own, .add = add};
