#include "monitor/init/naming.h"

#include <string.h>

#include "base/text.h"

#define LONGEST_NAME 40
#define NAME_WORDS 3

char *name_from_words(const char *text)
{
    GString *name = g_string_new(NULL);
    g_autofree char *lower = g_utf8_strdown(text, -1);
    g_auto(GStrv) words = g_regex_split_simple("[^\\p{L}\\p{N}]+", lower, 0, 0);
    int count = 0;
    for (char **word = words; word && *word && count < NAME_WORDS; word++)
        if (**word && name->len + strlen(*word) < LONGEST_NAME)
            g_string_append_printf(name, count++ ? "-%s" : "%s", *word);
    g_string_append(name, count ? "" : "agent");
    return g_string_free(name, FALSE);
}

char *name_from_source(const char *label)
{
    g_autofree char *text = text_excerpt(label, -1, EXCERPT_LENGTH);
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    for (guint i = g_strv_length(parts); i-- > 0;) {
        parts[i][strcspn(parts[i], ".")] = '\0';
        if (!g_regex_match_simple(
                "^(run.?log|runs?|logs?|state|status|heartbeat|https?:|[\\d\\W]*)$|\\*", parts[i],
                G_REGEX_CASELESS, 0))
            return name_from_words(parts[i]);
    }
    return name_from_words("");
}
