#include "probes/readers/log.h"

#include <zlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "probes/cursor.h"
#include "probes/readers/document.h"
#include "probes/readers/log_sightings.h"
#include "probes/readers/log_text.h"

constexpr int TITLE_BYTES = 1024;
constexpr int MOST_ALIASES = 100;
#define CURSOR_TYPE "(yybbxay(tttt)a(tt))"

static const LogFormat *const formats[] = {&text_format, &json_format, &table_format};

typedef struct {
    uint64_t key, known_as;
} Alias;

/* What the cursor holds. */
typedef struct {
    uint8_t format, order;
    gboolean is_empty, is_newest_first;
    Time time; /* of the entry at `resume_at` */
    /* A last line with no end may be only the first part of one, and must keep its key. */
    uint64_t unended_at, unended_size, unended_hash, unended_key;
    GArray *aliases;
} Memo;

static void memo_read(Memo *memo, GBytes *cursor, Log *log)
{
    g_autoptr(GVariant) value = cursor_unpack(cursor, CURSOR_TYPE);
    g_autoptr(GVariantIter) aliases = nullptr;
    const char *columns;
    if (!value)
        return;
    g_variant_get(value, "(yybbx^&ay(tttt)a(tt))", &memo->format, &memo->order, &memo->is_empty,
                  &memo->is_newest_first, &memo->time, &columns, &memo->unended_at,
                  &memo->unended_size, &memo->unended_hash, &memo->unended_key, &aliases);
    for (Alias alias; g_variant_iter_next(aliases, "(tt)", &alias.key, &alias.known_as);)
        g_array_append_val(memo->aliases, alias);
    if (log->is_tail && *columns)
        g_string_append_len(log->columns, columns, (gssize)strlen(columns) + 1);
}

static GBytes *memo_write(const Memo *memo, const char *columns)
{
    GVariantBuilder aliases = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(tt)"));
    for (guint i = MAX(memo->aliases->len, MOST_ALIASES) - MOST_ALIASES; i < memo->aliases->len;
         i++) {
        const Alias *alias = &g_array_index(memo->aliases, Alias, i);
        g_variant_builder_add(&aliases, "(tt)", alias->key, alias->known_as);
    }
    return cursor_pack(g_variant_new("(yybbx^ay(tttt)a(tt))", memo->format, memo->order,
                                     memo->is_empty, memo->is_newest_first, memo->time, columns,
                                     memo->unended_at, memo->unended_size, memo->unended_hash,
                                     memo->unended_key, &aliases));
}

/* The first record or header decides; a log with none is text. */
static uint8_t choose_format(Log *log)
{
    Outline outline = {log, log->text};
    bool is_preamble = !log->is_tail;
    for (Line line; !slice_is_empty(outline.rest);) {
        if (!text_take_line(&outline, &line))
            continue;
        for (size_t i = 1; i < G_N_ELEMENTS(formats); i++)
            if (formats[i]->is_shown_by(line.text, outline.rest, is_preamble))
                return (uint8_t)i;
        is_preamble = is_preamble && opening_read(line.text).lead < LEAD_RUN;
    }
    return 0;
}

static void refuse_unread(Log *log, Slice line)
{
    g_autofree char *shown = text_excerpt(line.at, (gssize)slice_size(line), EXCERPT_LENGTH / 2);
    bool has_date = opening_read(slice_head(line, LONGEST_LINE)).stamp.has_date;
    const char *advice = log->options->entry ? "no line that `entry` matches has one"
                         : has_date ? "set `entry` to match such lines"
                                    : "set `clock = \"watcher\"` to count the log's growth";
    fail(&log->error, "its entries have no readable date and time, as in \"%s\"; %s", shown,
         advice);
}

/* Goes over the text again if a later date has shown the order of day and month. Returns whether
 * a read can begin at any of the entries. */
static bool split(Log *log, const Document *document, Memo *memo)
{
    Stamp day = {};
    stamp_find_in_name(document->name, &day);
    day.zone = (ZoneMention){};
    DateOrder order = date_order_named(log->options->date_order);
    uint32_t columns = log->columns->len > 1;
    bool is_settled = order; /* what the text shows outweighs what an earlier version did */
    for (order = order ? order : memo->order % 3;; is_settled = true) {
        TimeContext context = {log->probe->timezone, document->now, order,
                               log->is_tail ? memo->time : TIME_NONE};
        Outline outline = {log, log->text, context, day, columns};
        g_array_set_size(log->entries, 0);
        log->format->split(&outline);
        outline_close(&outline, (uint32_t)slice_size(log->text));

        g_autoptr(GError) lacking_order = outline.lacking_order;
        const bool *shown = outline.orders_shown;
        if (!is_settled && shown[ORDER_DAY_FIRST] != shown[ORDER_MONTH_FIRST])
            order = shown[ORDER_DAY_FIRST] ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
        memo->order = (uint8_t)order;
        if (!log->error && !order)
            log->error = g_steal_pointer(&lacking_order);
        if (!log->error && (lacking_order || (context.order && order != context.order)))
            continue;
        if (!log->error &&
            (log->entries->len ? outline.undated > log->entries->len && outline.unread.at
                               : outline.unread.at || log->is_tail))
            refuse_unread(log, log->is_tail ? log->text : outline.unread);
        return !outline.needs_whole;
    }
}

static void keep_keys_of_completed_lines(Log *log, Memo *memo, uint64_t base)
{
    uint64_t size = memo->unended_size, hash = memo->unended_hash;
    memo->unended_size = 0;
    for (guint i = 0; i < log->entries->len; i++) {
        Entry *entry = log_entry(log, i);
        Slice rest = {log->text.at + entry->head, log->text.end};
        for (guint j = 0; j < memo->aliases->len; j++)
            if (entry->key == g_array_index(memo->aliases, Alias, j).key)
                entry->key = g_array_index(memo->aliases, Alias, j).known_as;
        if (size && base + entry->head == memo->unended_at && size <= slice_size(rest) &&
            entry->key != memo->unended_key && hash_bytes(0, rest.at, size) == hash) {
            g_array_append_val(memo->aliases, ((Alias){entry->key, memo->unended_key}));
            entry->key = memo->unended_key;
        }
        if (i + 1 == log->entries->len && slice_take_line(&rest).end == log->text.end) {
            memo->unended_at = base + entry->head;
            memo->unended_size = slice_size(log->text) - entry->head;
            memo->unended_hash = hash_bytes(0, log->text.at + entry->head, memo->unended_size);
            memo->unended_key = entry->key;
        }
    }
}

/* Where times cannot tell, the title may, or an earlier read. */
static bool runs_newest_first(const Log *log, bool did_before)
{
    int64_t falls = 0;
    Time previous = TIME_NONE;
    for (guint i = 0; i < log->entries->len; i++) {
        const Entry *entry = log_entry(log, i);
        falls += previous && !entry->superseded ? COMPARE(previous, entry->time) : 0;
        previous = entry->superseded ? previous : entry->time;
    }
    Slice title = slice_head(log->text, TITLE_BYTES);
    return falls ? falls > 0
                 : did_before || slice_find(title, "newest first") ||
                       slice_find(title, "recent first") || slice_find(title, "latest first");
}

/* The last entry that can be read with nothing above it, and that no twin precedes. */
static const Entry *resume_entry(const Log *log, bool is_unended)
{
    guint index = log->entries->len - 1;
    index -= index && is_unended;
    while (index && (log_entry(log, index)->nested ||
                     log_entry(log, index - 1)->time == log_entry(log, index)->time))
        index--;
    return log_entry(log, index);
}

/* A log that has been emptied may have held entries that were never read. */
static Time oldest_time(const Log *log, Time now)
{
    Time oldest = now;
    for (guint i = 0; i < log->entries->len; i++)
        oldest = log_entry(log, i)->superseded ? oldest : MIN(oldest, log_entry(log, i)->time);
    return oldest;
}

static void read_entries(Log *log, const Document *document, Reading *reading)
{
    g_autoptr(GArray) aliases = g_array_new(FALSE, FALSE, sizeof(Alias));
    Memo memo = {.aliases = aliases};
    uint64_t base = document->offset + document->size - slice_size(log->text);
    memo_read(&memo, document->cursor, log);
    memo.format = log->is_tail ? memo.format % G_N_ELEMENTS(formats) : 0;
    memo.format = memo.format ? memo.format : choose_format(log);
    log->format = formats[memo.format];
    bool can_resume = split(log, document, &memo) && log->entries->len;
    if (log->error)
        return;

    keep_keys_of_completed_lines(log, &memo, base);
    reading->covers_from = log->is_tail || (memo.is_empty && !log->entries->len)
                               ? TIME_NONE
                               : oldest_time(log, document->now);
    memo.is_empty = !log->entries->len;
    memo.is_newest_first = runs_newest_first(log, memo.is_newest_first);
    const Entry *resume =
        can_resume && !memo.is_newest_first ? resume_entry(log, memo.unended_size) : nullptr;
    memo.time = resume ? resume->time : TIME_NONE;
    reading->resume_at =
        resume && (log->is_tail || resume > log_entry(log, 0)) ? base + resume->from : 0;
    reading->cursor = memo_write(&memo, log->columns->str + (resume ? resume->columns : 0));

    for (guint i = 0, j = log->entries->len; memo.is_newest_first && i + 1 < j; i++, j--) {
        Entry swapped = *log_entry(log, i);
        *log_entry(log, i) = *log_entry(log, j - 1);
        *log_entry(log, j - 1) = swapped;
    }
    log_add_sightings(log, document, reading);
}

/* With `clock = "watcher"`, all that is new is one entry, whose last line gives its outcome. */
static void read_growth(Log *log, const Document *document, Reading *reading)
{
    g_autoptr(GVariant) old = cursor_unpack(document->cursor, "t");
    uint64_t old_sum = old ? g_variant_get_uint64(old) : 0;
    uint64_t sum =
        crc32_z(log->is_tail ? old_sum : 0, (const Bytef *)log->text.at, slice_size(log->text));
    reading->resume_at = document->offset + document->size;
    reading->cursor = cursor_pack(g_variant_new_uint64(sum));
    Slice text = slice_trim(log->text, " \t\r\n");
    if (document->first_read || slice_is_empty(text) || sum == old_sum)
        return;

    Entry entry = {.key = hash_number(sum, reading->resume_at),
                   .head = (uint32_t)(text.end - log->text.at),
                   .end = (uint32_t)slice_size(log->text)};
    while (entry.head && !is_one_of(log->text.at[entry.head - 1], "\r\n"))
        entry.head--;
    Account account = entry_lines(log, &entry);
    text_format.describe(log, &entry, &account);
    /* Output that ends on a step's "starting" is no sign of a run that is still going. */
    if (account.facts.status.outcome == OUTCOME_RUNNING)
        status_overrule(&account.facts.status, OUTCOME_NONE, 0);
    if (!entry_apply_patterns(log, &account))
        return;
    entry.time = reading->covers_from = document_changed_at(document);
    Sighting sighting = entry_sighting(&entry, &account);
    document_date_sighting(document, &sighting);
    sighting.member =
        probe_member(log->probe, account.opening.at, slice_size(account.opening), &log->error);
    g_array_append_val(reading->sightings, sighting);
}

static bool read_log(const Probe *probe, const Document *document, Reading *reading, GError **error)
{
    const LogOptions *options = probe->options;
    bool by_watcher = g_strcmp0(options->clock, "watcher") == 0;
    Slice text;
    if (!document_text(document, &text, error))
        return false;
    if (slice_size(text) > G_MAXINT32)
        return fail(error, "the log is larger than 2 GB; trim or rotate it");

    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GString) columns = g_string_new_len("", 1), scratch = g_string_new("");
    g_autoptr(GString) lines = g_string_new(""), quote = g_string_new("");
    Log log = {
        text, document->offset > 0, probe, options, &text_format, entries, columns, scratch, lines,
        quote};
    reading->ok_is_set = options->ok != nullptr;
    (by_watcher ? read_growth : read_entries)(&log, document, reading);
    if (log.error)
        g_propagate_error(error, log.error);
    return !log.error;
}

static const Setting settings[] = {
    SETTING(LogOptions, entry, SETTING_PATTERN),
    SETTING(LogOptions, match, SETTING_PATTERN),
    SETTING(LogOptions, start, SETTING_PATTERN),
    SETTING(LogOptions, ok, SETTING_PATTERN),
    SETTING(LogOptions, failed, SETTING_PATTERN),
    SETTING(LogOptions, retry, SETTING_PATTERN),
    SETTING(LogOptions, clock, SETTING_TEXT, .choices = clock_names),
    SETTING(LogOptions, date_order, SETTING_TEXT, .choices = date_order_names),
    {},
};

const ProbeKind log_probe = {
    .name = "log",
    .noun = "entry",
    .form = EVIDENCE_ENTRIES,
    .settings = settings,
    .options_size = sizeof(LogOptions),
    .max_size = 64 << 20,
    .read = read_log,
};
