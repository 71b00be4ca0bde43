/* What differs from one test framework to the next. Any function may be NULL. */
#pragma once
#include "formats/xml.h"
#include "model/request.h"

typedef struct Catalog Catalog;
typedef struct HostSetup HostSetup;

typedef enum {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,    /* fails the run */
    LOG_REPEATED, /* an error that a result reports too */
} LogLevel;

typedef struct {
    /* Fills in catalog->rules, before any host starts. */
    void (*read_rules)(Catalog *catalog);
    /* Corrects the names of a test as it is discovered. */
    void (*rename)(Catalog *catalog, Test *test);
    /* Adds to the discovered tests what their host did not tell, and puts their classes in the
     * order in which they run. */
    void (*complete)(Catalog *catalog);
    void (*configure)(HostSetup *setup);
    /* VSTest: changes a copy of the host's settings for a request whose messages may come late. */
    void (*configure_gathering)(const HostSetup *setup, XmlNode *settings);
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
    bool declares_tests;         /* each test is a method with an attribute, in its assembly */
    bool has_path_in_ids;        /* so a copy of its assembly has other ids */
    bool has_live_traits;        /* any test may get traits from code that runs in discovery */

    /* Only the full name has a test's class with its arguments. Under MTP that name is the id. */
    bool class_is_in_full_name;
    const char *explicit_trait; /* MTP: the trait without a value that marks an explicit test */
    bool mtp_reads_runsettings;
    const char *junit_path_variable; /* MTP: asks for a JUnit report, as --junit-output-path does */
} Framework;

extern const Framework xunit2_framework, xunit3_framework, nunit_framework, mstest_framework,
    tunit_framework;

const Framework *framework_of(const Suite *suite);
