/* Matrix's client-server API. It sends m.text, since default push rules silence m.notice. */
#include "base/error.h"
#include "notifiers/channel.h"

#define ESCAPES (ESCAPE_PINGS | ESCAPE_LINKS)

typedef struct {
    const char *url, *token, *room;
} Options;

static const Setting settings[] = {
    SETTING_HTTP_URL(Options, .required = true),
    SETTING(Options, token, SETTING_SECRET, .required = true),
    SETTING(Options, room, SETTING_TEXT, .required = true),
    {},
};

static bool check(const Notifier *notifier, GError **error)
{
    const Options *options = notifier->options;
    return options->room[0] == '!' ||
           fail_usage(error, "room must be the room's id, which begins with !, and not an alias");
}

static void compose(const Attempt *attempt, Post *post)
{
    const Options *options = attempt->notifier->options;
    g_autofree char *plain =
        draft_restyled(attempt->draft, &(Style){.escapes = ESCAPES, .marks = true});
    json_t *body = json_pack("{ss ss s{}}", "msgtype", "m.text", "body", plain, "m.mentions");
    if (!attempt->minimal) {
        json_object_set_new(body, "format", json_string("org.matrix.custom.html"));
        json_object_set_new(body, "formatted_body", json_string(attempt->draft->text));
    }

    /* The server ignores a transaction that it has seen, so a repeated message shows once. */
    g_autofree char *room = g_uri_escape_string(options->room, nullptr, FALSE);
    g_autofree char *transaction = g_uri_escape_string(attempt->message->id, nullptr, FALSE);
    g_autofree char *path =
        g_strdup_printf("/_matrix/client/v3/rooms/%s/send/m.room.message/%s", room, transaction);
    post->request.method = "PUT";
    post->request.access.token = options->token;
    post_to(post, options->url, path, nullptr);
    post_json(post, body);
}

static void read_reply(const Reply *, const json_t *json, Result *result)
{
    result_wait(result, json_number_value(json_object_get(json, "retry_after_ms")) / 1000);
}

static const Channel channel = {
    .style = {.limit = 15000, /* 65,536 for the event, with the text twice; JSON may double it */
              .escapes = ESCAPES | ESCAPE_ENTITIES,
              .link_form = LINK_HTML,
              .bold = {"<b>", "</b>"},
              .line_break = "<br>",
              .marks = true},
    .compose = compose,
    .read_reply = read_reply,
};

const NotifierKind matrix_kind = {
    .name = "matrix",
    .settings = settings,
    .options_size = sizeof(Options),
    .check = check,
    .channel = &channel,
};
