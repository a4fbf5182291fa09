#include "base/url.h"

#include <glib.h>
#include <string.h>

UrlParts url_parts(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *login = scheme_end ? scheme_end + strlen("://") : url;
    const char *path = login + strcspn(login, "/?#");
    const char *sign = memrchr(login, '@', path - login);
    return (UrlParts){login, sign ? sign + 1 : login, path, path + strcspn(path, "?#")};
}

char *url_host(const char *url)
{
    UrlParts parts = url_parts(url);
    return g_ascii_strdown(parts.host, parts.path - parts.host);
}

bool url_has_login(const char *url)
{
    UrlParts parts = url_parts(url);
    return parts.login < parts.host;
}
