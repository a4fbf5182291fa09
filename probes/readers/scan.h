/* Splits a log's text into entries: lines of text, table rows and JSON objects. */
#pragma once

#include "probes/readers/entry.h"
#include "probes/readers/timestamp.h"

/* A part of the text that begins where an entry does, or at the very beginning. */
typedef struct {
    uint32_t from, until;
    uint32_t header; /* as in the entry at `from` */
} ByteRange;

/* Replaces the log's entries, or sets its error. If the context has no date order, it gets the one
 * that the text gives away. */
void scan_log(Log *log, ByteRange range, const char *name, TimeContext *context);
