#include "model/event.h"

const char *const outcome_names[] = {"passed", "failed", "skipped", "not_run", NULL};
const char *const failure_names[] = {"test", "crash", "timeout", "error", "service", NULL};
const char *const verdict_names[] = {"passed",     "failed", "cancelled", "void",
                                     "incomplete", "error",  NULL};
const char *const event_names[] = {"run_started",    "suite_found",  "tests_selected",
                                   "batch_started",  "test_started", "test_finished",
                                   "batch_finished", "span",         "server_used",
                                   "notice",         "run_finished", NULL};
const char *const notice_level_names[] = {"info", "warning", "advice", NULL};
const char *const span_names[] = {"unit", "step", "service", "prepare", NULL};

char *span_key(const Span *span)
{
    return g_strjoin("\n", span_names[span->kind], span->suite, span->owner, span->name, NULL);
}

void tally_add(Tally *tally, const TestFinished *result)
{
    int64_t *counts[] = {&tally->passed, &tally->failed, &tally->skipped, &tally->not_run};
    (*counts[result->outcome])++;
    tally->test_usec += result->duration_usec;
}

int64_t tally_total(const Tally *tally)
{
    return tally->passed + tally->failed + tally->skipped + tally->not_run;
}
