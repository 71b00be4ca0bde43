/* The settings of a run. Each is a flag, a LANES_ variable and a key of [run], by one name. */
#pragma once
#include "base/error.h"
#include "model/needs.h"

#include <stdint.h>

enum {
    JOBS_AUTO = 0,
    MAX_JOBS = 1024,
    LANES_PER_CORE = 8, /* the most for -j auto, counted with their threads */
    MAX_SEED = 999999999,
};

#define NETWORK_CHOICES "auto|loopback|host"
#define TIMEOUT_AUTO (-1)

typedef enum {
    SERIAL_LANE,
    SERIAL_RUN,
} SerialScope;

typedef enum {
    HOSTS_AUTO,
    HOSTS_REUSE,
    HOSTS_FRESH,
} HostPolicy;

typedef enum {
    ISOLATION_AUTO,
    ISOLATION_REQUIRE,
    ISOLATION_OFF,
} IsolationPolicy;

typedef enum {
    LOCK_WORKTREE,
    LOCK_REPOSITORY,
} LockScope;

typedef enum {
    FLAKY_FAIL,
    FLAKY_PASS,
} FlakyPolicy;

typedef enum {
    AFFECTED_OFF,
    AFFECTED_SKIP,
    AFFECTED_VERIFY,
} AffectedMode;

#define DEFAULT_RESULTS_FOLDER "TestResults"

typedef struct {
    int jobs;
    int64_t memory_bytes; /* 0: by what is free */
    int split;            /* Split */
    int threads;          /* 0: as the design says for the suite */
    int serial;           /* SerialScope */
    int hosts;            /* HostPolicy */
    int isolation;        /* IsolationPolicy */
    int network;          /* NetworkMode */

    char *filter;
    char *tree_filter;
    bool failed;
    int affected;                 /* AffectedMode */
    int64_t affected_expiry_usec; /* 0: records never expire */
    char *always_run;
    char *volatile_variables;
    bool allow_unmatched;
    int minimum_expected_tests;

    int64_t timeout_usec; /* read it with settings_timeout */
    int64_t run_timeout_usec;
    int64_t wait_timeout_usec;
    bool fail_fast;
    int max_fail; /* 0: no limit */

    int repeat; /* 0 when not given */
    bool until_fail, recheck;
    int shuffle; /* a seed; 0 for none */
    int flaky;   /* FlakyPolicy */

    char *shard;
    char *durations;
    char *queue;
    char *run_key;
    int64_t worker_timeout_usec;

    int lock; /* LockScope */
    int64_t lock_timeout_usec;
    bool no_lock;

    char *configuration;
    char *framework;
    bool no_build;
    bool no_restore;
    char *runsettings;
    char *results_folder;
    char *collect;
    bool coverlet, coverage;
    bool verbose;
    bool debug, live_output;
    int max_suites; /* that run at once; 0 for no limit */
} Settings;

typedef enum {
    SETTING_SWITCH,
    SETTING_SEED, /* a switch that may be given its number */
    SETTING_MODE, /* a switch that may be given a word, which stands for 2 */
    SETTING_COUNT,
    SETTING_CHOICE,
    SETTING_DURATION,
    SETTING_SIZE,
    SETTING_TEXT,
    SETTING_PATH,
} SettingKind;

typedef struct {
    const char *name;
    char letter; /* of its short flag, or 0 */
    SettingKind kind;
    size_t offset;
    /* How the value is shown in help. A choice lists its values here in the order of their enum;
     * a count may add one word, which stands for 0. */
    const char *value;
    const char *help;
    int least, most; /* of a count */
} Setting;

/* Ends in an entry with no name. */
extern const Setting settings_table[];

void settings_init(Settings *settings);
void settings_clear(Settings *settings);

/* The limit for one test, 0 for none: the user's, or else the suite's own, if that is not 0. */
int64_t settings_timeout(const Settings *settings, int64_t suite_usec);

const Setting *setting_named(const char *name);

/* Parses `value` into its place. A relative path is taken from `folder`. The error does not name
 * the setting, since the caller knows how the user spelled it. */
bool setting_apply(const Setting *setting, void *settings, const char *value, const char *folder,
                   GError **error);

/* Applies LANES_JOBS and its like from NAME=value entries. An empty value counts as unset. */
bool settings_apply_variables(Settings *settings, char **variables, const char *folder,
                              GError **error);

/* "90s", "500ms", "1h30m", "1.5m"; "none" and "0" give 0. */
bool duration_parse(const char *text, int64_t *out_usec, GError **error);
