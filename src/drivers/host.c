/* A host's process, from its start to its end. Its requests are in host_request.c. */
#include "drivers/host.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "drivers/coverage/output_copy.h"
#include "drivers/coverage/start.h"
#include "drivers/debugger.h"
#include "drivers/diag_log.h"
#include "drivers/driver.h"
#include "drivers/moved_paths.h"
#include "drivers/profiler.h"
#include "drivers/startup/variables.h"
#include "formats/crash_report.h"

#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    COVERAGE_TIMEOUT_MS = 120000, /* for a host to write its hits or its report */
    EXIT_CODE_TIMEOUT_MS = 20000, /* xUnit fails after 11 s for a thread that is left running */
    HOST_OUTPUT_LIMIT = 32 << 10,
};

static void stop_awaiting(Host *host)
{
    if (host->awaited)
        lane_connected(host->site->lane);
    host->awaited = false;
}

static void on_frame(Connection *connection, const char *body, size_t length, void *data)
{
    Host *host = data;
    g_autoptr(json_t) message = host->driver->parse != NULL
                                    ? host->driver->parse(host, body, length)
                                    : json_parse(body, length, NULL);
    if (host->test_process != NULL)
        test_process_note_message(host->test_process);
    if (message == NULL)
        host_give_up(host, "sent a message that is not JSON");
    else if (!host->terminated)
        host->driver->received(host, message);
}

static gboolean on_stop_overdue(void *data)
{
    Host *host = data;
    host->stop_timer = 0;
    if (host->collector != NULL && collector_cut_tether(host->collector))
        host->stop_timer = g_timeout_add(COVERAGE_TIMEOUT_MS, on_stop_overdue, host);
    else if (host->asked_to_stop)
        host_terminate(host);
    else
        host_give_up(host, "closed its connection");
    return G_SOURCE_REMOVE;
}

static void await_exit(Host *host, unsigned timeout_ms)
{
    if (host->state == HOST_STOPPING || host->state == HOST_EXITED)
        return;
    host->stop_timeout_ms = timeout_ms;
    host->stop_timer = g_timeout_add(timeout_ms, on_stop_overdue, host);
    host_set_state(host, HOST_STOPPING);
}

/* A dying host closes its connection first; its exit status, which follows, says more. */
static void on_closed(Connection *connection, bool invalid, void *data)
{
    Host *host = data;
    if (invalid)
        host_give_up(host, "sent something that is not a message, or is over 1 GiB");
    else
        await_exit(host, host->driver->stop_timeout_ms);
}

/* Some extensions put a controller before the real host; each of the two connects. */
static gboolean on_connection(int fd, GIOCondition condition, void *data)
{
    static const ConnectionListener listener = {on_frame, on_closed};
    Host *host = data;
    int accepted = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (accepted < 0)
        return G_SOURCE_CONTINUE;
    if (host->state != HOST_STARTING) {
        close(accepted);
        return G_SOURCE_CONTINUE;
    }
    stop_awaiting(host);
    g_ptr_array_add(host->connections,
                    connection_new(accepted, host->driver->framing, &listener, host));
    host->driver->connected(host);
    return G_SOURCE_CONTINUE;
}

static void on_host_exit(void *data)
{
    Host *host = data;
    host_drain(host);
    host->died_at = host_died_at(host) != 0 ? host_died_at(host) : g_get_monotonic_time();
    g_clear_pointer(&host->test_process, test_process_free);
    g_clear_handle_id(&host->stop_timer, g_source_remove);
    host_report_leftovers(host, host->catalog->suite->label);
    bool is_reporting = host->collector != NULL && host_has_coverage_counts(host) &&
                        collector_state(host->collector) == COLLECTOR_READY;
    if (is_reporting)
        collector_report(host->collector);
    host_set_state(host, is_reporting ? HOST_STOPPING : HOST_EXITED);
}

/* Later entries win. */
static char **make_variables(Host *host, char **for_startup)
{
    g_autoptr(GStrvBuilder) builder = g_steal_pointer(&host->setup.variables);
    if (host->driver->framing != NULL && g_getenv("DOTNET_ROOT") == NULL)
        strv_add_printf(builder, "DOTNET_ROOT=%s", host->site->dotnet->root);
    if (host->driver->framing != NULL)
        strv_add_printf(builder, "DOTNET_HOST_PATH=%s", host->site->dotnet->program);
    const Given *given = host->catalog->given;
    g_strv_builder_addv(builder, (const char **)given->file_variables);
    g_strv_builder_addv(builder, (const char **)host->site->variables);
    g_strv_builder_addv(builder, (const char **)given->final_variables);
    if (for_startup != NULL)
        g_strv_builder_addv(builder, (const char **)for_startup);
    if (host->site->is_profiled)
        profiler_add_variables(builder, host->site->lane, given);
    debugger_add_variables(builder, host->catalog, host->site->awaits_debugger);
    g_strv_builder_add(builder, host->mark);
    return g_strv_builder_end(builder);
}

static bool launch(Host *host, GError **error)
{
    if (host->collector != NULL)
        collector_add_variables(host->collector, &host->variables);
    int port;
    host->listening_fd = lane_listen(host->site->lane, &port, error);
    if (host->listening_fd < 0)
        return false;
    host->awaited = true;
    host->accept_source = g_unix_fd_add(host->listening_fd, G_IO_IN, on_connection, host);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, host->site->dotnet->program);
    host->driver->command_line(host, port, builder);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *log = g_build_filename(host->site->results_folder, "console.log", NULL);
    const char *folder = host->placed->working_folder;
    ChildSpec spec = {.argv = (const char *const *)argv,
                      .variables = (const char *const *)host->variables,
                      .folder = folder != NULL ? folder : host->placed->folder,
                      .flags = SPAWN_CLAIMS,
                      .output_limit = HOST_OUTPUT_LIMIT,
                      .log_path = log,
                      .scrubs_log = true,
                      .joins_streams = true,
                      .on_exit = on_host_exit,
                      .on_line = host->site->printed != NULL ? host_report_line : NULL,
                      .data = host};
    host->child = child_start(host->site->lane, &spec, error);
    return host->child != NULL;
}

static void on_collector_changed(void *data)
{
    Host *host = data;
    g_autoptr(GError) error = NULL;
    if (host->state == HOST_EXITED)
        return;
    if (host->child != NULL) {
        if (child_has_exited(host->child))
            host_set_state(host, HOST_EXITED);
    } else if (collector_state(host->collector) != COLLECTOR_READY) {
        host_give_up(host, "lost its coverage tool");
    } else if (!launch(host, &error)) {
        host_give_up(host, error->message);
    }
}

Host *host_start(const HostSite *site, Catalog *catalog, HostMode mode, int threads, bool collects,
                 GError **error)
{
    static const Driver *const drivers[] = {&vstest_driver, &mtp_driver, &command_driver};
    static unsigned started;
    Host *host = g_new(Host, 1);
    *host = (Host){.driver = drivers[catalog->suite->protocol],
                   .site = site,
                   .catalog = catalog,
                   .placed = site->output_copy != NULL
                                 ? suite_paths_moved(catalog->suite, site->output_copy)
                                 : catalog->placed,
                   .mode = mode,
                   .mark = g_strdup_printf("LANES_HOST=%d-%u", getpid(), ++started),
                   .listening_fd = -1,
                   .frame_hashes = g_hash_table_new(NULL, NULL),
                   .connections = g_ptr_array_new_with_free_func((GDestroyNotify)connection_free)};
    g_autofree char *files = g_strdup_printf("%s/%u", lane_exchange_folder(site->lane), started);
    g_auto(GStrv) for_startup = NULL;
    bool ready =
        host_setup_make(&host->setup, catalog, mode, threads, site->results_folder, files, error) &&
        (for_startup = startup_variables(catalog, site->skips_profiling, files, error)) != NULL &&
        (!output_copy_is_used(catalog) || output_copy_make(catalog, site->lane, error)) &&
        (!collects || host_coverage_begin(host, on_collector_changed, error));
    host->skips_profiling = for_startup != NULL && startup_skips_profiling(for_startup);
    host->variables = make_variables(host, for_startup);
    if (ready && host->driver->framing == NULL)
        host->state = HOST_IDLE;
    else if (!ready || (host->collector == NULL && !launch(host, error)))
        g_clear_pointer(&host, host_free);
    return host;
}

void host_free(Host *host)
{
    if (host == NULL)
        return;
    stop_awaiting(host);
    g_clear_pointer(&host->test_process, test_process_free);
    child_free(host->child);
    if (host->trace_path != NULL)
        diag_log_add(host->catalog->suite->diag_path, host->catalog->suite->label,
                     host->trace_path);
    g_free(host->trace_path);
    g_clear_pointer(&host->collector, collector_free);
    if (output_copy_is_used(host->catalog))
        output_copy_remove(host->catalog, host->site->lane);
    if (host_runs_from_copy(host))
        suite_free((Suite *)host->placed);
    g_free(host->coverage_folder);
    g_clear_handle_id(&host->accept_source, g_source_remove);
    g_clear_handle_id(&host->stop_timer, g_source_remove);
    fd_close(&host->listening_fd);
    g_ptr_array_unref(host->connections);
    g_hash_table_unref(host->frame_hashes);
    host_setup_clear(&host->setup);
    g_strfreev(host->variables);
    g_free(host->mark);
    g_free(host->fault);
    g_free(host);
}

HostState host_state(const Host *host)
{
    return host->state;
}

bool host_serves(const Host *host, const Catalog *catalog, HostMode mode)
{
    return host->catalog == catalog && host->mode == mode;
}

bool host_runs_from_copy(const Host *host)
{
    return host->placed != host->catalog->placed;
}

bool host_is_reusable(Host *host)
{
    return host->state == HOST_IDLE && !host->has_refused &&
           (host->child == NULL || !lane_has_strays(host->site->lane, child_id(host->child)));
}

void host_stop(Host *host)
{
    if (host->state == HOST_IDLE && host->child != NULL) {
        host->asked_to_stop = true;
        bool writes_report = host->coverage_folder != NULL && host->collector == NULL;
        unsigned timeout_ms = host->driver->exit_code_counts && host->has_run_tests
                                  ? EXIT_CODE_TIMEOUT_MS
                                  : host->driver->stop_timeout_ms;
        await_exit(host, writes_report ? COVERAGE_TIMEOUT_MS : timeout_ms);
        host->driver->stop(host);
    } else if (host->state != HOST_STOPPING) {
        host_terminate(host);
    }
}

void host_put_off_stop(Host *host)
{
    if (host->stop_timer == 0)
        return;
    g_source_remove(host->stop_timer);
    host->stop_timer = g_timeout_add(host->stop_timeout_ms, on_stop_overdue, host);
}

void host_signal(Host *host, int signal_number)
{
    if (host->child != NULL && !child_has_exited(host->child))
        lane_signal(host->site->lane, child_id(host->child), signal_number);
}

void host_terminate(Host *host)
{
    host_give_up(host, NULL);
}

char *host_describe_death(const Host *host)
{
    if (host->state != HOST_EXITED || host->fault != NULL)
        return host->state == HOST_EXITED ? g_strdup(host->fault) : NULL;
    if (host->terminated || host->child == NULL)
        return NULL;
    int status = child_status(host->child);
    /* The platform may take the request to exit for a cancellation. */
    bool is_clean = WIFEXITED(status) &&
                    (WEXITSTATUS(status) == EXIT_PASSED || WEXITSTATUS(status) == EXIT_CANCELLED);
    bool failed = host->driver->exit_code_counts && status >= 0 && !is_clean;
    return !host->asked_to_stop || failed ? child_describe_exit(host->child) : NULL;
}

int64_t host_died_at(const Host *host)
{
    return host->test_process != NULL ? test_process_exited_at(host->test_process) : host->died_at;
}

char *host_output(const Host *host)
{
    if (host->child == NULL)
        return host->collector != NULL ? g_strdup(collector_warnings(host->collector)) : NULL;
    g_autofree char *output = excerpt_text(child_output(host->child));
    g_autofree char *errors = excerpt_text(child_error_output(host->child));
    g_autofree char *both =
        output == NULL ? g_steal_pointer(&errors) : g_strconcat(output, errors, NULL);
    if (both == NULL)
        return NULL;
    /* A host that refuses its arguments repeats them. */
    g_autofree char *safe = host->has_run_tests ? g_strdup(both) : secrets_scrub(both);
    return crash_text_fold(safe);
}

bool host_skips_profiling(const Host *host)
{
    return host->skips_profiling;
}

int host_process(const Host *host)
{
    return host != NULL && host->child != NULL ? child_id(host->child) : 0;
}

const char *host_mark(const Host *host)
{
    return host->mark;
}
