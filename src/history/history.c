#include "history/history.h"

#include "base/files.h"
#include "history/chronicle.h"

/* Joins a class and a method into one key. */
#define SEPARATOR "\n"

struct History {
    Store *store;
    Lessons *lessons;
    /* Suite key -> name -> int64_t. A suite is read when it is first asked about. */
    GHashTable *class_times;
    GHashTable *method_times;
};

static GHashTable *suite_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_hash_table_unref);
}

History *history_open(const char *state_folder, GError **error)
{
    /* Absolute, since SQLite takes a relative name that starts with "file:" for a URI. */
    g_autofree char *folder = path_resolve(state_folder);
    g_autofree char *path = g_build_filename(folder, "history.db", NULL);
    Store *store = folder_make(folder, error) ? store_open(path, error) : NULL;
    if (store == NULL)
        return NULL;
    History *history = g_new0(History, 1);
    history->store = store;
    history->lessons = lessons_new();
    history->class_times = suite_table_new();
    history->method_times = suite_table_new();
    return history;
}

void history_free(History *history)
{
    if (history == NULL)
        return;
    store_free(history->store);
    lessons_free(history->lessons);
    g_hash_table_unref(history->class_times);
    g_hash_table_unref(history->method_times);
    g_free(history);
}

/* `sql` takes a suite's key and gives names and times. */
static GHashTable *load_times(Store *store, const char *sql, const char *suite_key)
{
    GHashTable *times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (sqlite3_stmt *row = store_query(store, sql, "t", suite_key); row != NULL;
         row = store_next(store, row)) {
        int64_t usec = sqlite3_column_int64(row, 1);
        g_hash_table_insert(times, g_strdup(store_text(row, 0)), g_memdup2(&usec, sizeof usec));
    }
    return times;
}

static bool find_time(Store *store, GHashTable *suites, const char *sql, const char *suite_key,
                      const char *name, int64_t *out_usec)
{
    GHashTable *times = g_hash_table_lookup(suites, suite_key);
    if (times == NULL) {
        times = load_times(store, sql, suite_key);
        g_hash_table_insert(suites, g_strdup(suite_key), times);
    }
    const int64_t *usec = g_hash_table_lookup(times, name);
    if (usec != NULL)
        *out_usec = *usec;
    return usec != NULL;
}

bool history_class_time(History *history, const char *suite_key, const char *class_name,
                        int64_t *out_usec_per_test)
{
    return find_time(history->store, history->class_times,
                     "SELECT name, usec_per_test FROM classes JOIN suites ON suites.id = suite "
                     "WHERE key = ? AND usec_per_test IS NOT NULL",
                     suite_key, class_name, out_usec_per_test);
}

bool history_method_time(History *history, const char *suite_key, const char *class_name,
                         const char *method, int64_t *out_usec)
{
    g_autofree char *name = g_strconcat(class_name, SEPARATOR, method, NULL);
    return find_time(history->store, history->method_times,
                     "SELECT classes.name || '" SEPARATOR "' || methods.name, usec FROM methods "
                     "JOIN classes ON classes.id = class JOIN suites ON suites.id = suite "
                     "WHERE key = ?",
                     suite_key, name, out_usec);
}

void history_suite_costs(History *history, const char *suite_key, int64_t *out_host_start_usec,
                         int64_t *out_request_usec)
{
    sqlite3_stmt *row = store_query(
        history->store, "SELECT host_start_usec, request_usec FROM suites WHERE key = ?", "t",
        suite_key);
    *out_request_usec = row == NULL ? 0 : sqlite3_column_int64(row, 1);
    *out_host_start_usec = store_integer(history->store, row);
}

int64_t history_span_time(History *history, const Span *span)
{
    g_autofree char *key = span_key(span);
    sqlite3_stmt *row =
        store_query(history->store, "SELECT usec FROM spans WHERE key = ?", "t", key);
    return row == NULL ? -1 : store_integer(history->store, row);
}

char *history_shared_server(History *history, const char *suite_key)
{
    sqlite3_stmt *row =
        store_query(history->store, "SELECT name FROM servers WHERE suite_key = ?", "t", suite_key);
    char *name = row == NULL ? NULL : g_strdup(store_text(row, 0));
    store_integer(history->store, row);
    return name;
}

void history_on_event(const Event *event, void *history)
{
    lessons_add(((History *)history)->lessons, event);
}

bool history_commit(History *history, GError **error)
{
    store_begin(history->store);
    chronicle_write(history->lessons, history->store);
    return store_commit(history->store, error);
}

bool history_begin_import(History *history, const char *id)
{
    lessons_free(history->lessons);
    history->lessons = lessons_new();
    history->lessons->is_imported = true;
    return store_integer(history->store,
                         store_query(history->store, "SELECT 1 FROM runs WHERE id = ?", "t", id)) ==
           0;
}

bool history_trends(History *history, int runs, Trends *out, GError **error)
{
    *out = trends_read(history->store, runs);
    return store_commit(history->store, error);
}
