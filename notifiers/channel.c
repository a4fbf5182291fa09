#include "notifiers/channel.h"

#include <string.h>

const char *const http_schemes[] = {"https", "http", nullptr};

const Setting hook_settings[] = {
    SETTING_HTTP_URL(Hook, .required = true),
    {},
};

const Setting endpoint_settings[] = {
    SETTING_HTTP_URL(Endpoint, .required = true), SETTING(Endpoint, token, SETTING_SECRET),
    SETTING(Endpoint, user, SETTING_TEXT),        SETTING(Endpoint, password, SETTING_SECRET),
    SETTING(Endpoint, headers, SETTING_HEADERS),  {},
};

void post_to(Post *post, const char *base, const char *path, const char *query)
{
    const char *old_query = base + strcspn(base, "?#");
    GString *url = g_string_new_len(base, old_query - base);
    while (path && g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    if (path && !g_str_has_suffix(url->str, path))
        g_string_append(url, path);
    g_string_append_len(url, old_query, (gssize)strcspn(old_query, "#"));
    if (query)
        g_string_append_printf(url, "%c%s", *old_query == '?' ? '&' : '?', query);
    post->request.url = post->url = g_string_free(url, FALSE);
}

void post_to_endpoint(Post *post, const Endpoint *endpoint, const char *path)
{
    post->request.access.token = endpoint->token;
    post->request.access.user = endpoint->user;
    post->request.access.password = endpoint->password;
    post->request.access.headers = endpoint->headers;
    post_to(post, endpoint->url, path, nullptr);
}

void post_text(Post *post, char *body)
{
    post->request.body = g_bytes_new_take(body, strlen(body));
}

void post_json(Post *post, json_t *body)
{
    static const char *const headers[] = {"Content-Type: application/json", nullptr};
    post->request.headers = headers;
    post_text(post, json_dumps(body, JSON_COMPACT));
    json_decref(body);
}

void post_clear(Post *post)
{
    g_free(post->url);
    g_bytes_unref(post->request.body);
    *post = (Post){};
}

void result_wait(Result *result, double seconds)
{
    Seconds rounded_up = (Seconds)(CLAMP(seconds, 0, DAY) + 0.999);
    result->retry_after = MAX(result->retry_after, rounded_up);
}

json_t *json_colour(Severity severity)
{
    return json_sprintf("#%06x", severity_colour(severity));
}

json_t *json_with_attachment(const Attempt *attempt)
{
    const Draft *draft = attempt->draft;
    if (attempt->minimal)
        return json_pack("{ss}", "text", draft->text);
    return json_pack("{ss s[{so ss}]}", "text", draft->heading, "attachments", "color",
                     json_colour(draft->severity), "text", draft->body);
}

json_t *json_links(const Links *links, json_t *(*make)(const Link *link))
{
    json_t *list = links->count ? json_array() : nullptr;
    for (size_t i = 0; i < links->count; i++)
        json_array_append_new(list, make(&links->at[i]));
    return list;
}

const char *first_url(const Links *links)
{
    return links->count ? links->at[0].url : nullptr;
}
