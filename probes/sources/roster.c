#include "probes/sources/roster.h"

#include <string.h>

#include "probes/sources/cursor.h"

/* A roster is its summary, these rows in order of name, and the rest of each open record. The
 * rows are searched where they lie, so that 100,000 finished runs need no decoding. */
typedef struct {
    uint64_t name;
    uint32_t stamp, content;
} Row; /* little-endian */

struct Roster {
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

static RosterSummary get_summary(CursorReader *reader)
{
    RosterSummary summary = {.since = (Time)cursor_get_number(reader)};
    summary.unreadable = cursor_get_number(reader);
    summary.behind = cursor_get_number(reader);
    summary.first_pass = cursor_get_number(reader);
    return summary;
}

RosterSummary roster_summary(GBytes *memory)
{
    return get_summary(&(CursorReader){memory});
}

Roster *roster_decode(GBytes *memory)
{
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){.open = records_new(), .written = records_new()};
    roster->memory = memory ? g_bytes_ref(memory) : NULL;

    CursorReader reader = {memory};
    size_t size;
    get_summary(&reader);
    roster->rows = cursor_get_bytes(&reader, &size);
    while (!reader.broken && reader.offset < g_bytes_get_size(memory)) {
        FileRecord record = {.name = cursor_get_number(&reader), .open = true};
        record.covers_from = (Time)cursor_get_number(&reader);
        record.cursor = cursor_get_part(&reader);
        g_array_append_val(roster->open, record);
    }
    roster->count = reader.broken ? 0 : size / sizeof(Row);
    roster->kept = g_new0(bool, roster->count);
    return roster;
}

void roster_free(Roster *roster)
{
    if (!roster)
        return;
    g_array_unref(roster->open);
    g_array_unref(roster->written);
    g_bytes_unref(roster->memory);
    g_free(roster->kept);
    g_free(roster);
}

static uint64_t name_at(const Roster *roster, size_t index)
{
    uint64_t name;
    memcpy(&name, roster->rows + index * sizeof(Row), sizeof name);
    return GUINT64_FROM_LE(name);
}

static FileRecord record_at(const Roster *roster, size_t index)
{
    Row row;
    memcpy(&row, roster->rows + index * sizeof row, sizeof row);
    FileRecord record = {.name = GUINT64_FROM_LE(row.name)};
    guint place;
    if (g_array_binary_search(roster->open, &record, by_name, &place))
        record = g_array_index(roster->open, FileRecord, place);
    record.stamp = GUINT32_FROM_LE(row.stamp);
    record.content = GUINT32_FROM_LE(row.content);
    return record;
}

bool roster_recall(Roster *roster, uint64_t name, FileRecord *record)
{
    size_t index = 0;
    for (size_t span = roster->count; span > 1; span -= span / 2)
        index += name_at(roster, index + span / 2) <= name ? span / 2 : 0;
    if (!roster->count || name_at(roster, index) != name)
        return false;
    roster->kept_count += !roster->kept[index];
    roster->kept[index] = true;
    *record = record_at(roster, index);
    return true;
}

void roster_write(Roster *roster, FileRecord record)
{
    record.cursor = record.cursor ? g_bytes_ref(record.cursor) : NULL;
    g_array_append_val(roster->written, record);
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

static void merge_records(Roster *roster, GByteArray *rows, GByteArray *open)
{
    g_array_sort(roster->written, by_name);
    size_t old = 0;
    for (guint i = 0; i <= roster->written->len; i++) {
        const FileRecord *next =
            i < roster->written->len ? &g_array_index(roster->written, FileRecord, i) : NULL;
        for (; old < roster->count && (!next || name_at(roster, old) <= next->name); old++) {
            FileRecord record = record_at(roster, old);
            if (roster->kept[old] && (!next || record.name != next->name))
                put_record(rows, open, &record);
        }
        if (next)
            put_record(rows, open, next);
    }
}

GBytes *roster_encode(Roster *roster, RosterSummary summary)
{
    RosterSummary old = roster_summary(roster->memory);
    if (roster->memory && !roster->written->len && roster->kept_count == roster->count &&
        old.since == summary.since && old.unreadable == summary.unreadable &&
        old.behind == summary.behind && old.first_pass == summary.first_pass)
        return g_bytes_ref(roster->memory);

    g_autoptr(GByteArray) rows = g_byte_array_new();
    g_autoptr(GByteArray) open = g_byte_array_new();
    merge_records(roster, rows, open);
    GByteArray *memory = g_byte_array_new();
    cursor_put_number(memory, summary.since);
    cursor_put_number(memory, summary.unreadable);
    cursor_put_number(memory, summary.behind);
    cursor_put_number(memory, summary.first_pass);
    cursor_put_bytes(memory, rows->data, rows->len);
    g_byte_array_append(memory, open->data, open->len);
    return g_byte_array_free_to_bytes(memory);
}
