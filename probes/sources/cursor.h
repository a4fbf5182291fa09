/* The encoding of cursors: numbers and runs of bytes, the same on every machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void cursor_put_number(GByteArray *cursor, uint64_t number);
void cursor_put_bytes(GByteArray *cursor, const void *bytes, size_t size);
void cursor_put_part(GByteArray *cursor, GBytes *part); /* NULL is put as no bytes */

/* Takes them out again, from any bytes. Past the end, each gives nothing and sets `broken`. */
typedef struct {
    GBytes *whole;
    size_t offset;
    bool broken;
} CursorReader;

uint64_t cursor_get_number(CursorReader *reader);
const void *cursor_get_bytes(CursorReader *reader, size_t *size); /* unaligned, within `whole` */
GBytes *cursor_get_part(CursorReader *reader); /* a new reference; NULL if there are no bytes */
