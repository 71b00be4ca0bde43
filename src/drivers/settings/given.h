/* What a suite is given besides its runsettings: options, testconfig.json and variables. */
#pragma once
#include "base/json.h"

#define CONFIG_OPTIONS "commandLineOptions"

typedef struct {
    int type;   /* as the runtime numbers them; 0 for no dump */
    char *name; /* that the user gives its file; may be NULL */
} Dump;

typedef struct {
    bool is_mtp;
    json_t *options;         /* as mtp_options_parse makes them */
    json_t *config;          /* testconfig.json, or NULL */
    json_t *found_config;    /* what a host would read unasked, or NULL */
    bool platform_is_recent; /* 2.3 or later, which reads options and variables from the file */

    char **environment;     /* what a host will see, but for the variables of its lane */
    char **file_variables;  /* of testconfig.json and the runsettings */
    char **final_variables; /* those of them that win over -e */
    Dump crash_dump, hang_dump;
    bool shows_live_output;
} Given;

Given *given_new(void);
void given_free(Given *given);

/* The values of an option, from the command line or else from testconfig.json; NULL when it is not
 * set. The caller owns the array. */
json_t *given_option(const Given *given, const char *name);

/* The same, and hosts no longer get it. */
json_t *given_take_option(Given *given, const char *name);

/* The last value of an option, for the caller to free; "" when it has none, NULL when not set. */
char *given_value(const Given *given, const char *name);
char *given_take_value(Given *given, const char *name);

/* The names of all options that are set, for g_strfreev. */
char **given_option_names(const Given *given);

/* The text at a path of testconfig.json, or of the variable `a__b` that overrides `a/b`, for the
 * caller to free; or NULL. */
char *given_config_text(const Given *given, const char *path);

/* NULL when it is unset or empty. */
const char *given_variable(const Given *given, const char *name);
