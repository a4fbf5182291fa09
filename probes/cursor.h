/* Cursors are GVariants, which carry their type. One of another type reads as none, which only
 * costs a fresh read, so a reader changes its cursor by changing the type. */
#pragma once

#include <glib.h>

/* Sinks a floating `value`. */
GBytes *cursor_pack(GVariant *value);

/* Takes any bytes, or NULL. Returns NULL unless they hold a value of this type. */
GVariant *cursor_unpack(GBytes *cursor, const char *type);
