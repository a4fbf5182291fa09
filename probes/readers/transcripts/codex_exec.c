/* `codex exec --json`, which states no time and no cost. */
#include "probes/readers/transcripts/dialect.h"

static bool is_own(const json_t *event)
{
    const char *type = text_at(event, "type");
    return says(event, "type", "thread.started") || says(event, "type", "turn.started") ||
           (type && g_str_has_prefix(type, "item.") && value_at(event, "item.id"));
}

/* A thread's id is a UUID of version 7, which begins with the milliseconds since 1970. */
static Time creation_time(const char *id)
{
    if (!id || !g_uuid_string_is_valid(id) || id[14] != '7')
        return TIME_NONE;
    return (
        Time)((g_ascii_strtoull(id, nullptr, 16) << 16 | g_ascii_strtoull(id + 9, nullptr, 16)) /
              1000);
}

static void add_thread(Session *session, const char *id)
{
    session_name(session, id);
    session_begin(session);
    const Document *document = session->document;
    Time created = creation_time(id);
    bool is_resumed = session->total.tokens;
    if (document->first_read && !is_resumed && created <= document->now)
        session->clues.created = created;

    Time start = session->run.start ? session->run.start : session->clues.named;
    if (!is_resumed && created && created + LONGEST_START_UP < start)
        session->run.flags |= RUN_NO_EARLIER_TOTAL;
}

static void add_item(Session *session, const json_t *item, bool is_complete)
{
    static const struct {
        const char *type, *tool, *input, *answer;
    } tools[] = {
        {"command_execution", "shell", "command", "aggregated_output"},
        {"mcp_tool_call", nullptr, "arguments", "result"},
        {"web_search", "web_search", "query", "query"},
        /* It names the files but not the edits, so no two count as the same. */
        {"file_change", "apply_patch", "changes", "id"},
    };
    const char *id = text_at(item, "id");
    if (says(item, "type", "agent_message"))
        session_say(session, text_at(item, "text"));
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        if (!says(item, "type", tools[i].type))
            continue;
        const char *tool = tools[i].tool ? tools[i].tool : text_at(item, "tool");
        session_call(session, id, nullptr, tool, value_at(item, tools[i].input));
        if (is_complete)
            session_answer(session, id, value_at(item, tools[i].answer));
        if (is_complete && says(item, "status", "declined"))
            session_deny(session, tool);
    }
}

static void add_completion(Session *session, const json_t *usage)
{
    int64_t tokens = count_at(usage, "input_tokens") + count_at(usage, "output_tokens");
    if (usage && !(session->run.flags & RUN_WORKED) && (!tokens || tokens == session->total.tokens))
        session_fail(session, NO_TURN, nullptr);
    /* The total includes earlier runs, so without theirs this run's own is not known. */
    if (session->run.flags & RUN_NO_EARLIER_TOTAL)
        session->total.tokens = tokens;
    session_total(session, (Usage){.tokens = tokens});
    session_end(session);
}

static void add(Session *session, const json_t *event)
{
    if (says(event, "type", "thread.started")) {
        add_thread(session, text_at(event, "thread_id"));
    } else if (says(event, "type", "turn.started")) {
        session_prompt(session, NEVER);
    } else if (says(event, "type", "turn.completed")) {
        add_completion(session, value_at(event, "usage"));
    } else if (says(event, "type", "turn.failed")) {
        session_fail(session, nullptr, text_at(event, "error.message"));
        session_end(session);
    } else if (says(event, "type", "error")) {
        session_warn(session, nullptr, text_at(event, "message"));
    } else if (session->run.phase != PHASE_ENDED) {
        add_item(session, value_at(event, "item"), says(event, "type", "item.completed"));
    }
}

const Dialect codex_exec_dialect = {.program = "Codex", .is_own = is_own, .add = add};
