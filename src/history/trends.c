#include "history/trends.h"

#include "base/collections.h"
#include "history/store.h"
#include "model/flaky.h"

/* As result_is_service_fault, for a row of `failures`. */
#define IS_SERVICE_FAULT                                                                           \
    "(failure = 'service' OR failure = 'error' AND method GLOB '" SERVICE_ENTRY_PREFIX "*')"

/* Passes are not stored. A method has passed where a run covered it and it is not among the
 * failures: in a whole run, or in one that ran the same methods as a run in which it failed. A
 * service's fault is no pass, and no flake either. `failure_is_wanted` is a condition on
 * `failures`. */
#define WITH_JUDGED_WHERE(failure_is_wanted)                                                       \
    "WITH shown AS (SELECT * FROM runs WHERE selected > 0 AND verdict != 'void' ORDER BY "         \
    "started_at DESC, number DESC LIMIT ?1), "                                                     \
    "red AS MATERIALIZED (SELECT * FROM failures LEFT JOIN run_suites USING (run, suite_key) "     \
    "WHERE outcome != 'not_run' AND " failure_is_wanted "), "                                      \
    "scopes AS MATERIALIZED (SELECT suite_key, binaries, covered, count(*) AS runs FROM "          \
    "run_suites GROUP BY 1, 2, 3), "                                                               \
    "wholes AS MATERIALIZED (SELECT suite_key, binaries, count(*) AS runs FROM run_suites WHERE "  \
    "is_whole GROUP BY 1, 2), "                                                                    \
    "passers AS MATERIALIZED ("                                                                    \
    "SELECT suite_key, binaries, class_name, method FROM red JOIN scopes USING (suite_key, "       \
    "binaries, covered) "                                                                          \
    "GROUP BY 1, 2, 3, 4, covered HAVING count(DISTINCT run) < max(runs) UNION "                   \
    "SELECT suite_key, binaries, class_name, method FROM red JOIN wholes USING (suite_key, "       \
    "binaries) "                                                                                   \
    "GROUP BY 1, 2, 3, 4 HAVING count(DISTINCT CASE WHEN is_whole THEN run END) < max(runs)), "    \
    "judged AS MATERIALIZED (SELECT run, suite_key, name, outcome, (flaky OR passers.method IS "   \
    "NOT NULL) AND NOT " IS_SERVICE_FAULT " AS flaky "                                             \
    "FROM red LEFT JOIN passers USING (suite_key, binaries, class_name, method)) "
#define WITH_JUDGED WITH_JUDGED_WHERE("true")

static const char *text_of(Trends *trends, sqlite3_stmt *row, int column)
{
    return g_string_chunk_insert_const(trends->texts, store_text(row, column));
}

static void read_runs(Trends *trends, Store *store, int64_t most)
{
    static const char sql[] =
        WITH_JUDGED "SELECT id, verdict, started_at, wall_usec, passed + failed + skipped + "
                    "not_run, failed, rounds, imported, comparable, is_whole, "
                    "verdict IN ('passed', 'failed') AND rounds = 1 AND number IN (SELECT run FROM "
                    "run_suites), "
                    "verdict = 'failed' AND number IN (SELECT run FROM judged WHERE outcome = "
                    "'failed' GROUP BY run HAVING min(flaky)) "
                    "FROM shown ORDER BY started_at, number";
    for (sqlite3_stmt *row = store_query(store, sql, "i", most); row != NULL;
         row = store_next(store, row)) {
        RunTrend run = {text_of(trends, row, 0), text_of(trends, row, 1)};
        int64_t *numbers[] = {&run.started_at, &run.wall_usec, &run.tests, &run.failed,
                              &run.rounds};
        bool *flags[] = {&run.is_imported, &run.is_comparable, &run.is_whole, &run.is_judged,
                         &run.is_flaky};
        int column = 2;
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            *numbers[i] = sqlite3_column_int64(row, column++);
        for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
            *flags[i] = sqlite3_column_int64(row, column++);
        g_array_append_val(trends->runs, run);
    }
}

static void read_flaky(Trends *trends, Store *store, int64_t most)
{
    static const char sql[] = WITH_JUDGED
        "SELECT suite_key, name, count(DISTINCT run), max(runs) FROM judged JOIN "
        "(SELECT suite_key, count(*) AS runs FROM run_suites JOIN shown ON number = run GROUP BY "
        "1) USING (suite_key) "
        "WHERE flaky AND run IN (SELECT number FROM shown) GROUP BY 1, 2 ORDER BY 3 DESC, 2";
    for (sqlite3_stmt *row = store_query(store, sql, "i", most); row != NULL;
         row = store_next(store, row)) {
        FlakyTrend test = {text_of(trends, row, 0), text_of(trends, row, 1),
                           sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
        g_array_append_val(trends->flaky, test);
    }
}

GHashTable *trends_flaky_tests(Store *store, const char *suite_key, int64_t since)
{
    static const char any[] = "SELECT 1 FROM runs CROSS JOIN failures ON run = number WHERE "
                              "suite_key = ? AND started_at >= ? AND outcome != 'not_run' LIMIT 1";
    static const char sql[] = WITH_JUDGED_WHERE("suite_key = ?2") //
        "SELECT name, max(started_at) FROM judged JOIN shown ON run = number WHERE flaky AND "
        "started_at >= ?3 GROUP BY name";
    GHashTable *names = table_by_text(g_free);
    if (store_integer(store, store_query(store, any, "ti", suite_key, since)) == 0)
        return names;
    for (sqlite3_stmt *row = store_query(store, sql, "iti", INT64_MAX, suite_key, since);
         row != NULL; row = store_next(store, row))
        g_hash_table_insert(names, g_strdup(store_text(row, 0)),
                            NEW(int64_t, sqlite3_column_int64(row, 1)));
    return names;
}

/* By half and by a quarter of a second: less is what the start of a host can add. */
static void read_slower(Trends *trends, Store *store, int64_t since)
{
    static const char sql[] = "SELECT key, iif(classes.name IN ('', suites.key), '', classes.name "
                              "|| '.') || methods.name, usual_usec, last_usec FROM methods "
                              "JOIN classes ON classes.id = class JOIN suites ON suites.id = suite "
                              "WHERE methods.seen_at >= ? AND 2 * last_usec >= 3 * usual_usec AND "
                              "last_usec - usual_usec >= 250000 "
                              "ORDER BY last_usec - usual_usec DESC";
    for (sqlite3_stmt *row = store_query(store, sql, "i", since); row != NULL;
         row = store_next(store, row)) {
        SlowerTrend test = {text_of(trends, row, 0), text_of(trends, row, 1),
                            sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
        g_array_append_val(trends->slower, test);
    }
}

Trends trends_read(Store *store, int runs)
{
    Trends trends = {g_array_new(false, false, sizeof(RunTrend)),
                     g_array_new(false, false, sizeof(FlakyTrend)),
                     g_array_new(false, false, sizeof(SlowerTrend)), g_string_chunk_new(4096)};
    read_runs(&trends, store, runs);
    read_flaky(&trends, store, runs);
    if (trends.runs->len > 0)
        read_slower(&trends, store, g_array_index(trends.runs, RunTrend, 0).started_at);
    return trends;
}

void trends_clear(Trends *trends)
{
    g_clear_pointer(&trends->runs, g_array_unref);
    g_clear_pointer(&trends->flaky, g_array_unref);
    g_clear_pointer(&trends->slower, g_array_unref);
    g_clear_pointer(&trends->texts, g_string_chunk_free);
}

static int ascending(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

static WallClock wall_clock_of(const RunTrend *runs, size_t count, bool is_comparable)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(int64_t));
    for (const RunTrend *run = runs; run < runs + count; run++)
        if (run->is_whole && run->is_comparable == is_comparable && run->rounds == 1)
            g_array_append_val(times, run->wall_usec);
    if (times->len == 0)
        return (WallClock){0};
    g_array_sort(times, ascending);
    const int64_t *sorted = (const int64_t *)times->data;
    return (WallClock){times->len, (sorted[(times->len - 1) / 2] + sorted[times->len / 2]) / 2};
}

Period trends_period(const RunTrend *runs, size_t count)
{
    Period period = {(int64_t)count, .quiet = wall_clock_of(runs, count, true),
                     .loaded = wall_clock_of(runs, count, false)};
    for (const RunTrend *run = runs; run < runs + count; run++) {
        period.judged += run->is_judged;
        period.flaky += run->is_judged && run->is_flaky;
    }
    return period;
}
