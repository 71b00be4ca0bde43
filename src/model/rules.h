/* What a framework's attributes and settings say about running a suite in pieces. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *collection; /* classes with the same one stay together; or NULL */
    GPtrArray *needs; /* of char *: the classes that it depends on */
    bool alone;       /* marked as not in parallel with anything */
    GPtrArray *keys;  /* of char *: marked as not in parallel with others that share one */
} ClassRules;

/* What fails or stops a suite under `dotnet test`, whatever its tests' outcomes. Each text names
 * the setting for the user, and is NULL where there is no such gate. */
typedef struct {
    char *empty_source; /* it fails when none of its tests is selected */
    char *unrun_source; /* it fails when every selected test is skipped */
    char *minimum_source;
    int minimum_tests; /* that passed or failed */
    char *failures_source;
    int max_failures; /* after this many, the rest of the suite does not run */
    char *time_source;
    int64_t time_limit_usec; /* for all its tests */
    int64_t hang_limit_usec; /* for one test; 0 where the suite sets none */
    bool may_be_empty;       /* its settings say that a run of no tests passes */
    bool ignores_failures;   /* they say that a test's own failure leaves the exit code at 0 */
} SuiteGates;

typedef enum {
    EXPLICIT_WHEN_NAMED,
    EXPLICIT_BY_CATEGORY_TOO,
    EXPLICIT_SKIPPED,  /* whatever the filter */
    EXPLICIT_LEFT_OUT, /* the same, and reported only when there is no filter */
} ExplicitPolicy;

/* Whose properties a filter's `!=` and `!~` see. */
typedef enum {
    DIALECT_ALL, /* every one that lanes knows */
    DIALECT_XUNIT,
    DIALECT_NUNIT,
    DIALECT_MSTEST,
    DIALECT_MSTEST_WITH_CATEGORY, /* the assembly has a TestProperty of that name */
    DIALECT_COUNT,
} FilterDialect;

typedef struct {
    GHashTable *classes;       /* name -> ClassRules */
    bool serial;               /* the assembly is marked as not in parallel */
    bool needs_fresh_hosts;    /* a second request would set up again what was torn down */
    bool has_assembly_fixture; /* each request runs a set-up or a teardown of the whole assembly */
    bool overlaps_classes;     /* left to itself, it runs several classes at once */
    int own_threads; /* how many tests of one class it asks to overlap; else 1, or 0 to leave it be
                      */
    bool has_fixed_order; /* `dotnet test` runs its classes in the order of their discovery */
    ExplicitPolicy explicit_policy;
    FilterDialect filter_dialect;
    bool may_drop_tests; /* its host filters them as they run, and a dropped one has no result */
    const char *whole_source; /* names a setting that needs all its tests in one request; or NULL */
    SuiteGates gates;
} SuiteRules;

SuiteRules *suite_rules_new(void);
void suite_rules_free(SuiteRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SuiteRules, suite_rules_free)

/* Adds the class when it has no rules yet. */
ClassRules *suite_rules_class(SuiteRules *rules, const char *class_name);
