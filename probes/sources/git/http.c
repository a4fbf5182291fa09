/* git's "smart HTTP": a GET for the capabilities, and a POST for each request. */
#include <string.h>

#include "probes/sources/git/repository.h"
#include "probes/sources/git/transport.h"

#define DISCOVERY "/info/refs?service=git-upload-pack"
#define SERVICE "/git-upload-pack"

typedef struct {
    Transport transport;
    Source *source;
    char *url;
    Access access;
    bool left_origin, has_begun;

    /* The request in flight. */
    const char *ending;
    AnswerHandler handler;
    void *context;
} Http;

static void set_route(Http *http, uint32_t route)
{
    const Source *source = http->source;
    int length = (int)strlen(source->url);
    while (source->url[length - 1] == '/')
        length--;
    g_free(http->url);
    http->url =
        g_strdup_printf("%.*s%s", length, source->url, route & ROUTE_ADDS_DOT_GIT ? ".git" : "");
    http->access = source_access(source);
    http->left_origin = false;
    http->transport.route = route;
}

/* Sends later requests straight to where a redirect led, with no credentials if it left. */
static void follow(Http *http, const Reply *reply)
{
    if (!g_str_has_suffix(reply->url, http->ending))
        return;
    char *url = g_strndup(reply->url, strlen(reply->url) - strlen(http->ending));
    if (reply->left_origin) {
        http->access = access_anonymous(&http->access);
        http->left_origin = true;
    } else if (g_str_has_suffix(url, ".git") && !g_str_has_suffix(http->url, ".git")) {
        http->transport.route |= ROUTE_ADDS_DOT_GIT;
    }
    g_free(http->url);
    http->url = url;
}

static void on_reply(const Reply *reply, void *context)
{
    Http *http = context;
    g_autofree char *refusal = nullptr;
    if (!reply->error && reply->status == 200) {
        follow(http, reply);
    } else if (!reply->error) {
        Reply seen = *reply;
        seen.left_origin |= http->left_origin;
        refusal = source_http_trouble(http->source, &seen);
    }
    Answer answer = {
        .error = refusal ? refusal : reply->error,
        .body = reply->body,
        .size = reply->size,
        .too_large = reply->too_large,
        /* Asking again with the same credentials, or of a silent or busy host, would not help. */
        .may_have_moved = reply->status && reply->status != 401 && reply->status != 429 &&
                          !reply->retry_after && !reply->too_large,
        .covers_until = source_covered_until(http->source, reply),
    };
    http->handler(&answer, http->context);
}

static void ask(Transport *transport, GBytes *body, AnswerHandler handler, void *context)
{
    Http *http = (Http *)transport;
    if (!body)
        set_route(http, ROUTE_KNOWN);
    http->ending = body ? SERVICE : DISCOVERY;
    http->handler = handler;
    http->context = context;

    g_autofree char *url = g_strconcat(http->url, http->ending, nullptr);
    /* Some hosts serve git's protocol only to a client whose name begins with "git/". */
    const char *headers[] = {"User-Agent: git/noshow-" NOSHOW_VERSION, "Git-Protocol: version=2",
                             body ? "Content-Type: application/x-git-upload-pack-request" : nullptr,
                             nullptr};
    Request request = {
        .url = url,
        .access = http->access,
        .headers = headers,
        .body = body,
        .max_size = http->source->max_size,
        .follow_redirects = true,
        .http_1_1 = true, /* over HTTP/2, GitHub has refused anonymous reads */
        .continues = http->has_begun,
    };
    http->has_begun = true;
    transfer_start(http->source->loop, &request, on_reply, http);
}

static void http_free(Transport *transport)
{
    g_free(((Http *)transport)->url);
    g_free(transport);
}

void git_http_start(Source *source)
{
    Http *http = g_new(Http, 1);
    *http = (Http){
        .transport.ask = ask,
        .transport.free = http_free,
        .transport.v2_cure =
            "it needs git 2.18 or later, and to be passed the Git-Protocol header. "
            "Azure DevOps cannot be read; watch a mirror of it",
        .source = source,
    };
    set_route(http, repository_last_route(source) & ~ROUTE_FILTERS);
    remote_read(source, &http->transport);
}
