#include "probes/sources/file_index.h"

#include <string.h>

#include "probes/cursor.h"

/* The SummaryRow; a Row for each closed file, in order of name; an OpenRow for each open one; and
 * the cursor, gaps and trouble of each of those, end to end. The rows are searched where they lie,
 * so that 100,000 finished runs need no decoding. */
#define LAYOUT "files 1"
enum {
    SUMMARY,
    CLOSED_ROWS,
    OPEN_ROWS,
    EXTRAS,
    PART_COUNT
};

typedef struct {
    Time since, read_at;
    uint64_t recent_from;
    uint32_t flags, unused;
} SummaryRow;

typedef struct {
    uint64_t name;
    uint32_t stamp, content, first, last, member, unused;
} Row;

typedef struct {
    Row row;
    Time closes_at;
    uint64_t size, resume_at;
    uint32_t ending, refusal, flags, cursor_size, gap_count, trouble_size;
} OpenRow;

typedef struct {
    FileRecord record;
    bool kept;
} Held;

struct FileIndex {
    GBytes *memory;
    IndexSummary summary;
    const Row *rows;
    size_t count;
    guint *starts;    /* for each bucket_of() and one more: its first row */
    bool *kept;       /* for each row */
    GHashTable *held; /* of Held, by name: the open records, and those that were written */
    size_t unseen;    /* rows and open records that have not been asked for */
    bool written;
};

static void held_free(Held *held)
{
    g_bytes_unref(held->record.cursor);
    g_clear_pointer(&held->record.gaps, g_array_unref);
    g_free(held->record.trouble);
    g_free(held);
}

static void hold(FileIndex *index, FileRecord record, bool kept)
{
    Held *held = g_memdup2(&(Held){record, kept}, sizeof(Held));
    g_hash_table_replace(index->held, &held->record.name, held);
}

static Row row_of(const FileRecord *record)
{
    return (Row){record->name,
                 record->stamp,
                 record->content,
                 (uint32_t)CLAMP(record->first, 0, UINT32_MAX),
                 (uint32_t)CLAMP(record->last, 0, UINT32_MAX),
                 record->member};
}

static FileRecord record_of(const Row *row)
{
    return (FileRecord){row->name, row->stamp, row->content, row->first, row->last, row->member};
}

static IndexSummary summary_in(CursorPart part)
{
    SummaryRow row = {};
    cursor_part_copy(part, &row, sizeof row);
    return (IndexSummary){row.since,     row.read_at,   row.recent_from, row.flags & 1,
                          row.flags & 2, row.flags & 4, row.flags & 8};
}

static SummaryRow summary_row(IndexSummary summary)
{
    uint32_t flags =
        summary.behind | summary.first_pass << 1 | summary.had_gaps << 2 | summary.ok_is_set << 3;
    return (SummaryRow){summary.since, summary.read_at, summary.recent_from, flags};
}

static uint64_t extras_size(const OpenRow *row)
{
    return row->cursor_size + (uint64_t)row->gap_count * sizeof(Span) + row->trouble_size;
}

static FileRecord decode_open(const OpenRow *row, const char *extras)
{
    FileRecord record = record_of(&row->row);
    record.open = true;
    record.closes_at = row->closes_at;
    record.flags = row->flags;
    record.size = row->size;
    record.resume_at = row->resume_at;
    record.ending = row->ending;
    record.refusal = row->refusal;

    if (row->cursor_size)
        record.cursor = g_bytes_new(extras, row->cursor_size);
    if (row->gap_count)
        record.gaps = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Span)),
                                          extras + row->cursor_size, row->gap_count);
    if (row->trouble_size)
        record.trouble =
            g_strndup(extras + extras_size(row) - row->trouble_size, row->trouble_size);
    return record;
}

/* Names are hashes, so each bucket has about two rows. Bisecting all of 100,000 rows would cost as
 * much as listing their folder. */
static size_t bucket_of(const FileIndex *index, uint64_t name)
{
    return (name >> 32) * (index->count / 2 + 1) >> 32;
}

static void find_starts(FileIndex *index)
{
    size_t buckets = bucket_of(index, UINT64_MAX) + 1;
    index->starts = g_new(guint, buckets + 1);
    for (guint bucket = 0, row = 0; bucket <= buckets; bucket++) {
        while (row < index->count && bucket_of(index, index->rows[row].name) < bucket)
            row++;
        index->starts[bucket] = row;
    }
}

FileIndex *file_index_decode(GBytes *memory)
{
    FileIndex *index = g_new0(FileIndex, 1);
    index->held =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, (GDestroyNotify)held_free);
    CursorPart parts[PART_COUNT];
    if (!cursor_split(memory, LAYOUT, parts, PART_COUNT))
        return index;
    index->memory = g_bytes_ref(memory);
    index->summary = summary_in(parts[SUMMARY]);
    index->rows = parts[CLOSED_ROWS].data;
    index->count = parts[CLOSED_ROWS].size / sizeof(Row);
    index->kept = g_new0(bool, index->count);
    find_starts(index);

    const OpenRow *open = parts[OPEN_ROWS].data;
    const char *extras = parts[EXTRAS].data;
    size_t count = parts[OPEN_ROWS].size / sizeof *open, size = parts[EXTRAS].size;
    for (size_t i = 0, at = 0; i < count && extras_size(&open[i]) <= size - at; i++) {
        hold(index, decode_open(&open[i], extras + at), false);
        at += extras_size(&open[i]);
    }
    index->unseen = index->count + g_hash_table_size(index->held);
    return index;
}

void file_index_free(FileIndex *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->held);
    g_bytes_unref(index->memory);
    g_free(index->kept);
    g_free(index->starts);
    g_free(index);
}

IndexSummary file_index_summary(GBytes *memory)
{
    CursorPart parts[PART_COUNT];
    cursor_split(memory, LAYOUT, parts, PART_COUNT);
    return summary_in(parts[SUMMARY]);
}

IndexSummary file_index_last_summary(const FileIndex *index)
{
    return index->summary;
}

size_t file_index_closed_count(const FileIndex *index)
{
    return index->count;
}

static int by_name(const void *left, const void *right)
{
    return COMPARE(((const Row *)left)->name, ((const Row *)right)->name);
}

static const Row *find_row(const FileIndex *index, uint64_t name)
{
    if (!index->count)
        return nullptr;
    const guint *start = &index->starts[bucket_of(index, name)];
    return bsearch(&(Row){name}, index->rows + start[0], start[1] - start[0], sizeof(Row), by_name);
}

bool file_index_recall(FileIndex *index, uint64_t name, FileRecord *record)
{
    Held *held = g_hash_table_lookup(index->held, &name);
    const Row *row = held ? nullptr : find_row(index, name);
    if (!held && !row)
        return false;
    bool *kept = held ? &held->kept : &index->kept[row - index->rows];
    index->unseen -= !*kept;
    *kept = true;
    *record = held ? held->record : record_of(row);
    return true;
}

void file_index_keep_all(FileIndex *index)
{
    for (size_t i = 0; i < index->count; i++)
        index->kept[i] = true;
    GHashTableIter each;
    void *held;
    for (g_hash_table_iter_init(&each, index->held); g_hash_table_iter_next(&each, nullptr, &held);)
        ((Held *)held)->kept = true;
    index->unseen = 0;
}

void file_index_write(FileIndex *index, FileRecord record)
{
    const Row *row = find_row(index, record.name);
    if (row)
        index->kept[row - index->rows] = false;
    Row brief = row_of(&record);
    record = record.open ? record : record_of(&brief);
    record.cursor = record.cursor ? g_bytes_ref(record.cursor) : nullptr;
    record.gaps = record.gaps ? g_array_copy(record.gaps) : nullptr;
    record.trouble = g_strdup(record.trouble);
    hold(index, record, true);
    index->written = true;
}

static void foreach_held(const FileIndex *index, RecordVisitor visitor, void *context)
{
    GHashTableIter each;
    void *held;
    for (g_hash_table_iter_init(&each, index->held); g_hash_table_iter_next(&each, nullptr, &held);)
        if (((Held *)held)->kept)
            visitor(&((Held *)held)->record, context);
}

void file_index_foreach(const FileIndex *index, RecordVisitor visitor, void *context)
{
    foreach_held(index, visitor, context);
    for (size_t i = 0; i < index->count; i++) {
        FileRecord record = record_of(&index->rows[i]);
        if (index->kept[i])
            visitor(&record, context);
    }
}

bool file_index_has_changed(const FileIndex *index)
{
    return index->written || index->unseen;
}

typedef struct {
    uint64_t least;
    GArray *found; /* of file_recency() */
} RecentSearch;

static void add_if_recent(const FileRecord *record, void *context)
{
    RecentSearch *search = context;
    uint64_t recency = file_recency(record);
    if (!record->open && record->content && recency >= search->least)
        g_array_append_val(search->found, recency);
}

static int newest_first(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* Only those that were or have become recent are sorted, unless some have gone. */
uint64_t file_index_recent_from(const FileIndex *index, unsigned count)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    file_index_foreach(index, add_if_recent, &(RecentSearch){index->summary.recent_from, found});
    if (found->len < count)
        file_index_foreach(index, add_if_recent, &(RecentSearch){0, g_array_set_size(found, 0)});
    g_array_sort(found, newest_first);
    return found->len < count ? 0 : g_array_index(found, uint64_t, count - 1);
}

typedef struct {
    GArray *closed, *open, *extras; /* of Row, of OpenRow, and of bytes */
} Encoding;

static CursorPart part_of(GArray *array)
{
    return (CursorPart){array->data, (size_t)array->len * g_array_get_element_size(array)};
}

static void encode_held(const FileRecord *record, void *context)
{
    Encoding *encoding = context;
    OpenRow open = {row_of(record), record->closes_at, record->size, record->resume_at,
                    record->ending, record->refusal,   record->flags};
    if (!record->open) {
        g_array_append_val(encoding->closed, open.row);
        return;
    }
    if (record->cursor) {
        open.cursor_size = (uint32_t)g_bytes_get_size(record->cursor);
        g_array_append_vals(encoding->extras, g_bytes_get_data(record->cursor, nullptr),
                            open.cursor_size);
    }
    if (record->gaps) {
        open.gap_count = record->gaps->len;
        g_array_append_vals(encoding->extras, record->gaps->data,
                            open.gap_count * (guint)sizeof(Span));
    }
    if (record->trouble) {
        open.trouble_size = (uint32_t)strlen(record->trouble);
        g_array_append_vals(encoding->extras, record->trouble, open.trouble_size);
    }
    g_array_append_val(encoding->open, open);
}

static GArray *merge_rows(const FileIndex *index, GArray *fresh)
{
    g_array_sort(fresh, by_name);
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(Row), (guint)index->count + fresh->len);
    for (size_t old = 0, new = 0; old < index->count || new < fresh->len;) {
        const Row *next = new < fresh->len ? &g_array_index(fresh, Row, new) : nullptr;
        if (next && (old == index->count || next->name < index->rows[old].name))
            g_array_append_vals(rows, &g_array_index(fresh, Row, new++), 1);
        else if (index->kept[old++])
            g_array_append_vals(rows, &index->rows[old - 1], 1);
    }
    return rows;
}

GBytes *file_index_encode(FileIndex *index, IndexSummary summary)
{
    SummaryRow old = summary_row(index->summary), new = summary_row(summary);
    if (index->memory && !file_index_has_changed(index) && memcmp(&old, &new, sizeof old) == 0)
        return g_bytes_ref(index->memory);

    g_autoptr(GArray) closed = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(OpenRow));
    g_autoptr(GArray) extras = g_array_new(FALSE, FALSE, 1);
    foreach_held(index, encode_held, &(Encoding){closed, open, extras});
    g_autoptr(GArray) rows = merge_rows(index, closed);
    CursorPart parts[] = {{&new, sizeof new}, part_of(rows), part_of(open), part_of(extras)};
    return cursor_join(LAYOUT, parts, PART_COUNT);
}
