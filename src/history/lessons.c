#include "history/lessons.h"

#define KEPT_RUNS INT64_C(1000)
#define KEPT_FAILURES INT64_C(100000)
#define KEPT_UNSEEN_USEC (90 * G_TIME_SPAN_DAY)

/* Halfway from the stored value to the new one; whichever is there when the other is NULL. */
#define SMOOTH(column)                                                                             \
    column " = coalesce((" column " + excluded." column ") / 2, excluded." column ", " column ")"

typedef struct {
    int64_t usec;
    int64_t count;
    bool spoiled; /* cut short, so its time says nothing */
} Sum;

typedef struct {
    Sum time;
    GHashTable *methods; /* name -> Sum */
} ClassLesson;

typedef struct {
    const char *key;
    Sum host_start;
    Sum request;
    GHashTable *classes; /* name -> ClassLesson */
    GHashTable *servers; /* name -> bool: whether lanes shared it */
} SuiteLesson;

typedef struct {
    const char *suite_key;
    const char *name;
    const char *class_name;
    const char *method;
    Outcome outcome;
    FailureKind kind;
} Failure;

struct Lessons {
    GStringChunk *texts; /* owns every string */
    const char *id;
    int64_t started_at;
    int64_t wall_usec;
    Verdict verdict;
    int64_t outside_cpu_percent;
    bool crowded;
    TestsSelected selection;
    Tally tally;
    GHashTable *suites; /* label -> SuiteLesson */
    GHashTable *spans;  /* key -> Sum */
    GArray *failures;
};

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value);
}

static void class_lesson_free(void *data)
{
    ClassLesson *lesson = data;
    g_hash_table_unref(lesson->methods);
    g_free(lesson);
}

static void suite_lesson_free(void *data)
{
    SuiteLesson *lesson = data;
    g_hash_table_unref(lesson->classes);
    g_hash_table_unref(lesson->servers);
    g_free(lesson);
}

Lessons *lessons_new(void)
{
    Lessons *lessons = g_new0(Lessons, 1);
    lessons->texts = g_string_chunk_new(16384);
    lessons->id = "";
    lessons->verdict = VERDICT_INCOMPLETE;
    lessons->suites = table_new(suite_lesson_free);
    lessons->spans = table_new(g_free);
    lessons->failures = g_array_new(false, false, sizeof(Failure));
    return lessons;
}

void lessons_free(Lessons *lessons)
{
    g_hash_table_unref(lessons->suites);
    g_hash_table_unref(lessons->spans);
    g_array_unref(lessons->failures);
    g_string_chunk_free(lessons->texts);
    g_free(lessons);
}

static char *keep(Lessons *lessons, const char *text)
{
    return g_string_chunk_insert(lessons->texts, text == NULL ? "" : text);
}

/* The value under `name`, which starts as `size` zero bytes. */
static void *ensure(Lessons *lessons, GHashTable *table, const char *name, size_t size)
{
    void *value = g_hash_table_lookup(table, name);
    if (value == NULL) {
        value = g_malloc0(size);
        g_hash_table_insert(table, keep(lessons, name), value);
    }
    return value;
}

static SuiteLesson *suite_for(Lessons *lessons, const char *label)
{
    SuiteLesson *suite = ensure(lessons, lessons->suites, label, sizeof *suite);
    if (suite->classes == NULL) {
        suite->key = keep(lessons, label);
        suite->classes = table_new(class_lesson_free);
        suite->servers = table_new(g_free);
    }
    return suite;
}

static ClassLesson *class_for(Lessons *lessons, SuiteLesson *suite, const char *name)
{
    ClassLesson *lesson = ensure(lessons, suite->classes, name, sizeof *lesson);
    if (lesson->methods == NULL)
        lesson->methods = table_new(g_free);
    return lesson;
}

static void sum_add(Sum *sum, int64_t usec, int64_t count)
{
    sum->usec += MAX(usec, 0);
    sum->count += count;
}

static void add_result(Lessons *lessons, const TestFinished *result)
{
    tally_add(&lessons->tally, result);
    SuiteLesson *suite = suite_for(lessons, result->suite);
    bool failed = result->outcome == OUTCOME_FAILED;
    bool not_run = result->outcome == OUTCOME_NOT_RUN;
    if (result_is_red(result)) {
        Failure failure = {suite->key,
                           keep(lessons, result->name),
                           keep(lessons, result->class_name),
                           keep(lessons, result->method),
                           result->outcome,
                           result->failure};
        g_array_append_val(lessons->failures, failure);
    }
    if (failed && result->failure == FAILURE_ERROR)
        return;

    ClassLesson *lesson = class_for(lessons, suite, result->class_name);
    Sum *method = ensure(lessons, lesson->methods, result->method, sizeof *method);
    bool cut_short = failed && result->failure != FAILURE_TEST;
    lesson->time.spoiled |= cut_short;
    method->spoiled |= cut_short || not_run;
    if (result->outcome == OUTCOME_PASSED)
        sum_add(method, result->duration_usec, 1);
}

static void add_batch(Lessons *lessons, const BatchFinished *batch)
{
    SuiteLesson *suite = suite_for(lessons, batch->suite);
    sum_add(&suite->host_start, batch->host_start_usec, batch->host_start_usec > 0);
    sum_add(&suite->request, batch->request_usec, batch->request_usec > 0);
    for (size_t i = 0; i < batch->class_count; i++) {
        const ClassTime *time = &batch->classes[i];
        sum_add(&class_for(lessons, suite, time->class_name)->time, time->usec, time->tests);
    }
}

static void add_span(Lessons *lessons, const Span *span)
{
    g_autofree char *key = span_key(span);
    if (!span->unfinished)
        sum_add(ensure(lessons, lessons->spans, key, sizeof(Sum)), span->duration_usec, 1);
}

static void add_server(Lessons *lessons, const ServerUsed *used)
{
    GHashTable *servers = suite_for(lessons, used->suite)->servers;
    *(bool *)ensure(lessons, servers, used->server, sizeof(bool)) |= used->shared;
}

void lessons_add(Lessons *lessons, const Event *event)
{
    lessons->wall_usec = event->usec;
    switch (event->kind) {
    case EVENT_RUN_STARTED:
        lessons->id = keep(lessons, event->run_started.id);
        lessons->started_at = event->run_started.started_at;
        break;
    case EVENT_SUITE_FOUND:
        suite_for(lessons, event->suite_found.label)->key =
            keep(lessons, event->suite_found.history_key);
        break;
    case EVENT_TESTS_SELECTED:
        lessons->selection = event->tests_selected;
        break;
    case EVENT_TEST_FINISHED:
        add_result(lessons, &event->test_finished);
        break;
    case EVENT_BATCH_FINISHED:
        add_batch(lessons, &event->batch_finished);
        break;
    case EVENT_SPAN:
        add_span(lessons, &event->span);
        break;
    case EVENT_SERVER_USED:
        add_server(lessons, &event->server_used);
        break;
    case EVENT_RUN_FINISHED:
        lessons->verdict = event->run_finished.verdict;
        lessons->outside_cpu_percent = event->run_finished.outside_cpu_percent;
        lessons->crowded = event->run_finished.crowded;
        break;
    default:
        break;
    }
}

static bool sum_is_known(const Sum *sum)
{
    return sum->count > 0 && !sum->spoiled;
}

static int64_t sum_mean(const Sum *sum)
{
    return sum_is_known(sum) ? sum->usec / sum->count : -1;
}

static void write_class(const Lessons *lessons, Store *store, int64_t suite_id, const char *name,
                        const ClassLesson *lesson)
{
    static const char put_class[] =
        "INSERT INTO classes (suite, name, usec_per_test, seen_at) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET seen_at = max(seen_at, excluded.seen_at), " //
        SMOOTH("usec_per_test") " RETURNING id";
    static const char put_method[] =
        "INSERT INTO methods (class, name, usec, seen_at) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET seen_at = excluded.seen_at, " SMOOTH("usec");
    int64_t id = store_integer(store, store_query(store, put_class, "itni", suite_id, name,
                                                  sum_mean(&lesson->time), lessons->started_at));
    GHashTableIter methods;
    g_hash_table_iter_init(&methods, lesson->methods);
    for (void *method, *value; g_hash_table_iter_next(&methods, &method, &value);) {
        const Sum *sum = value;
        if (sum_is_known(sum))
            store_query(store, put_method, "itii", id, method, sum->usec, lessons->started_at);
    }
}

/* While markers hold, one lane may be a server's only user. So it is forgotten only when a whole,
 * green run has not used it at all. */
static void write_servers(const Lessons *lessons, Store *store, const SuiteLesson *suite)
{
    GHashTableIter servers;
    g_hash_table_iter_init(&servers, suite->servers);
    for (void *name, *shared; g_hash_table_iter_next(&servers, &name, &shared);)
        store_query(store,
                    *(bool *)shared
                        ? "REPLACE INTO servers VALUES (?1, ?2, ?3)"
                        : "UPDATE servers SET seen_at = ?3 WHERE suite_key = ?1 AND name = ?2",
                    "tti", suite->key, name, lessons->started_at);
    if (lessons->verdict == VERDICT_PASSED &&
        lessons->selection.selected >= lessons->selection.discovered)
        store_query(store, "DELETE FROM servers WHERE suite_key = ? AND seen_at < ?", "ti",
                    suite->key, lessons->started_at);
}

static void write_spans(const Lessons *lessons, Store *store)
{
    GHashTableIter spans;
    g_hash_table_iter_init(&spans, lessons->spans);
    for (void *key, *sum; g_hash_table_iter_next(&spans, &key, &sum);)
        store_query(store, "REPLACE INTO spans VALUES (?, ?, ?)", "tii", key, sum_mean(sum),
                    lessons->started_at);
}

static void write_suite(const Lessons *lessons, Store *store, const SuiteLesson *suite)
{
    static const char put_suite[] =
        "INSERT INTO suites (key, host_start_usec, request_usec, seen_at) VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET seen_at = max(seen_at, excluded.seen_at), " //
        SMOOTH("host_start_usec") ", " SMOOTH("request_usec") " RETURNING id";
    int64_t id = store_integer(store, store_query(store, put_suite, "tnni", suite->key,
                                                  sum_mean(&suite->host_start),
                                                  sum_mean(&suite->request), lessons->started_at));
    GHashTableIter classes;
    g_hash_table_iter_init(&classes, suite->classes);
    for (void *name, *lesson; g_hash_table_iter_next(&classes, &name, &lesson);)
        write_class(lessons, store, id, name, lesson);
    write_servers(lessons, store, suite);
}

static int64_t write_run(const Lessons *lessons, Store *store)
{
    static const char put_run[] =
        "INSERT INTO runs (id, started_at, verdict, selected, passed, failed, skipped, not_run, "
        "wall_usec, test_usec, lanes, outside_cpu_percent, comparable) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number";
    const Tally *tally = &lessons->tally;
    return store_integer(
        store, store_query(store, put_run, "titiiiiiiiiii", lessons->id, lessons->started_at,
                           verdict_names[lessons->verdict], lessons->selection.selected,
                           tally->passed, tally->failed, tally->skipped, tally->not_run,
                           lessons->wall_usec, tally->test_usec, lessons->selection.lanes,
                           lessons->outside_cpu_percent, (int64_t)!lessons->crowded));
}

static void write_failures(const Lessons *lessons, Store *store, int64_t run)
{
    for (size_t i = 0; i < lessons->failures->len; i++) {
        const Failure *failure = &g_array_index(lessons->failures, Failure, i);
        store_query(store,
                    "INSERT INTO failures (run, suite_key, name, class_name, method, outcome, "
                    "failure) VALUES (?, ?, ?, ?, ?, ?, ?)",
                    "itttttt", run, failure->suite_key, failure->name, failure->class_name,
                    failure->method, outcome_names[failure->outcome], failure_names[failure->kind]);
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
    store_query(store, "DELETE FROM spans WHERE seen_at < ?", "i", limit);
    store_query(store, "DELETE FROM servers WHERE seen_at < ?", "i", limit);
}

static void prune_runs(Store *store, int64_t run)
{
    store_query(store, "DELETE FROM runs WHERE number <= ?", "i", run - KEPT_RUNS);
    store_query(store, "DELETE FROM failures WHERE run <= ?", "i", run - KEPT_RUNS);
    store_query(store,
                "DELETE FROM failures WHERE rowid <= (SELECT max(rowid) FROM failures) - ? "
                "AND +run < " SQL_LAST_TESTING_RUN,
                "i", KEPT_FAILURES);
}

void lessons_write(const Lessons *lessons, Store *store)
{
    bool teaches = lessons->verdict != VERDICT_VOID;
    /* One cancelled run can leave a whole suite not run, which matters only until the next. */
    if (teaches && lessons->selection.selected > 0)
        store_query(
            store, "DELETE FROM failures WHERE outcome = 'not_run' AND run = " SQL_LAST_TESTING_RUN,
            "");
    int64_t run = write_run(lessons, store);
    if (teaches) {
        write_failures(lessons, store, run);
        write_spans(lessons, store);
        GHashTableIter suites;
        g_hash_table_iter_init(&suites, lessons->suites);
        for (void *suite; g_hash_table_iter_next(&suites, NULL, &suite);)
            write_suite(lessons, store, suite);
    }
    prune_runs(store, run);
    prune_unseen(store, lessons->started_at);
}
