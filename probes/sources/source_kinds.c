#include "probes/sources/source_kinds.h"

#include <string.h>

#include "base/error.h"
#include "probes/sources/git/transport.h"

/* clang-format off */
static const SourceKind source_kinds[] = {
    {PLACE_FILE, "https", url_start},
    {PLACE_FILE, "http", url_start},
    {PLACE_FILE, "sftp", sftp_start},
    {PLACE_FILE, "file", local_start},
    {PLACE_REPOSITORY, "https", git_http_start},
    {PLACE_REPOSITORY, "http", git_http_start},
    {PLACE_REPOSITORY, "ssh", git_ssh_start},
    {PLACE_REPOSITORY, "file", git_local_start},
    {PLACE_FORGE, "https", forge_start},
    {PLACE_FORGE, "http", forge_start},
    {PLACE_FORGE, "ssh", forge_start},
};
/* clang-format on */

const SourceKind *source_kind_for(PlaceType place, const char *url)
{
    const char *scheme = *url == '/' ? "file" : strstr(url, "://") ? g_uri_peek_scheme(url) : "ssh";
    for (size_t i = 0; i < G_N_ELEMENTS(source_kinds); i++)
        if (source_kinds[i].place == place && !g_strcmp0(source_kinds[i].scheme, scheme))
            return &source_kinds[i];
    return nullptr;
}

bool source_kind_check(PlaceType place, const char *url, GError **error)
{
    if (source_kind_for(place, url) && !g_str_has_suffix(url, "://"))
        return true;
    g_autoptr(GString) schemes = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(source_kinds); i++)
        if (source_kinds[i].place == place)
            g_string_append_printf(schemes, "%s%s://", schemes->len ? ", " : "",
                                   source_kinds[i].scheme);
    return fail_usage(error, "must be a URL that begins with one of %s", schemes->str);
}
