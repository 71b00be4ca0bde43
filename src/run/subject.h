/* A suite as one run holds it: its tests, which of them run, and how that has gone so far. */
#pragma once
#include "drivers/catalog.h"
#include "project/fingerprint.h"
#include "run/context.h"
#include "run/stopwatch.h"
#include "schedule/selection.h"

typedef struct {
    const Suite *suite;
    Catalog *catalog;
    Selector *selector;
    char *history_key;
    Fingerprint *fingerprint; /* NULL for a command suite */
    uint64_t binaries;        /* a hash, after discovery */
    NetworkMode network;
    bool markers_hold; /* across all lanes */
    bool is_express;
    bool fresh_hosts; /* each request gets a new process */
    GString *discovery_errors;

    GPtrArray *units;
    GPtrArray *whole;       /* in an express run: the one Unit that is scheduled in their place */
    GHashTable *unit_of;    /* each selected Test -> its Unit */
    GHashTable *elsewhere;  /* the selected Tests that are other shards' */
    GPtrArray *passed_over; /* explicit Tests that are reported as skipped */

    Overheads overheads;
    GHashTable *failed; /* the Tests that have been reported as failed */
    /* A guest is a test that ran in a request that did not ask for it, as another's dependency. */
    GHashTable *guests;         /* those that the run did not select, once reported */
    GHashTable *guest_failures; /* Test -> message, for those that it did */
    GHashTable *strikes;        /* class name -> how often in a row it has cost a host */
    int all_strikes;
    bool has_results;
} Subject;

/* Builds the targets and fills in run->suites and run->subjects. */
bool subjects_load(Run *run, GError **error);
void subject_free(Subject *subject);

Subject *subject_of(const Run *run, const Suite *suite);

/* The Units that the scheduler places. */
static inline const GPtrArray *subject_agenda(const Subject *subject)
{
    return subject->is_express ? subject->whole : subject->units;
}

/* NULL when there is none. */
Subject *subject_labelled(const Run *run, const char *label);

/* The discovered test with that name, or else the first of that method; or NULL. */
const Test *subject_find(Subject *subject, const char *class_name, const char *method,
                         const char *name);
const Test *subject_find_past(Subject *subject, const PastTest *test);
