#include "notifiers/reply.h"

#include <string.h>

#include "base/redact.h"
#include "base/text.h"
#include "base/url.h"

constexpr int SHORTEST_URL_SECRET = 4;

static ResultKind kind_of_status(long status)
{
    switch (status) {
    case 400:
    case 403: /* as from a firewall that dislikes some words */
    case 406:
    case 422:
        return RESULT_REJECTED;
    case 413:
        return RESULT_TOO_LARGE;
    case 408:
    case 425:
    case 429:
        return RESULT_PASSING;
    default:
        return status / 100 == 2               ? RESULT_ACCEPTED
               : status >= 300 && status < 500 ? RESULT_PERMANENT
                                               : RESULT_PASSING;
    }
}

static bool is_web_page(const char *body)
{
    body += strspn(body, " \t\r\n");
    return g_ascii_strncasecmp(body, "<!doctype html", 14) == 0 ||
           g_ascii_strncasecmp(body, "<html", 5) == 0;
}

/* Services put their reason under one of a few names, perhaps in a list or a further object. */
static const char *reason_in(const json_t *json)
{
    static const char *const names[] = {"errors", "errorDescription", "description", "message",
                                        "error"};
    const char *reason = json_string_value(json_is_array(json) ? json_array_get(json, 0) : json);
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !reason && json_is_object(json); i++)
        reason = reason_in(json_object_get(json, names[i]));
    return reason;
}

static char *describe(const Reply *reply, const char *body, const json_t *json)
{
    const char *reason = reason_in(json);
    if (reply->status / 100 == 3)
        reason = "a redirect, which alerts never follow; set url to the final address";
    else if (is_web_page(body))
        reason =
            reply->status / 100 == 2 ? "a web page and not the service's reply; check url" : "";
    else if (!reason)
        reason = body;
    return g_strdup_printf("HTTP %ld%s%s", reply->status, *reason ? ": " : "", reason);
}

Result reply_judge(const Channel *channel, const Reply *reply)
{
    const char *body = reply->body ? reply->body : "";
    g_autoptr(json_t) json = json_loads(body, JSON_DECODE_ANY, nullptr);
    /* The status counts even if the rest of the reply was cut off: the service has decided. */
    Result result = {
        .kind = kind_of_status(reply->status),
        .error = reply->error ? g_strdup(reply->error) : describe(reply, body, json),
        .retry_after = reply->retry_after,
    };
    if (result.kind == RESULT_ACCEPTED && !channel->any_reply && is_web_page(body))
        result.kind = RESULT_PERMANENT;
    if (channel->read_reply)
        channel->read_reply(reply, json, &result);
    result.retry_after = CLAMP(result.retry_after, 0, DAY);
    return result;
}

/* A reply may quote any part of the path or query: "Cannot POST /hooks/s3cr3t". */
static void hide_url(GString *text, const char *url)
{
    g_auto(GStrv) parts = g_strsplit_set(url_parts(url).path, "/?&=", -1);
    g_string_replace(text, url, REDACTED, 0);
    for (char **part = parts; *part; part++) {
        g_autofree char *decoded = g_uri_unescape_string(*part, nullptr);
        if (strlen(*part) >= SHORTEST_URL_SECRET)
            g_string_replace(text, *part, REDACTED, 0);
        if (decoded && strlen(decoded) >= SHORTEST_URL_SECRET)
            g_string_replace(text, decoded, REDACTED, 0);
    }
}

char *result_wording(const Result *result, const Notifier *notifier)
{
    g_autoptr(GString) text = g_string_new(result->error);
    /* Whole secrets first: hiding a part of one would leave the rest unrecognised. */
    redact(text);
    for (const Setting *setting = notifier->kind->settings; setting->name; setting++)
        if (setting->type == SETTING_SECRET_URL)
            hide_url(text, G_STRUCT_MEMBER(const char *, notifier->options, setting->offset));
    return text_excerpt(text->str, (gssize)text->len, EXCERPT_LENGTH);
}

void result_clear(Result *result)
{
    g_free(result->error);
    g_free(result->moved_to);
    *result = (Result){};
}
