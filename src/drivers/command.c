/* [suite] sections: one command lists the tests, and one process runs each. The "host" is whichever
 * of them is running. */
#include "drivers/driver.h"

#include <string.h>
#include <sys/wait.h>

enum {
    LIST_LIMIT = 64 << 20
};

static bool start(Host *host, char **argv, size_t output_limit, void (*on_exit)(void *))
{
    g_autofree char *log = g_build_filename(host->site->results_folder, "console.log", NULL);
    ChildSpec spec = {.argv = (const char *const *)argv,
                      .variables = (const char *const *)host->variables,
                      .folder = host->catalog->suite->folder,
                      .flags = SPAWN_OWNS_LANE | SPAWN_CLAIMS,
                      .log_path = host->discovering ? NULL : log,
                      .output_limit = output_limit,
                      .on_exit = on_exit,
                      .on_line = host->site->printed != NULL ? host_report_line : NULL,
                      .data = host};
    g_autoptr(GError) error = NULL;
    host->child = child_start(host->site->lane, &spec, &error);
    if (host->child == NULL) {
        host->fault = g_strconcat("was lost: ", error->message, NULL);
        host_set_state(host, HOST_EXITED);
    }
    return host->child != NULL;
}

/* A process that lanes ended, or that died with its lane, takes the host with it. */
static bool ends_the_host(Host *host)
{
    if (!host->terminated && child_status(host->child) >= 0)
        return false;
    host_set_state(host, HOST_EXITED);
    return true;
}

static void add_tests(Catalog *catalog, const char *listing)
{
    g_auto(GStrv) lines =
        g_strsplit_set(listing + text_bom_length(listing, strlen(listing)), "\r\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        if ((*line)[strspn(*line, " \t")] == '\0' || g_hash_table_contains(catalog->by_id, *line))
            continue;
        Test *test = test_new(catalog->suite);
        char **names[] = {&test->id, &test->name, &test->display_name, &test->qualified_name,
                          &test->method};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            *names[i] = g_strdup(*line);
        test->class_name = g_strdup(catalog->suite->name);
        catalog_add(catalog, HOST_MODE_ROWS, test);
    }
}

static void on_listed(void *data)
{
    Host *host = data;
    if (ends_the_host(host))
        return;
    g_autofree char *listing = excerpt_text(child_output(host->child));
    if (child_status(host->child) != 0) {
        g_autofree char *exit = child_describe_exit(host->child);
        g_autofree char *errors = excerpt_tail(child_error_output(host->child), 4096);
        g_autofree char *message = g_strdup_printf("Its `list` command %s.\n%s", exit, errors);
        host_report_log(host, LOG_ERROR, message);
    } else if (!excerpt_is_whole(child_output(host->child))) {
        host_report_log(host, LOG_ERROR,
                        "Its `list` command printed more than the limit of 64 MiB.");
    } else if (listing != NULL) {
        add_tests(host->catalog, listing);
    }
    host_report_leftovers(host, host->catalog->suite->label);
    g_clear_pointer(&host->child, child_free);
    host_answered(host);
}

static void discover(Host *host)
{
    start(host, host->catalog->suite->list_argv, LIST_LIMIT, on_listed);
}

static void run_next(Host *host);

static void on_finished(void *data)
{
    Host *host = data;
    if (ends_the_host(host))
        return;
    if (host->request == NULL) {
        g_clear_pointer(&host->child, child_free);
        host_set_state(host, HOST_EXITED);
        return;
    }
    const Test *test = host->request->tests->pdata[host->position++];
    int status = child_status(host->child);
    g_autofree char *exit = child_describe_exit(host->child);
    g_autofree char *message = g_strdup_printf("The command %s.", exit);
    g_autofree char *output = excerpt_text(child_output(host->child));
    g_autofree char *errors = excerpt_text(child_error_output(host->child));
    HostResult result = {.test = test,
                         .display_name = test->display_name,
                         .outcome = status == 0 ? OUTCOME_PASSED : OUTCOME_FAILED,
                         .failure = WIFSIGNALED(status) ? FAILURE_CRASH : FAILURE_TEST,
                         .duration_usec = g_get_monotonic_time() - host->started_at,
                         .message = status == 0 ? NULL : message,
                         .output = output,
                         .error_output = errors};
    host_report_result(host, &result);
    host_report_leftovers(host, test->name);
    g_clear_pointer(&host->child, child_free);
    run_next(host);
}

static void run_next(Host *host)
{
    if (host->position == host->request->tests->len) {
        host_answered(host);
        return;
    }
    const Test *test = host->request->tests->pdata[host->position];
    g_auto(GStrv) argv = g_strdupv(host->catalog->suite->command_argv);
    for (char **word = argv; *word != NULL; word++) {
        g_auto(GStrv) around = g_strsplit(*word, "{}", -1);
        g_free(*word);
        *word = g_strjoinv(test->id, around);
    }
    host->started_at = g_get_monotonic_time();
    if (start(host, argv, OUTPUT_LIMIT, on_finished))
        host_report_started(host, test, test->display_name);
}

static void run(Host *host, const Request *request)
{
    host->request = request;
    host->position = 0;
    run_next(host);
}

const Driver command_driver = {.discover = discover, .run = run};
