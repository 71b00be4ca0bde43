/* A [service] section. */
#pragma once
#include "config/entries.h"

typedef enum {
    PRESET_DISPLAY,
    PRESET_POSTGRES,
    PRESET_REDIS,
    PRESET_NONE,
} Preset;

extern const char *const preset_names[PRESET_NONE];

typedef struct {
    char *name;
    const char *folder; /* of lanes.ini */
    Preset preset;
    Filter *filter; /* NULL: every unit needs it */
    bool is_per_unit;
    bool resets;
    int64_t timeout_usec;
    char **prepare_argv; /* NULL for none, as are the pointers below */
    char **variables;    /* NAME=value, with placeholders */
    int port;            /* its usual one; 0 for none */

    char **argv;
    bool ready_by_port;
    char *ready_path; /* of an HTTP URL on that port */
    char **ready_argv;

    char *database, *user, *password;
    char *screen;   /* "1280x1024x24" */
    char **manager; /* the window manager's command */
} ServiceConfig;

/* `folder` must outlive it. */
ServiceConfig *service_config_read(const IniSection *section, const char *folder, GError **error);
void service_config_free(ServiceConfig *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServiceConfig, service_config_free)

/* Whether it listens on its usual port whatever lanes would give it. */
bool service_has_fixed_port(const ServiceConfig *service);

/* Whether a variable of its own section gives its port to the tests. */
bool service_tells_port(const ServiceConfig *service);

/* "LANES_DB_PORT" for the service "db" and "PORT". */
char *service_variable(const ServiceConfig *service, const char *suffix);
