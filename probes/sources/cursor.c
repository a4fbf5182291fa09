#include "probes/sources/cursor.h"

#include <string.h>

void cursor_put_number(GByteArray *cursor, uint64_t number)
{
    number = GUINT64_TO_LE(number);
    g_byte_array_append(cursor, (const guint8 *)&number, sizeof number);
}

void cursor_put_bytes(GByteArray *cursor, const void *bytes, size_t size)
{
    cursor_put_number(cursor, size);
    g_byte_array_append(cursor, bytes, (guint)size);
}

void cursor_put_part(GByteArray *cursor, GBytes *part)
{
    size_t size = 0;
    const void *bytes = part ? g_bytes_get_data(part, &size) : NULL;
    cursor_put_bytes(cursor, bytes, size);
}

static const void *take(CursorReader *reader, uint64_t size)
{
    size_t total = 0;
    const char *bytes = reader->whole ? g_bytes_get_data(reader->whole, &total) : NULL;
    reader->broken |= !bytes || size > total - reader->offset;
    if (reader->broken)
        return NULL;
    reader->offset += size;
    return bytes + reader->offset - size;
}

uint64_t cursor_get_number(CursorReader *reader)
{
    uint64_t number = 0;
    const void *bytes = take(reader, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return GUINT64_FROM_LE(number);
}

const void *cursor_get_bytes(CursorReader *reader, size_t *size)
{
    uint64_t stated = cursor_get_number(reader);
    const void *bytes = take(reader, stated);
    *size = bytes ? stated : 0;
    return bytes;
}

GBytes *cursor_get_part(CursorReader *reader)
{
    size_t size;
    cursor_get_bytes(reader, &size);
    return size ? g_bytes_new_from_bytes(reader->whole, reader->offset - size, size) : NULL;
}
