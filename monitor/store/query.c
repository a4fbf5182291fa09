#include "monitor/store/query.h"

#include <string.h>

struct Query {
    Store *store;
    sqlite3_stmt *statement;
    int column_count, parameter_count;
    int last_filled;                     /* of the `?` parameters */
    const Field **columns, **parameters; /* NULL where no field has the name */
};

void store_note_error(Store *store)
{
    if (store->error)
        return;
    int code = sqlite3_errcode(store->database), system = sqlite3_system_errno(store->database);
    bool has_cause = system && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    g_set_error(&store->error, NOSHOW_ERROR,
                code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? ERROR_CORRUPT : ERROR_FAILED,
                "%s: %s%s%s", store->path, sqlite3_errmsg(store->database), has_cause ? ": " : "",
                has_cause ? g_strerror(system) : "");
}

void store_note_damage(Store *store, const char *column)
{
    if (!store->error)
        g_set_error(&store->error, NOSHOW_ERROR, ERROR_CORRUPT, "%s: a row has a damaged %s",
                    store->path, column);
}

void store_execute(Store *store, const char *sql)
{
    if (!store->error && sqlite3_exec(store->database, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
        store_note_error(store);
}

static const Field *field_named(const Field *fields, const char *name)
{
    for (; fields && name && fields->column; fields++)
        if (strcmp(fields->column, name) == 0)
            return fields;
    return nullptr;
}

static Query *prepare(Store *store, const char *sql, const Field *fields)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(store->database, sql, -1, &statement, nullptr) != SQLITE_OK) {
        store_note_error(store);
        return nullptr;
    }

    Query *query = g_new(Query, 1);
    *query = (Query){store, statement, sqlite3_column_count(statement),
                     sqlite3_bind_parameter_count(statement)};
    query->columns = g_new(const Field *, query->column_count);
    query->parameters = g_new(const Field *, query->parameter_count);
    for (int i = 0; i < query->column_count; i++)
        query->columns[i] = field_named(fields, sqlite3_column_name(statement, i));
    for (int i = 0; i < query->parameter_count; i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i + 1);
        query->parameters[i] = name ? field_named(fields, name + 1) : nullptr;
        g_assert(!name || name[0] != ':' || query->parameters[i]);
    }
    g_hash_table_insert(store->queries, (char *)sql, query);
    return query;
}

void query_free(Query *query)
{
    sqlite3_finalize(query->statement);
    g_free(query->columns);
    g_free(query->parameters);
    g_free(query);
}

Query *query(Store *store, const char *sql, const Field *fields)
{
    if (store->error)
        return nullptr;
    Query *kept = g_hash_table_lookup(store->queries, sql);
    return kept ? kept : prepare(store, sql, fields);
}

static int next_parameter(Query *query)
{
    while (query->parameters[query->last_filled])
        query->last_filled++;
    return ++query->last_filled;
}

Query *with_int(Query *query, int64_t value)
{
    if (query)
        sqlite3_bind_int64(query->statement, next_parameter(query), value);
    return query;
}

Query *with_text(Query *query, const char *text)
{
    if (query)
        sqlite3_bind_text(query->statement, next_parameter(query), text, -1, SQLITE_STATIC);
    return query;
}

static void bind_field(sqlite3_stmt *statement, int index, FieldType type, const void *value)
{
    size_t size = 0;
    const void *bytes = nullptr;
    switch (type) {
    case FIELD_INT64:
        sqlite3_bind_int64(statement, index, *(const int64_t *)value);
        break;
    case FIELD_INT:
        sqlite3_bind_int(statement, index, *(const int *)value);
        break;
    case FIELD_BOOL:
        sqlite3_bind_int(statement, index, *(const bool *)value);
        break;
    case FIELD_TEXT:
        sqlite3_bind_text(statement, index, *(char *const *)value, -1, SQLITE_STATIC);
        break;
    case FIELD_BYTES:
        if (*(GBytes *const *)value)
            bytes = g_bytes_get_data(*(GBytes *const *)value, &size);
        sqlite3_bind_blob64(statement, index, bytes, size, SQLITE_STATIC);
        break;
    }
}

Query *with_fields(Query *query, const void *record)
{
    for (int i = 0; query && i < query->parameter_count; i++) {
        const Field *field = query->parameters[i];
        if (field)
            bind_field(query->statement, i + 1, field->type, (const char *)record + field->offset);
    }
    return query;
}

static void read_field(sqlite3_stmt *statement, int column, FieldType type, void *value)
{
    const void *bytes;
    switch (type) {
    case FIELD_INT64:
        *(int64_t *)value = sqlite3_column_int64(statement, column);
        break;
    case FIELD_INT:
        *(int *)value = sqlite3_column_int(statement, column);
        break;
    case FIELD_BOOL:
        *(bool *)value = sqlite3_column_int(statement, column);
        break;
    case FIELD_TEXT:
        *(char **)value = g_strdup((const char *)sqlite3_column_text(statement, column));
        break;
    case FIELD_BYTES:
        bytes = sqlite3_column_blob(statement, column);
        *(GBytes **)value =
            bytes ? g_bytes_new(bytes, sqlite3_column_bytes(statement, column)) : nullptr;
        break;
    }
}

static bool step(Query *query)
{
    if (!query)
        return false;
    int result = sqlite3_step(query->statement);
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        store_note_error(query->store);
    query_done(query);
    return false;
}

/* Leaves a harmless value in place of one that cannot be, since callers check for errors later. */
static void check_field(Store *store, const Field *field, void *value)
{
    if (field->choices && *(unsigned *)value >= (unsigned)field->choices)
        *(int *)value = 0;
    else if (field->required && !*(char **)value)
        *(char **)value = g_strdup("");
    else
        return;
    store_note_damage(store, field->column);
}

static void read_row(Query *query, void *record)
{
    for (int i = 0; record && i < query->column_count; i++) {
        const Field *field = query->columns[i];
        if (!field)
            continue;
        read_field(query->statement, i, field->type, (char *)record + field->offset);
        check_field(query->store, field, (char *)record + field->offset);
    }
}

bool query_row(Query *query, void *record)
{
    if (!step(query))
        return false;
    read_row(query, record);
    return true;
}

int64_t query_int(Query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

const char *query_text(Query *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, column);
    return text ? text : "";
}

void query_done(Query *query)
{
    if (!query)
        return;
    sqlite3_reset(query->statement);
    query->last_filled = 0;
}

int64_t query_run(Query *query)
{
    if (!step(query))
        return 0;
    int64_t value = query_int(query, 0);
    while (step(query)) {
    }
    return value;
}

void query_collect(Query *query, size_t size, GPtrArray *records)
{
    while (step(query)) {
        void *record = g_malloc0(size);
        read_row(query, record);
        g_ptr_array_add(records, record);
    }
}
