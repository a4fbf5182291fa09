#include "probes/readers/session.h"

#include "base/hash.h"
#include "base/text.h"

#define INPUT_LENGTH 60 /* bytes quoted of a tool's input */
#define MOST_NAMED 5    /* refused tools */

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(text_at(object, key), text) == 0;
}

static void keep(json_t **place, json_t *value)
{
    json_incref(value);
    json_decref(*place);
    *place = value;
}

void session_clear(Session *session)
{
    json_decref(session->result);
    for (size_t i = 0; i < MOST_OPEN_CALLS; i++)
        json_decref(session->open_uses[i]);
    for (size_t i = 0; i < LONGEST_CYCLE; i++)
        json_decref(session->answered_uses[i]);
    g_free(session->loop);
    *session = (Session){0};
}

bool session_is_event(const json_t *event)
{
    return says(event, "type", "assistant") || says(event, "type", "user") ||
           says(event, "type", "system") || says(event, "type", "result") ||
           (text_at(event, "type") && text_at(event, "session_id"));
}

/* 0 for the events that may bear another session's id: hooks on resuming, and subagents. */
static uint64_t session_id_of(const json_t *event)
{
    const char *id = text_at(event, "session_id");
    bool is_aside = text_at(event, "parent_tool_use_id") ||
                    (says(event, "type", "system") && !says(event, "subtype", "init"));
    return id && !is_aside ? hash_text(0, id) : 0;
}

bool session_is_over(const Session *session, const json_t *event)
{
    const Progress *progress = &session->progress;
    uint64_t id = session_id_of(event);
    /* A resumed session keeps its id. */
    bool begins_again =
        says(event, "subtype", "init") || (says(event, "type", "result") && progress->events == 1);
    return (id && progress->id && id != progress->id) || (progress->finished && begins_again);
}

static int hash_chunk(const char *bytes, size_t size, void *hash)
{
    *(uint64_t *)hash = hash_bytes(*(uint64_t *)hash, bytes, size);
    return 0;
}

static uint64_t hash_value(uint64_t hash, const json_t *value)
{
    if (json_is_string(value))
        return hash_bytes(hash, json_string_value(value), json_string_length(value));
    json_dump_callback(value, hash_chunk, &hash, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    return hash;
}

static void append_excerpt(GString *text, const char *prefix, const char *words, size_t limit)
{
    g_autofree char *excerpt = text_excerpt(words ? words : "?", -1, limit);
    g_string_append_printf(text, "%s%s", prefix, excerpt);
}

static char *describe_loop(const Session *session)
{
    static const char *const inputs[] = {"command", "file_path", "pattern", "url", "query"};
    const Progress *progress = &session->progress;
    GString *text = g_string_new("");
    for (int64_t back = progress->cycle; back > 0; back--) {
        json_t *use = session->answered_uses[(progress->calls_answered - back) % LONGEST_CYCLE];
        if (!use)
            return g_string_free(text, TRUE);
        append_excerpt(text, text->len ? ", " : "", text_at(use, "name"), INPUT_LENGTH);
        const char *input = NULL;
        for (size_t i = 0; !input && i < G_N_ELEMENTS(inputs); i++)
            input = text_at(json_object_get(use, "input"), inputs[i]);
        if (input) {
            append_excerpt(text, " (", input, INPUT_LENGTH);
            g_string_append_c(text, ')');
        }
    }
    g_string_prepend(text, "same calls, same results, " G_STRINGIFY(CYCLE_REPEATS) " times: ");
    return g_string_free(text, FALSE);
}

static void add_call(Session *session, json_t *use, const json_t *event)
{
    Progress *progress = &session->progress;
    size_t slot = (uint64_t)progress->calls_made++ % MOST_OPEN_CALLS;
    /* Subagents that each make the same call are not going in circles. */
    uint64_t caller = hash_text(0, text_at(event, "parent_tool_use_id"));
    progress->open_calls[slot].id = hash_text(0, text_at(use, "id"));
    progress->open_calls[slot].call =
        hash_value(hash_text(caller, text_at(use, "name")), json_object_get(use, "input"));
    keep(&session->open_uses[slot], use);
}

static void add_answer(Session *session, const json_t *answer)
{
    Progress *progress = &session->progress;
    uint64_t id = hash_text(0, text_at(answer, "tool_use_id")), call = id;
    json_t *use = NULL;
    for (size_t i = 0; i < MOST_OPEN_CALLS && call == id; i++) {
        if (progress->open_calls[i].id == id) {
            call = progress->open_calls[i].call;
            use = session->open_uses[i];
            progress->open_calls[i].id = 0;
        }
    }
    uint64_t step = hash_value(call, json_object_get(answer, "content"));

    int64_t count = progress->calls_answered++, found = 0;
    for (int64_t length = LONGEST_CYCLE; length > 0; length--) {
        int64_t *streak = &progress->streaks[length - 1];
        bool repeats =
            count >= length && progress->answered[(count - length) % LONGEST_CYCLE] == step;
        *streak = repeats ? *streak + 1 : 0;
        found = *streak >= length * (CYCLE_REPEATS - 1) ? length : found;
    }
    progress->answered[count % LONGEST_CYCLE] = step;
    keep(&session->answered_uses[count % LONGEST_CYCLE], use);
    if (found && !progress->cycle) {
        progress->cycle = found;
        session->loop = describe_loop(session);
    }
}

static void add_time(Progress *progress, const char *text, const TimeContext *context)
{
    Slice rest = slice_of(text ? text : "");
    Stamp stamp;
    Time time;
    if (!stamp_take(&rest, &stamp) || !stamp_is_full(&stamp) || stamp.zone.name[0] ||
        !timestamp_resolve(&stamp, context, &time, NULL))
        return;
    progress->oldest = progress->oldest ? MIN(progress->oldest, time) : time;
    progress->newest = MAX(progress->newest, time);
}

void session_add(Session *session, json_t *event, Slice line, const TimeContext *context)
{
    Progress *progress = &session->progress;
    if (!progress->events++)
        progress->identity = hash_bytes(0, line.at, slice_size(line));
    if (!progress->id)
        progress->id = session_id_of(event);
    add_time(progress, text_at(event, "timestamp"), context);

    if (says(event, "type", "result")) {
        progress->finished = true;
        keep(&session->result, event);
    } else if (says(event, "type", "assistant") && !text_at(event, "parent_tool_use_id")) {
        progress->finished = false;
    }

    size_t index;
    json_t *block;
    json_array_foreach (json_object_get(json_object_get(event, "message"), "content"), index,
                        block) {
        if (says(block, "type", "tool_use"))
            add_call(session, block, event);
        else if (says(block, "type", "tool_result"))
            add_answer(session, block);
    }
}

bool session_can_describe(const Session *session)
{
    return (!session->progress.finished || session->result) &&
           (!session->progress.cycle || session->loop);
}

static void append_denials(GString *text, const json_t *denials)
{
    const char *named[MOST_NAMED];
    size_t count = 0, index, total = json_array_size(denials);
    json_t *denial;
    g_string_append_printf(text, "; %zu permission%s refused", total, plural((gint64)total));
    json_array_foreach (denials, index, denial) {
        const char *tool = text_at(denial, "tool_name");
        for (size_t i = 0; tool && i < count; i++)
            tool = strcmp(named[i], tool) == 0 ? NULL : tool;
        if (tool && count < MOST_NAMED) {
            append_excerpt(text, count ? ", " : ": ", tool, INPUT_LENGTH);
            named[count++] = tool;
        }
    }
}

static void describe_result(const json_t *result, int64_t max_denials, GString *text,
                            Sighting *sighting)
{
    const json_t *denials = json_object_get(result, "permission_denials");
    const json_t *turns = json_object_get(result, "num_turns");
    const json_t *cost = json_object_get(result, "total_cost_usd");
    bool succeeded = says(result, "subtype", "success");
    bool went_well = succeeded && !json_is_true(json_object_get(result, "is_error"));
    bool tolerable = (int64_t)json_array_size(denials) <= max_denials;
    sighting->outcome = went_well && tolerable ? OUTCOME_OK : OUTCOME_FAILED;

    append_excerpt(text, "", succeeded && !went_well ? "error" : text_at(result, "subtype"),
                   INPUT_LENGTH);
    if (json_is_number(turns))
        g_string_append_printf(text, " after %.0f turn%s", json_number_value(turns),
                               json_number_value(turns) == 1 ? "" : "s");
    if (json_is_number(cost)) {
        char dollars[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(dollars, sizeof dollars, "%.2f", json_number_value(cost));
        g_string_append_printf(text, ", $%s", dollars);
    }
    if (json_array_size(denials)) {
        sighting->flags |= SIGHTING_NOTEWORTHY;
        append_denials(text, denials);
    }

    const char *why = json_string_value(json_array_get(json_object_get(result, "errors"), 0));
    why = why ? why : text_at(result, "result");
    if (!went_well && why)
        append_excerpt(text, "; ", why, EXCERPT_LENGTH);
}

void session_describe(const Session *session, int64_t max_denials, Sighting *sighting)
{
    const Progress *progress = &session->progress;
    g_autoptr(GString) text = g_string_new("");
    if (session->loop) {
        sighting->flags |= SIGHTING_CIRCLING;
        g_string_printf(text, "%s; ", session->loop);
    }
    sighting->outcome = OUTCOME_RUNNING;
    if (progress->finished)
        describe_result(session->result, max_denials, text, sighting);
    else
        g_string_append_printf(text, "no result after %" G_GINT64_FORMAT " tool call%s",
                               progress->calls_made, plural(progress->calls_made));
    sighting->text = text_excerpt(text->str, (gssize)text->len, EXCERPT_LENGTH);
}

Seconds session_duration(const Session *session)
{
    double seconds = json_number_value(json_object_get(session->result, "duration_ms")) / 1000;
    return session->progress.finished && seconds > 0 && seconds < 365 * DAY ? (Seconds)seconds : 0;
}
