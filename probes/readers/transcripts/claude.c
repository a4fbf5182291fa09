#include "probes/readers/transcripts/claude.h"

#include "probes/readers/fatal_message.h"

void claude_add_message(Session *session, const json_t *event, const char *caller)
{
    const json_t *content = value_at(event, "message.content");
    if (says(event, "type", "assistant") && !caller)
        session_say(session, content_text(content));

    size_t index;
    const json_t *block;
    json_array_foreach (content, index, block) {
        if (says(block, "type", "tool_use"))
            session_call(session, text_at(block, "id"), caller, text_at(block, "name"),
                         value_at(block, "input"));
        else if (says(block, "type", "tool_result"))
            session_answer(session, text_at(block, "tool_use_id"), value_at(block, "content"));
    }
}

bool claude_add_api_error(Session *session, const json_t *event)
{
    if (!text_at(event, "error") && !is_true_at(event, "isApiErrorMessage"))
        return false;
    const char *cause = says(event, "error", "authentication_failed") ? CAUSE_LOGIN
                        : says(event, "error", "billing_error")       ? CAUSE_CREDIT
                        : says(event, "error", "rate_limit")          ? CAUSE_LIMIT
                                                                      : nullptr;
    session_warn(session, cause, content_text(value_at(event, "message.content")));
    return true;
}

int64_t claude_tokens(const json_t *usage)
{
    return count_at(usage, "input_tokens") + count_at(usage, "output_tokens") +
           count_at(usage, "cache_read_input_tokens") +
           count_at(usage, "cache_creation_input_tokens");
}
