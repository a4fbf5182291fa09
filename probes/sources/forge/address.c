#include "probes/sources/forge/address.h"

#include <string.h>

#include "base/error.h"
#include "base/url.h"

/* The port of an ssh address is ssh's own. */
static char *as_web_address(const char *url)
{
    g_autoptr(GRegex) ssh = g_regex_new("^(?|ssh://(?:[^/]*@)?(\\[.*?]|[^:/]*)(?::\\d*)?/"
                                        "|(?:[^/:]*@)?(\\[.*?]|[^:/]*):(?!//)/?)",
                                        G_REGEX_RAW | G_REGEX_CASELESS, 0, nullptr);
    return g_regex_replace(ssh, url, -1, 0, "https://\\1/", 0, nullptr);
}

enum {
    PREFIX = 1, /* under which a forge is installed */
    REPOSITORY,
};

/* Indexed by the names above; a single part if it names no repository. A page of the workflow or of
 * its file serves as well. */
static char **split_path(const char *path)
{
    g_autofree char *bare = g_strndup(path, strcspn(path, "?#"));
    return g_regex_split_simple(
        "^(.*?)/([^/]+/[^/]+?)(?:\\.git)?(?:/(?:actions|blob|tree|src)(?:/.*)?)?/*$", bare,
        G_REGEX_RAW, 0);
}

/* A token goes alone, whatever user git needs beside it. */
static Access access_for(Access access, bool has_login)
{
    if (!access.token && !access.user && !has_login)
        access.token = access.password;
    if (access.token || (!access.password && !has_login))
        access.user = access.password = nullptr;
    access.key_file = access.known_hosts = nullptr;
    return access;
}

bool forge_address_find(const char *url, const Access *access, const Forge *forge,
                        ForgeAddress *address, GError **error)
{
    g_autofree char *web = as_web_address(url);
    UrlParts parts = url_parts(web);
    g_auto(GStrv) path = split_path(parts.path);
    g_autofree char *host = url_host(web);
    if (g_strv_length(path) <= REPOSITORY || g_str_equal(host, "api.github.com"))
        return fail(error, "url must be the repository's web address, such as "
                           "https://github.com/me/site");

    bool is_github = g_regex_match_simple("^(www\\.|ssh\\.)?github\\.com$", host, G_REGEX_RAW, 0);
    bool has_api_host = is_github || g_str_has_suffix(host, ".ghe.com");
    address->host = g_strdup(is_github ? "github.com" : host);
    address->access = access_for(*access, url_has_login(web));
    const char *before_host = address->access.token ? parts.login : parts.host;
    address->actions = g_strdup_printf("%.*s%s%s%s%s/repos/%s/actions/", (int)(before_host - web),
                                       web, has_api_host ? "api." : "", address->host, path[PREFIX],
                                       has_api_host ? "" : forge->api, path[REPOSITORY]);
    return true;
}

void forge_address_clear(ForgeAddress *address)
{
    g_clear_pointer(&address->host, g_free);
    g_clear_pointer(&address->actions, g_free);
}
