#include "probes/sources/file_index.h"

#include <string.h>

#include "probes/sources/cursor.h"

/* A index is its summary, these rows in order of name, and the rest of each open record. The
 * rows are searched where they lie, so that 100,000 finished runs need no decoding. */
typedef struct {
    uint64_t name;
    uint32_t stamp, content;
} Row; /* little-endian */

struct FileIndex {
    GBytes *memory;
    const char *rows;
    size_t count, kept_count;
    bool *kept;      /* for each row */
    GArray *open;    /* of FileRecord, in order of name; only what rows lack is set */
    GArray *written; /* of FileRecord */
};

static void record_clear(FileRecord *record)
{
    g_bytes_unref(record->cursor);
}

static GArray *records_new(void)
{
    GArray *records = g_array_new(FALSE, FALSE, sizeof(FileRecord));
    g_array_set_clear_func(records, (GDestroyNotify)record_clear);
    return records;
}

static int by_name(const void *a, const void *b)
{
    const FileRecord *first = a, *second = b;
    return COMPARE(first->name, second->name);
}

static IndexSummary get_summary(CursorReader *reader)
{
    IndexSummary summary = {.since = (Time)cursor_get_number(reader)};
    summary.unreadable = cursor_get_number(reader);
    summary.behind = cursor_get_number(reader);
    summary.first_pass = cursor_get_number(reader);
    return summary;
}

IndexSummary file_index_summary(GBytes *memory)
{
    return get_summary(&(CursorReader){memory});
}

FileIndex *file_index_decode(GBytes *memory)
{
    FileIndex *known = g_new(FileIndex, 1);
    *known = (FileIndex){.open = records_new(), .written = records_new()};
    known->memory = memory ? g_bytes_ref(memory) : NULL;

    CursorReader reader = {memory};
    size_t size;
    get_summary(&reader);
    known->rows = cursor_get_bytes(&reader, &size);
    while (!reader.broken && reader.offset < g_bytes_get_size(memory)) {
        FileRecord record = {.name = cursor_get_number(&reader), .open = true};
        record.covers_from = (Time)cursor_get_number(&reader);
        record.cursor = cursor_get_part(&reader);
        g_array_append_val(known->open, record);
    }
    known->count = reader.broken ? 0 : size / sizeof(Row);
    known->kept = g_new0(bool, known->count);
    return known;
}

void file_index_free(FileIndex *known)
{
    if (!known)
        return;
    g_array_unref(known->open);
    g_array_unref(known->written);
    g_bytes_unref(known->memory);
    g_free(known->kept);
    g_free(known);
}

static uint64_t name_at(const FileIndex *known, size_t index)
{
    uint64_t name;
    memcpy(&name, known->rows + index * sizeof(Row), sizeof name);
    return GUINT64_FROM_LE(name);
}

static FileRecord record_at(const FileIndex *known, size_t index)
{
    Row row;
    memcpy(&row, known->rows + index * sizeof row, sizeof row);
    FileRecord record = {.name = GUINT64_FROM_LE(row.name)};
    guint place;
    if (g_array_binary_search(known->open, &record, by_name, &place))
        record = g_array_index(known->open, FileRecord, place);
    record.stamp = GUINT32_FROM_LE(row.stamp);
    record.content = GUINT32_FROM_LE(row.content);
    return record;
}

bool file_index_recall(FileIndex *known, uint64_t name, FileRecord *record)
{
    size_t index = 0;
    for (size_t span = known->count; span > 1; span -= span / 2)
        index += name_at(known, index + span / 2) <= name ? span / 2 : 0;
    if (!known->count || name_at(known, index) != name)
        return false;
    known->kept_count += !known->kept[index];
    known->kept[index] = true;
    *record = record_at(known, index);
    return true;
}

void file_index_write(FileIndex *known, FileRecord record)
{
    record.cursor = record.cursor ? g_bytes_ref(record.cursor) : NULL;
    g_array_append_val(known->written, record);
}

static void put_record(GByteArray *rows, GByteArray *open, const FileRecord *record)
{
    Row row = {GUINT64_TO_LE(record->name), GUINT32_TO_LE(record->stamp),
               GUINT32_TO_LE(record->content)};
    g_byte_array_append(rows, (const guint8 *)&row, sizeof row);
    if (record->open) {
        cursor_put_number(open, record->name);
        cursor_put_number(open, record->covers_from);
        cursor_put_part(open, record->cursor);
    }
}

static void merge_records(FileIndex *known, GByteArray *rows, GByteArray *open)
{
    g_array_sort(known->written, by_name);
    size_t old = 0;
    for (guint i = 0; i <= known->written->len; i++) {
        const FileRecord *next =
            i < known->written->len ? &g_array_index(known->written, FileRecord, i) : NULL;
        for (; old < known->count && (!next || name_at(known, old) <= next->name); old++) {
            FileRecord record = record_at(known, old);
            if (known->kept[old] && (!next || record.name != next->name))
                put_record(rows, open, &record);
        }
        if (next)
            put_record(rows, open, next);
    }
}

GBytes *file_index_encode(FileIndex *known, IndexSummary summary)
{
    IndexSummary old = file_index_summary(known->memory);
    if (known->memory && !known->written->len && known->kept_count == known->count &&
        old.since == summary.since && old.unreadable == summary.unreadable &&
        old.behind == summary.behind && old.first_pass == summary.first_pass)
        return g_bytes_ref(known->memory);

    g_autoptr(GByteArray) rows = g_byte_array_new();
    g_autoptr(GByteArray) open = g_byte_array_new();
    merge_records(known, rows, open);
    GByteArray *memory = g_byte_array_new();
    cursor_put_number(memory, summary.since);
    cursor_put_number(memory, summary.unreadable);
    cursor_put_number(memory, summary.behind);
    cursor_put_number(memory, summary.first_pass);
    cursor_put_bytes(memory, rows->data, rows->len);
    g_byte_array_append(memory, open->data, open->len);
    return g_byte_array_free_to_bytes(memory);
}
