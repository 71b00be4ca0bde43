/* What differs from one test framework to the next. Any function may be NULL. */
#pragma once
#include "base/json.h"
#include "drivers/request.h"
#include "drivers/setup.h"

#define DISABLE_PARALLELIZATION "RunConfiguration/DisableParallelization"

typedef enum {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,    /* fails the run */
    LOG_REPEATED, /* an error that a result reports too */
} LogLevel;

struct Framework {
    /* Fills in catalog->rules, before any host starts. */
    void (*read_rules)(Catalog *catalog);
    /* Corrects the names of a test as it is discovered. */
    void (*rename)(Catalog *catalog, Test *test);
    /* Adds to the discovered tests what their host did not tell, and puts their classes in the
     * order in which they run. */
    void (*complete)(Catalog *catalog);
    void (*configure)(HostSetup *setup);
    /* May add names that select the test. Returns true when its id need not be sent too. */
    bool (*select)(const Catalog *catalog, const Request *request, const Test *test,
                   GHashTable *names);
    /* VSTest: a generated filter, for a request whose tests cannot be sent as they were found. */
    char *(*filter)(const Request *request);
    /* What a logged message really means, given what the one before it meant. */
    LogLevel (*read_log)(LogLevel level, const char *text, LogLevel previous);
    /* VSTest: set when the tests run in a child of the host, and log this as they begin. */
    const char *test_process_greeting;

    bool explicit_runs_apart; /* only in a request of their own, in HOST_MODE_EXPLICIT */
    bool reports_explicit;    /* `dotnet test` shows those that it passes over as skipped */
    bool abandons_explicit;   /* one that it passes over may be started and never finished */

    bool starts_before_fixtures; /* a test is said to start before its class is set up */
};

extern const Framework xunit2_framework, xunit3_framework, nunit_framework, mstest_framework,
    tunit_framework;

const Framework *framework_of(const Suite *suite);

/* Shared by the frameworks. */

/* The rules of the class that has or inherits the attribute. */
ClassRules *framework_class_rules(Catalog *catalog, const Attribute *attribute);

/* Ties the attribute's class to the class that it names, if any. */
void framework_add_dependency(Catalog *catalog, const Attribute *attribute);

/* Marks each discovered test that the attribute stands on: through its method, its class or the
 * assembly. */
void framework_mark_explicit(Catalog *catalog, const Attribute *attribute);

/* Marks the tests with an attribute that derives from `source`, other than `constant`. A row that
 * is sent back as it was discovered is rebuilt from text, which can lose an object's state, and
 * may name what only the discovering process had. */
void framework_mark_live_data(Catalog *catalog, const char *source, const char *constant);

/* A filter for the request's methods. Single rows are named by `row_property`; without one, a
 * request that holds part of a method gives NULL. */
char *framework_filter(const Request *request, const char *row_property);

/* Marks the attribute's class, or the assembly, as not in parallel. */
void framework_mark_serial(Catalog *catalog, const Attribute *attribute);

/* The whole number at a path of the user's runsettings, or `fallback`. */
int framework_setting(const Catalog *catalog, const char *path, int fallback);

/* Whether the text at that path is that word, in any case. */
bool framework_setting_is(const Catalog *catalog, const char *path, const char *word);

/* Makes the first failure stop the suite. `setting` names what asks for that. */
void framework_stop_at_failure(Catalog *catalog, const char *setting);

bool framework_older_than(const Suite *suite, const char *version);
