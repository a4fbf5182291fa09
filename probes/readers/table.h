/* Markdown tables, and CSV with commas, semicolons or tabs. */
#pragma once

#include "probes/readers/record.h"

#define MOST_COLUMNS 64

typedef struct {
    char separator; /* 0 while there is no table */
    bool has_status;
    size_t count;
    Key columns[MOST_COLUMNS];
} Table;

/* True if the line names columns, one of them a time's. Otherwise the table is left alone. */
bool table_read_header(Table *table, Slice line);

/* Where the row that begins `text` ends: a quoted cell may hold line breaks. */
const char *table_row_end(const Table *table, Slice line, Slice text);

/* False if the row holds no time. */
bool table_read_row(const Table *table, Slice row, Facts *facts);
