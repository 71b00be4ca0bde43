#include "model/event.h"

#include <inttypes.h>

const char *const outcome_names[] = {"passed", "failed", "skipped", "not_run", "unaffected", NULL};
const char *const failure_names[] = {"test", "crash", "timeout", "error", "service", NULL};
const char *const verdict_names[] = {"passed",     "failed", "cancelled", "void",
                                     "incomplete", "error",  NULL};
const char *const event_names[] = {
    "run_started",   "suite_found",      "tests_selected", "batch_started", "test_started",
    "test_finished", "batch_finished",   "span",           "server_used",   "notice",
    "share_planned", "queue_drained",    "source_merged",  "round_started", "failure_held",
    "usage_sampled", "coverage_written", "sharing_found",  "run_finished",  NULL};
const char *const notice_level_names[] = {"info", "warning", "advice", NULL};
const char *const shared_kind_names[] = {"server", "path", "mutex", NULL};
const char *const span_names[] = {"unit", "step", "service", "prepare", NULL};

char *span_key(const Span *span)
{
    return g_strjoin("\n", span_names[span->kind], span->suite, span->owner, span->name, NULL);
}

void tally_add(Tally *tally, const TestFinished *result)
{
    int64_t *counts[] = {&tally->passed, &tally->failed, &tally->skipped, &tally->not_run,
                         &tally->unaffected};
    (*counts[result->outcome])++;
    tally->test_usec += result->duration_usec;
    tally->flaky += result->flaky;
    tally->quarantined += result->quarantined;
}

int64_t tally_total(const Tally *tally)
{
    return tally->passed + tally->failed + tally->skipped + tally->not_run + tally->unaffected;
}

char *shard_suffix(int64_t shard, int64_t shards)
{
    return shards == 0 ? g_strdup("") : g_strdup_printf("-%" PRId64 "of%" PRId64, shard, shards);
}

char *run_id_new(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf("%s-%05x%03x", time, (unsigned)g_date_time_get_microsecond(now),
                           g_random_int() & 0xFFFU);
}
