/* history.db: its schema, and statements that need no checking. The first failure is kept, and
 * every statement after it does nothing. */
#pragma once
#include "base/error.h"

#include <sqlite3.h>
#include <stdint.h>

#define STORE_VERSION 4

typedef struct Store Store;

Store *store_open(const char *path, GError **error);
/* One that is only read, and so is not migrated; NULL unless it has this version. */
Store *store_open_to_read(const char *path);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Runs one statement to its first row, and returns it for store_next; NULL when it gives no row.
 * `sql` is a literal, and is prepared once. `types` has a letter for each parameter: 't' for text
 * that outlives the rows, 'i' for an int64_t, 'n' for an int64_t that is NULL when negative. */
sqlite3_stmt *store_query(Store *store, const char *sql, const char *types, ...);

/* The next row, or NULL. A query holds a read lock until this has given NULL. */
sqlite3_stmt *store_next(Store *store, sqlite3_stmt *row);

/* The first column of the first row, or 0. Ends the query; `row` may be NULL. */
int64_t store_integer(Store *store, sqlite3_stmt *row);

/* A column's text; "" for NULL. */
const char *store_text(sqlite3_stmt *row, int column);

/* A write transaction. store_commit rolls back and fails if anything has failed since opening. */
void store_begin(Store *store);
bool store_commit(Store *store, GError **error);
