/* Suites and the tests discovered in them. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PROTOCOL_VSTEST,
    PROTOCOL_MTP,
    PROTOCOL_COMMAND,
} Protocol;

typedef enum {
    FRAMEWORK_OTHER, /* an adapter that lanes knows nothing about, or a command suite */
    FRAMEWORK_XUNIT2,
    FRAMEWORK_XUNIT3,
    FRAMEWORK_NUNIT,
    FRAMEWORK_MSTEST,
    FRAMEWORK_TUNIT,
    FRAMEWORK_COUNT,
} FrameworkId;

/* One test assembly for one target framework, or one [suite] section. */
typedef struct {
    char *name;  /* "Shop.Tests" */
    char *label; /* unique in a run: the name, then " (net8.0)" or more where names repeat */
    Protocol protocol;
    char *folder; /* the working directory: the output folder, or that of lanes.ini */

    /* Assemblies. Paths are absolute, with links resolved. */
    char *path;
    char *project;          /* NULL when the dll was named directly */
    char *target_framework; /* "net8.0" */
    FrameworkId framework;
    char *framework_version; /* of the package that runs the tests: the adapter, or the engine */
    char *settings_path;     /* the project's RunSettingsFilePath, or NULL */
    char *filter;            /* what the project asks for; these seven may be NULL */
    char *tree_filter;
    char *collect;             /* VSTestCollect, with a line for each collector */
    char *assets_path;         /* its project.assets.json, or NULL */
    char **arguments;          /* for an MTP host */
    char **coverage_arguments; /* those of them that are about coverage */
    char **variables;
    char **overrides;     /* VSTestCLIRunSettings: what holds when nothing follows `--` */
    char **loggers;       /* VSTestLogger */
    char *results_folder; /* VSTestResultsDirectory */
    char *verbosity;      /* VSTestVerbosity */
    char *config_path;    /* of --config-file, or NULL */
    char *working_folder; /* RunWorkingDirectory, where it is not the output folder */
    char *hits_folder;    /* where the assemblies that coverlet.msbuild has rewritten count */
    char *hang_timeout;   /* VSTestBlameHangTimeout */
    char *crash_dump, *hang_dump; /* the kinds that VSTestBlameCrash and VSTestBlameHang ask for */
    char *diag_path;              /* VSTestDiag */
    bool excludes_other_frameworks; /* of its project: TestTfmsInParallel is off */
    bool has_escaped_flags;         /* `dotnet test` passes its flags through MSBuild */
    char *testhost;                 /* VSTest */
    char **adapters;                /* VSTest */

    /* Commands. */
    char **list_argv;
    char **command_argv;
} Suite;

/* A value that a filter can ask for by name. A name may repeat. */
typedef struct {
    char *name;
    char *value;
} Trait;

typedef struct {
    const Suite *suite;
    char *id;             /* the host's spelling */
    char *name;           /* in full, for people: class, method and arguments */
    char *display_name;   /* the host's, which `dotnet test` puts in its TRX */
    char *qualified_name; /* FullyQualifiedName, as `dotnet test --filter` sees it */
    char *class_name;     /* "Ns.Outer+Inner", with no fixture or type arguments */
    char *method;         /* with no arguments */
    GArray *traits;       /* of Trait: categories, as "Category", and the framework's traits */
    bool is_explicit;     /* runs only when the user names it */
    bool is_ignored;      /* an attribute skips it, whatever the machine */
    bool has_live_data;   /* code makes its arguments, so each host has to make them anew */
    bool is_unconfirmed;  /* only an earlier run has discovered it */
    bool was_skipped;     /* by the record of --affected */
    int64_t wait_usec;    /* the sleeps and delays that its code spells out */
    char *wire;           /* what the driver sends to select it, if more than the id */
} Test;

Suite *suite_new(const char *name, Protocol protocol);
void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

/* A filter or a setting from the command line, as the suite gets it: "%2C" may stand for a comma.
 * NULL gives NULL. */
char *suite_unescape(const Suite *suite, const char *text);

const char *protocol_name(Protocol protocol);
const char *framework_name(FrameworkId framework);

Test *test_new(const Suite *suite);
void test_free(Test *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Test, test_free)

/* Adds a trait unless the test has that name and value already. */
void test_add_trait(Test *test, const char *name, const char *value);

/* A display name with the class before it, unless it starts with the class already. */
char *test_full_name(const char *class_name, const char *display_name);

/* The full name of a row of the test, which may be named only when it runs. */
char *test_row_name(const Test *test, const char *display_name);

/* A copy that stands for that row. */
Test *test_copy_as_row(const Test *test, const char *display_name);

/* "Ns.Class.Method": what the rows of a method have in common. */
char *test_method_key(const Test *test);

/* Whether its class is one of several that differ in their arguments. */
bool test_has_class_arguments(const Test *test);

/* What its CPU time and memory are booked under: its class, or for a command its own name. */
const char *test_usage_key(const Test *test);
