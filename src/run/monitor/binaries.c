#include "run/monitor/binaries.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/text.h"
#include "project/paths.h"

#define MIN_REST_USEC (100 * G_TIME_SPAN_MILLISECOND)
#define MAX_REST_USEC (5 * G_TIME_SPAN_SECOND)

enum {
    REST_PER_WORK = 100,
    MAX_LISTED = 100,
};

BinaryMonitor binaries_watch(const Plan *plan)
{
    g_autofree char *here = path_resolve(".");
    for (size_t i = 0; run_executes_tests(plan->info) && i < plan->suites->len; i++) {
        PlannedSuite *planned = plan_suite(plan, i);
        /* Where the user works, files change for many reasons; this run's own log may be one. */
        bool with_data = plan->isolation.has_private_copies && plan->info->purpose == PURPOSE_RUN &&
                         path_inside(here, planned->suite->folder) == NULL;
        if (planned->suite->protocol != PROTOCOL_COMMAND)
            planned_take_fingerprint(planned, plan->build, with_data,
                                     report_folder_path(plan->recorder->results));
    }
    return (BinaryMonitor){plan, g_ptr_array_new()};
}

void binaries_clear(BinaryMonitor *monitor)
{
    g_ptr_array_unref(monitor->changed_files);
}

void binaries_check(BinaryMonitor *monitor, const PlannedSuite *planned)
{
    if (planned->fingerprint == NULL)
        return;
    fingerprint_compare(planned->fingerprint, monitor->changed_files);
    if (monitor->changed_files->len == 0)
        return;
    g_autofree char *name = g_path_get_basename(monitor->changed_files->pdata[0]);
    stop_raise(monitor->plan->recorder->stop, STOP_VOID, "%s changed during the run", name);
}

static void check_all(BinaryMonitor *monitor)
{
    for (EACH(PlannedSuite, planned, monitor->plan->suites))
        binaries_check(monitor, planned);
}

void binaries_tick(BinaryMonitor *monitor)
{
    int64_t started = run_now(monitor->plan->info);
    if (started < monitor->next_at)
        return;
    check_all(monitor);
    int64_t rest = (run_now(monitor->plan->info) - started) * REST_PER_WORK;
    monitor->next_at = run_now(monitor->plan->info) + CLAMP(rest, MIN_REST_USEC, MAX_REST_USEC);
}

void binaries_finish(BinaryMonitor *monitor)
{
    check_all(monitor);
    GPtrArray *files = monitor->changed_files;
    if (files->len == 0)
        return;
    g_ptr_array_sort(files, compare_strings);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(files->len, MAX_LISTED); i++) {
        g_autofree char *shown = path_for_display(files->pdata[i]);
        text_append_printable(g_string_append(list, "\n  "), shown, TEXT_LINE);
    }
    if (files->len > MAX_LISTED)
        g_string_append_printf(list, "\n  and %u more", files->len - MAX_LISTED);
    recorder_warn(monitor->plan->recorder, "files-changed",
                  "%u file%s changed while the tests ran:%s\nRun the tests again. A build under "
                  "`lanes lock -- COMMAND` waits for them.",
                  files->len, text_plural(files->len), list->str);
}

static uint64_t hash_if_file(const Suite *suite, const char *name)
{
    g_autofree char *path = g_build_filename(suite->folder, name, NULL);
    uint64_t hash = 0;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        hash_file(path, &hash);
    return hash;
}

/* The binaries of commands are the scripts that the command and the tests' names point to. */
static uint64_t hash_commands(const PlannedSuite *planned)
{
    const Suite *suite = planned->suite;
    uint64_t hash = 0;
    for (size_t i = 0; suite->command_argv[i] != NULL; i++) {
        g_autofree char *word = secrets_mask(suite->command_argv[i]);
        hash = hash_text(word, hash) + (i < 2 ? hash_if_file(suite, suite->command_argv[i]) : 0);
    }
    for (EACH(Test, test, planned->catalog->tests))
        hash += hash_if_file(suite, test->id);
    return hash;
}

uint64_t binaries_hash(const PlannedSuite *planned)
{
    return planned->fingerprint != NULL ? fingerprint_of_code(planned->fingerprint)
                                        : hash_commands(planned);
}
