#include "probes/readers/log.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/zone.h"
#include "probes/readers/document.h"
#include "probes/readers/pairing.h"
#include "probes/readers/preamble.h"
#include "probes/readers/scan.h"

#define MEMO_KIND "log 1"
#define TITLE_BYTES 1024
#define SKIM_MARGIN (7 * DAY)
#define HASH_BLOCK ((uint64_t)1 << 16)

/* The settled part of a log is all but its newest entries: its head, or its tail if the newest
 * come first. While that part stays the same, only the rest is read. A log with no such part is
 * remembered whole, which still tells that it has only grown. */
typedef struct {
    uint64_t size, hash;
    int64_t is_settled, newest_first;
    int64_t header;  /* as in the entry that follows the head */
    Time newest;     /* of the settled entries */
    Pairing pairing; /* of those */
    int64_t says_ok, character, order;
} Memo;

typedef struct {
    uint64_t size, hash; /* of whole blocks */
    bool is_tail;
} Hashed;

typedef struct {
    Log log;
    Hashed hashed;
    const Document *document;
    TimeContext context;
    Memo old, memo;
    bool is_partial;
    guint judged_from;
} Pass;

static Entry *entry_at(const Pass *pass, guint index)
{
    return &g_array_index(pass->log.entries, Entry, index);
}

static bool is_future(const Pass *pass, const Entry *entry)
{
    return entry->time > pass->document->now + CLOCK_TOLERANCE;
}

/* A date alone reaches to the end of its day. */
static bool is_past_horizon(const Pass *pass, const Entry *entry)
{
    return entry->time + (entry->date_only ? DAY : 0) < pass->document->horizon;
}

/* Hashes by blocks, from the end of the text that stays as it is, so that the hash of the part to
 * remember can go on from that of the part that was remembered. */
static uint64_t hash_remembered(Pass *pass, const Memo *memo)
{
    Slice text = pass->log.text;
    bool is_tail = memo->is_settled && memo->newest_first;
    if (is_tail != pass->hashed.is_tail || memo->size < pass->hashed.size)
        pass->hashed = (Hashed){.is_tail = is_tail};
    for (Hashed *done = &pass->hashed;; done->size += HASH_BLOCK) {
        uint64_t size = MIN(memo->size - done->size, HASH_BLOCK);
        const char *block = is_tail ? text.end - done->size - size : text.at + done->size;
        uint64_t hash = hash_bytes(done->hash, block, size);
        if (size < HASH_BLOCK)
            return hash;
        done->hash = hash;
    }
}

/* Where times cannot tell, the title may, or an earlier read. */
static bool runs_newest_first(const Pass *pass)
{
    int64_t falls = 0;
    Time previous = TIME_NONE;
    for (guint i = 0; i < pass->log.entries->len; i++) {
        const Entry *entry = entry_at(pass, i);
        if (entry->superseded)
            continue;
        falls += previous ? (entry->time < previous) - (entry->time > previous) : 0;
        previous = entry->time;
    }
    Slice title = slice_head(pass->log.text, TITLE_BYTES);
    return falls ? falls > 0
                 : pass->old.newest_first || slice_find(title, "newest first") ||
                       slice_find(title, "recent first") || slice_find(title, "latest first");
}

static void reverse_entries(Pass *pass)
{
    for (guint i = 0, j = pass->log.entries->len; i + 1 < j; i++, j--) {
        Entry swapped = *entry_at(pass, i);
        *entry_at(pass, i) = *entry_at(pass, j - 1);
        *entry_at(pass, j - 1) = swapped;
    }
}

/* A last line with no end may yet become something that needs the lines above it. */
static bool is_half_written(const Pass *pass, const Entry *entry)
{
    Slice rest = {pass->log.text.at + entry->head, pass->log.text.end};
    return !entry->summary && slice_take_line(&rest).end == pass->log.text.end;
}

/* The entries are in the order of writing. Settles those that are older than all after them. */
static void settle(Pass *pass)
{
    Memo *memo = &pass->memo;
    guint cut = pass->log.entries->len;
    Time oldest_fresh = NEVER, newest = pass->is_partial ? pass->old.newest : TIME_NONE;
    const Entry *edge = NULL;
    while (!edge && cut > 1) {
        cut--;
        oldest_fresh = MIN(oldest_fresh, entry_at(pass, cut)->time);
        edge = entry_at(pass, cut - (guint)memo->newest_first);
        if (edge->nested || entry_at(pass, cut - 1)->time >= oldest_fresh ||
            is_half_written(pass, edge))
            edge = NULL;
    }
    for (guint i = 0; edge && i < cut; i++)
        if (!is_future(pass, entry_at(pass, i)))
            newest = MAX(newest, entry_at(pass, i)->time);

    if (edge && newest < oldest_fresh) {
        memo->is_settled = true;
        memo->size = memo->newest_first ? slice_size(pass->log.text) - edge->from : edge->from;
        memo->header = memo->newest_first ? 0 : edge->header;
        memo->newest = newest;
    } else if (!pass->is_partial) {
        memo->size = slice_size(pass->log.text);
    }
}

static gint compare_times(gconstpointer a, gconstpointer b)
{
    Time first = ((const Entry *)a)->time, second = ((const Entry *)b)->time;
    return COMPARE(first, second);
}

static void sort_entries(Pass *pass)
{
    for (guint i = 1; i < pass->log.entries->len; i++) {
        if (entry_at(pass, i)->time < entry_at(pass, i - 1)->time) {
            g_array_sort(pass->log.entries, compare_times); /* which is stable */
            return;
        }
    }
}

/* Goes back from the newest entry to the first before the horizon; further only to learn whether a
 * log with running entries has ever said ok. False if that takes entries that were skimmed. */
static bool judge_entries(Pass *pass)
{
    bool passed_horizon = false, has_running = false;
    guint index = pass->log.entries->len;
    while (index && !pass->log.error && (!passed_horizon || (has_running && !pass->memo.says_ok))) {
        Entry *entry = entry_at(pass, --index);
        if (entry->skimmed)
            return false;
        entry_judge(&pass->log, entry);
        if (!entry->kept)
            continue;
        pass->memo.says_ok |= entry->outcome == OUTCOME_OK;
        has_running |= entry->outcome == OUTCOME_RUNNING;
        passed_horizon |= is_past_horizon(pass, entry);
    }
    pass->judged_from = index;
    return true;
}

static void relate_entries(Pass *pass)
{
    Memo *memo = &pass->memo;
    Pairing pairing = memo->pairing;
    for (guint i = pass->judged_from; i < pass->log.entries->len; i++) {
        Entry *entry = entry_at(pass, i);
        if (entry->kept && !is_future(pass, entry))
            pairing_add(&pairing, &pass->log, entry, memo->says_ok);
        if (entry->time <= memo->newest)
            memo->pairing = pairing;
    }
    memo->character = pairing_character(&pairing, memo->says_ok);
}

/* Whether the entries beyond the settled part are as they would be in a read of the whole. */
static bool stands_alone(const Pass *pass, ByteRange range)
{
    guint count = pass->log.entries->len;
    if (pass->log.error || !count || (range.from && entry_at(pass, 0)->from != range.from))
        return false;
    for (guint i = 0; i < count; i++)
        if (entry_at(pass, i)->time <= pass->old.newest)
            return false;
    return true;
}

/* False if a part, or skimming, is not enough. */
static bool read_entries(Pass *pass, bool is_partial)
{
    const Memo *old = &pass->old;
    Memo *memo = &pass->memo;
    uint32_t size = (uint32_t)slice_size(pass->log.text), settled = (uint32_t)old->size;
    ByteRange range = {0, size};
    if (is_partial)
        range = old->newest_first ? (ByteRange){0, size - settled}
                                  : (ByteRange){settled, size, (uint32_t)old->header};

    g_clear_error(&pass->log.error);
    pass->is_partial = is_partial;
    pass->context.previous = is_partial ? old->newest : TIME_NONE;
    scan_log(&pass->log, range, pass->document->name, &pass->context);
    if (is_partial && !stands_alone(pass, range))
        return false;

    *memo = is_partial ? *old
                       : (Memo){.says_ok = old->says_ok, .newest_first = runs_newest_first(pass)};
    memo->order = pass->context.order;
    if (memo->newest_first)
        reverse_entries(pass);
    settle(pass);
    sort_entries(pass);
    if (!judge_entries(pass))
        return false;
    relate_entries(pass);
    return !is_partial || memo->character == old->character;
}

/* The first entry to report: the newest before the horizon. */
static guint first_wanted(const Pass *pass)
{
    guint first = pass->judged_from;
    for (guint i = first; i < pass->log.entries->len; i++) {
        const Entry *entry = entry_at(pass, i);
        if (entry->time >= pass->document->horizon)
            break;
        if (entry->kept && is_past_horizon(pass, entry))
            first = i;
    }
    return first;
}

static void add_sightings(Pass *pass, GArray *sightings)
{
    g_autoptr(GHashTable) repeats = g_hash_table_new(NULL, NULL);
    guint first = first_wanted(pass), count = pass->log.entries->len, i = first;
    while (i && i < count && entry_at(pass, i - 1)->time == entry_at(pass, i)->time)
        i--;
    for (; i < count; i++) {
        const Entry *entry = entry_at(pass, i);
        if (entry->superseded && !entry->kept)
            continue;
        uint64_t key = entry_key(&pass->log, entry);

        /* Identical lines have one time, and are told apart by their number. */
        gpointer name = GSIZE_TO_POINTER(key);
        guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(repeats, name));
        if (i + 1 < count && entry_at(pass, i + 1)->time == entry->time)
            g_hash_table_insert(repeats, name, GUINT_TO_POINTER(earlier + 1));
        else if (g_hash_table_size(repeats))
            g_hash_table_remove_all(repeats);

        if (i >= first && entry->kept) {
            Sighting sighting =
                pairing_sighting(&pass->log, entry, (Character)pass->memo.character);
            sighting.key = hash_number(key, earlier);
            if (entry->date_only)
                sighting.day_end = zone_day(pass->context.zone, entry->time).until;
            g_array_append_val(sightings, sighting);
        }
    }
}

/* A log that has been emptied may have held entries that were never read. */
static Time oldest_time(const Pass *pass)
{
    for (guint i = 0; i < pass->log.entries->len; i++)
        if (!entry_at(pass, i)->superseded)
            return MIN(entry_at(pass, i)->time, pass->document->now);
    return pass->document->now;
}

static void read_text(Pass *pass, Reading *reading)
{
    Log *log = &pass->log;
    Memo *old = &pass->old, *memo = &pass->memo;
    bool only_grew = memo_unpack(pass->document->cursor, MEMO_KIND, old, sizeof *old) &&
                     old->size <= slice_size(log->text) && old->hash == hash_remembered(pass, old);
    pass->context.order = date_order_named(log->options->date_order);
    if (!pass->context.order)
        pass->context.order = (DateOrder)old->order;

    if (!only_grew || !old->is_settled || !read_entries(pass, true)) {
        log->skim_before = pass->document->horizon - SKIM_MARGIN;
        while (!read_entries(pass, false))
            log->skim_before = TIME_NONE;
    }
    if (!log->error && !log->entries->len)
        preamble_check_alone(log);
    if (log->error)
        return;

    add_sightings(pass, reading->sightings);
    reading->covers_from = only_grew ? TIME_NONE : oldest_time(pass);
    memo->hash = hash_remembered(pass, memo);
    reading->cursor = memo_pack(MEMO_KIND, memo, sizeof *memo);
}

static bool read_log(const Probe *probe, const Document *document, Reading *reading, GError **error)
{
    Slice text;
    if (!document_text(document, &text, error))
        return false;
    if (slice_size(text) > G_MAXINT32)
        return fail(error, "the log is larger than 2 GB; trim or rotate it");

    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GString) summaries = g_string_new(""), scratch = g_string_new("");
    Pass pass = {.log = {text, probe->options, entries, summaries, scratch},
                 .document = document,
                 .context = {probe->timezone, document->now}};
    read_text(&pass, reading);
    if (pass.log.error)
        g_propagate_error(error, pass.log.error);
    return !pass.log.error;
}

static const Setting settings[] = {
    SETTING(LogOptions, entry, SETTING_PATTERN),
    SETTING(LogOptions, match, SETTING_PATTERN),
    SETTING(LogOptions, start, SETTING_PATTERN),
    SETTING(LogOptions, ok, SETTING_PATTERN),
    SETTING(LogOptions, failed, SETTING_PATTERN),
    SETTING(LogOptions, retry, SETTING_PATTERN),
    SETTING(LogOptions, date_order, SETTING_TEXT, .choices = date_order_names),
    {0},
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
