#include "monitor/init/topics.h"

#include <string.h>

#define MOST_WORDS 6
#define FEWEST_COMMITS 4
#define MOST_TOPICS 200 /* roughly: a topic has at least this fraction of the commits */

/* Marks in an opening. Subjects hold no control characters. */
#define NUMBER "\001"
#define VARIABLE "\002"

#define DATE_NAME                                                                                  \
    "(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|"  \
    "Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|"               \
    "(?:Nov|Dec)(?:ember)?|[AP]M|[A-Z]{1,2}[SD]T|CET"
#define HASH "(?=[a-f]*\\d)[0-9a-f]{7,40}"

/* A subject's first words, with what changes from run to run replaced by marks. */
static char *outline_of(const GRegex *variable, const char *subject)
{
    g_autofree char *text = g_regex_replace_literal(variable, subject, -1, 0, VARIABLE, 0, NULL);
    GString *out = g_string_new(NULL);
    int words = 0;
    for (const char *at = text; at && *at && (*at != ' ' || ++words < MOST_WORDS);) {
        size_t digits = strspn(at, "0123456789");
        g_string_append_c(out, digits ? *NUMBER : *at);
        at += MAX(digits, 1);
    }
    return g_string_free(out, FALSE);
}

/* Drops the last word. Returns false if there was none. */
static bool shorten(char *opening)
{
    char *space = strrchr(opening, ' ');
    bool had_word = *opening;
    *(space ? space : opening) = '\0';
    return had_word;
}

static bool opens_with(const char *opening, const char *words)
{
    size_t size = strlen(words);
    return !size || (strncmp(opening, words, size) == 0 && strchr(" ", opening[size]));
}

static guint count_of(GHashTable *counts, const char *opening)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, opening));
}

static GHashTable *count_openings(const GPtrArray *outlines)
{
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < outlines->len; i++) {
        g_autofree char *opening = g_strdup(outlines->pdata[i]);
        do {
            guint count = count_of(counts, opening);
            g_hash_table_insert(counts, g_strdup(opening), GUINT_TO_POINTER(count + 1));
        } while (shorten(opening));
    }
    return counts;
}

/* Cuts an outline where set wording gives way to free text. */
static void cut_to_topic(char *outline, GHashTable *counts, guint enough)
{
    guint alike = count_of(counts, outline), before = 0;
    for (size_t end = 0, next; outline[end]; end = next) {
        next = end + 1 + strcspn(outline + end + 1, " ");
        g_autofree char *opening = g_strndup(outline, next);
        guint count = count_of(counts, opening);
        bool is_set = 4 * count >= before || (alike >= enough && 2 * alike > count);
        if (count < enough || !is_set) {
            outline[end] = '\0';
            return;
        }
        before = count;
    }
}

static void topic_free(void *data)
{
    Topic *topic = data;
    g_free(topic->opening);
    g_array_unref(topic->times);
    g_array_unref(topic->runs);
    g_free(topic);
}

static int compare_topics(const void *a, const void *b)
{
    return (int)(*(Topic *const *)b)->runs->len - (int)(*(Topic *const *)a)->runs->len;
}

GPtrArray *topics_find(const GArray *commits)
{
    g_autoptr(GRegex) variable = g_regex_new("\\b(?:" DATE_NAME "|" HASH ")\\b", 0, 0, NULL);
    g_autoptr(GPtrArray) outlines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < commits->len; i++)
        g_ptr_array_add(outlines, outline_of(variable, g_array_index(commits, Trace, i).subject));
    g_autoptr(GHashTable) counts = count_openings(outlines);
    guint enough = MAX(FEWEST_COMMITS, commits->len / MOST_TOPICS);

    GPtrArray *topics = g_ptr_array_new_with_free_func(topic_free);
    g_autoptr(GHashTable) by_opening = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < commits->len; i++) {
        char *opening = outlines->pdata[i];
        cut_to_topic(opening, counts, enough);
        Topic *topic = g_hash_table_lookup(by_opening, opening);
        if (!topic) {
            topic = g_memdup2(&(Topic){g_strdup(opening), times_new()}, sizeof *topic);
            g_hash_table_insert(by_opening, topic->opening, topic);
            g_ptr_array_add(topics, topic);
        }
        times_add(topic->times, g_array_index(commits, Trace, i).time);
    }

    for (guint i = 0; i < topics->len; i++) {
        Topic *topic = topics->pdata[i];
        topic->runs = runs_find(times_of(topic->times));
    }
    g_ptr_array_sort(topics, compare_topics);
    return topics;
}

void pattern_append_literal(GString *pattern, const char *text, size_t size)
{
    g_autofree char *escaped = g_regex_escape_string(text, (int)size);
    g_string_append(pattern, escaped);
}

/* A whole date or time becomes one class, which is easier to read than its parts. */
static void append_opening(GString *pattern, const char *opening)
{
    while (*opening) {
        size_t size = strcspn(opening, NUMBER VARIABLE);
        pattern_append_literal(pattern, opening, size);
        opening += size;
        size = strspn(opening, NUMBER VARIABLE "-:./");
        while (size && !strchr(NUMBER VARIABLE, opening[size - 1]))
            size--;
        if (size)
            g_string_append(pattern, size > 1 ? "\\S+" : *opening == *NUMBER ? "\\d+" : "\\w+");
        opening += size;
    }
}

static char *pattern_of(const GPtrArray *openings)
{
    GString *pattern = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < openings->len; i++) {
        bool is_covered = false;
        for (guint j = 0; j < openings->len; j++)
            is_covered |= opens_with(openings->pdata[i], openings->pdata[j]) &&
                          (j < i || strcmp(openings->pdata[i], openings->pdata[j]) != 0);
        if (is_covered)
            continue;
        g_string_append(pattern, count++ ? "|" : "");
        append_opening(pattern, openings->pdata[i]);
    }
    bool has_pattern = pattern->len;
    g_string_prepend(pattern, count > 1 ? "^(" : "^");
    g_string_append(pattern, count > 1 ? ")" : "");
    return g_string_free(pattern, !has_pattern);
}

/* Whether a topic on the given side of `job` lies under these words. */
static bool covers(const GPtrArray *topics, const char *words, int job, bool inside)
{
    for (guint i = 0; i < topics->len; i++) {
        const Topic *topic = topics->pdata[i];
        if ((topic->job == job) == inside && g_str_has_prefix(topic->opening, words))
            return true;
    }
    return false;
}

/* Whether another topic on its side has the same first word and a different second. */
static bool has_cousin(const GPtrArray *topics, const Topic *topic, const char *two_words)
{
    size_t first_word = strcspn(two_words, " ") + 1;
    for (guint i = 0; i < topics->len; i++) {
        const Topic *other = topics->pdata[i];
        if (other->job == topic->job && strncmp(other->opening, two_words, first_word) == 0 &&
            !opens_with(other->opening, two_words))
            return true;
    }
    return false;
}

/* As few words as keep clear of the other side. One says little, unless the second varies. */
static char *brief_opening(const GPtrArray *topics, const Topic *topic, int job)
{
    char *opening = g_strdup(topic->opening);
    g_autofree char *shorter = g_strdup(opening);
    while (shorten(shorter) && (strchr(shorter, ' ') || has_cousin(topics, topic, opening)) &&
           !covers(topics, shorter, job, topic->job != job))
        opening[strlen(shorter)] = '\0';
    return opening;
}

static GPtrArray *openings_of(const GPtrArray *topics, int job)
{
    GPtrArray *openings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < topics->len; i++)
        if (((const Topic *)topics->pdata[i])->job == job)
            g_ptr_array_add(openings, brief_opening(topics, topics->pdata[i], job));
    return openings;
}

char *topics_subject_pattern(const GPtrArray *topics, int job)
{
    g_autoptr(GPtrArray) openings = openings_of(topics, job);
    return pattern_of(openings);
}

char *topics_ignore_pattern(const GPtrArray *topics, int job)
{
    g_autoptr(GPtrArray) admitted = openings_of(topics, job);
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < topics->len; i++) {
        const Topic *topic = topics->pdata[i];
        bool slips_in = false;
        for (guint j = 0; j < admitted->len; j++)
            slips_in |= g_str_has_prefix(topic->opening, admitted->pdata[j]);
        if (slips_in && topic->job != job && !covers(topics, topic->opening, job, true))
            g_ptr_array_add(ignored, brief_opening(topics, topic, job));
    }
    return pattern_of(ignored);
}
