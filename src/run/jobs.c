#include "run/jobs.h"

#include "run/publish.h"

void jobs_push(Jobs *jobs, const GPtrArray *tests, Mystery *mystery)
{
    if (tests->len == 0)
        return;
    g_autoptr(GPtrArray) requests = requests_for(jobs->subject->catalog, tests);
    while (requests->len > 0) {
        Job *job = g_new(Job, 1);
        *job = (Job){g_ptr_array_steal_index(requests, requests->len - 1), mystery};
        g_queue_push_head(&jobs->waiting, job);
        if (mystery != NULL)
            mystery->jobs++;
    }
}

void jobs_push_everything(Jobs *jobs, GPtrArray *tests, char *unanswered)
{
    Job *job = g_new(Job, 1);
    *job = (Job){request_for_everything(tests), .unanswered = unanswered};
    g_queue_push_head(&jobs->waiting, job);
}

void jobs_done(Jobs *jobs, Job *job)
{
    Mystery *mystery = job->mystery;
    request_free(job->request);
    g_free(job->unanswered);
    g_free(job);
    if (mystery == NULL || --mystery->jobs > 0)
        return;
    if (!mystery->explained)
        publish_error(jobs->station->run, jobs->subject, jobs->station->number,
                      &(Trouble){"test host", mystery->message, mystery->stack, mystery->output});
    g_free(mystery->message);
    g_free(mystery->death);
    g_free(mystery->stack);
    g_free(mystery->output);
    g_free(mystery);
}

void jobs_give_up(Jobs *jobs, const GPtrArray *tests, const char *reason)
{
    for (size_t i = 0; i < tests->len; i++)
        publish_verdict(jobs->station->run, jobs->subject, jobs->station->number, tests->pdata[i],
                        OUTCOME_NOT_RUN, reason);
}
