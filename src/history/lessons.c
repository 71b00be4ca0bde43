#include "history/lessons.h"

#include "base/hash.h"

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
    g_hash_table_unref(lesson->passed);
    g_hash_table_unref(lesson->failed);
    g_free(lesson);
}

Lessons *lessons_new(void)
{
    Lessons *lessons = g_new0(Lessons, 1);
    lessons->texts = g_string_chunk_new(16384);
    lessons->id = "";
    lessons->rounds = 1;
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
        suite->binaries = "";
        suite->passed = g_hash_table_new(NULL, NULL);
        suite->failed = g_hash_table_new(NULL, NULL);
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
    bool failed = result_has_failed(result);
    bool not_run = result->outcome == OUTCOME_NOT_RUN;
    suite->has_gap |= not_run;
    if (failed || result->outcome == OUTCOME_PASSED)
        g_hash_table_add(failed ? suite->failed : suite->passed,
                         GSIZE_TO_POINTER(hash_text(result->name, 0)));
    if (failed || not_run) {
        Failure failure = {suite->key,
                           keep(lessons, result->name),
                           keep(lessons, result->class_name),
                           keep(lessons, result->method),
                           result->outcome,
                           result->failure,
                           result->flaky};
        g_array_append_val(lessons->failures, failure);
    }
    if (failed && result->failure == FAILURE_ERROR)
        return;

    ClassLesson *lesson = class_for(lessons, suite, result->class_name);
    if (!g_hash_table_contains(lesson->methods, result->method))
        suite->covered += hash_text(result->method, hash_text(result->class_name, 0));
    Sum *method = ensure(lessons, lesson->methods, result->method, sizeof *method);
    bool cut_short = failed && result->failure != FAILURE_TEST;
    lesson->time.spoiled |= cut_short;
    method->spoiled |= cut_short || not_run;
    if (result->outcome == OUTCOME_PASSED && !failed)
        sum_add(method, result->duration_usec, 1);
}

static void add_batch(Lessons *lessons, const BatchFinished *batch)
{
    SuiteLesson *suite = suite_for(lessons, batch->suite);
    sum_add(&suite->host_start, batch->host_start_usec, batch->host_start_usec > 0);
    sum_add(&suite->request, batch->request_usec, batch->request_usec > 0);
    for (size_t i = 0; i < batch->class_count; i++) {
        const ClassTime *time = &batch->classes[i];
        ClassLesson *lesson = class_for(lessons, suite, time->class_name);
        sum_add(&lesson->time, time->usec, time->tests);
        if (time->peak_bytes > 0)
            sum_add(&lesson->cpu, time->cpu_usec, time->usec);
        lesson->peak_bytes = MAX(lesson->peak_bytes, time->peak_bytes);
        lesson->grown_bytes = MAX(lesson->grown_bytes, time->grown_bytes);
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
    /* Rechecks are experiments, so their time does not count. */
    lessons->has_rechecks |=
        event->kind == EVENT_NOTICE && g_strcmp0(event->notice.code, "recheck") == 0;
    lessons->wall_usec =
        lessons->has_rechecks ? lessons->tested_usec : MAX(lessons->wall_usec, event->usec);
    switch (event->kind) {
    case EVENT_RUN_STARTED:
        lessons->id = keep(lessons, event->run_started.id);
        lessons->started_at = event->run_started.started_at;
        break;
    case EVENT_SUITE_FOUND:
        suite_for(lessons, event->suite_found.label)->key =
            keep(lessons, event->suite_found.history_key);
        suite_for(lessons, event->suite_found.label)->binaries =
            keep(lessons, event->suite_found.binaries);
        break;
    case EVENT_ROUND_STARTED:
        lessons->rounds = MAX(event->round_started.round, 1);
        break;
    case EVENT_TESTS_SELECTED:
        lessons->selection = event->tests_selected;
        break;
    case EVENT_TEST_FINISHED:
        add_result(lessons, &event->test_finished);
        break;
    case EVENT_BATCH_FINISHED:
        add_batch(lessons, &event->batch_finished);
        lessons->tested_usec = lessons->wall_usec;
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

bool lessons_has_pass(const SuiteLesson *suite, const char *name)
{
    void *key = GSIZE_TO_POINTER(hash_text(name, 0));
    return g_hash_table_contains(suite->passed, key) && !g_hash_table_contains(suite->failed, key);
}

char *lessons_shape(GHashTable *methods)
{
    uint64_t sum = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, methods);
    for (void *method; g_hash_table_iter_next(&iterator, &method, NULL);)
        sum += hash_text(method, 0);
    return hash_spelled(sum);
}
