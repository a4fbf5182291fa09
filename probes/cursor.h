/* Cursors are GVariants, which carry their type. One of another type reads as none, which only
 * costs a fresh read, so a reader changes its cursor by changing the type. */
#pragma once

#include <glib.h>

/* Sinks a floating `value`. */
GBytes *cursor_pack(GVariant *value);

/* Takes any bytes, or NULL. Returns NULL unless they hold a value of this type. */
GVariant *cursor_unpack(GBytes *cursor, const char *type);

/* GLib spends thousands of instructions on each field of a value. So the cursors that every read
 * handles are plain structs, rows and strings, laid end to end in one array of words. The name of
 * the `layout` does the work of the type, and must change with it. */
typedef struct {
    const void *data;
    size_t size;
} CursorPart;

GBytes *cursor_join(const char *layout, const CursorPart *parts, size_t count);

/* Takes any bytes, or NULL. The parts lie within `cursor`, aligned to 8 bytes. If it has another
 * layout, they are all empty and the result is false. */
bool cursor_split(GBytes *cursor, const char *layout, CursorPart *parts, size_t count);

/* Fills `record` if the part has its size. */
void cursor_part_copy(CursorPart part, void *record, size_t size);
