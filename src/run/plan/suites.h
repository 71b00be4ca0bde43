/* A run's suites: their tests, and which of those are to run. */
#pragma once
#include "affected/suite_records.h"
#include "drivers/catalog.h"
#include "run/core/batch_timing.h"
#include "run/plan/build.h"
#include "schedule/selection.h"

typedef struct {
    /* Written by suites.c, which also makes and frees the rest. */
    Suite *suite;
    Catalog *catalog;
    Selector *selector;
    char *history_key;
    Fingerprint *fingerprint; /* NULL for a command suite */
    NetworkMode network;

    /* By discovery.c. */
    uint64_t binaries; /* a hash */
    bool is_quick;     /* as quick_suite.h describes */
    GString *discovery_errors;

    /* By affected.c. */
    SuiteRecords *recorded; /* NULL unless the run has --affected, and can keep records */
    GPtrArray *unaffected;  /* the Units that it has taken out of `units`; may be NULL */

    /* By batch_timing.c. */
    Overheads overheads;

    /* By selection.c. */
    bool markers_hold; /* across all lanes */
    GPtrArray *units;
    GPtrArray *whole;          /* of a quick suite: the one Unit that is scheduled in their place */
    GHashTable *unit_of;       /* each selected Test -> its Unit */
    GHashTable *other_shards;  /* the selected Tests that run elsewhere, or are unaffected */
    GPtrArray *explicit_skips; /* explicit Tests that are reported as skipped */
} PlannedSuite;

/* Builds the targets, and adds a PlannedSuite for each suite to `out_suites`. */
bool suites_load(Build *build, GPtrArray *out_suites, GError **error);
void planned_free(PlannedSuite *planned);

bool suite_is_from_section(const Suite *suite, const SuiteConfig *section);

/* For an assembly. `with_data` and `results_folder` are as for fingerprint_take. */
void planned_take_fingerprint(PlannedSuite *planned, const Build *build, bool with_data,
                              const char *results_folder);

/* Whether each request gets a new process. */
bool planned_needs_fresh_hosts(const PlannedSuite *planned, const Settings *settings);

/* The Units that the scheduler places. */
static inline const GPtrArray *planned_scheduled(const PlannedSuite *planned)
{
    return planned->is_quick ? planned->whole : planned->units;
}

static inline const SuiteGates *planned_gates(const PlannedSuite *planned)
{
    return &planned->catalog->rules->gates;
}

/* The discovered test with that name, or else the first of that method; or NULL. */
const Test *planned_find(const PlannedSuite *planned, const char *class_name, const char *method,
                         const char *name);
const Test *planned_find_past(const PlannedSuite *planned, const PastTest *test);
