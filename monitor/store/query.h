/* Private to this folder: prepared statements that move whole structs in and out. */
#pragma once

#include <sqlite3.h>

#include "monitor/store/store.h"

struct Store {
    sqlite3 *database;
    char *path;
    StoreMode mode;
    GHashTable *queries; /* by the address of their SQL */
    GError *error;
};

typedef enum {
    FIELD_INT64,
    FIELD_INT,
    FIELD_BOOL,
    FIELD_TEXT,  /* char *, owned by the struct */
    FIELD_BYTES, /* GBytes *, likewise */
} FieldType;

/* Ties a column, and the parameter :column, to a member of a struct. A table ends with no name. */
typedef struct {
    const char *column;
    size_t offset;
    FieldType type;
    /* SQLite keeps no check sums, so a damaged row may hold anything. These catch the worst. */
    int choices;   /* of an enum, or 0 */
    bool required; /* text that is never NULL */
} Field;

/* clang-format off */
#define FIELD_AS(Struct, member, column)                                                           \
    {column, offsetof(Struct, member), _Generic(((Struct *)nullptr)->member,                          \
        int64_t: FIELD_INT64, uint64_t: FIELD_INT64, int: FIELD_INT, unsigned: FIELD_INT,          \
        bool: FIELD_BOOL, char *: FIELD_TEXT, GBytes *: FIELD_BYTES)}
#define ENUM_FIELD(Struct, member, column, count)                                                  \
    {column, offsetof(Struct, member), FIELD_INT, count}
#define REQUIRED_FIELD(Struct, member) {#member, offsetof(Struct, member), FIELD_TEXT, 0, true}
/* clang-format on */
#define FIELD(Struct, member) FIELD_AS(Struct, member, #member)

typedef struct Query Query;

/* `sql` must be a literal: it is prepared once and kept. `fields` may be NULL. After an error the
 * result is NULL, which every function here accepts. */
Query *query(Store *store, const char *sql, const Field *fields);

/* Each fills the next `?`. Text is borrowed until the query is done. */
Query *with_int(Query *query, int64_t value);
Query *with_text(Query *query, const char *text);

/* Fills every named parameter from the struct. */
Query *with_fields(Query *query, const void *record);

/* Steps to the next row, and copies the columns that have fields into `record`, whose text fields
 * must be NULL. A query that has not run out must be ended with query_done(). */
bool query_row(Query *query, void *record);
int64_t query_int(Query *query, int column);
const char *query_text(Query *query, int column);
void query_done(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_done)

/* Runs it to the end. Returns the first column of its first row, or 0. */
int64_t query_run(Query *query);

/* Appends a new struct of `size` bytes for each row. */
void query_collect(Query *query, size_t size, GPtrArray *records);

void query_free(Query *query);

/* Runs statements that need no parameters. */
void store_execute(Store *store, const char *sql);
void store_note_error(Store *store);
void store_note_damage(Store *store, const char *column);
