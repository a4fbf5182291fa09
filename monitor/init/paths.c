#include "monitor/init/paths.h"

#include <string.h>

#include "base/text.h"
#include "monitor/init/words.h"

#define NAME(words, extensions) "(?i)(^|[/._-])(" words ")([._-][^/]*)?\\.(" extensions ")$"
#define TEXT "md|txt|log|jsonl|ndjson|csv|tsv"
#define STOP_NAME "\\.?(?:STOP|PAUSED?|HALT|KILL[_-]?SWITCH)(?:\\.md|\\.txt)?"

const char *path_family(const char *path)
{
    GHashTable *known = pool_cache(__func__);
    void *family = nullptr;
    if (g_hash_table_lookup_extended(known, path, nullptr, &family))
        return family;

    g_autofree char *harmless = text_excerpt(path, -1, EXCERPT_LENGTH);
    if (g_str_equal(harmless, path) && !strchr(path, '*')) {
        g_autofree char *starred = g_regex_replace_literal(
            regex_of("(?<![^/])[^/]*?\\d\\d[^/]*+(?=/)|(?:\\d\\d|\\b[0-9a-f]{7})[^/]*(?=\\.\\w+$)|"
                     "\\d+(?=\\.\\w+$)"),
            path, -1, 0, "*", 0, nullptr);
        family = (void *)intern(starred);
    }
    g_hash_table_insert(known, (void *)intern(path), family);
    return family;
}

ProbeKindId path_kind(const char *path)
{
    if (!g_utf8_validate(path, -1, nullptr) ||
        matches("(?i)(^|/)(tests?|fixtures?|examples?|templates?)/|change-?log", path))
        return PROBE_KIND_COUNT;
    if (matches("(?i)(transcript|stream|claude[_-]output)[^.]*\\.(jsonl|ndjson|json|log)$", path))
        return PROBE_TRANSCRIPT;
    if (matches(NAME("state|heartbeat|last[_-]?run|status|progress|health|pulse|run", "json"),
                path))
        return PROBE_STATE;
    bool is_log =
        matches(
            NAME(
                "(run|wake|session|cycle|cron|work)?logs?|runs|cron|journal|history|heartbeat|activity",
                TEXT),
            path) ||
        matches("\\.log$|(^|/)(logs?|runs)/[^/]*\\.(" TEXT ")$", path);
    return is_log ? PROBE_LOG : PROBE_KIND_COUNT;
}

const char *paths_find_stop_file(const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        if (g_utf8_validate(paths->pdata[i], -1, nullptr) &&
            matches("^([\\w.-]+/)?" STOP_NAME "$", paths->pdata[i]))
            return paths->pdata[i];
    return nullptr;
}

static bool has_folder_of(const GPtrArray *paths, const char *file)
{
    size_t size = strrchr(file, '/') + 1 - file;
    for (guint i = 0; i < paths->len; i++)
        if (strncmp(paths->pdata[i], file, size) == 0)
            return true;
    return false;
}

const char *paths_mentioned_stop_file(const GPtrArray *paths, const char *text)
{
    /* A test for the file, a way to make it, or its name beside the word "file". */
    const char *file = capture(
        "(?:\\s-[ef] |touch |(?:exists|isfile|hashFiles|existsSync)\\(|(?i:_FILE)=|file (?:named |called )?"
        "|(?=`[^`\\s]{1,200}` file))[\"'`]?((?:[\\w${}~.-]{0,80}\"?/){0,12}" STOP_NAME
        ")(?![\\w-])",
        text);
    /* What leads to the checkout on the agent's host is no part of the path. */
    while (file && strchr(file, '/') && !has_folder_of(paths, file))
        file = strchr(file, '/') + 1;
    return file;
}
