/* Listings: the same typed cells as aligned text, JSON or CSV. */
#pragma once

#include "base/json.h"
#include "monitor/report/terminal.h"
#include "probes/sighting.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
} Format;

/* A table's columns end with one that has neither. */
typedef struct {
    const char *key;   /* in JSON and CSV; NULL for a column that only people see */
    const char *title; /* in text; NULL for one that only programs see */
} Column;

/* A zeroed cell is null. */
typedef struct {
    enum {
        CELL_NULL,
        CELL_TEXT,
        CELL_NUMBER,
        CELL_COST,
        CELL_FLAG,
        CELL_TIME
    } type;
    char *text; /* the table frees it */
    int64_t number;
    GTimeZone *zone; /* in which people see a time */
    Colour colour;
} Cell;

Cell cell_text(const char *text); /* copies it; NULL gives null */
Cell cell_taking(char *text);
Cell cell_number(int64_t number);
Cell cell_duration(Seconds duration, Format format); /* 0 gives null, here and below */
Cell cell_cost(Cost cost, Format format);
Cell cell_flag(bool flag);
Cell cell_time(Time time, GTimeZone *zone); /* TIME_NONE and NEVER give null */
Cell cell_state(SlotState state);

typedef struct {
    const Column *columns;
    size_t row_count;
    /* Rows are made as they are printed, perhaps twice, so that a long listing takes no memory. */
    void (*fill)(Cell *cells, size_t row, Format format, const void *context);
    const void *context;
    const char *key; /* under which an object holds the printed JSON array; or NULL */
} Table;

/* JSON is an array of objects. */
void table_print(const Table *table, Format format, FILE *out);
json_t *table_json(const Table *table);

json_t *json_texts(const GPtrArray *texts);
/* Prints the value with a line break, and frees it. */
void json_print(json_t *value);
