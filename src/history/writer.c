#include "history/writer.h"

#include "base/collections.h"
#include "base/hash.h"

/* Lanes are sampled ten times a second at most. */
#define LEAST_SAMPLED_USEC (300 * G_TIME_SPAN_MILLISECOND)
#define KEPT_RUNS INT64_C(1000)
#define KEPT_FAILURES INT64_C(100000)
#define KEPT_UNSEEN_USEC (90 * G_TIME_SPAN_DAY)
/* The rows of unaffected tests are renewed only at this age, so that most runs write none. */
#define RENEWED_AFTER_USEC (7 * G_TIME_SPAN_DAY)

/* Halfway from the stored value to the new one; whichever is there when the other is NULL. */
#define SMOOTH(column)                                                                             \
    column " = coalesce((" column " + excluded." column ") / 2, excluded." column ", " column ")"

/* The same on the way down, and at once on the way up. */
#define SINK(column)                                                                               \
    column " = coalesce(max(excluded." column ", (" column " + excluded." column                   \
           ") / 2), excluded." column ", " column ")"

static bool sum_is_known(const Sum *sum)
{
    return sum->count > 0 && !sum->is_cut_short;
}

static int64_t sum_mean(const Sum *sum)
{
    return sum_is_known(sum) ? sum->usec / sum->count : -1;
}

static bool is_whole(const Measurements *measurements)
{
    return measurements->selection.selected >= measurements->selection.discovered &&
           measurements->tally.not_run + measurements->tally.unaffected == 0 &&
           measurements->verdict <= VERDICT_FAILED;
}

/* A time that is three times off counts only when the one before it was off that way too. */
#define IS_OUTLIER                                                                                 \
    "(?3 > 3 * usec_per_test AND NOT last_per_test > 3 * usec_per_test OR 3 * ?3 < usec_per_test " \
    "AND NOT 3 * last_per_test < usec_per_test)"

static void write_class(const Measurements *measurements, Store *store, int64_t suite_id,
                        const char *name, const ClassMeasurements *measured)
{
    static const char put_class[] =
        "INSERT INTO classes (suite, name, usec_per_test, last_per_test, seen_at, cpu_percent, "
        "peak_bytes, shape, grown_bytes) VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6, ?7, ?8) "
        "ON CONFLICT DO UPDATE SET seen_at = max(seen_at, ?4), shape = coalesce(?7, shape), "
        "usec_per_test = CASE WHEN " IS_OUTLIER " THEN usec_per_test "
        "WHEN ?3 > 3 * usec_per_test OR 3 * ?3 < usec_per_test THEN ?3 "
        "ELSE coalesce((usec_per_test + ?3) / 2, ?3, usec_per_test) END, "
        "last_per_test = coalesce(?3, last_per_test), " //
        SINK("peak_bytes") ", " SINK("grown_bytes") ", " SMOOTH("cpu_percent") " RETURNING id";
    static const char put_method[] =
        "INSERT INTO methods (class, name, usec, seen_at, last_usec) VALUES (?1, ?2, ?3, ?4, ?5) "
        "ON CONFLICT DO UPDATE SET seen_at = ?4, last_usec = coalesce(?5, last_usec), "
        "usual_usec = CASE WHEN ?5 IS NULL THEN usual_usec ELSE coalesce((7 * usual_usec + "
        "last_usec) / 8, last_usec) END, " //
        SMOOTH("usec");
    g_autofree char *shape = is_whole(measurements) ? measurements_shape(measured->methods) : NULL;
    int64_t cpu_percent = measured->cpu.count >= LEAST_SAMPLED_USEC
                              ? 100 * measured->cpu.usec / measured->cpu.count
                              : -1;
    int64_t id = store_integer(
        store, store_query(store, put_class, "itninntn", suite_id, name, sum_mean(&measured->time),
                           measurements->started_at, cpu_percent,
                           measured->peak_bytes > 0 ? measured->peak_bytes : -1, shape,
                           measured->time.count > 0 ? measured->grown_bytes : -1));
    TABLE_FOREACH(measured->methods, method, value) {
        const Sum *sum = value;
        if (sum_is_known(sum))
            store_query(store, put_method, "itiin", id, method, sum->usec / measurements->rounds,
                        measurements->started_at, measurements->crowded ? -1 : sum_mean(sum));
    }
}

/* A thing is forgotten only when a whole, green run has not used it at all. */
static void write_sharing(const Measurements *measurements, Store *store,
                          const SuiteMeasurements *suite)
{
    TABLE_FOREACH(suite->shared, name, value) {
        const SharedThing *thing = value;
        store_query(store, "REPLACE INTO shared VALUES (?, ?, ?, ?, ?, ?)", "ttiiti", suite->key,
                    name, measurements->started_at, (int64_t)thing->kind, thing->units,
                    (int64_t)thing->is_whole);
    }
    if (g_hash_table_size(suite->unaffected) > 0)
        store_query(store, "UPDATE shared SET seen_at = max(seen_at, ?) WHERE suite_key = ?", "it",
                    measurements->started_at, suite->key);
    else if (measurements->verdict == VERDICT_PASSED &&
             measurements->selection.selected >= measurements->selection.discovered)
        store_query(store, "DELETE FROM shared WHERE suite_key = ? AND seen_at < ?", "ti",
                    suite->key, measurements->started_at);
}

static bool is_all_unaffected(const SuiteMeasurements *suite)
{
    return g_hash_table_size(suite->unaffected) > 0 &&
           g_hash_table_size(suite->classes) + g_hash_table_size(suite->failed) == 0;
}

/* Keeps the times of unaffected tests from ageing out. It adds no row, since an empty one would
 * hide what another work tree can lend. */
static void renew_unaffected(Store *store, const char *key, GHashTable *unaffected, int64_t now)
{
    static const char find_old[] =
        "SELECT classes.id, classes.name, NULL FROM suites JOIN classes ON suite = suites.id WHERE "
        "key = ?1 AND classes.seen_at < ?2 UNION ALL "
        "SELECT class, classes.name, methods.name FROM suites JOIN classes ON suite = suites.id "
        "JOIN methods ON class = classes.id WHERE key = ?1 AND methods.seen_at < ?2";
    store_query(store, "UPDATE suites SET seen_at = max(seen_at, ?) WHERE key = ?", "it", now, key);
    for (sqlite3_stmt *row = store_query(store, find_old, "ti", key, now - RENEWED_AFTER_USEC);
         row != NULL; row = store_next(store, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        GHashTable *methods = g_hash_table_lookup(unaffected, store_text(row, 1));
        void *method;
        if (methods != NULL && sqlite3_column_type(row, 2) == SQLITE_NULL)
            store_query(store, "UPDATE classes SET seen_at = ? WHERE id = ?", "ii", now, id);
        else if (methods != NULL &&
                 g_hash_table_lookup_extended(methods, store_text(row, 2), &method, NULL))
            store_query(store, "UPDATE methods SET seen_at = ? WHERE class = ? AND name = ?", "iit",
                        now, id, method);
    }
}

static void write_suite(const Measurements *measurements, Store *store,
                        const SuiteMeasurements *suite)
{
    static const char put_suite[] =
        "INSERT INTO suites (key, host_start_usec, request_usec, seen_at) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET seen_at = max(seen_at, excluded.seen_at), " //
        SMOOTH("host_start_usec") ", " SMOOTH("request_usec") " RETURNING id";
    g_autofree char *key =
        g_strconcat(suite->key, measurements->is_imported ? IMPORTED_SUFFIX : "", NULL);
    if (!is_all_unaffected(suite)) {
        int64_t id = store_integer(
            store, store_query(store, put_suite, "tnni", key, sum_mean(&suite->host_start),
                               sum_mean(&suite->request), measurements->started_at));
        TABLE_FOREACH(suite->classes, name, measured)
            write_class(measurements, store, id, name, measured);
    }
    if (g_hash_table_size(suite->unaffected) > 0)
        renew_unaffected(store, key, suite->unaffected, measurements->started_at);
    if (!measurements->is_imported)
        write_sharing(measurements, store, suite);
}

/* Earlier failures on the same binaries that this run has passed are flaky. */
static void write_coverage(const Measurements *measurements, Store *store, int64_t run,
                           const SuiteMeasurements *suite)
{
    if (suite->binaries[0] == '\0' || is_all_unaffected(suite))
        return;
    g_autoptr(GArray) passed = g_array_new(false, false, sizeof(int64_t));
    for (sqlite3_stmt *row = store_query(
             store,
             "SELECT failures.rowid, name FROM run_suites JOIN failures USING (run, suite_key) "
             "WHERE suite_key = ? AND binaries = ? AND NOT flaky AND outcome != 'not_run'",
             "tt", suite->key, suite->binaries);
         row != NULL; row = store_next(store, row))
        if (measurements_has_pass(suite, store_text(row, 1)))
            g_array_append_vals(passed, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
    for (EACH_AT(const int64_t, rowid, passed))
        store_query(store, "UPDATE failures SET flaky = 1 WHERE rowid = ?", "i", *rowid);
    bool is_complete = !suite->has_gap && measurements->verdict <= VERDICT_FAILED;
    g_autofree char *covered = is_complete ? hash_spelled(suite->covered) : NULL;
    store_query(store, "REPLACE INTO run_suites VALUES (?, ?, ?, ?, ?)", "ittti", run, suite->key,
                suite->binaries, covered, (int64_t)is_whole(measurements));
}

static int64_t write_run(const Measurements *measurements, Store *store)
{
    static const char put_run[] =
        "INSERT INTO runs (id, started_at, verdict, selected, passed, failed, skipped, not_run, "
        "wall_usec, test_usec, lanes, outside_cpu_percent, comparable, is_whole, rounds, imported) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number";
    const Tally *tally = &measurements->tally;
    return store_integer(
        store,
        store_query(store, put_run, "titiiiiiiiiiiiii", measurements->id, measurements->started_at,
                    verdict_names[measurements->verdict], measurements->selection.selected,
                    tally->passed, tally->failed, tally->skipped, tally->not_run,
                    measurements->wall_usec, tally->test_usec, measurements->selection.lanes,
                    measurements->outside_cpu_percent, (int64_t)!measurements->crowded,
                    (int64_t)is_whole(measurements), measurements->rounds,
                    (int64_t)measurements->is_imported));
}

static void write_failures(const Measurements *measurements, Store *store, int64_t run)
{
    for (EACH_AT(const Failure, failure, measurements->failures)) {
        bool is_of_service =
            failure->kind != FAILURE_ERROR &&
            service_deaths_follow(measurements->deaths, failure->lane, failure->usec);
        store_query(store,
                    "INSERT INTO failures (run, suite_key, name, class_name, method, outcome, "
                    "failure, flaky) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    "itttttti", run, failure->suite_key, failure->name, failure->class_name,
                    failure->method, outcome_names[failure->outcome],
                    failure_names[is_of_service ? FAILURE_SERVICE : failure->kind],
                    (int64_t)failure->flaky);
    }
}

/* These scan whole tables, so only the first run of a day does it. */
static void prune_unseen(Store *store, int64_t now)
{
    int64_t previous = store_integer(
        store,
        store_query(store, "SELECT started_at FROM runs ORDER BY number DESC LIMIT 1,1", ""));
    if (previous / G_TIME_SPAN_DAY == now / G_TIME_SPAN_DAY)
        return;
    int64_t limit = now - KEPT_UNSEEN_USEC;
    store_query(store, "DELETE FROM methods WHERE seen_at < ?", "i", limit);
    store_query(store, "DELETE FROM classes WHERE seen_at < ?", "i", limit);
    store_query(store, "DELETE FROM suites WHERE seen_at < ?", "i", limit);
    store_query(
        store,
        "DELETE FROM polluters WHERE named_at < ? AND suite_key NOT IN (SELECT key FROM suites)",
        "i", limit);
    store_query(store, "DELETE FROM spans WHERE seen_at < ?", "i", limit);
    store_query(store, "DELETE FROM shared WHERE seen_at < ?", "i", limit);
}

static void prune_runs(Store *store, int64_t run)
{
    store_query(store, "DELETE FROM runs WHERE number <= ?", "i", run - KEPT_RUNS);
    store_query(store, "DELETE FROM run_suites WHERE run <= ?", "i", run - KEPT_RUNS);
    store_query(store, "DELETE FROM failures WHERE run <= ?", "i", run - KEPT_RUNS);
    store_query(store,
                "DELETE FROM failures WHERE rowid <= (SELECT max(rowid) FROM failures) - ? "
                "AND +run < " SQL_LAST_TESTING_RUN,
                "i", KEPT_FAILURES);
}

void writer_store_run(const Measurements *measurements, Store *store)
{
    bool is_recorded = measurements->verdict != VERDICT_VOID;
    /* One cancelled run can leave a whole suite not run, which matters only until the next. */
    if (is_recorded && !measurements->is_imported && measurements->selection.selected > 0)
        store_query(
            store, "DELETE FROM failures WHERE outcome = 'not_run' AND run = " SQL_LAST_TESTING_RUN,
            "");
    int64_t run = write_run(measurements, store);
    if (is_recorded) {
        write_failures(measurements, store, run);
        if (!measurements->is_imported)
            TABLE_FOREACH(measurements->spans, key, sum)
                store_query(store, "REPLACE INTO spans VALUES (?, ?, ?)", "tii", key, sum_mean(sum),
                            measurements->started_at);
        TABLE_FOREACH_VALUE(measurements->suites, suite) {
            write_coverage(measurements, store, run, suite);
            write_suite(measurements, store, suite);
        }
    }
    prune_runs(store, run);
    if (!measurements->is_imported)
        prune_unseen(store, measurements->started_at);
}
