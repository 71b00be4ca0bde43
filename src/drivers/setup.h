/* The settings, arguments and variables with which one host starts. */
#pragma once
#include "drivers/catalog.h"

struct HostSetup {
    const Catalog *catalog;
    HostMode mode;
    XmlNode *settings;       /* the user's runsettings, with what lanes needs */
    json_t *config;          /* the same for testconfig.json; may be NULL */
    GPtrArray *arguments;    /* of char *, for an MTP host */
    GStrvBuilder *variables; /* NAME=value */
    char *file_prefix;
    int threads;
    GError *error;
};

/* Files for the host get names that start with `file_prefix`. With 0 `threads` it has the
 * catalog's, and with THREADS_OF_SUITE the suite's own settings. Clear the setup on failure too. */
bool host_setup_make(HostSetup *setup, const Catalog *catalog, HostMode mode, int threads,
                     const char *results_folder, const char *file_prefix, GError **error);
void host_setup_clear(HostSetup *setup);

void host_setup_add_option(HostSetup *setup, const char *option, const char *value);

/* Writes a file and names it in an option. A failure makes host_setup_make fail. */
void host_setup_add_file(HostSetup *setup, const char *option, const char *extension,
                         const char *contents);

/* Passes the settings, as they now are, to an MTP host that reads runsettings. */
void host_setup_add_settings(HostSetup *setup);
