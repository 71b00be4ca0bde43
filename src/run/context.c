#include "run/context.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "run/appeals.h"
#include "run/crew.h"
#include "run/lab.h"

int64_t run_now(const Run *run)
{
    return g_get_monotonic_time() - run->started;
}

void run_count_failures(Run *run, int64_t failed)
{
    int limit = run->settings->fail_fast ? 1 : run->settings->max_fail;
    if (limit > 0 && failed >= limit)
        run_stop(run, STOP_FAILURES, "stopped after %d failure%s (%s)", limit, text_plural(limit),
                 run->settings->fail_fast ? "--fail-fast" : "--max-fail");
}

void run_record(Run *run, const Event *event)
{
    if (run->results != NULL)
        report_folder_on_event(event, run->results);
    if (run->journal != NULL)
        journal_on_event(event, run->journal);
    if (event->kind == EVENT_TEST_FINISHED && event->test_finished.adopted)
        return;
    if (run->history != NULL)
        history_on_event(event, run->history);
    if (run->advice != NULL)
        advice_on_event(event, run->advice);
}

void run_show(Run *run, const Event *event)
{
    console_on_event(event, run->console);
    if (event->kind != EVENT_TEST_FINISHED)
        return;
    tally_add(&run->tally, &event->test_finished);
    run->last_progress = run_now(run);
    run_count_failures(run, run->tally.failed);
}

void run_emit(Run *run, Event *event)
{
    event->usec = run_now(run);
    if (run->lab != NULL) {
        lab_on_event(run->lab, event);
        return;
    }
    if (run->appeals != NULL && event->kind == EVENT_TEST_FINISHED &&
        appeals_take(run->appeals, event))
        return;
    if (run->crew != NULL && event->kind == EVENT_TEST_FINISHED) {
        crew_take_result(run->crew, event);
        return;
    }
    run_record(run, event);
    run_show(run, event);
}

void run_restate(Run *run)
{
    run->tally = report_folder_totals(run->results)->tally;
    console_restate(run->console, report_folder_totals(run->results));
}

void run_flush(Run *run)
{
    if (run->results != NULL)
        report_folder_flush(run->results);
    g_autoptr(GError) error = NULL;
    if (run->journal == NULL || journal_flush(run->journal, &error))
        return;
    g_clear_pointer(&run->journal, journal_free);
    run_notice(run, NOTICE_WARNING, "journal",
               "%s\nTo `lanes status`, `lanes wait` and --failed, this run will look killed.",
               error->message);
}

void run_notice(Run *run, NoticeLevel level, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run_emit(run, &(Event){EVENT_NOTICE, .notice = {level, code, text}});
    /* A wait for the lock or the build may follow. */
    run_flush(run);
}

void run_stop(Run *run, Stop stop, const char *format, ...)
{
    if (stop <= run->stop)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_free(run->stop_reason);
    run->stop_reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run->stop = stop;
    run->changed = true;
}

void run_fail(Run *run, const GError *error)
{
    if (run->stop < STOP_ERROR)
        run->error_code = error_exit_code(error);
    run_stop(run, STOP_ERROR, "%s", error->message);
}

bool run_must_stop(Run *run)
{
    int64_t deadline = run->settings->run_timeout_usec;
    if (interrupt_name() != NULL) {
        run_stop(run, STOP_CANCELLED, "stopped by %s", interrupt_name());
    } else if (run->results != NULL && report_folder_error(run->results) != NULL) {
        run_fail(run, report_folder_error(run->results));
    } else if (run->stop == STOP_NONE && deadline > 0 && run_now(run) >= deadline) {
        g_autofree char *limit = text_duration(deadline);
        run_stop(run, STOP_DEADLINE, "the run reached its limit of %s (--run-timeout)", limit);
    }
    return run->stop != STOP_NONE;
}

bool run_stop_as_error(const Run *run, GError **error)
{
    return fail(error,
                run->stop == STOP_ERROR       ? run->error_code
                : run->stop == STOP_CANCELLED ? EXIT_CANCELLED
                                              : EXIT_INCOMPLETE,
                "%s", run->stop_reason);
}

void run_end_supply(Run *run, unsigned index, const char *format, ...)
{
    if (run->supplies[index].ended_by != NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    run->supplies[index].ended_by = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

bool run_shares_network(const Run *run)
{
    return !run->isolated || run->settings->network == NETWORK_HOST;
}

bool run_is_cautious(const Run *run)
{
    return run_shares_network(run) && run->settings->jobs == JOBS_AUTO;
}
