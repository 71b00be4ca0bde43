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
    Filter *filter; /* NULL: every unit of its suites needs it */
    char **suites;  /* NULL: all */
    bool is_per_unit;
    bool resets;
    bool is_per_test; /* one of those two holds for each test */
    int64_t timeout_usec;
    char **prepare_argv; /* NULL for none, as are the pointers below */
    char **variables;    /* NAME=value, with placeholders */
    char *work_folder;   /* with placeholders */
    char *connection;    /* the same; "" for none, even from a preset */
    int port;            /* its usual one; 0 for none */

    char *server;     /* on which each lane has a database: HOST:PORT, or a socket's path */
    char **argv;      /* `command`; or with a server, `create` */
    char **stop_argv; /* `stop` or `drop` */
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

/* Whether it is a container or a database: its commands run on the machine, and what they make
 * would outlast a lane. */
static inline bool service_is_outside(const ServiceConfig *service)
{
    return service->stop_argv != NULL;
}

/* Whether it listens on its usual port whatever lanes would give it. */
bool service_has_fixed_port(const ServiceConfig *service);

/* Whether a variable of its own section gives its port to the tests. */
bool service_tells_port(const ServiceConfig *service);

/* The NAME of each {env.NAME} in its section. */
char **service_inherited_names(const ServiceConfig *service);

/* The name of a lane's database on its server. It needs no quotes in SQL Server, PostgreSQL or
 * MySQL, and no other service, lane or run has it. */
char *service_database_name(const ServiceConfig *service, const char *run, int lane);

/* "LANES_DB_PORT" for the service "db" and "PORT". */
char *service_variable(const ServiceConfig *service, const char *suffix);
