#include "diagnose/past_run.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "model/flaky.h"

static void past_result_clear(void *data)
{
    past_test_free(((PastResult *)data)->test);
    g_free(((PastResult *)data)->message);
}

static void past_suite_free(void *data)
{
    PastSuite *suite = data;
    char *texts[] = {suite->name, suite->project, suite->path, suite->history_key, suite->binaries};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(suite);
}

PastRun *past_run_new(void)
{
    return NEW(PastRun, .suites = table_by_text(past_suite_free),
               .results = array_new(sizeof(PastResult), past_result_clear),
               .threads = g_hash_table_new(NULL, NULL));
}

void past_run_free(PastRun *past_run)
{
    g_free(past_run->id);
    g_free(past_run->options);
    g_free(past_run->folder);
    g_hash_table_unref(past_run->suites);
    g_hash_table_unref(past_run->threads);
    g_array_unref(past_run->results);
    g_free(past_run);
}

static void add_result(PastRun *past_run, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    bool has_failed = result_has_failed(result);
    if (has_failed ? result->failure == FAILURE_ERROR : result->outcome != OUTCOME_PASSED)
        return;
    int64_t ended = MAX(event->usec, 0);
    PastResult past = {
        past_test_new(result),
        past_run->round,
        event->lane,
        result->request,
        ended - CLAMP(result->duration_usec, 0, ended),
        ended,
        has_failed && !result_is_service_fault(result)
            ? g_strdup(result->message != NULL ? result->message : "")
            : NULL,
        GPOINTER_TO_INT(g_hash_table_lookup(past_run->threads, GINT_TO_POINTER(event->lane)))};
    g_array_append_val(past_run->results, past);
}

void past_run_on_event(const Event *event, void *data)
{
    PastRun *past_run = data;
    const SuiteFound *suite = &event->suite_found;
    if (event->kind == EVENT_RUN_STARTED && past_run->id == NULL) {
        past_run->id = g_strdup(event->run_started.id);
        past_run->is_replay = event->run_started.replays;
        past_run->options = g_strdup(event->run_started.options);
        past_run->folder = g_strdup(event->run_started.folder);
    } else if (event->kind == EVENT_SUITE_FOUND) {
        g_hash_table_insert(past_run->suites, g_strdup(suite->label),
                            NEW(PastSuite, g_strdup(suite->name), g_strdup(suite->project),
                                g_strdup(suite->path), g_strdup(suite->history_key),
                                g_strdup(suite->binaries)));
    } else if (event->kind == EVENT_BATCH_STARTED) {
        g_hash_table_insert(past_run->threads, GINT_TO_POINTER(event->lane),
                            GINT_TO_POINTER(event->batch_started.threads));
    } else if (event->kind == EVENT_ROUND_STARTED) {
        past_run->round = event->round_started.round;
    } else if (event->kind == EVENT_RUN_FINISHED) {
        past_run->is_void = event->run_finished.verdict == VERDICT_VOID;
    } else if (event_is_live_result(event)) {
        add_result(past_run, event);
    }
}

/* Only a project, an assembly or the name of a suite of commands leaves any out. */
static bool may_stand_for(const char *target, const PastSuite *suite)
{
    bool is_assembly = text_matches("\\.dll$", target);
    if (strchr(target, '*') != NULL || g_strcmp0(target, suite->name) == 0)
        return true;
    if (!is_assembly && !text_matches("\\...proj$", target))
        return g_file_test(target, G_FILE_TEST_EXISTS);
    if (suite->path == NULL)
        return false;
    g_autofree char *path = path_resolve(target), *folder = g_path_get_dirname(path);
    if (!is_assembly)
        return suite->project != NULL ? g_str_equal(path, suite->project)
                                      : path_inside(suite->path, folder) != NULL;
    /* It may be of another configuration. */
    const char *bin = g_strrstr(path, "/bin/");
    g_autofree char *above =
        bin != NULL ? g_strndup(path, bin - path + strlen("/bin")) : g_strdup(folder);
    return g_str_has_suffix(suite->path, strrchr(path, '/')) &&
           path_inside(suite->path, above) != NULL;
}

void past_run_keep_to(PastRun *past_run, const char *const *targets)
{
    TABLE_FOREACH_VALUE(past_run->suites, value) {
        PastSuite *suite = value;
        suite->is_ruled_out = targets[0] != NULL;
        for (const char *const *target = targets; *target != NULL; target++)
            suite->is_ruled_out &= !may_stand_for(*target, suite);
    }
}

Match past_result_match(const PastRun *past_run, const PastResult *past, const char *word)
{
    const PastTest *test = past->test;
    const PastSuite *suite = g_hash_table_lookup(past_run->suites, test->suite);
    if (suite != NULL && suite->is_ruled_out)
        return MATCH_NONE;
    size_t name_at =
        test_lookup_suite_length(word, test->suite, suite != NULL ? suite->name : NULL);
    Match match = name_at == 0 ? MATCH_NONE
                               : test_lookup_match(word + name_at, test->name, test->class_name,
                                                   test->method);
    return match != MATCH_NONE
               ? match
               : test_lookup_match(word, test->name, test->class_name, test->method);
}

const PastResult *past_run_failure(const PastRun *past_run, const char *word)
{
    const PastResult *found = NULL;
    Match best = MATCH_PART;
    if (past_run == NULL || past_run->is_void)
        return NULL;
    for (EACH_AT(const PastResult, past, past_run->results)) {
        Match match = past_result_match(past_run, past, word);
        if (match > best || (match == best && past->message != NULL))
            found = past->message != NULL ? past : NULL;
        best = MAX(best, match);
    }
    return found;
}

GPtrArray *past_run_targets(const PastRun *past_run)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *targets = g_ptr_array_new();
    for (EACH_AT(const PastResult, past, past_run->results)) {
        const PastSuite *suite = g_hash_table_lookup(past_run->suites, past->test->suite);
        char *target = suite == NULL            ? NULL
                       : suite->project != NULL ? suite->project
                       : suite->path != NULL    ? suite->path
                                                : suite->name;
        if (target != NULL && g_hash_table_add(seen, target) &&
            (target[0] != '/' || g_file_test(target, G_FILE_TEST_EXISTS)))
            g_ptr_array_add(targets, target);
    }
    g_ptr_array_add(targets, NULL);
    return targets;
}
