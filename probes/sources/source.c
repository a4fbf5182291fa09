#include "probes/sources/source.h"

#include "base/url.h"

/* A server may ask for any wait, but a watch that rests for days is no watch. */
constexpr Seconds LONGEST_REST = HOUR;

void source_fail(Source *source, const char *why)
{
    for (guint i = 0; i < source->tasks->len; i++)
        task_fail(source->tasks->pdata[i], "%s", why);
}

bool source_is_overdue(const Source *source)
{
    return g_get_monotonic_time() >= source->deadline;
}

/* Most git hosts take any name with a token; Bitbucket has one for each kind of token. */
static const char *user_for_token(const char *url, const char *token)
{
    if (!g_strstr_len(url, url_parts(url).path - url, "bitbucket.org"))
        return "x-access-token";
    return g_str_has_prefix(token, "ATATT") ? "x-bitbucket-api-token-auth" : "x-token-auth";
}

Access source_access(const Source *source)
{
    Access access = source->access;
    bool has_user = access.user || url_has_login(source->url);
    if (!has_user && source->place != PLACE_REPOSITORY)
        return access;
    access.password = access.password ? access.password : access.token;
    access.token = nullptr;
    if (!has_user && access.password)
        access.user = user_for_token(source->url, access.password);
    return access;
}

Time source_covered_until(const Source *source, const Reply *reply)
{
    Time until = source->now - reply->age;
    return source->real_clock && reply->date ? MIN(until, reply->date) : until;
}

static const char *status_name(long status)
{
    static const struct {
        long status;
        const char *name;
    } names[] = {
        {400, " Bad Request"}, {401, " Unauthorized"},        {403, " Forbidden"},
        {404, " Not Found"},   {429, " Too Many Requests"},   {500, " Internal Server Error"},
        {502, " Bad Gateway"}, {503, " Service Unavailable"}, {504, " Gateway Timeout"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].status == status)
            return names[i].name;
    return "";
}

static const char *status_hint(const Source *source, const Reply *reply)
{
    const Access *access = &source->access;
    bool credentials =
        access->token || access->password || access->headers || url_has_login(source->url);
    bool refused = reply->status == 401 || reply->status == 403;
    if ((refused || reply->status == 404) && credentials && reply->left_origin)
        return "a redirect led to another origin, where credentials do not follow; "
               "give the final URL";
    if (refused && credentials)
        return "the token or password is wrong, has expired or lacks read access";
    if (refused)
        return "set token, or user and password";
    if (reply->status == 404)
        return credentials ? "check the URL, and that the token may read it"
                           : "check the URL; if it is private, set token";
    if (reply->status == 407)
        return "the proxy wants a user and password";
    if (reply->status == 429)
        return "the server is limiting requests";
    return reply->status >= 500 ? "the server is in trouble" : "that is not the expected reply";
}

void source_rest(const Source *source, Seconds wait)
{
    for (guint i = 0; wait > 0 && i < source->tasks->len; i++) {
        Reading *reading = ((Task *)source->tasks->pdata[i])->reading;
        reading->not_before = MAX(reading->not_before, source->now + MIN(wait, LONGEST_REST));
    }
}

char *source_http_trouble(const Source *source, const Reply *reply)
{
    source_rest(source, reply->retry_after);
    return g_strdup_printf("HTTP %ld%s; %s", reply->status, status_name(reply->status),
                           status_hint(source, reply));
}

void source_fail_http(Source *source, const Reply *reply)
{
    g_autofree char *why = source_http_trouble(source, reply);
    source_fail(source, why);
}
