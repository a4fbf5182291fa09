#include "monitor/alerts/compose.h"

#include <string.h>

#include "base/hash.h"

/* Jobs with one cause share an item from this many on; unreadable sources already from two. */
#define CROWD 4
#define MOST_NAMES 30
/* With more items than this, as after an outage of the channel, what is over gets only a line. */
#define LONG_BACKLOG 8

/* What there is to say of one incident, or of one run in it. */
typedef struct {
    const Letter *opening; /* if that has not been sent either */
    const Letter *last;
} Thread;

static Severity severity_of(Kind kind)
{
    if (kind == KIND_STOPPED)
        return SEVERITY_INFO;
    bool is_mild = kind == KIND_PARTIAL || kind == KIND_RETRIES || kind == KIND_BLIND;
    return is_mild ? SEVERITY_WARNING : SEVERITY_CRITICAL;
}

static const char *keep(Composition *composition, GString *text)
{
    const char *kept = g_string_chunk_insert(composition->strings, text->str);
    g_string_free(text, TRUE);
    return kept;
}

static GPtrArray *threads_of(const GPtrArray *letters)
{
    GPtrArray *threads = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_incident = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < letters->len; i++) {
        const Letter *letter = letters->pdata[i];
        if (!letter->incident)
            continue;
        Thread *thread = g_hash_table_lookup(by_incident, letter->incident);
        if (!thread || (letter->event == EVENT_OPENED && letter->slot != thread->last->slot)) {
            thread = g_new0(Thread, 1);
            g_ptr_array_add(threads, thread);
            g_hash_table_insert(by_incident, letter->incident, thread);
        }
        thread->last = letter;
        if (letter->event == EVENT_OPENED)
            thread->opening = letter;
    }
    return threads;
}

static bool is_over(const Thread *thread)
{
    return thread->last->event == EVENT_RESOLVED;
}

static Severity thread_severity(const Thread *thread)
{
    return !is_over(thread)  ? severity_of(thread->last->kind)
           : thread->opening ? SEVERITY_INFO
                             : SEVERITY_GOOD;
}

static Item item_for_thread(Composition *composition, const Thread *thread, bool brief)
{
    Item item = {thread_severity(thread), thread->last->summary, thread->last->details};
    if (is_over(thread) && brief) {
        item.details = "";
    } else if (is_over(thread) && thread->opening) {
        const char *problem = thread->opening->details;
        GString *details = g_string_new_len(problem, (gssize)strcspn(problem, "\n"));
        g_string_append_printf(details, "%s%s", details->len && *item.details ? "\n" : "",
                               item.details);
        item.details = keep(composition, details);
    }
    return item;
}

static const char *adjective_for(Kind kind)
{
    return kind == KIND_BLIND     ? "out of sight"
           : kind == KIND_RETRIES ? "retrying"
                                  : kind_names[kind];
}

static const char *verb_for(const Thread *thread)
{
    if (is_over(thread))
        return thread->opening ? "were for a while" : "are no longer";
    return thread->last->event == EVENT_REMINDER ? "are still" : "are";
}

static Item item_for_crowd(Composition *composition, const GPtrArray *crowd)
{
    const Thread *first = crowd->pdata[0];
    const Letter *letter = first->last;
    GString *headline = g_string_new(NULL), *details = g_string_new(NULL);
    g_string_printf(headline, "%u jobs %s %s", crowd->len, verb_for(first),
                    letter->kind == KIND_FAILED ? "failing" : adjective_for(letter->kind));
    if (letter->cause)
        g_string_append_printf(headline, ": %s", letter->cause);

    for (guint i = 0; i < MIN(crowd->len, MOST_NAMES); i++)
        g_string_append_printf(details, "%s%s", i ? ", " : "",
                               ((Thread *)crowd->pdata[i])->last->job);
    if (crowd->len > MOST_NAMES)
        g_string_append_printf(details, " and %u more", crowd->len - MOST_NAMES);
    g_string_append(details, "\nMore: noshow status");
    return (Item){thread_severity(first), keep(composition, headline), keep(composition, details)};
}

/* Threads that say the same of different jobs, in order of first appearance. */
static GPtrArray *crowds_of(const GPtrArray *threads)
{
    GPtrArray *crowds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_cause = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < threads->len; i++) {
        Thread *thread = threads->pdata[i];
        const Letter *letter = thread->last;
        char *key = g_strdup_printf("%d %d %d %s", letter->kind, letter->event, !thread->opening,
                                    letter->cause ? letter->cause : "");
        bool is_first_of_job =
            letter->job && g_hash_table_add(seen, g_strconcat(letter->job, "\n", key, NULL));
        GPtrArray *crowd = is_first_of_job ? g_hash_table_lookup(by_cause, key) : NULL;
        if (!crowd)
            g_ptr_array_add(crowds, crowd = g_ptr_array_new());
        g_ptr_array_add(crowd, thread);
        if (is_first_of_job)
            g_hash_table_insert(by_cause, key, crowd);
        else
            g_free(key);
    }
    return crowds;
}

static int most_severe_first(const void *left, const void *right)
{
    return (int)((const Item *)right)->severity - (int)((const Item *)left)->severity;
}

/* A removed job closes all its incidents in the same words. */
static void add_item(Composition *composition, GHashTable *headlines, Item item)
{
    if (g_hash_table_add(headlines, (char *)item.headline) || *item.details)
        g_array_append_val(composition->items, item);
}

static void add_items(Composition *composition, const GPtrArray *threads)
{
    g_autoptr(GPtrArray) crowds = crowds_of(threads);
    g_autoptr(GHashTable) headlines = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < crowds->len; i++) {
        const GPtrArray *crowd = crowds->pdata[i];
        const Letter *letter = ((Thread *)crowd->pdata[0])->last;
        if (crowd->len >= (letter->kind == KIND_BLIND && letter->cause ? 2 : CROWD)) {
            add_item(composition, headlines, item_for_crowd(composition, crowd));
            continue;
        }
        for (guint j = 0; j < crowd->len; j++)
            add_item(composition, headlines,
                     item_for_thread(composition, crowd->pdata[j], crowds->len > LONG_BACKLOG));
    }
    g_array_sort(composition->items, most_severe_first);
}

/* "shop: missing", or "100 jobs: 97 missing, 3 resolved". */
static const char *title_of(Composition *composition, const GPtrArray *threads)
{
    guint counts[KIND_COUNT + 1] = {0};
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_str_hash, g_str_equal);
    const char *name = "";
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = threads->pdata[i];
        counts[is_over(thread) ? KIND_COUNT : thread->last->kind]++;
        if (thread->last->job)
            g_hash_table_add(jobs, (char *)(name = thread->last->job));
    }

    GString *title = g_string_new(name);
    if (g_hash_table_size(jobs) > 1)
        g_string_printf(title, "%u jobs", g_hash_table_size(jobs));
    const char *separator = title->len ? ": " : "";
    for (Kind kind = 0; kind <= KIND_COUNT; kind++) {
        if (!counts[kind])
            continue;
        g_string_append(title, separator);
        if (threads->len > 1 && kind != KIND_WATCHER)
            g_string_append_printf(title, "%u ", counts[kind]);
        g_string_append(title, kind == KIND_COUNT     ? "resolved"
                               : kind == KIND_WATCHER ? "the watcher is in trouble"
                                                      : adjective_for(kind));
        separator = ", ";
    }
    return keep(composition, title);
}

static void add_alert(Composition *composition, const Letter *letter)
{
    Alert alert = {letter->incident,         letter->event,   severity_of(letter->kind),
                   kind_names[letter->kind], letter->job,     letter->slot,
                   letter->opened,           letter->summary, letter->details};
    g_array_append_val(composition->alerts, alert);
}

void compose(Composition *composition, const GPtrArray *letters, Time now)
{
    *composition = (Composition){.items = g_array_new(FALSE, FALSE, sizeof(Item)),
                                 .alerts = g_array_new(FALSE, FALSE, sizeof(Alert)),
                                 .strings = g_string_chunk_new(1024)};
    g_autoptr(GPtrArray) threads = threads_of(letters);
    add_items(composition, threads);
    const char *title = threads->len ? title_of(composition, threads) : NULL;

    uint64_t identity = 0;
    for (guint i = 0; i < letters->len; i++) {
        const Letter *letter = letters->pdata[i];
        identity = hash_text(hash_number(hash_number(identity, letter->id), letter->time),
                             letter->incident);
        if (letter->incident) {
            add_alert(composition, letter);
        } else if (!title && !letter->job) {
            title = letter->summary;
        } else {
            Item line = {SEVERITY_INFO, letter->summary, letter->details};
            g_array_append_val(composition->items, line);
        }
    }

    GString *id = g_string_new(NULL);
    g_string_printf(id, "%016" G_GINT64_MODIFIER "x", identity);
    composition->message = (Message){
        .id = keep(composition, id),
        .now = now,
        .severity = composition->items->len ? g_array_index(composition->items, Item, 0).severity
                                            : SEVERITY_INFO,
        .title = title ? title : "",
        .items = (Item *)composition->items->data,
        .item_count = composition->items->len,
        .alerts = (Alert *)composition->alerts->data,
        .alert_count = composition->alerts->len,
    };
}

void composition_clear(Composition *composition)
{
    g_clear_pointer(&composition->items, g_array_unref);
    g_clear_pointer(&composition->alerts, g_array_unref);
    g_clear_pointer(&composition->strings, g_string_chunk_free);
}
