/* What a run is to do: its suites, and how widely they are spread over lanes. */
#pragma once
#include "lane/spec.h"
#include "run/plan/suites.h"
#include "schedule/rerun.h"

/* What this machine lets lanes keep apart. */
typedef struct {
    LaneKind kind;
    bool is_refused;         /* the machine would give no better kind */
    bool has_private_copies; /* what a test writes in its output folder stays in its lane */
    bool shares_network;     /* the machine's, but for lanes that a section puts elsewhere */
    /* Where tests could collide, only the user may make a run more parallel than dotnet test. */
    bool keeps_suites_whole;
} Isolation;

typedef struct {
    const RunInfo *info;
    Recorder *recorder;
    const Build *build;
    const Rerun *rerun; /* with --failed */
    GPtrArray *suites;  /* of PlannedSuite */
    /* By affected.c. */
    FileCache *files;      /* may be NULL */
    Filter *always_run;    /* may be NULL */
    const Rerun *failures; /* what --failed would take; may be NULL */
    int64_t built_at;      /* by the real clock */
    Isolation isolation;
    bool is_auto; /* lanes come and go by what the machine has room for */
    int width;    /* the most lanes that may work at once */
    Split split;
} Plan;

/* `rerun` may be NULL. */
Plan plan_make(Recorder *recorder, const Build *build, const Rerun *rerun);
void plan_clear(Plan *plan);

/* Builds the targets, and adds their suites. */
bool plan_load(Plan *plan, Build *build, GError **error);

/* Settles the width, how suites are split and how many threads their hosts get. */
void plan_fit(Plan *plan, Isolation isolation);
void plan_narrow(Plan *plan, int width);

static inline PlannedSuite *plan_suite(const Plan *plan, size_t index)
{
    return plan->suites->pdata[index];
}

PlannedSuite *plan_suite_of(const Plan *plan, const Suite *suite);

/* NULL when there is none. */
PlannedSuite *plan_suite_labelled(const Plan *plan, const char *label);

/* NULL for a test that is not selected. */
const Unit *plan_unit_of(const Plan *plan, const Test *test);

/* Whether its tests have been discovered without an error, so that any other is gone. */
bool plan_knows_all_tests(const Plan *plan, const PlannedSuite *planned);

/* Whether the settings of every suite let a run of no tests pass. */
bool plan_allows_no_tests(const Plan *plan);

/* Whether it leaves out tests that `dotnet test` would have counted. */
bool plan_repeats_some(const Plan *plan);

/* How many of the suite's tests have to run, in all shards or workers together. */
int plan_minimum(const Plan *plan, const PlannedSuite *planned);
