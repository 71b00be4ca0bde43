/* The meaning of lanes.ini. */
#pragma once
#include "config/service.h"

/* A [suite] section: either a .NET target, or the two commands. */
typedef struct {
    char *name;
    char *target; /* absolute */
    char **list_argv;
    char **command_argv;
    int network; /* NetworkMode, or -1 for the run's */
} SuiteConfig;

/* A section that says one thing about the tests that its filter selects. */
typedef struct {
    char *name;
    Filter *filter;         /* NULL for all tests */
    char **suites;          /* [resource]: NULL for all */
    int64_t usec;           /* [timeout] */
    int limit;              /* [resource] */
    bool is_exclusive;      /* [resource]: nothing runs beside its units */
    int network;            /* [network]: a NetworkMode */
    char *reason, *expires; /* [quarantine]; the second is YYYY-MM-DD */
} Rule;

typedef struct {
    Settings settings;
    char *folder;              /* of the file; NULL when there is none */
    char *text;                /* its keys and values; NULL as well */
    GPtrArray *suites;         /* of SuiteConfig */
    GPtrArray *timeouts;       /* of Rule; the first that matches a test holds */
    GPtrArray *networks;       /* the same */
    GPtrArray *resources;      /* of Rule */
    GPtrArray *quarantines;    /* of Rule */
    GPtrArray *services;       /* of ServiceConfig */
    GPtrArray *private_paths;  /* absolute, as the next are */
    GPtrArray *shared_paths;   /* patterns */
    GPtrArray *shared_servers; /* patterns for names as in Claim */
    char **variables;          /* NAME=value, with placeholders; may be NULL */
} Config;

/* The defaults. */
Config *config_new(void);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* Reads a file that lies in `folder`. Errors start with "line N: ". */
bool config_read(Config *config, const char *bytes, size_t length, const char *folder,
                 GError **error);

/* Gives the variables and the services' passwords to secrets_add. */
void config_add_secrets(const Config *config);

/* The time limit of a test; 0 for none. `suite_usec` is as for settings_timeout. */
int64_t config_timeout_of(const Config *config, const Test *test, int64_t suite_usec);
