/* What is fixed for the whole of a run. */
#pragma once
#include "run/info/request.h"

typedef enum {
    PURPOSE_RUN, /* `lanes run` and `lanes replay`, which alone leave reports */
    PURPOSE_WHY,
    PURPOSE_LIST,
    PURPOSE_PLAN,
    PURPOSE_EXEC,
} Purpose;

/* Where its lanes get their work. */
typedef enum {
    MODE_LOCAL,
    MODE_FIXED, /* from a seed, or from an earlier run */
    MODE_QUEUE,
    MODE_TRIALS,
} Mode;

typedef struct {
    const RunRequest *request;
    const Config *config;
    const Settings *settings;
    Purpose purpose;
    Mode mode;
    char *id;
    int64_t started; /* on the monotonic clock */
    int cancel_fd;
    int cores;
    char *root;         /* of the work tree */
    char *state_folder; /* NULL when it cannot be written */
    char *temp_folder;  /* in the place of a results folder; or NULL */
} RunInfo;

RunInfo run_info_make(const RunRequest *request, Purpose purpose);
void run_info_clear(RunInfo *info);

/* run_info_make does this, but for a round of `lanes watch`, which may wait first. */
void run_start_clock(RunInfo *info);

bool run_make_state_folder(RunInfo *info, GError **error);
bool run_make_temp_folder(RunInfo *info, GError **error);

/* The time since the run started. */
static inline int64_t run_now(const RunInfo *info)
{
    return g_get_monotonic_time() - info->started;
}

static inline bool run_executes_tests(const RunInfo *info)
{
    return info->purpose == PURPOSE_RUN || info->purpose == PURPOSE_WHY;
}

/* A replay and a debugger run what they are told to. */
static inline bool run_finds_affected(const RunInfo *info)
{
    return info->settings->affected != AFFECTED_OFF &&
           (info->purpose == PURPOSE_RUN || info->purpose == PURPOSE_LIST) &&
           info->request->replay == NULL && !info->settings->debug;
}

/* Whether it leaves out what is unaffected. */
static inline bool run_skips_unaffected(const RunInfo *info)
{
    return run_finds_affected(info) && info->settings->affected == AFFECTED_SKIP;
}

/* Whether its lanes log what their processes use. */
static inline bool run_logs_inputs(const RunInfo *info)
{
    return run_finds_affected(info) && info->purpose == PURPOSE_RUN;
}

static inline bool run_has_rounds(const RunInfo *info)
{
    return info->settings->repeat > 1 || info->settings->until_fail;
}

/* Whether it is a shard, or a worker of a queue. */
static inline bool run_is_part(const RunInfo *info)
{
    return info->request->shard.count > 0 || info->mode == MODE_QUEUE;
}

/* Whether the run began after the last day of that [quarantine], in UTC. */
bool run_is_past_expiry(const RunInfo *info, const Rule *rule);

/* The one that is asked for. */
static inline const char *run_results_folder(const RunInfo *info)
{
    const char *named = info->settings->results_folder;
    return named != NULL ? named : DEFAULT_RESULTS_FOLDER;
}
