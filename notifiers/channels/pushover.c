/* Pushover's message API. */
#include "notifiers/channel.h"

typedef struct {
    const char *url, *token, *user, *device;
} Options;

static const Setting settings[] = {
    SETTING_HTTP_URL(Options, .preset = "https://api.pushover.net"),
    SETTING(Options, token, SETTING_SECRET, .required = true),
    SETTING(Options, user, SETTING_SECRET, .required = true),
    SETTING(Options, device, SETTING_TEXT),
    {},
};

static void add_field(GString *form, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(form, "%s%s=", form->len ? "&" : "", name);
    g_string_append_uri_escaped(form, value, nullptr, FALSE);
}

static void compose(const Attempt *attempt, Post *post)
{
    static const char *const headers[] = {"Content-Type: application/x-www-form-urlencoded",
                                          nullptr};
    const Options *options = attempt->notifier->options;
    const Draft *draft = attempt->draft;
    GString *form = g_string_new(nullptr);
    add_field(form, "token", options->token);
    add_field(form, "user", options->user);
    add_field(form, "device", options->device);
    add_field(form, "title", draft->heading);
    add_field(form, "message", draft->body);
    add_field(form, "priority", draft->severity == SEVERITY_CRITICAL ? "1" : "0");
    if (draft->links.count) {
        add_field(form, "url", draft->links.at[0].url);
        add_field(form, "url_title", draft->links.at[0].label);
    }
    post->request.headers = headers;
    post_to(post, options->url, "/1/messages.json", nullptr);
    post_text(post, g_string_free(form, FALSE));
}

static void read_reply(const Reply *reply, const json_t *json, Result *result)
{
    const json_t *status = json_object_get(json, "status");
    if (result->kind == RESULT_ACCEPTED && status && json_integer_value(status) != 1)
        result->kind = RESULT_REJECTED;
    /* Here 429 means that the month's quota is spent. A bad key is named by a field of its own. */
    if (result->kind != RESULT_ACCEPTED &&
        (reply->status == 429 || json_object_get(json, "token") || json_object_get(json, "user")))
        result->kind = RESULT_PERMANENT;
}

static const Channel channel = {
    .style = {.limit = 1024, .buttons = 1, .marks = true, .short_title = true},
    .compose = compose,
    .read_reply = read_reply,
};

const NotifierKind pushover_kind = {
    .name = "pushover",
    .settings = settings,
    .options_size = sizeof(Options),
    .channel = &channel,
};
