/* Telegram's Bot API. With no parse_mode, text is plain; bold is given by position. */
#include "base/error.h"
#include "notifiers/channel.h"

typedef struct {
    const char *url, *token, *chat_id;
    int64_t topic;
} Options;

static const Setting settings[] = {
    SETTING_HTTP_URL(Options, .preset = "https://api.telegram.org"),
    SETTING(Options, token, SETTING_SECRET, .required = true),
    SETTING(Options, chat_id, SETTING_TEXT, .required = true),
    SETTING(Options, topic, SETTING_COUNT),
    {},
};

static bool check(const Notifier *notifier, GError **error)
{
    const Options *options = notifier->options;
    return g_regex_match_simple("^(-?\\d+|@\\w+)$", options->chat_id, 0, 0) ||
           fail_usage(error,
                      "chat_id must be a number such as \"-1001234567890\", or \"@channel\"");
}

static json_t *bold_heading(const Draft *draft)
{
    glong units = 0;
    g_free(g_utf8_to_utf16(draft->heading, -1, nullptr, &units, nullptr));
    return json_pack("[{ss si si}]", "type", "bold", "offset", 0, "length", (int)units);
}

static void compose(const Attempt *attempt, Post *post)
{
    const Options *options = attempt->notifier->options;
    json_t *body = json_pack("{ss ss s{sb}}", "chat_id",
                             attempt->moved_to ? attempt->moved_to : options->chat_id, "text",
                             attempt->draft->text, "link_preview_options", "is_disabled", true);
    if (!attempt->minimal)
        json_object_set_new(body, "entities", bold_heading(attempt->draft));
    if (options->topic)
        json_object_set_new(body, "message_thread_id", json_integer(options->topic));

    g_autofree char *token = g_uri_escape_string(options->token, ":", FALSE);
    g_autofree char *path = g_strdup_printf("/bot%s/sendMessage", token);
    post_to(post, options->url, path, nullptr);
    post_json(post, body);
}

static void read_reply(const Reply *, const json_t *json, Result *result)
{
    const json_t *parameters = json_object_get(json, "parameters");
    json_int_t supergroup = json_integer_value(json_object_get(parameters, "migrate_to_chat_id"));
    if (supergroup)
        result->moved_to = g_strdup_printf("%" JSON_INTEGER_FORMAT, supergroup);
    if (result->kind == RESULT_ACCEPTED && json_is_false(json_object_get(json, "ok")))
        result->kind = RESULT_REJECTED;
    result_wait(result, json_number_value(json_object_get(parameters, "retry_after")));
}

static const Channel channel = {
    .style = {.limit = 3840, /* 4,096 with the heading */
              .escapes = ESCAPE_PINGS | ESCAPE_COMMANDS,
              .marks = true},
    .compose = compose,
    .read_reply = read_reply,
};

const NotifierKind telegram_kind = {
    .name = "telegram",
    .settings = settings,
    .options_size = sizeof(Options),
    .check = check,
    .channel = &channel,
};
