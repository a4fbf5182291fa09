/* The database. All SQL is in this folder.
 *
 * Errors stick: after the first, loads find nothing, saves do nothing, and store_commit() and
 * store_check() report it. So a caller checks once, before it acts on what it has read. */
#pragma once

#include "base/error.h"
#include "base/times.h"

typedef struct Store Store;

typedef enum {
    STORE_READ,     /* a database that does not exist reads as empty */
    STORE_REHEARSE, /* likewise, but may be changed inside a transaction that is never committed */
    STORE_WRITE,
} StoreMode;

/* `path` is NULL for a database in memory. `pretending` is true under --now, which may write only
 * to a database that was created under it. A damaged file gives ERROR_CORRUPT. */
Store *store_open(const char *path, StoreMode mode, bool pretending, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* store_begin() takes the write lock at once. Inside a transaction neither does anything, and nor
 * does a commit outside one, so that code may begin only when it finds something to write. */
void store_begin(Store *store);
void store_begin_reading(Store *store);
bool store_commit(Store *store, GError **error);
bool store_check(Store *store, GError **error);

/* Differs from an earlier answer if another process has written since. */
int64_t store_version(Store *store);

/* Named numbers of noshow's own. One that was never set is 0. */
int64_t store_fact(Store *store, const char *name);
void store_set_fact(Store *store, const char *name, int64_t value);

/* Renames a damaged database, with its journal, and returns the new name. */
char *store_set_aside(const char *path, Time now, GError **error);
