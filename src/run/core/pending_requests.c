#include "run/core/pending_requests.h"

#include "base/collections.h"

void pending_push(PendingRequests *pending, const GPtrArray *tests, UnexplainedLoss *unexplained)
{
    if (tests->len == 0)
        return;
    g_autoptr(GPtrArray) requests = pending->spec->listener->divide(tests, pending->spec->data);
    while (requests->len > 0) {
        PendingRequest next = {g_ptr_array_steal_index(requests, requests->len - 1), unexplained};
        g_queue_push_head(&pending->waiting, g_memdup2(&next, sizeof next));
        if (unexplained != NULL)
            unexplained->requests++;
    }
}

void pending_push_everything(PendingRequests *pending, GPtrArray *tests, char *unanswered)
{
    PendingRequest next = {request_for_everything(tests), .unanswered = unanswered};
    g_queue_push_head(&pending->waiting, g_memdup2(&next, sizeof next));
}

void pending_gather(PendingRequests *pending, const GPtrArray *rows)
{
    const char *class_name = ((Test *)rows->pdata[0])->class_name;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (GList *link = pending->waiting.head, *next; link != NULL; link = next) {
        PendingRequest *earlier = link->data;
        GPtrArray *tests = earlier->request->tests;
        next = link->next;
        if (!earlier->is_gathered ||
            !g_str_equal(((Test *)tests->pdata[0])->class_name, class_name))
            continue;
        g_ptr_array_extend(all, tests, NULL, NULL);
        request_free(earlier->request);
        g_free(earlier);
        g_queue_delete_link(&pending->waiting, link);
    }
    g_ptr_array_extend(all, (GPtrArray *)rows, NULL, NULL);
    g_autoptr(GPtrArray) requests = pending->spec->listener->gather(all, pending->spec->data);
    while (requests->len > 0)
        g_queue_push_tail(
            &pending->waiting,
            NEW(PendingRequest, g_ptr_array_steal_index(requests, 0), .is_gathered = true));
}

PendingRequest *pending_take(PendingRequests *pending)
{
    if (pending->current == NULL)
        pending->current = g_queue_pop_head(&pending->waiting);
    return pending->current;
}

void pending_end(PendingRequests *pending)
{
    g_autofree PendingRequest *ended = g_steal_pointer(&pending->current);
    UnexplainedLoss *unexplained = ended->unexplained;
    request_free(ended->request);
    g_free(ended->unanswered);
    if (unexplained == NULL || --unexplained->requests > 0)
        return;
    if (!unexplained->is_explained)
        spec_report_error(pending->spec, &(SuiteError){"test host", unexplained->message,
                                                       unexplained->stack, unexplained->output});
    g_free(unexplained->message);
    g_free(unexplained->death);
    g_free(unexplained->stack);
    g_free(unexplained->output);
    g_free(unexplained);
}
