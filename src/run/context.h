/* The state of a run, which the dispatcher's parts share, and the way that its events go out. */
#pragma once
#include "history/history.h"
#include "lane/load.h"
#include "lane/usage.h"
#include "lock/lock.h"
#include "model/verdict.h"
#include "project/dotnet.h"
#include "report/console/console.h"
#include "report/folder.h"
#include "report/journal.h"
#include "run/advice.h"
#include "run/checklist.h"
#include "run/run.h"
#include "schedule/rerun.h"
#include "schedule/scheduler.h"

/* How a service has fared in the whole run. */
typedef struct {
    bool is_prepared;
    int failed_starts; /* in a row */
    char *ended_by;    /* why no more units get it, or NULL */
} Supply;

typedef struct Station Station;
typedef struct Crew Crew;
typedef struct Course Course;
typedef struct Appeals Appeals;
typedef struct Lab Lab;
typedef struct Meter Meter;
typedef struct Gathering Gathering;
typedef struct ProjectTargets ProjectTargets;
typedef struct Gates Gates;

struct Run {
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
    ReportFolder *results;
    Journal *journal;
    History *history;
    Advice *advice;

    ProjectTargets *project_targets; /* once projects are loaded */
    GPtrArray *suites;
    GPtrArray *subjects;
    GArray *mounts;
    char *throwaway; /* stands in for the results folder when there is none */
    char **reserved; /* as in LaneSpec */
    bool isolated;
    bool has_private_copies; /* what a test writes in its output folder stays in its lane */
    bool is_sealed;          /* lanes were to have a way out, and have none */
    int width;               /* the most lanes that may work at once */
    Split split;
    GPtrArray *stations;
    Station *workshop; /* lane 0; NULL when no service is prepared */
    Supply supplies[MAX_SERVICES];
    GHashTable *servers; /* outside the lanes, by name; NULL until one is used */
    int shared_servers;
    int64_t selected_at, last_progress;
    Scheduler *scheduler; /* once tests are selected */
    Checklist *checklist; /* during a round */
    Gates *gates;         /* the same */
    Crew *crew;           /* in a worker of a queue */
    Course *course;       /* with --shuffle, and in a replay */
    Appeals *appeals;     /* where a failure may turn out flaky */
    Lab *lab;             /* while trials run */
    int round;            /* from 1 */
    bool is_reported;     /* it is `lanes run` or `lanes replay` */
    Gathering *gathering; /* when it collects coverage */
    bool is_survey;       /* of the units that shards would divide */

    GPtrArray *changed_files; /* borrowed from the subjects' fingerprints */
    int64_t next_patrol;
    Meter *meter;
    Admission *admission; /* with the scheduler */
    int64_t memory_bytes; /* the budget; 0 for none */
    int oversized_units;
    int display_limit; /* the lanes that may have one at once */

    bool changed; /* a host has changed state since the dispatcher last looked */
    Tally tally;
    int64_t unaccounted; /* the tests that rounds have left on their checklists */
    Stop stop;
    char *stop_reason;
    ExitCode error_code; /* with STOP_ERROR */
};

/* The time since the run started. */
int64_t run_now(const Run *run);

/* Stamps the event with the time and hands it to each consumer. */
void run_emit(Run *run, Event *event);

/* Its two halves, for a result that counts only later: the console, and what is stored. */
void run_show(Run *run, const Event *event);
void run_record(Run *run, const Event *event);

/* After results were held back: makes the tally and the console's summary those of the reports. */
void run_restate(Run *run);

static inline bool run_has_rounds(const Run *run)
{
    return run->settings->repeat > 1 || run->settings->until_fail;
}

/* Stops the run when that many failures reach its limit. */
void run_count_failures(Run *run, int64_t failed);

/* Writes the events so far to the logs. */
void run_flush(Run *run);

void run_notice(Run *run, NoticeLevel level, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Asks the dispatcher to end the run. */
void run_stop(Run *run, Stop stop, const char *format, ...) G_GNUC_PRINTF(3, 4);
void run_fail(Run *run, const GError *error);

/* Looks for a signal, the deadline and a report that cannot be written. True once it has to end. */
bool run_must_stop(Run *run);

/* For a command that writes no report: sets `error` to why the run was stopped. Returns false. */
bool run_stop_as_error(const Run *run, GError **error);

/* The units that still need that service will not run, and the run ends as a failed set-up. */
void run_end_supply(Run *run, unsigned index, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether lanes are on the machine's network, but for those that a section puts elsewhere. */
bool run_shares_network(const Run *run);

/* Where tests could collide, only the user may make a run more parallel than dotnet test. */
bool run_is_cautious(const Run *run);
