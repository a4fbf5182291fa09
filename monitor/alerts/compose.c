#include "monitor/alerts/compose.h"

#include <string.h>

#include "base/hash.h"

/* Jobs with one cause share an item from this many on; unreadable sources already from two. */
constexpr int LEAST_GROUP = 4;
constexpr int MOST_NAMES = 30;
/* With more items than this, as after an outage of the channel, what is over gets only a line. */
constexpr int LONG_BACKLOG = 8;
constexpr Seconds LONG_WAIT = 5 * MINUTE;

/* What there is to say of one incident. */
typedef struct {
    const OutboxEntry *opening; /* if that has not been sent either */
    const OutboxEntry *last;
} Update;

static Severity severity_of(Kind kind)
{
    if (kind == KIND_STOPPED)
        return SEVERITY_INFO;
    bool is_mild =
        kind == KIND_PARTIAL || kind == KIND_RETRIES || kind == KIND_BLIND || kind == KIND_UNUSUAL;
    return is_mild ? SEVERITY_WARNING : SEVERITY_CRITICAL;
}

static const char *keep(Composition *composition, GString *text)
{
    const char *kept = g_string_chunk_insert(composition->strings, text->str);
    g_string_free(text, TRUE);
    return kept;
}

static GPtrArray *updates_of(const GPtrArray *entries)
{
    GPtrArray *updates = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_incident = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < entries->len; i++) {
        const OutboxEntry *entry = entries->pdata[i];
        if (!entry->incident)
            continue;
        Update *update = g_hash_table_lookup(by_incident, entry->incident);
        if (!update) {
            update = g_new0(Update, 1);
            g_ptr_array_add(updates, update);
            g_hash_table_insert(by_incident, entry->incident, update);
        }
        update->last = entry;
        if (entry->event == EVENT_OPENED)
            update->opening = entry;
    }
    return updates;
}

static bool is_over(const Update *update)
{
    return update->last->event == EVENT_RESOLVED;
}

/* It ended with no proof, as when its job is removed. Only such an end has a cause. */
static bool is_closed(const Update *update)
{
    return is_over(update) && update->last->cause;
}

/* An incident that opens in a message is told as trouble, even if it ends there too. */
static bool is_only_good_news(const Update *update)
{
    return is_over(update) && !update->opening;
}

static Severity update_severity(const Update *update)
{
    return is_only_good_news(update) ? SEVERITY_GOOD : severity_of(update->last->kind);
}

static Item item_for_update(Composition *composition, const Update *update, bool brief)
{
    const OutboxEntry *told = update->opening ? update->opening : update->last;
    told = is_over(update) || !update->opening ? told : update->last;
    Item item = {update_severity(update), told->summary, told->details, told->link,
                 told->page_link};
    if (is_over(update) && update->opening) {
        GString *headline = g_string_new(told->summary),
                *details = g_string_new_len(told->details, (gssize)strcspn(told->details, "\n"));
        g_string_append_printf(details, "%s%s", details->len && *update->last->details ? "\n" : "",
                               update->last->details);
        item.headline =
            keep(composition, g_string_append(headline, is_closed(update) ? " (since closed)"
                                                                          : " (since resolved)"));
        item.details = keep(composition, details);
    }
    item.details = is_over(update) && brief ? "" : item.details;
    /* Its "5 min ago" counts from then. */
    Seconds waited = (composition->message.now - update->last->time) / MINUTE * MINUTE;
    if (waited >= LONG_WAIT && *item.details) {
        GString *details = g_string_new(item.details);
        g_string_append_printf(details, "\nThis was written %s ago.", duration_text(waited).text);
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

static const char *verb_for(const Update *update)
{
    if (is_closed(update))
        return "no longer count as";
    if (is_over(update))
        return update->opening ? "were for a while" : "are no longer";
    return update->last->event == EVENT_REMINDER ? "are still" : "are";
}

static Item item_for_group(Composition *composition, const GPtrArray *group)
{
    const Update *first = group->pdata[0];
    const OutboxEntry *entry = first->last;
    GString *headline = g_string_new(nullptr), *details = g_string_new(nullptr);
    g_string_printf(headline, "%u jobs %s %s", group->len, verb_for(first),
                    entry->kind == KIND_FAILED ? "failing" : adjective_for(entry->kind));
    if (entry->cause)
        g_string_append_printf(headline, ": %s", entry->cause);

    for (guint i = 0; i < MIN(group->len, MOST_NAMES); i++)
        g_string_append_printf(details, "%s%s", i ? ", " : "",
                               ((Update *)group->pdata[i])->last->job);
    if (group->len > MOST_NAMES)
        g_string_append_printf(details, " and %u more", group->len - MOST_NAMES);
    g_string_append(details, "\nMore: noshow status");
    /* With no anchor, the link leads to the top of the page, where all that is open stands. */
    const char *page =
        entry->page_link
            ? keep(composition,
                   g_string_new_len(entry->page_link, (gssize)strcspn(entry->page_link, "#")))
            : nullptr;
    return (Item){update_severity(first), keep(composition, headline), keep(composition, details),
                  .page_link = page};
}

/* Updates that say the same of different jobs, in order of first appearance. */
static GPtrArray *groups_of(const GPtrArray *updates)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_cause =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < updates->len; i++) {
        Update *update = updates->pdata[i];
        const OutboxEntry *entry = update->last;
        char *key = g_strdup_printf("%d %d %d %s", entry->kind, entry->event, !update->opening,
                                    entry->cause ? entry->cause : "");
        bool is_first_of_job =
            entry->job && g_hash_table_add(seen, g_strconcat(entry->job, "\n", key, nullptr));
        GPtrArray *group = is_first_of_job ? g_hash_table_lookup(by_cause, key) : nullptr;
        if (!group)
            g_ptr_array_add(groups, group = g_ptr_array_new());
        g_ptr_array_add(group, update);
        if (is_first_of_job)
            g_hash_table_insert(by_cause, key, group);
        else
            g_free(key);
    }
    return groups;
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

static void add_items(Composition *composition, const GPtrArray *updates)
{
    g_autoptr(GPtrArray) groups = groups_of(updates);
    g_autoptr(GHashTable) headlines = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const OutboxEntry *entry = ((Update *)group->pdata[0])->last;
        if (group->len >=
            (entry->kind == KIND_BLIND && (entry->cause || entry->event == EVENT_RESOLVED)
                 ? 2
                 : LEAST_GROUP)) {
            add_item(composition, headlines, item_for_group(composition, group));
            continue;
        }
        for (guint j = 0; j < group->len; j++)
            add_item(composition, headlines,
                     item_for_update(composition, group->pdata[j], groups->len > LONG_BACKLOG));
    }
    g_array_sort(composition->items, most_severe_first);
}

/* " of crew", if all of them are named crew/…, as `name` is. */
static void append_fleet(GString *title, GHashTable *jobs, const char *name)
{
    size_t length = strcspn(name, "/");
    GHashTableIter each;
    void *other;
    for (g_hash_table_iter_init(&each, jobs); g_hash_table_iter_next(&each, &other, nullptr);)
        if (strncmp(other, name, length + 1) != 0)
            return;
    g_string_append_printf(title, " of %.*s", (int)length, name);
}

/* "shop: missing", or "100 jobs: 97 missing, 3 resolved". */
static const char *title_of(Composition *composition, const GPtrArray *updates)
{
    enum {
        RESOLVED = KIND_COUNT,
        CLOSED
    };
    guint counts[CLOSED + 1] = {};
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_str_hash, g_str_equal);
    const char *name = "";
    for (guint i = 0; i < updates->len; i++) {
        const Update *update = updates->pdata[i];
        counts[update->last->kind] += !is_only_good_news(update);
        counts[is_closed(update) ? CLOSED : RESOLVED] += is_over(update);
        if (update->last->job)
            g_hash_table_add(jobs, (char *)(name = update->last->job));
    }

    GString *title = g_string_new(name);
    if (g_hash_table_size(jobs) > 1) {
        g_string_printf(title, "%u jobs", g_hash_table_size(jobs));
        append_fleet(title, jobs, name);
    }
    const char *separator = title->len ? ": " : "";
    for (int kind = 0; kind <= CLOSED; kind++) {
        if (!counts[kind])
            continue;
        g_string_append(title, separator);
        if (updates->len > 1 && kind != KIND_WATCHER)
            g_string_append_printf(title, "%u ", counts[kind]);
        g_string_append(title, kind == CLOSED         ? "closed"
                               : kind == RESOLVED     ? "resolved"
                               : kind == KIND_WATCHER ? "the watcher is in trouble"
                                                      : adjective_for(kind));
        separator = ", ";
    }
    return keep(composition, title);
}

static void add_alert(Composition *composition, const OutboxEntry *entry)
{
    Alert alert = {entry->incident,
                   entry->event,
                   severity_of(entry->kind),
                   kind_names[entry->kind],
                   entry->job,
                   entry->slot,
                   entry->opened,
                   entry->summary,
                   entry->details,
                   entry->link,
                   entry->page_link};
    g_array_append_val(composition->alerts, alert);
}

void compose(Composition *composition, const GPtrArray *entries, Time now)
{
    *composition = (Composition){.message.now = now,
                                 .items = g_array_new(FALSE, FALSE, sizeof(Item)),
                                 .alerts = g_array_new(FALSE, FALSE, sizeof(Alert)),
                                 .strings = g_string_chunk_new(1024)};
    g_autoptr(GPtrArray) updates = updates_of(entries);
    add_items(composition, updates);
    const char *title = updates->len ? title_of(composition, updates) : nullptr;

    uint64_t identity = 0;
    for (guint i = 0; i < entries->len; i++) {
        const OutboxEntry *entry = entries->pdata[i];
        identity =
            hash_text(hash_number(hash_number(identity, entry->id), entry->time), entry->incident);
        if (entry->incident) {
            add_alert(composition, entry);
        } else if (!title && !entry->job) {
            title = entry->summary;
        } else {
            Item line = {SEVERITY_INFO, entry->summary, entry->details};
            g_array_append_val(composition->items, line);
        }
    }

    GString *id = g_string_new(nullptr);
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
