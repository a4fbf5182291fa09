#include "monitor/init/paths.h"

#include <string.h>

#define MOST_SUGGESTIONS 5

#define NOT_THE_AGENTS                                                                             \
    "\\*|(^|/)(node_modules|vendor|tests?|testdata|fixtures?|examples?|templates?)/|"              \
    "change-?log|template|example|sample|schema"
#define NAME(words, extensions) "(^|[/._-])(" words ")([._-][^/]*)?\\.(" extensions ")$"
#define TEXT "md|txt|log|jsonl|ndjson|csv|tsv"

/* For each kind, the surer pattern and then the looser. */
static const char *const patterns[PROBE_KIND_COUNT][2] = {
    [PROBE_LOG] = {NAME("(run|wake|session|cycle|cron)s?[._-]?(log|history)s?|runs|cron", TEXT),
                   NAME("logs?|journal|history|heartbeat|activity|diary",
                        TEXT) "|\\.log$|(^|/)(logs?|runs|journal|memory)/[^/]*\\.(" TEXT ")$"},
    [PROBE_STATE] = {NAME("state|heartbeat|last[_-]?run", "json"),
                     NAME("status|progress|health|pulse|run", "json") "|(^|/)state/[^/]*\\.json$"},
    [PROBE_TRANSCRIPT] = {"(transcript|stream|claude[_-]output)[^.]*\\.(jsonl|ndjson|json|log)$",
                          "(^|/)(logs?|runs|sessions?)/.*\\.jsonl$"},
};

#define STOP_NAME "\\.?(?:STOP|PAUSED?|HALT|KILL[_-]?SWITCH)(?:\\.md|\\.txt)?"

/* A name that holds a date, a counter or a hash is one of many. */
static char *family_of(const GRegex *serial, const char *path)
{
    return g_regex_replace_literal(serial, path, -1, 0, "*", 0, NULL);
}

GPtrArray *paths_suggest(const GPtrArray *paths, ProbeKindId id)
{
    g_autoptr(GRegex) foreign = g_regex_new(NOT_THE_AGENTS, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GRegex) serial = g_regex_new(
        "(?<![^/])[^/]*?\\d\\d[^/]*+(?=/)|(?:\\d\\d|\\b[0-9a-f]{7})[^/]*(?=\\.\\w+$)|\\d+(?=\\.\\w+$)",
        0, 0, NULL);
    GPtrArray *suggested = g_ptr_array_new_with_free_func(g_free);
    for (size_t rank = 0; rank < G_N_ELEMENTS(patterns[id]); rank++) {
        g_autoptr(GRegex) wanted = g_regex_new(patterns[id][rank], G_REGEX_CASELESS, 0, NULL);
        for (guint i = 0; i < paths->len && suggested->len < MOST_SUGGESTIONS; i++) {
            const char *path = paths->pdata[i];
            if (!g_utf8_validate(path, -1, NULL) || !g_regex_match(wanted, path, 0, NULL) ||
                g_regex_match(foreign, path, 0, NULL))
                continue;
            g_autofree char *family = family_of(serial, path);
            if (family && !g_ptr_array_find_with_equal_func(suggested, family, g_str_equal, NULL))
                g_ptr_array_add(suggested, g_steal_pointer(&family));
        }
    }
    return suggested;
}

const char *paths_find_stop_file(const GPtrArray *paths)
{
    g_autoptr(GRegex) name = g_regex_new("^([\\w.-]+/)?" STOP_NAME "$", G_REGEX_RAW, 0, NULL);
    for (guint i = 0; i < paths->len; i++)
        if (g_regex_match(name, paths->pdata[i], 0, NULL))
            return paths->pdata[i];
    return NULL;
}

static bool has_folder_of(const GPtrArray *paths, const char *file)
{
    size_t size = strrchr(file, '/') + 1 - file;
    for (guint i = 0; i < paths->len; i++)
        if (strncmp(paths->pdata[i], file, size) == 0)
            return true;
    return false;
}

char *paths_mentioned_stop_file(const GPtrArray *paths, const char *text)
{
    /* A test for the file, a way to make it, or its name beside the word "file". */
    g_autoptr(GRegex) mention = g_regex_new(
        "(?:\\s-[ef] |touch |(?:exists|isfile|hashFiles|existsSync)\\(|(?i:_FILE)=|file (?:named |called )?"
        "|(?=`[^`\\s]{1,200}` file))[\"'`]?((?:[\\w${}~.-]{0,80}\"?/){0,12}" STOP_NAME
        ")(?![\\w-])",
        0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(mention, text, 0, &match))
        return NULL;

    /* What leads to the checkout on the agent's host is no part of the path. */
    g_autofree char *written = g_match_info_fetch(match, 1);
    const char *file = written;
    while (strchr(file, '/') && !has_folder_of(paths, file))
        file = strchr(file, '/') + 1;
    return g_strdup(file);
}
