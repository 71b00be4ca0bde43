/* The one way out for a run's events: through its sinks to the console, reports and history. */
#pragma once
#include "history/history.h"
#include "report/console/console.h"
#include "report/folder.h"
#include "report/journal.h"
#include "run/core/sink.h"
#include "run/core/stop.h"
#include "run/info/run_info.h"
#include "run/result/bottleneck.h"

typedef struct {
    Sink sink; /* the last */
    Sink *first;
    const RunInfo *info;
    StopState *stop;
    Console *console;
    ReportFolder *results; /* these four may be NULL */
    Journal *journal;
    History *history;
    Bottleneck *bottleneck;
    Tally tally;
    int64_t progress_at; /* when a test last ended, or a service got ready */
} Recorder;

void recorder_init(Recorder *recorder, const RunInfo *info, StopState *stop);
void recorder_clear(Recorder *recorder);

/* Takes the results folder. For PURPOSE_WHY that is the run's temporary one. */
bool recorder_open_results(Recorder *recorder, GError **error);

/* For PURPOSE_RUN, after that: opens the journal and the history, and emits RUN_STARTED.
 * `no_state` says why the run has no state folder, or is NULL. */
void recorder_start(Recorder *recorder, const GError *no_state);

/* For any other purpose: opens the history for its times. It is never committed. */
void recorder_read_history(Recorder *recorder);

/* Commits the history, completes the reports and prints the summary. If the reports cannot be
 * written, that becomes the verdict, and `error` holds its reason. */
void recorder_finish(Recorder *recorder, RunFinished *finished, GError **error);

/* The sink that was pushed last gets each event first. */
void recorder_push_sink(Recorder *recorder, Sink *sink);
void recorder_pop_sink(Recorder *recorder);

/* Both stamp the event with the time. */
void recorder_emit(Recorder *recorder, Event *event);
void recorder_emit_result(Recorder *recorder, Event *event, const Test *test, const Unit *unit);

void recorder_notice(Recorder *recorder, NoticeLevel level, const char *code, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);
#define recorder_inform(recorder, ...) recorder_notice(recorder, NOTICE_INFO, __VA_ARGS__)
#define recorder_warn(recorder, ...) recorder_notice(recorder, NOTICE_WARNING, __VA_ARGS__)

/* After results were held back: makes the tally and the console's summary those of the reports. */
void recorder_recount(Recorder *recorder);

/* Stops the run when that many failures reach its limit. */
void recorder_check_failures(Recorder *recorder, int64_t failed);

/* Writes the events so far to the logs. */
void recorder_flush(Recorder *recorder);

/* Looks for a signal, the deadline and a report that cannot be written. True once it has to end. */
bool recorder_must_stop(Recorder *recorder);
