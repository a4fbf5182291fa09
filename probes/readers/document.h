/* What the readers of files have in common: a document's text, and a cursor of numbers. */
#pragma once

#include "base/json.h"
#include "probes/probe.h"
#include "probes/readers/slice.h"

/* One integer beyond 64 bits, or one \u0000, must not cost a whole file. */
#define JSON_LENIENT (JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

/* Whether JSON has over a million values and brackets, on each of which jansson may spend 200
 * bytes. Any bytes may be given. */
bool json_is_crowded(Slice text);

/* The document without its byte order mark. Fails if that is not UTF-8's. */
bool document_text(const Document *document, Slice *text, GError **error);

/* A cursor is a struct of 64-bit numbers, with a check sum. `kind` names the reader and its
 * struct's version. Unpacking is false, and leaves the struct alone, for any other bytes. */
GBytes *memo_pack(const char *kind, const void *memo, size_t size);
bool memo_unpack(GBytes *cursor, const char *kind, void *memo, size_t size);
