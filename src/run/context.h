/* The state of a run, which the dispatcher's parts share, and the way that its events go out. */
#pragma once
#include "history/history.h"
#include "lane/load.h"
#include "lock/lock.h"
#include "project/dotnet.h"
#include "report/console.h"
#include "report/journal.h"
#include "report/results.h"
#include "run/advice.h"
#include "run/run.h"
#include "schedule/rerun.h"
#include "schedule/scheduler.h"

/* Why a run ends early. A later one outranks an earlier one. */
typedef enum {
    STOP_NONE,
    STOP_FAILURES,
    STOP_DEADLINE,
    STOP_ERROR,
    STOP_VOID,
    STOP_CANCELLED,
} Stop;

typedef struct {
    const RunRequest *request;
    const Settings *settings;
    char *id;
    int64_t started; /* on the monotonic clock */
    int cancel_fd;
    int cores;
    char *root;         /* of the work tree */
    char *state_folder; /* NULL when it cannot be written */
    Dotnet *dotnet;     /* NULL when every suite is a command */
    Lock *lock;         /* NULL with --no-lock */
    Rerun *rerun;       /* with --failed */
    LoadSample load;    /* after the build; all zero until then */

    /* Consumers of the events. All but the console may be NULL. */
    Console *console;
    Results *results;
    Journal *journal;
    History *history;
    Advice *advice;

    GPtrArray *suites;
    GPtrArray *subjects;
    GArray *mounts;
    char *throwaway; /* stands in for the results folder when there is none */
    bool isolated;
    int width; /* the most lanes that may work at once */
    Split split;
    GPtrArray *stations;
    Scheduler *scheduler; /* once tests are selected */

    GPtrArray *changed_files; /* borrowed from the subjects' fingerprints */
    int64_t next_patrol;

    bool changed; /* a host has changed state since the dispatcher last looked */
    Tally tally;
    Stop stop;
    char *stop_reason;
    ExitCode error_code; /* with STOP_ERROR */
} Run;

/* The time since the run started. */
int64_t run_now(const Run *run);

/* Stamps the event with the time and hands it to each consumer. */
void run_emit(Run *run, Event *event);

/* Writes the events so far to the logs. */
void run_flush(Run *run);

void run_notice(Run *run, NoticeLevel level, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Asks the dispatcher to end the run. */
void run_stop(Run *run, Stop stop, const char *format, ...) G_GNUC_PRINTF(3, 4);
void run_fail(Run *run, const GError *error);

/* Looks for a signal, the deadline and a report that cannot be written. True once it has to end. */
bool run_must_stop(Run *run);
