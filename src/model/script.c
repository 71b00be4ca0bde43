#include "model/script.h"

PastTest *past_test_new(const TestFinished *result)
{
    PastTest test = {g_strdup(result->suite), g_strdup(result->class_name),
                     g_strdup(result->method), g_strdup(result->name)};
    return g_memdup2(&test, sizeof test);
}

void past_test_free(PastTest *test)
{
    g_free(test->suite);
    g_free(test->class_name);
    g_free(test->method);
    g_free(test->name);
    g_free(test);
}

static void request_free(void *data)
{
    ScriptRequest *request = data;
    g_free(request->suite);
    g_ptr_array_unref(request->tests);
    g_free(request);
}

Script *script_new(int lane)
{
    Script *script = g_new(Script, 1);
    *script = (Script){lane, .requests = g_ptr_array_new_with_free_func(request_free),
                       .lanes = g_ptr_array_new()};
    return script;
}

void script_free(Script *script)
{
    g_ptr_array_unref(script->requests);
    g_ptr_array_unref(script->lanes);
    g_free(script);
}

static void add_result(Script *script, const TestFinished *result)
{
    /* Older logs have only the batches. */
    int64_t number = result->request > 0 ? result->request : script->batches;
    GPtrArray *requests = script->requests;
    ScriptRequest *last = requests->len > 0 ? requests->pdata[requests->len - 1] : NULL;
    if (last == NULL || last->number != number) {
        ScriptRequest added = {g_strdup(result->suite), result->host, number, script->threads,
                               g_ptr_array_new_with_free_func((GDestroyNotify)past_test_free)};
        g_ptr_array_add(requests, last = g_memdup2(&added, sizeof added));
    }
    g_ptr_array_add(last->tests, past_test_new(result));
    script->has_failure |= result_has_failed(result);
}

void script_on_event(const Event *event, void *data)
{
    Script *script = data;
    const TestFinished *result = &event->test_finished;
    if (event->kind == EVENT_BATCH_STARTED &&
        !g_ptr_array_find(script->lanes, GINT_TO_POINTER(event->lane), NULL))
        g_ptr_array_add(script->lanes, GINT_TO_POINTER(event->lane));
    script->is_closed |= event->kind == EVENT_ROUND_STARTED && script->has_failure;
    if (script->is_closed)
        return;
    if (event->kind == EVENT_ROUND_STARTED) {
        g_ptr_array_set_size(script->requests, 0);

    } else if (event->lane == script->lane && event->kind == EVENT_BATCH_STARTED) {
        script->batches++;
        script->threads = event->batch_started.threads;
    } else if (event->lane == script->lane && event_is_live_result(event) &&
               result->outcome != OUTCOME_NOT_RUN && result->failure != FAILURE_ERROR) {
        add_result(script, result);
    }
}
