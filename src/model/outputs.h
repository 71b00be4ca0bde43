/* What the user asks of a run's console and reports. */
#pragma once
#include <stdbool.h>

typedef enum {
    VERBOSITY_MINIMAL,  /* failures and notices */
    VERBOSITY_QUIET,    /* warnings and the summary */
    VERBOSITY_NORMAL,   /* every test */
    VERBOSITY_DETAILED, /* every test with all its output, and what hosts print as it comes */
} Verbosity;

typedef enum {
    OUTPUT_TRX,
    OUTPUT_JUNIT,
    OUTPUT_HTML,
    /* These three are written only when they have a name. */
    OUTPUT_NUNIT,
    OUTPUT_XUNIT,
    OUTPUT_CTRF,
    OUTPUT_COVERAGE,
    OUTPUT_MICROSOFT, /* coverage as Microsoft's tool writes it: binary, or its own XML */
    OUTPUT_KINDS,
} OutputKind;

typedef struct {
    Verbosity verbosity;
    bool has_console_level;    /* the console logger set it, which wins over -v */
    char *names[OUTPUT_KINDS]; /* absolute, or relative to the results folder; NULL for the usual */
    bool has_logger;           /* --logger was given, which replaces a project's VSTestLogger */
    bool is_asked[OUTPUT_KINDS]; /* by a logger */
    bool is_plain, hides_progress;
    bool is_json; /* stdout is for the summary, so the console is on stderr */
} Outputs;
