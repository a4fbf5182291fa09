#include "base/transfer_request.h"

#include <string.h>

#include "base/transfer_exchange.h"

Request request_copy(const Request *request)
{
    Request copy = *request;
    copy.url = g_strdup(request->url);
    copy.method = g_strdup(request->method);
    copy.mail_from = g_strdup(request->mail_from);
    copy.headers = (const char *const *)g_strdupv((char **)request->headers);
    copy.mail_to = (const char *const *)g_strdupv((char **)request->mail_to);
    copy.body = request->body ? g_bytes_ref(request->body) : nullptr;
    if (!copy.access.timeout)
        copy.access.timeout = TRANSFER_TIMEOUT;
    return copy;
}

void request_clear(Request *request)
{
    g_free((char *)request->url);
    g_free((char *)request->method);
    g_free((char *)request->mail_from);
    g_strfreev((char **)request->headers);
    g_strfreev((char **)request->mail_to);
    g_bytes_unref(request->body);
}

typedef CURLU Url;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Url, curl_url_cleanup)

static Url *url_parse(const char *text)
{
    Url *url = curl_url();
    curl_url_set(url, CURLUPART_URL, text, 0);
    return url;
}

/* NULL if the URL has no such part. */
static char *url_part(Url *url, CURLUPart part)
{
    char *text = nullptr;
    curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    char *copy = g_strdup(text);
    curl_free(text);
    return copy;
}

static char *url_origin(Url *url)
{
    g_autofree char *scheme = url_part(url, CURLUPART_SCHEME);
    g_autofree char *host = url_part(url, CURLUPART_HOST);
    g_autofree char *port = url_part(url, CURLUPART_PORT);
    g_autofree char *origin = g_strjoin(" ", scheme, host, port, nullptr);
    return g_ascii_strdown(origin, -1);
}

Access access_anonymous(const Access *access)
{
    return (Access){.ca_file = access->ca_file, .timeout = access->timeout};
}

const char *request_redirect(Request *request, const char *location, bool *left_origin)
{
    g_autoptr(Url) from = url_parse(request->url);
    g_autoptr(Url) to = url_parse(location);
    g_autofree char *from_origin = url_origin(from);
    g_autofree char *to_origin = url_origin(to);
    bool stays = strcmp(from_origin, to_origin) == 0;
    g_autofree char *user = stays ? url_part(from, CURLUPART_USER) : nullptr;
    g_autofree char *password = stays ? url_part(from, CURLUPART_PASSWORD) : nullptr;
    curl_url_set(to, CURLUPART_USER, user, 0);
    curl_url_set(to, CURLUPART_PASSWORD, password, 0);
    g_autofree char *url = url_part(to, CURLUPART_URL);
    if (!url || !url_is_http(url))
        return "redirected to something other than an http or https URL";

    if (!stays) {
        request->access = access_anonymous(&request->access);
        *left_origin = true;
    }
    g_free((char *)request->url);
    request->url = g_steal_pointer(&url);
    return nullptr;
}
