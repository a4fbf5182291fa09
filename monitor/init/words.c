#include "monitor/init/words.h"

#include <string.h>

#include "base/text.h"

constexpr int LONGEST_NAME = 40;
constexpr int NAME_WORDS = 3;

static const char *intern_and_free(char *text)
{
    const char *interned = intern(text);
    g_free(text);
    return interned;
}

const char *phrase(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return intern_and_free(text);
}

const char *list_add(const char *list, const char *item)
{
    if (!list)
        return intern(item);
    g_auto(GStrv) items = g_strsplit(list, "\n", 0);
    return g_strv_contains((const char **)items, item) ? list : phrase("%s\n%s", list, item);
}

const GRegex *regex_of(const char *pattern)
{
    GHashTable *compiled = pool_cache(__func__);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex)
        g_hash_table_insert(compiled, (void *)intern(pattern),
                            regex = POOL_KEEP(g_regex_new(pattern, 0, 0, nullptr), g_regex_unref));
    return regex;
}

bool matches(const char *pattern, const char *text)
{
    return g_regex_match(regex_of(pattern), text, 0, nullptr);
}

const char *capture(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = nullptr;
    return g_regex_match(regex_of(pattern), text, 0, &match)
               ? intern_and_free(g_strstrip(g_match_info_fetch(match, 1)))
               : nullptr;
}

const char *words_of(const char *text, int most)
{
    GString *words = g_string_new(" ");
    for (const char *at = text; most > 0; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_isalpha(letter)) {
            g_string_append_unichar(words, g_unichar_tolower(letter));
        } else if (words->str[words->len - 1] != ' ') {
            g_string_append_c(words, ' ');
            most--;
        }
        if (!letter)
            break;
    }
    return intern_and_free(g_string_free(words, FALSE));
}

bool is_common_word(const char *word)
{
    return matches("^ ?(feat|fix|chore|docs|ci|add|update|auto|daily|weekly|the|[a-z]) ?$", word);
}

const char *name_from_words(const char *text)
{
    GString *name = g_string_new(nullptr);
    g_autofree char *harmless = text_excerpt(text, -1, EXCERPT_LENGTH);
    g_autofree char *lower = g_utf8_strdown(harmless, -1);
    g_auto(GStrv) words = g_regex_split(regex_of("[^\\p{L}\\p{N}]+"), lower, 0);
    int count = 0;
    for (char **word = words; *word && count < NAME_WORDS; word++)
        if (**word && name->len + strlen(*word) < LONGEST_NAME)
            g_string_append_printf(name, count++ ? "-%s" : "%s", *word);
    g_string_append(name, count ? "" : "agent");
    return intern_and_free(g_string_free(name, FALSE));
}

const char *name_from_source(const char *label)
{
    g_autofree char *text = text_excerpt(label, -1, EXCERPT_LENGTH);
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    for (guint i = g_strv_length(parts); i-- > 0;) {
        parts[i][strcspn(parts[i], ".")] = '\0';
        if (!matches("(?i)^(run.?log|runs?|logs?|state|status|heartbeat|https?:|[\\d\\W]*)$|\\*",
                     parts[i]))
            return name_from_words(parts[i]);
    }
    return name_from_words("");
}
