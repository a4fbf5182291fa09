#include "monitor/alerts/anchor.h"

#include "base/zone.h"

char *page_anchor(const char *job, Time slot)
{
    GString *anchor = g_string_new(slot ? "slot." : "job.");
    for (const char *at = job; *at; at++) {
        if (g_ascii_isalnum(*at) || *at == '-' || *at == '_' || *at == '/')
            g_string_append_c(anchor, *at);
        else
            g_string_append_printf(anchor, "~%02X", (guchar)*at);
    }
    if (slot)
        g_string_append(anchor, time_format(slot, zone_utc(), ".%Y%m%dT%H%M%SZ").text);
    return g_string_free(anchor, FALSE);
}
