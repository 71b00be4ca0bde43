#include "model/replay.h"
#include "base/collections.h"

PastTest *past_test_new(const TestFinished *result)
{
    return NEW(PastTest, g_strdup(result->suite), g_strdup(result->class_name),
               g_strdup(result->method), g_strdup(result->name));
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
    ReplayRequest *request = data;
    g_free(request->suite);
    g_ptr_array_unref(request->tests);
    g_free(request);
}

Replay *replay_new(int lane)
{
    return NEW(Replay, lane, .requests = g_ptr_array_new_with_free_func(request_free),
               .lanes = g_ptr_array_new());
}

void replay_free(Replay *replay)
{
    g_ptr_array_unref(replay->requests);
    g_ptr_array_unref(replay->lanes);
    g_free(replay);
}

static void add_result(Replay *replay, const TestFinished *result)
{
    /* A result that no request gave counts with the others of its batch. */
    int64_t number = result->request > 0 ? result->request : replay->batches;
    GPtrArray *requests = replay->requests;
    ReplayRequest *last = requests->len > 0 ? requests->pdata[requests->len - 1] : NULL;
    if (last == NULL || last->number != number) {
        ReplayRequest added = {g_strdup(result->suite), result->host, number, replay->threads,
                               g_ptr_array_new_with_free_func((GDestroyNotify)past_test_free)};
        g_ptr_array_add(requests, last = g_memdup2(&added, sizeof added));
    }
    g_ptr_array_add(last->tests, past_test_new(result));
    replay->has_failure |= result_has_failed(result);
}

void replay_on_event(const Event *event, void *data)
{
    Replay *replay = data;
    const TestFinished *result = &event->test_finished;
    if (event->kind == EVENT_BATCH_STARTED &&
        !g_ptr_array_find(replay->lanes, GINT_TO_POINTER(event->lane), NULL))
        g_ptr_array_add(replay->lanes, GINT_TO_POINTER(event->lane));
    replay->is_closed |= event->kind == EVENT_ROUND_STARTED && replay->has_failure;
    if (replay->is_closed)
        return;
    if (event->kind == EVENT_ROUND_STARTED) {
        g_ptr_array_set_size(replay->requests, 0);

    } else if (event->lane == replay->lane && event->kind == EVENT_BATCH_STARTED) {
        replay->batches++;
        replay->threads = event->batch_started.threads;
    } else if (event->lane == replay->lane && event_is_live_result(event) &&
               result_has_run(result) && result->failure != FAILURE_ERROR) {
        add_result(replay, result);
    }
}
