/* The build of a run's projects, and the lock that keeps other builds out while the run lasts. */
#pragma once
#include "lock/lock.h"
#include "project/dotnet.h"
#include "project/fingerprint.h"
#include "project/test_targets.h"
#include "run/result/recorder.h"

typedef struct {
    Recorder *recorder;
    Lock *lock; /* NULL with --no-lock */
    bool is_lock_exclusive;
    /* These are NULL when every suite is a command. */
    Dotnet *dotnet;
    TestTargets *test_targets;
    GHashTable *originals; /* output folder -> its Fingerprint before coverlet rewrote it */
} Build;

/* Returns the Suites of the targets. Where tests are to run, it also runs the projects' own targets
 * that come before them. */
GPtrArray *build_projects(Build *build, const char *const *targets, GError **error);

/* For a run that has no project: only takes the lock. */
bool build_nothing(Build *build, GError **error);

/* Ends the builds that wait for the tests. */
void build_end_targets(Build *build);
void build_clear(Build *build);
