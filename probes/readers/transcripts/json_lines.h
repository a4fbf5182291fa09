/* Splits a transcript into its JSON values and the lines of other text between them. */
#pragma once

#include "base/json.h"
#include "probes/readers/slice.h"

constexpr int LONGEST_EVENT = 8 << 20;

typedef enum {
    LINE_JSON,
    LINE_TEXT,
    LINE_FILLER,
    LINE_BROKEN,    /* begins as JSON does, and is none */
    LINE_TOO_LARGE, /* over LONGEST_EVENT, or too many values */
} JsonLineType;

typedef struct {
    JsonLineType type;
    Slice text;      /* without the blanks around it */
    Slice label;     /* what stands before the JSON, as when `ts` has put a time there */
    json_t *value;   /* of LINE_JSON, for the caller to free */
    bool is_partial; /* it may still be being written */
} JsonLine;

/* Steps over one line, or over one value that is spread out as `jq` does it. A line that begins
 * with `filler`, which may be NULL, is not parsed. */
JsonLine json_line_take(Slice *text, const char *filler);
