/* What one run has measured, gathered from its events. */
#pragma once

#include "model/flaky.h"

#include <glib.h>

typedef struct {
    int64_t usec;
    int64_t count;
    bool is_cut_short; /* cut short, so its time says nothing */
} Sum;

typedef struct {
    Sum time;
    Sum cpu; /* its count is the wall time that was sampled */
    int64_t peak_bytes, grown_bytes;
    GHashTable *methods; /* name -> Sum */
} ClassMeasurements;

typedef struct {
    const char *key;
    const char *binaries;        /* "" when unknown */
    uint64_t covered;            /* a hash of the methods that gave a result */
    bool has_gap;                /* a test did not run, or only some of a method's rows did */
    GHashTable *passed, *failed; /* hashes of names */
    Sum host_start;
    Sum request;
    GHashTable *classes;    /* name -> ClassMeasurements */
    GHashTable *shared;     /* name -> SharedThing */
    GHashTable *unaffected; /* a class's name -> the set of its methods that were left out */
} SuiteMeasurements;

typedef struct {
    SharedKind kind;
    const char *units; /* joined by line feeds */
    bool is_whole;
} SharedThing;

typedef struct {
    const char *suite_key;
    const char *name;
    const char *class_name;
    const char *method;
    Outcome outcome;
    FailureKind kind;
    bool flaky;
    int64_t lane, usec;
} Failure;

typedef struct {
    GStringChunk *texts; /* owns every string */
    const char *id;
    int64_t started_at;
    int64_t wall_usec;
    int64_t tested_usec; /* the end of the last batch */
    bool has_rechecks;
    Verdict verdict;
    int64_t outside_cpu_percent;
    bool crowded;
    TestsSelected selection;
    Tally tally;
    GHashTable *suites; /* label -> SuiteMeasurements */
    GHashTable *spans;  /* key -> Sum */
    GArray *failures;
    ServiceDeaths *deaths;
    int64_t rounds;
    bool is_imported;
} Measurements;

Measurements *measurements_new(void);
void measurements_free(Measurements *measurements);

void measurements_add(Measurements *measurements, const Event *event);

/* Whether a test of that name passed in that suite, and none failed. */
bool measurements_has_pass(const SuiteMeasurements *suite, const char *name);

/* What a class keeps when it is renamed: a hash of the keys, which are its methods. */
char *measurements_shape(GHashTable *methods);
