#include "monitor/store/store.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "base/redact.h"
#include "monitor/store/query.h"
#include "monitor/store/schema.h"

constexpr int APPLICATION_ID = 0x6e6f7368; /* "nosh" */
constexpr int BUSY_TIMEOUT_MS = 20000;

static int64_t format_of(Store *store)
{
    return query_run(query(store, "PRAGMA user_version", nullptr));
}

static void redact_value(sqlite3_context *call, int, sqlite3_value **values)
{
    const char *text = (const char *)sqlite3_value_text(values[0]);
    if (!text)
        return;
    GString *clean = g_string_new(text);
    redact(clean);
    sqlite3_result_text(call, g_string_free(clean, FALSE), -1, g_free);
}

static void upgrade(Store *store, bool pretending)
{
    /* It holds the agent's words. The journal takes its mode from it. */
    GStatBuf status;
    const char *file = sqlite3_db_filename(store->database, nullptr);
    if (file && *file && g_stat(file, &status) == 0)
        g_chmod(file, status.st_mode & (S_IRWXU | S_IRWXG));

    sqlite3_create_function(store->database, "redact", 1, SQLITE_UTF8, nullptr, redact_value,
                            nullptr, nullptr);
    store_execute(store, "BEGIN IMMEDIATE");
    /* Asked again, since another process may have been first. */
    int64_t format = format_of(store);
    for (int64_t step = format; step < schema_version; step++)
        store_execute(store, schema_steps[step]);
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, schema_version);
    store_execute(store, stamp);
    if (format == 0)
        store_set_fact(store, "pretend", pretending);
    store_execute(store, "COMMIT");
}

/* Those who only look leave the file in its format, which they may not even be allowed
 * to change. */
static void switch_to_copy(Store *store)
{
    sqlite3 *original = store->database;
    g_hash_table_remove_all(store->queries);
    sqlite3_open("", &store->database);
    sqlite3_backup *copy = sqlite3_backup_init(store->database, "main", original, "main");
    int result = copy ? sqlite3_backup_step(copy, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(copy);
    if (result != SQLITE_DONE)
        fail(&store->error, "%s: %s", store->path, sqlite3_errstr(result));
    sqlite3_close(original);
}

static bool check_format(Store *store, bool pretending, GError **error)
{
    int64_t format = format_of(store);
    bool is_ours = format
                       ? query_run(query(store, "PRAGMA application_id", nullptr)) == APPLICATION_ID
                       : !query_run(query(store, "SELECT count(*) FROM sqlite_schema", nullptr));
    if (!store_check(store, error))
        return false;
    if (!is_ours || format < 0)
        return fail(error, "%s is another program's database", store->path);
    if (format > schema_version)
        return fail(error, "%s was written by a newer noshow (format %d; this one reads up to %d)",
                    store->path, (int)format, schema_version);

    if (format && format < schema_version && store->mode != STORE_WRITE)
        switch_to_copy(store);
    if (format < schema_version)
        upgrade(store, pretending);
    if (pretending && store->mode == STORE_WRITE && !store_fact(store, "pretend") && !store->error)
        return fail_usage(error,
                          "--now would write a false time into %s; add --dry-run, or use a "
                          "config with a database of its own",
                          store->path);
    return store_check(store, error);
}

static bool has_content(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size > 0 : errno != ENOENT;
}

Store *store_open(const char *path, StoreMode mode, bool pretending, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path ? path : "the database in memory");
    store->mode = mode;
    store->queries = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)query_free);

    /* Counting allocations takes a lock for each, and nobody reads the count. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* Moving rows takes a scratch table, which would otherwise claim 20 pages to use one. */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0);
    /* Even a reader asks to write, so that it can undo what a crashed tick left half done. SQLite
     * settles for less if it must. */
    bool on_disk = path && (mode == STORE_WRITE || has_content(path));
    if (sqlite3_open_v2(on_disk ? path : ":memory:", &store->database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr))
        store_note_error(store);
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);

    /* The rollback journal stays: unlike a write-ahead log, it leaves a database that can be read
     * on a full disk, and by users who cannot write its folder. EXTRA makes its removal durable. */
    store_execute(store, "PRAGMA synchronous = EXTRA");
    return check_format(store, pretending, error) ? g_steal_pointer(&store) : nullptr;
}

void store_close(Store *store)
{
    if (!store)
        return;
    g_hash_table_unref(store->queries);
    sqlite3_close(store->database);
    g_clear_error(&store->error);
    g_free(store->path);
    g_free(store);
}

void store_begin_reading(Store *store)
{
    if (sqlite3_get_autocommit(store->database))
        store_execute(store, "BEGIN");
}

void store_begin(Store *store)
{
    g_assert(store->mode != STORE_READ);
    if (sqlite3_get_autocommit(store->database))
        store_execute(store, "BEGIN IMMEDIATE");
}

bool store_commit(Store *store, GError **error)
{
    bool keeps_changes_to_itself = store->mode == STORE_REHEARSE &&
                                   sqlite3_txn_state(store->database, nullptr) == SQLITE_TXN_WRITE;
    if (!keeps_changes_to_itself && !sqlite3_get_autocommit(store->database))
        store_execute(store, "COMMIT");
    return store_check(store, error);
}

bool store_check(Store *store, GError **error)
{
    if (store->error)
        g_propagate_error(error, g_error_copy(store->error));
    return !store->error;
}

int64_t store_version(Store *store)
{
    return query_run(query(store, "PRAGMA data_version", nullptr));
}

int64_t store_fact(Store *store, const char *name)
{
    return query_run(
        with_text(query(store, "SELECT value FROM fact WHERE name = ?", nullptr), name));
}

void store_set_fact(Store *store, const char *name, int64_t value)
{
    query_run(
        with_int(with_text(query(store, "REPLACE INTO fact VALUES (?, ?)", nullptr), name), value));
}

char *store_set_aside(const char *path, Time now, GError **error)
{
    g_autofree char *aside = nullptr;
    do {
        g_free(aside);
        aside = g_strdup_printf("%s.corrupt-%" G_GINT64_FORMAT, path, now++);
    } while (g_file_test(aside, G_FILE_TEST_EXISTS));

    g_autofree char *journal = g_strconcat(path, "-journal", nullptr);
    g_autofree char *journal_aside = g_strconcat(aside, "-journal", nullptr);
    if (g_rename(path, aside) != 0 || (g_rename(journal, journal_aside) != 0 && errno != ENOENT)) {
        fail(error, "%s is damaged and cannot be set aside: %s", path, g_strerror(errno));
        return nullptr;
    }
    return g_steal_pointer(&aside);
}
