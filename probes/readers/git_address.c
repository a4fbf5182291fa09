#include "probes/readers/git_address.h"

#include <string.h>

#define PATH_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.~/"

static const struct {
    const char *host;
    const char *other_host; /* its second name */
    const char *commits;    /* between the repository's path and a commit's id */
} forges[] = {
    {"github.com", "ssh.github.com", "commit"},
    {"gitlab.com", "altssh.gitlab.com", "-/commit"},
    {"bitbucket.org", "altssh.bitbucket.org", "commits"},
    {"codeberg.org", "", "commit"},
    {"gitea.com", "", "commit"},
    {"git.sr.ht", "", "commit"},
};

static void split_scp_form(const char *text, GitAddress *address)
{
    const char *sign = memrchr(text, '@', strcspn(text, ":["));
    const char *host = sign ? sign + 1 : text;
    bool bracketed = *host == '[';
    const char *end = strstr(host, bracketed ? "]:" : ":");
    if (!end)
        return;
    address->user = sign ? g_strndup(text, sign - text) : nullptr;
    address->host = g_strndup(host + bracketed, end - host - bracketed);
    address->path = g_strdup(end + bracketed + 1);
}

bool git_address_parse(const char *text, GitAddress *address)
{
    *address = (GitAddress){.port = -1};
    if (!strstr(text, "://"))
        split_scp_form(text, address);
    else if (!g_uri_split_with_user(text, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED,
                                    nullptr, &address->user, nullptr, nullptr, &address->host,
                                    &address->port, &address->path, nullptr, nullptr, nullptr))
        return false;
    else if (g_str_has_prefix(address->path, "/~")) /* as git reads it: from a home folder */
        memmove(address->path, address->path + 1, strlen(address->path));
    return address->host && *address->host && *address->path;
}

void git_address_clear(GitAddress *address)
{
    g_clear_pointer(&address->user, g_free);
    g_clear_pointer(&address->host, g_free);
    g_clear_pointer(&address->path, g_free);
}

/* Without the slashes around it and ".git"; NULL unless it is as a forge would name one. */
static const char *repository_name(char *path)
{
    for (size_t length = strlen(path); length && path[length - 1] == '/';)
        path[--length] = '\0';
    if (g_str_has_suffix(path, ".git"))
        path[strlen(path) - strlen(".git")] = '\0';
    path += *path == '/';
    return strchr(path, '/') && !path[strspn(path, PATH_CHARACTERS)] ? path : nullptr;
}

char *git_address_commit_page(const char *label, const char *id)
{
    g_auto(GitAddress) address = {};
    const char *name = git_address_parse(label, &address) ? repository_name(address.path) : nullptr;
    for (size_t i = 0; name && i < G_N_ELEMENTS(forges); i++)
        if (!g_ascii_strcasecmp(address.host, forges[i].host) ||
            !g_ascii_strcasecmp(address.host, forges[i].other_host))
            return g_strjoin("/", "https:/", forges[i].host, name, forges[i].commits, id, nullptr);
    return nullptr;
}
