#include "history/history.h"

#include "base/collections.h"
#include "base/files.h"
#include "history/writer.h"

#include <string.h>
#include <sys/stat.h>

/* Joins a class and a method into one key. */
#define SEPARATOR "\n"

#define FILE_NAME "history.db"
#define MAX_OTHERS 8

struct History {
    char *path;
    Store *store;
    Measurements *measurements;
    /* By suite key and name. A suite is read when it is first asked about. */
    GHashTable *classes;      /* StoredClass */
    GHashTable *method_times; /* int64_t */
    GStringChunk *texts;

    GPtrArray *others; /* the Stores of other work trees, the latest first */
};

History *history_open(const char *state_folder, GError **error)
{
    /* Absolute, since SQLite takes a relative name that starts with "file:" for a URI. */
    g_autofree char *folder = path_resolve(state_folder);
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    Store *store = folder_make(folder, error) ? store_open(path, error) : NULL;
    if (store == NULL)
        return NULL;
    return NEW(History, g_steal_pointer(&path), store, measurements_new(),
               table_by_text((GDestroyNotify)g_hash_table_unref),
               table_by_text((GDestroyNotify)g_hash_table_unref), g_string_chunk_new(256),
               g_ptr_array_new_with_free_func((GDestroyNotify)store_free));
}

void history_free(History *history)
{
    if (history == NULL)
        return;
    store_free(history->store);
    measurements_free(history->measurements);
    g_free(history->path);
    g_hash_table_unref(history->classes);
    g_hash_table_unref(history->method_times);
    g_string_chunk_free(history->texts);
    g_ptr_array_unref(history->others);
    g_free(history);
}

static int64_t written_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? timespec_usec(status.st_mtim) : 0;
}

static int latest_first(const void *left, const void *right)
{
    int64_t a = written_at(*(char *const *)left), b = written_at(*(char *const *)right);
    return (a < b) - (a > b);
}

void history_borrow_times(History *history, char **state_folders)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = state_folders; *folder != NULL; folder++)
        g_ptr_array_add(paths, g_build_filename(*folder, FILE_NAME, NULL));
    g_strfreev(state_folders);
    g_ptr_array_sort(paths, latest_first);
    for (EACH(const char, path, paths)) {
        Store *store = history->others->len < MAX_OTHERS ? store_open_to_read(path) : NULL;
        if (store != NULL)
            g_ptr_array_add(history->others, store);
    }
}

static bool knows(Store *store, const char *suite_key)
{
    return store_integer(store, store_query(store, "SELECT 1 FROM suites WHERE key = ?", "t",
                                            suite_key)) != 0;
}

/* NULL when no other work tree has run that suite. */
static Store *lender_of(const History *history, const char *suite_key)
{
    for (EACH(Store, store, history->others))
        if (knows(store, suite_key))
            return store;
    return NULL;
}

typedef struct {
    ClassPast past;
    char shape[sizeof "0123456789abcdef"];
} StoredClass;

/* Sets *out_is_new when the caller is to fill it. */
static GHashTable *table_of(GHashTable *suites, const char *suite_key, bool *out_is_new)
{
    GHashTable *table = g_hash_table_lookup(suites, suite_key);
    *out_is_new = table == NULL;
    if (table == NULL)
        g_hash_table_insert(suites, g_strdup(suite_key), table = table_by_text(g_free));
    return table;
}

static void read_classes(Store *store, const char *suite_key, bool is_own, GHashTable *classes)
{
    static const char sql[] = "SELECT name, coalesce(usec_per_test, -1), min(max(cpu_percent, 1), "
                              "100000), peak_bytes, grown_bytes, shape, "
                              "name IN (SELECT class_name FROM failures WHERE suite_key = ?1 AND "
                              "outcome = 'failed' AND run = " SQL_LAST_TESTING_RUN ") "
                              "FROM classes JOIN suites ON suites.id = suite WHERE key = ?1";
    for (sqlite3_stmt *row = store != NULL ? store_query(store, sql, "t", suite_key) : NULL;
         row != NULL; row = store_next(store, row)) {
        StoredClass class = {{sqlite3_column_int64(row, 1),
                              {sqlite3_column_int(row, 2), sqlite3_column_int64(row, 3),
                               sqlite3_column_int64(row, 4)},
                              is_own && sqlite3_column_int(row, 6) != 0}};
        g_strlcpy(class.shape, store_text(row, 5), sizeof class.shape);
        g_hash_table_insert(classes, g_strdup(store_text(row, 0)), g_memdup2(&class, sizeof class));
    }
}

static GHashTable *classes_of(History *history, const char *suite_key)
{
    bool is_new;
    GHashTable *classes = table_of(history->classes, suite_key, &is_new);
    if (is_new) {
        read_classes(lender_of(history, suite_key), suite_key, false, classes);
        read_classes(history->store, suite_key, true, classes);
    }
    return classes;
}

const ClassPast *history_class(History *history, const char *suite_key, const char *class_name)
{
    const StoredClass *class = g_hash_table_lookup(classes_of(history, suite_key), class_name);
    return class != NULL ? &class->past : NULL;
}

static const char *last_name(const char *class_name)
{
    const char *dot = strrchr(class_name, '.');
    return dot != NULL ? dot : class_name;
}

void history_follow_renames(History *history, const char *suite_key, GHashTable *by_class)
{
    GHashTable *classes = classes_of(history, suite_key);
    /* By shape, and by shape and last name for a namespace of classes that look alike. */
    g_autoptr(GHashTable) gone = table_by_text(NULL);
    TABLE_FOREACH(classes, name, class) {
        if (g_hash_table_contains(by_class, name))
            continue;
        g_hash_table_insert(gone, g_strdup(((StoredClass *)class)->shape), class);
        g_hash_table_insert(gone, g_strconcat(((StoredClass *)class)->shape, last_name(name), NULL),
                            class);
    }
    TABLE_FOREACH(by_class, name, members) {
        if (g_hash_table_size(gone) == 0 || g_hash_table_contains(classes, name))
            continue;
        g_autoptr(GHashTable) methods = g_hash_table_new(g_str_hash, g_str_equal);
        for (EACH(Test, test, members))
            g_hash_table_add(methods, test->method);
        g_autofree char *shape = measurements_shape(methods),
                        *exact = g_strconcat(shape, last_name(name), NULL);
        const StoredClass *old =
            g_hash_table_lookup(gone, g_hash_table_contains(gone, exact) ? exact : shape);
        if (old != NULL)
            g_hash_table_insert(classes, g_strdup(name), g_memdup2(old, sizeof *old));
    }
}

bool history_method_time(History *history, const char *suite_key, const char *class_name,
                         const char *method, int64_t *out_usec)
{
    static const char sql[] =
        "SELECT classes.name || '" SEPARATOR "' || methods.name, usec FROM methods "
        "JOIN classes ON classes.id = class JOIN suites ON suites.id = suite WHERE key = ?";
    bool is_new;
    GHashTable *times = table_of(history->method_times, suite_key, &is_new);
    Store *stores[] = {is_new ? lender_of(history, suite_key) : NULL,
                       is_new ? history->store : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++)
        for (sqlite3_stmt *row = stores[i] != NULL ? store_query(stores[i], sql, "t", suite_key)
                                                   : NULL;
             row != NULL; row = store_next(stores[i], row))
            g_hash_table_insert(times, g_strdup(store_text(row, 0)),
                                NEW(int64_t, sqlite3_column_int64(row, 1)));
    g_autofree char *name = g_strconcat(class_name, SEPARATOR, method, NULL);
    const int64_t *usec = g_hash_table_lookup(times, name);
    if (usec != NULL)
        *out_usec = *usec;
    return usec != NULL;
}

void history_suite_costs(History *history, const char *suite_key, int64_t *out_host_start_usec,
                         int64_t *out_request_usec)
{
    Store *lender = lender_of(history, suite_key);
    Store *store = lender != NULL && !knows(history->store, suite_key) ? lender : history->store;
    sqlite3_stmt *row = store_query(
        store, "SELECT host_start_usec, request_usec FROM suites WHERE key = ?", "t", suite_key);
    *out_request_usec = row == NULL ? 0 : sqlite3_column_int64(row, 1);
    *out_host_start_usec = store_integer(store, row);
}

int64_t history_span_time(History *history, const Span *span)
{
    g_autofree char *key = span_key(span);
    sqlite3_stmt *row =
        store_query(history->store, "SELECT usec FROM spans WHERE key = ?", "t", key);
    return row == NULL ? -1 : store_integer(history->store, row);
}

GHashTable *history_flaky_tests(History *history, const char *suite_key, int64_t since)
{
    return trends_flaky_tests(history->store, suite_key, since);
}

void history_read_sharing(History *history, const char *suite_key, EventSink sink, void *data)
{
    for (sqlite3_stmt *row =
             store_query(history->store,
                         "SELECT suite_key, kind, name, units, is_whole FROM shared "
                         "WHERE ?1 IS NULL OR suite_key = ?1",
                         "t", suite_key);
         row != NULL; row = store_next(history->store, row)) {
        g_auto(GStrv) units = g_strsplit(store_text(row, 3), "\n", -1);
        SharingFound found = {
            store_text(row, 0), CLAMP(sqlite3_column_int(row, 1), 0, SHARED_MUTEX),
            store_text(row, 2), (const char *const *)units, sqlite3_column_int(row, 4) != 0};
        sink(&(Event){EVENT_SHARING_FOUND, .sharing_found = found}, data);
    }
}

static MethodId method_at(History *history, sqlite3_stmt *row, int first)
{
    const char *texts[3];
    for (int i = 0; i < (int)G_N_ELEMENTS(texts); i++)
        texts[i] = g_string_chunk_insert_const(history->texts, store_text(row, first + i));
    return (MethodId){texts[0], texts[1], texts[2]};
}

#define POLLUTION_COLUMNS "suite_key, class_name, method, victim_key, victim_class, victim_method"

GArray *history_pollutions(History *history)
{
    GArray *pollutions = array_new(sizeof(Pollution), NULL);
    for (sqlite3_stmt *row = store_query(
             history->store,
             "SELECT " POLLUTION_COLUMNS ", in_one_request FROM polluters ORDER BY named_at", "");
         row != NULL; row = store_next(history->store, row)) {
        Pollution pollution = {method_at(history, row, 0), method_at(history, row, 3),
                               sqlite3_column_int(row, 6) != 0};
        g_array_append_val(pollutions, pollution);
    }
    return pollutions;
}

static bool write_pollution(History *history, const char *sql, const char *types,
                            const Pollution *pollution, int64_t now, GError **error)
{
    const MethodId *polluter = &pollution->polluter, *victim = &pollution->victim;
    store_query(history->store, sql, types, polluter->suite_key, polluter->class_name,
                polluter->method, victim->suite_key, victim->class_name, victim->method,
                (int64_t)pollution->in_one_request, now);
    return store_commit(history->store, error);
}

bool history_add_pollution(History *history, const Pollution *pollution, int64_t now,
                           GError **error)
{
    return write_pollution(history, "REPLACE INTO polluters VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                           "ttttttii", pollution, now, error);
}

bool history_remove_pollution(History *history, const Pollution *pollution, GError **error)
{
    return write_pollution(
        history, "DELETE FROM polluters WHERE (" POLLUTION_COLUMNS ") = (?, ?, ?, ?, ?, ?)",
        "tttttt", pollution, 0, error);
}

void history_on_event(const Event *event, void *history)
{
    measurements_add(((History *)history)->measurements, event);
}

bool history_commit(History *history, GError **error)
{
    /* A clean-up step may have deleted it during the run. */
    Store *anew =
        g_file_test(history->path, G_FILE_TEST_EXISTS) ? NULL : store_open(history->path, NULL);
    if (anew != NULL) {
        store_free(history->store);
        history->store = anew;
    }
    store_begin(history->store);
    writer_store_run(history->measurements, history->store);
    return store_commit(history->store, error);
}

bool history_begin_import(History *history, const char *id)
{
    measurements_free(history->measurements);
    history->measurements = measurements_new();
    history->measurements->is_imported = true;
    sqlite3_stmt *row = store_query(history->store, "SELECT 1 FROM runs WHERE id = ?", "t", id);
    return store_integer(history->store, row) == 0;
}

bool history_trends(History *history, int runs, Trends *out, GError **error)
{
    *out = trends_read(history->store, runs);
    return store_commit(history->store, error);
}
