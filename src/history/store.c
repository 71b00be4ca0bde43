#include "history/store.h"

#include "base/collections.h"

#define BUSY_MSEC 3000
#define MAX_CHECKED_PAGES 256

/* Times are microseconds; `seen_at` is the start of the last run that had the row's subject. */
static const char version_1[] =
    "CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT NOT NULL, started_at INTEGER,"
    "  verdict TEXT, selected INTEGER, passed INTEGER, failed INTEGER, skipped INTEGER,"
    "  not_run INTEGER, wall_usec INTEGER, test_usec INTEGER, lanes INTEGER,"
    "  outside_cpu_percent INTEGER, comparable INTEGER);"
    "CREATE TABLE failures (run INTEGER NOT NULL, suite_key TEXT, name TEXT, class_name TEXT,"
    "  method TEXT, outcome TEXT, failure TEXT);"
    "CREATE INDEX failures_by_run ON failures (run);"
    "CREATE TABLE suites (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE,"
    "  host_start_usec INTEGER, request_usec INTEGER, seen_at INTEGER);"
    "CREATE TABLE classes (id INTEGER PRIMARY KEY, suite INTEGER NOT NULL, name TEXT NOT NULL,"
    "  usec_per_test INTEGER, seen_at INTEGER, UNIQUE (suite, name));"
    "CREATE TABLE methods (class INTEGER, name TEXT, usec INTEGER, seen_at INTEGER,"
    "  PRIMARY KEY (class, name)) WITHOUT ROWID;"
    "CREATE TABLE spans (key TEXT PRIMARY KEY, usec INTEGER, seen_at INTEGER) WITHOUT ROWID;"
    "CREATE TABLE servers (suite_key TEXT, name TEXT, seen_at INTEGER,"
    "  PRIMARY KEY (suite_key, name)) WITHOUT ROWID;";

static const char version_2[] =
    "ALTER TABLE runs ADD is_whole INTEGER; ALTER TABLE runs ADD rounds INTEGER DEFAULT 1;"
    "ALTER TABLE runs ADD imported INTEGER DEFAULT 0;"
    "ALTER TABLE failures ADD flaky INTEGER DEFAULT 0;"
    "CREATE TABLE run_suites (run INTEGER, suite_key TEXT, binaries TEXT, covered TEXT,"
    "  is_whole INTEGER, PRIMARY KEY (run, suite_key)) WITHOUT ROWID;"
    "ALTER TABLE classes ADD last_per_test INTEGER; ALTER TABLE classes ADD cpu_percent INTEGER;"
    "ALTER TABLE classes ADD peak_bytes INTEGER; ALTER TABLE classes ADD grown_bytes INTEGER;"
    "ALTER TABLE classes ADD shape TEXT;"
    "ALTER TABLE methods ADD usual_usec INTEGER; ALTER TABLE methods ADD last_usec INTEGER;";

/* `kind` is a SharedKind, and `units` are joined by line feeds. */
static const char version_3[] =
    "ALTER TABLE servers RENAME TO shared; ALTER TABLE shared ADD kind INTEGER DEFAULT 0;"
    "ALTER TABLE shared ADD units TEXT; ALTER TABLE shared ADD is_whole INTEGER DEFAULT 0;";

/* A row for each polluter of each victim. Both go by their methods, since rows may be renamed. */
static const char version_4[] =
    "CREATE TABLE polluters (suite_key TEXT, class_name TEXT, method TEXT, victim_key TEXT,"
    "  victim_class TEXT, victim_method TEXT, in_one_request INTEGER, named_at INTEGER,"
    "  PRIMARY KEY (suite_key, class_name, method, victim_key, victim_class, victim_method)) "
    "WITHOUT ROWID;";

/* Each takes a file from the version before it. */
static const char *const migrations[STORE_VERSION] = {version_1, version_2, version_3, version_4};

struct Store {
    char *path;
    sqlite3 *db;
    GHashTable *statements; /* by the address of their SQL */
    GError *error;
};

static void fail_damaged(Store *store, const char *cause)
{
    if (store->error == NULL)
        fail(&store->error, EXIT_SETUP, "the history %s is damaged (%s); delete it to start anew",
             store->path, cause);
}

static bool check(Store *store, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    /* The statements are constant, so a plain error means that the tables are not ours. */
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR)
        fail_damaged(store, sqlite3_errmsg(store->db));
    else if (store->error == NULL)
        fail(&store->error, EXIT_SETUP, "cannot use the history %s: %s; %s", store->path,
             sqlite3_errmsg(store->db),
             status == SQLITE_BUSY ? "close the program that holds it"
                                   : "check that its folder is writable and has room");
    return false;
}

static void execute(Store *store, const char *sql)
{
    if (store->error == NULL)
        check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(Store *store, const char *sql)
{
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (statement == NULL && check(store, sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL)))
        g_hash_table_insert(store->statements, (char *)sql, statement);
    return statement;
}

sqlite3_stmt *store_query(Store *store, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = store->error == NULL ? prepare(store, sql) : NULL;
    if (statement == NULL)
        return NULL;
    va_list values;
    va_start(values, types);
    for (int i = 0; types[i] != '\0'; i++) {
        if (types[i] == 't') {
            sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
            continue;
        }
        int64_t value = va_arg(values, int64_t);
        if (types[i] == 'n' && value < 0)
            sqlite3_bind_null(statement, i + 1);
        else
            sqlite3_bind_int64(statement, i + 1, value);
    }
    va_end(values);
    return store_next(store, statement);
}

sqlite3_stmt *store_next(Store *store, sqlite3_stmt *row)
{
    int status = sqlite3_step(row);
    if (status == SQLITE_ROW)
        return row;
    check(store, status);
    sqlite3_reset(row);
    return NULL;
}

int64_t store_integer(Store *store, sqlite3_stmt *row)
{
    if (row == NULL)
        return 0;
    int64_t value = sqlite3_column_int64(row, 0);
    check(store, sqlite3_reset(row));
    return value;
}

const char *store_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text == NULL ? "" : text;
}

void store_begin(Store *store)
{
    /* Immediate, since two readers that both turn into writers cannot wait for each other. */
    execute(store, "BEGIN IMMEDIATE");
}

bool store_commit(Store *store, GError **error)
{
    if (!sqlite3_get_autocommit(store->db))
        execute(store, "COMMIT");
    if (store->error == NULL)
        return true;
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    g_propagate_error(error, g_error_copy(store->error));
    return false;
}

static int64_t ask(Store *store, const char *sql)
{
    return store_integer(store, store_query(store, sql, ""));
}

static void migrate(Store *store)
{
    store_begin(store);
    /* Another run may have done it while this one waited. */
    int64_t version = ask(store, "PRAGMA user_version");
    if (version < 0 || version >= STORE_VERSION ||
        (version == 0 && ask(store, "SELECT count(*) FROM sqlite_master") > 0))
        return;
    for (; version < STORE_VERSION; version++)
        execute(store, migrations[version]);
    execute(store, "PRAGMA user_version = " G_STRINGIFY(STORE_VERSION));
}

static void verify(Store *store)
{
    int64_t version = ask(store, "PRAGMA user_version");
    if (version > STORE_VERSION && store->error == NULL)
        fail(&store->error, EXIT_SETUP,
             "the history %s is from a newer version of lanes; update lanes, or delete the file",
             store->path);
    if (version < STORE_VERSION)
        fail_damaged(store, "it holds another program's tables");
    /* Reading a large file would slow every run; its damage shows when a statement meets it. */
    if (ask(store, "PRAGMA page_count") <= MAX_CHECKED_PAGES &&
        !ask(store, "SELECT quick_check = 'ok' FROM pragma_quick_check"))
        fail_damaged(store, "its pages are inconsistent");
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

Store *store_open(const char *path, GError **error)
{
    g_autoptr(Store) store =
        NEW(Store, g_strdup(path), .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize));
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (check(store, sqlite3_open_v2(path, &store->db, flags, NULL)))
        sqlite3_busy_timeout(store->db, BUSY_MSEC);
    /* The journal still undoes the commit of a killed run; only a power cut can harm the file. */
    execute(store, "PRAGMA synchronous = OFF; PRAGMA cache_size = -16000");
    if (ask(store, "PRAGMA user_version") < STORE_VERSION)
        migrate(store);
    verify(store);
    return store_commit(store, error) ? g_steal_pointer(&store) : NULL;
}

Store *store_open_to_read(const char *path)
{
    g_autoptr(Store) store =
        NEW(Store, g_strdup(path), .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize));
    bool is_open = check(
        store, sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL));
    return is_open && ask(store, "PRAGMA user_version") == STORE_VERSION ? g_steal_pointer(&store)
                                                                         : NULL;
}

void store_free(Store *store)
{
    g_hash_table_unref(store->statements);
    sqlite3_close(store->db);
    g_clear_error(&store->error);
    g_free(store->path);
    g_free(store);
}
