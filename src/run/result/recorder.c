#include "run/result/recorder.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "project/workspace.h"
#include "report/summary.h"

#include <unistd.h>

static void store(Recorder *recorder, const Event *event, bool is_adopted)
{
    if (recorder->results != NULL)
        report_folder_on_event(event, recorder->results);
    if (recorder->journal != NULL)
        journal_on_event(event, recorder->journal);
    if (recorder->history != NULL && !is_adopted)
        history_on_event(event, recorder->history);
    if (recorder->bottleneck != NULL && !is_adopted)
        bottleneck_on_event(event, recorder->bottleneck);
}

/* A stale run of `lanes watch` says only what has gone wrong as it ended. */
static void show(const Recorder *recorder, const Event *event)
{
    if (!interrupt_is_quiet() ||
        (event->kind == EVENT_NOTICE && event->notice.level == NOTICE_WARNING))
        console_on_event(event, recorder->console);
}

static void take(Sink *sink, const Delivery *delivery)
{
    Recorder *recorder = (Recorder *)sink;
    const Event *event = delivery->event;
    bool is_result = event->kind == EVENT_TEST_FINISHED;
    bool is_adopted = is_result && event->test_finished.adopted; /* another worker's */
    if (delivery->to & TO_STORED)
        store(recorder, event, is_adopted);
    if (!(delivery->to & TO_LIVE))
        return;
    show(recorder, event);
    if (is_result && !is_adopted) {
        tally_add(&recorder->tally, &event->test_finished);
        recorder->progress_at = run_now(recorder->info);
        recorder_check_failures(recorder, recorder->tally.failed);
    } else if (event->kind == EVENT_SPAN &&
               (event->span.kind == SPAN_SERVICE || event->span.kind == SPAN_PREPARE)) {
        recorder->progress_at = event->usec;
    }
}

void recorder_init(Recorder *recorder, const RunInfo *info, StopState *stop)
{
    int fd = info->purpose == PURPOSE_RUN && !info->request->outputs.is_json ? STDOUT_FILENO
                                                                             : STDERR_FILENO;
    *recorder =
        (Recorder){{take}, &recorder->sink, info, stop, console_new(fd, &info->request->outputs)};
}

void recorder_clear(Recorder *recorder)
{
    g_clear_pointer(&recorder->results, report_folder_free);
    g_clear_pointer(&recorder->journal, journal_free);
    g_clear_pointer(&recorder->history, history_free);
    g_clear_pointer(&recorder->bottleneck, bottleneck_free);
    /* Last, so that a slow reader of the console does not hold up `lanes wait`. */
    console_free(recorder->console);
}

static RunStarted describe_start(const RunInfo *info, const char *here)
{
    const RunRequest *request = info->request;
    return (RunStarted){info->id,
                        g_get_real_time() - run_now(info),
                        g_get_host_name(),
                        "",
                        request->shard.index,
                        request->shard.count,
                        request->queue_key,
                        request->ci.run,
                        request->ci.job,
                        request->ci.attempt,
                        .replays = request->replay != NULL,
                        .options = request->rerun_options,
                        .folder = here};
}

bool recorder_open_results(Recorder *recorder, GError **error)
{
    const RunInfo *info = recorder->info;
    const char *folder =
        info->temp_folder != NULL ? info->temp_folder : info->settings->results_folder;
    g_autofree char *here = g_get_current_dir();
    RunStarted started = describe_start(info, here);
    recorder->results =
        report_folder_open(folder != NULL ? folder : DEFAULT_RESULTS_FOLDER, &started, error);
    return recorder->results != NULL;
}

static void open_history(Recorder *recorder, GError **error)
{
    recorder->history = history_open(recorder->info->state_folder, error);
    if (recorder->history != NULL)
        history_borrow_times(recorder->history,
                             workspace_other_state_folders(recorder->info->root));
}

void recorder_start(Recorder *recorder, const GError *no_state)
{
    const RunInfo *info = recorder->info;
    g_autoptr(GError) no_history = no_state != NULL ? g_error_copy(no_state) : NULL;
    g_autoptr(GError) no_journal = NULL;
    if (no_state == NULL)
        recorder->journal = journal_open(info->state_folder, info->id, &no_journal);
    /* A replay is an experiment, and a debugger holds the tests. Neither says anything about the
     * suite's times or flakes. */
    if (no_state == NULL && info->request->replay == NULL && !info->settings->debug)
        open_history(recorder, &no_history);
    recorder->bottleneck = bottleneck_new();
    console_keep_in(recorder->console, recorder->results);

    g_autofree char *here = g_get_current_dir();
    RunStarted started = describe_start(info, here);
    started.results_folder = report_folder_path(recorder->results);
    recorder_emit(recorder, &(Event){EVENT_RUN_STARTED, .run_started = started});
    g_autofree char *shown = path_for_display(started.results_folder);
    if (report_folder_moved(recorder->results))
        recorder_inform(recorder, "results-moved",
                        "another run is using the results folder, so this one writes to %s", shown);
    if (no_history != NULL)
        recorder_warn(recorder, "history", "%s\nThe tests run without a history%s.",
                      no_history->message,
                      no_state != NULL ? ", and unknown to `lanes wait` and --failed" : "");
    if (no_journal != NULL)
        recorder_warn(recorder, "journal",
                      "%s\n`lanes status`, `lanes wait` and --failed will not know of this run.",
                      no_journal->message);
    recorder_flush(recorder);
}

void recorder_read_history(Recorder *recorder)
{
    if (recorder->info->state_folder != NULL)
        open_history(recorder, NULL);
}

static void commit_history(Recorder *recorder, const Event *finished)
{
    g_autoptr(History) history = g_steal_pointer(&recorder->history);
    g_autoptr(GError) error = NULL;
    if (history == NULL)
        return;
    history_on_event(finished, history);
    if (!history_commit(history, &error))
        recorder_warn(recorder, "history", "%s", error->message);
}

void recorder_finish(Recorder *recorder, RunFinished *finished, GError **error)
{
    Event event = {EVENT_RUN_FINISHED, run_now(recorder->info), .run_finished = *finished};
    commit_history(recorder, &event);
    recorder_flush(recorder);
    event.usec = run_now(recorder->info);
    report_folder_on_event(&event, recorder->results);
    if (!report_folder_finish(recorder->results, error) && finished->verdict != VERDICT_CANCELLED)
        event.run_finished = *finished =
            (RunFinished){VERDICT_ERROR, EXIT_SETUP, (*error)->message};
    if (recorder->journal != NULL) {
        journal_on_event(&event, recorder->journal);
        journal_flush(recorder->journal, NULL);
    }
    show(recorder, &event);
    GString *summary = recorder->info->request->summary;
    if (summary != NULL && *error == NULL)
        summary_append(summary, report_folder_totals(recorder->results));
    else if (summary != NULL)
        summary_append_error(summary, *error);
}

void recorder_push_sink(Recorder *recorder, Sink *sink)
{
    sink->next = recorder->first;
    recorder->first = sink;
}

void recorder_pop_sink(Recorder *recorder)
{
    recorder->first = recorder->first->next;
}

void recorder_emit_result(Recorder *recorder, Event *event, const Test *test, const Unit *unit)
{
    event->usec = run_now(recorder->info);
    recorder->first->take(recorder->first, &(Delivery){event, TO_BOTH, test, unit});
}

void recorder_emit(Recorder *recorder, Event *event)
{
    recorder_emit_result(recorder, event, NULL, NULL);
}

void recorder_notice(Recorder *recorder, NoticeLevel level, const char *code, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    recorder_emit(recorder, &(Event){EVENT_NOTICE, .notice = {level, code, text}});
    /* A wait for the lock or the build may follow. */
    recorder_flush(recorder);
}

void recorder_recount(Recorder *recorder)
{
    recorder->tally = report_folder_totals(recorder->results)->tally;
    console_restate(recorder->console, report_folder_totals(recorder->results));
}

void recorder_check_failures(Recorder *recorder, int64_t failed)
{
    const Settings *settings = recorder->info->settings;
    int limit = settings->fail_fast ? 1 : settings->max_fail;
    if (limit > 0 && failed >= limit)
        stop_raise(recorder->stop, STOP_FAILURES, "stopped after %d failure%s (%s)", limit,
                   text_plural(limit), settings->fail_fast ? "--fail-fast" : "--max-fail");
}

void recorder_flush(Recorder *recorder)
{
    if (recorder->results != NULL)
        report_folder_flush(recorder->results);
    g_autoptr(GError) error = NULL;
    if (recorder->journal == NULL || journal_flush(recorder->journal, &error))
        return;
    g_clear_pointer(&recorder->journal, journal_free);
    recorder_warn(recorder, "journal",
                  "%s\nTo `lanes status`, `lanes wait` and --failed, this run will look killed.",
                  error->message);
}

bool recorder_must_stop(Recorder *recorder)
{
    StopState *stop = recorder->stop;
    int64_t deadline = recorder->info->settings->run_timeout_usec;
    if (interrupt_name() != NULL) {
        stop_raise(stop, STOP_CANCELLED, "stopped by %s", interrupt_name());
    } else if (recorder->results != NULL && report_folder_error(recorder->results) != NULL) {
        stop_fail(stop, report_folder_error(recorder->results));
    } else if (stop->cause == STOP_NONE && deadline > 0 && run_now(recorder->info) >= deadline) {
        g_autofree char *limit = text_duration(deadline);
        stop_raise(stop, STOP_DEADLINE, "the run reached its limit of %s (--run-timeout)", limit);
    }
    return stop->cause != STOP_NONE;
}
