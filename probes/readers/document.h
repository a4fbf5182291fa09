/* What the readers of files have in common: a document's text, and when it changed. */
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

/* Sets the error for a transcript that is given as a log or a state file, and returns false. */
bool document_refuse_transcript(const char *program, GError **error);

/* The values of a `clock` setting. */
extern const char *const clock_names[];

/* When the file changed, if its source knows; else now. */
Time document_changed_at(const Document *document);

/* Dates a sighting that has no time of its own by that. Its key is of its content. */
void document_date_sighting(const Document *document, Sighting *sighting);
