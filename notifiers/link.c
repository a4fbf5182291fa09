#include "notifiers/link.h"

#include <glib.h>

static void add(Links *links, const char *label, const char *url)
{
    const char *scheme = url ? g_uri_peek_scheme(url) : nullptr;
    if (g_strcmp0(scheme, "https") != 0 && g_strcmp0(scheme, "http") != 0)
        return;
    g_autofree char *encoded = g_uri_escape_string(url, ":/?#[]&=+,%", FALSE);
    Link *link = &links->at[links->count];
    link->label = label;
    if (g_strlcpy(link->url, encoded, sizeof link->url) <= LINK_LIMIT)
        links->count++;
}

bool link_is_commit(const char *link)
{
    return link && g_regex_match_simple("/commits?/[0-9a-f]+$", link, G_REGEX_RAW, 0);
}

Links links_of(const char *link, const char *page_link)
{
    Links links = {};
    add(&links, link_is_commit(link) ? "Commit" : "Run", link);
    add(&links, "Status page", page_link);
    return links;
}
