/* use = postgres. */
#include "base/collections.h"
#include "base/files.h"
#include "config/connection_string.h"
#include "services/preset_rules.h"

#include <glob.h>
#include <signal.h>
#include <string.h>

#define SOCKET_FOLDER "/var/run/postgresql"

/* Distributions keep the server's programs off PATH, in a folder for each version. */
static char *program(const char *name)
{
    g_autofree char *newest = g_find_program_in_path("initdb");
    glob_t found;
    if (newest == NULL &&
        glob("/usr/{lib/postgresql/*,pgsql-*}/bin/initdb", GLOB_BRACE, NULL, &found) == 0) {
        size_t best = 0;
        for (size_t i = 1; i < found.gl_pathc; i++)
            best = strverscmp(found.gl_pathv[i], found.gl_pathv[best]) > 0 ? i : best;
        newest = g_strdup(found.gl_pathv[best]);
        globfree(&found);
    }
    g_autofree char *real = newest == NULL ? NULL : path_resolve(newest);
    g_autofree char *folder = real == NULL ? NULL : g_path_get_dirname(real);
    return folder == NULL ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

static void add_server(StartPlan *plan, int stop_signal)
{
    const Placement *placement = plan->placement;
    g_autofree char *server = program("postgres");
    g_autofree char *port = g_strdup_printf("%d", placement->port);
    bool has_folder = g_file_test(SOCKET_FOLDER, G_FILE_TEST_IS_DIR);
    g_autofree char *sockets = g_strconcat("--unix_socket_directories=",
                                           !placement->own_network ? ""
                                           : has_folder            ? "/tmp," SOCKET_FOLDER
                                                                   : "/tmp",
                                           NULL);
    /* Nothing here has to survive a crash, and no shared memory may outlast one. */
    Stage *stage = start_plan_add(plan, READY_PRINTED,
                                  KEYS(server, "-D", ".", "-p", port, sockets, "--fsync=off",
                                       "--full_page_writes=off", "--synchronous_commit=off",
                                       "--dynamic_shared_memory_type=mmap", "--lc_messages=C"));
    stage->text = "ready to accept connections";
    stage->stop_signal = stop_signal;
    stage->refuses_root = true;
}

static void start(StartPlan *plan)
{
    add_server(plan, SIGQUIT);
}

static void prepare(StartPlan *plan)
{
    const ServiceConfig *config = plan->config;
    g_autofree char *initdb = program("initdb"), *createdb = program("createdb");
    /* Small log segments make the copy for each lane smaller. */
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (config->password != NULL)
        g_strv_builder_add_many(words, "sh", "-c", "printenv PGPASSWORD | \"$@\"", "-", NULL);
    g_strv_builder_add_many(words, initdb, "-D", ".", "-U", config->user, "-E", "UTF8",
                            "--locale=C.UTF-8", "--no-sync", "--wal-segsize=1", "-A",
                            config->password != NULL ? "scram-sha-256" : "trust",
                            config->password != NULL ? "--pwfile=/dev/stdin" : NULL, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    start_plan_add(plan, READY_EXITED, (const char *const *)argv)->refuses_root = true;
    add_server(plan, SIGINT);
    if (strcmp(config->database, "postgres") != 0)
        start_plan_add(plan, READY_EXITED, KEYS(createdb, "--", config->database));
    start_plan_add_user_command(plan, READY_EXITED, "prepare", plan->config->prepare_argv);
}

static bool check_programs(const ServiceConfig *config, GError **error)
{
    g_autofree char *initdb = program("initdb");
    return require_program(initdb, "postgresql", error);
}

static void add_removals(GStrvBuilder *variables)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name != NULL; name++)
        if (g_str_has_prefix(*name, "PG"))
            g_strv_builder_add(variables, *name);
}

static void add_variables(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables)
{
    g_strv_builder_add(variables, "PGHOST=localhost");
    strv_add_printf(variables, "PGPORT=%d", placement->port);
    strv_add_printf(variables, "PGUSER=%s", config->user);
    strv_add_printf(variables, "PGDATABASE=%s", config->database);
    strv_add_printf(variables, config->password != NULL ? "PGPASSWORD=%s" : "PGPASSWORD%s",
                    config->password != NULL ? config->password : "");
}

static char *connection_string(const ServiceConfig *config, int port)
{
    return connection_string_for_postgres(port, config->database, config->user, config->password);
}

static void add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts)
{
    strv_add_printf(reserved, "*/.s.PGSQL.%d", config->port);
    mounts_add(mounts, MOUNT_HIDDEN, SOCKET_FOLDER, NULL);
    /* The lock file of the machine's server would keep the lane's from starting. */
    for (const char *const *ending = WORDS("", ".lock"); *ending != NULL; ending++) {
        g_autofree char *path = g_strdup_printf("/tmp/.s.PGSQL.%d%s", config->port, *ending);
        mounts_add(mounts, MOUNT_ABSENT, path, NULL);
    }
}

const PresetRules postgres_preset = {.start = start,
                                     .prepare = prepare,
                                     .always_prepares = true,
                                     .check_programs = check_programs,
                                     .add_removals = add_removals,
                                     .add_variables = add_variables,
                                     .connection_string = connection_string,
                                     .add_guards = add_guards};
