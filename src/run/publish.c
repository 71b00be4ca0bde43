#include "run/publish.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static char *rerun_command(const Run *run, const Suite *suite, const Test *test)
{
    g_autofree char *target = suite->protocol == PROTOCOL_COMMAND ? g_strdup(suite->name)
                              : suite->project != NULL            ? path_for_display(suite->project)
                                                                  : path_for_display(suite->path);
    g_autofree char *word = text_shell_word(target);
    GString *command = g_string_new(NULL);
    g_string_printf(command, "lanes run %s", word);
    if (suite->project != NULL &&
        (run->settings->framework != NULL || strcmp(suite->label, suite->name) != 0))
        g_string_append_printf(command, " -f %s", suite->target_framework);
    g_autofree char *filter = filter_for_test(test);
    g_autofree char *quoted = text_shell_word(filter);
    g_string_append_printf(command, " --filter %s%s", quoted, run->request->rerun_options);
    return g_string_free(command, false);
}

/* Returns its path below the results folder. */
static char *keep_attachment(Station *station, const char *location, GError **error)
{
    g_autofree char *path = g_str_has_prefix(location, "file://")
                                ? g_uri_unescape_string(location + strlen("file://"), NULL)
                                : NULL;
    autofd int fd =
        lane_open_path(station->lane, path != NULL ? path : location, O_RDONLY | O_NONBLOCK);
    /* Some hosts put the path into the URI as it is. */
    if (fd < 0 && g_str_has_prefix(location, "file://")) {
        g_free(path);
        path = g_strdup(location + strlen("file://"));
        fd = lane_open_path(station->lane, path, O_RDONLY | O_NONBLOCK);
    }
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        fail_errno(error, EXIT_SETUP, "cannot open it");
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        fail(error, EXIT_SETUP, "it is not a file");
        return NULL;
    }
    Results *results = station->run->results;
    g_autofree char *marked = results_subfolder(results, "attachments", error);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *name = g_path_get_basename(path != NULL ? path : location);
    g_autofree char *relative = g_build_filename("attachments", "In", unique, name, NULL);
    g_autofree char *target = g_build_filename(results_folder(results), relative, NULL);
    return marked != NULL && file_copy_from_fd(fd, target, error) ? g_steal_pointer(&relative)
                                                                  : NULL;
}

static char **keep_attachments(Station *station, const char *name, const char *const *locations)
{
    if (locations == NULL || locations[0] == NULL)
        return NULL;
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *locations != NULL; locations++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *path = keep_attachment(station, *locations, &error);
        if (path != NULL)
            g_strv_builder_add(kept, path);
        else
            run_notice(station->run, NOTICE_WARNING, "attachment-lost",
                       "%s attached %s, which was not kept: %s", name, *locations, error->message);
    }
    return g_strv_builder_end(kept);
}

static GPtrArray *categories_of(const Test *test)
{
    GPtrArray *categories = g_ptr_array_new();
    for (size_t i = 0; i < test->traits->len; i++) {
        const Trait *trait = &g_array_index(test->traits, Trait, i);
        if (strcmp(trait->name, "Category") == 0)
            g_ptr_array_add(categories, trait->value);
    }
    g_ptr_array_add(categories, NULL);
    return categories;
}

static void publish(Run *run, Subject *subject, int lane, const Unit *fallback,
                    const HostResult *result, Station *files_from)
{
    const Test *test = result->test;
    const Unit *unit = g_hash_table_lookup(subject->unit_of, test);
    bool failed = result->outcome == OUTCOME_FAILED;
    if (failed && unit != NULL)
        g_hash_table_add(subject->failed, (Test *)test);
    unit = unit != NULL ? unit : fallback;

    g_autofree char *name = test_row_name(test, result->display_name);
    g_autofree char *message = excerpt_of(result->message, OUTPUT_LIMIT);
    g_autofree char *stack = excerpt_of(result->stack, OUTPUT_LIMIT);
    /* A command's output was cut as it came. */
    size_t limit = OUTPUT_LIMIT * (subject->suite->protocol == PROTOCOL_COMMAND ? 4 : 1);
    g_autofree char *output = excerpt_of(result->output, limit);
    g_autofree char *errors = excerpt_of(result->error_output, limit);
    g_autofree char *rerun = failed ? rerun_command(run, subject->suite, test) : NULL;
    g_autoptr(GPtrArray) categories = categories_of(test);
    g_auto(GStrv) attachments = keep_attachments(files_from, name, result->attachments);
    TestFinished finished = {.suite = subject->suite->label,
                             .unit = unit != NULL ? unit->name : test->class_name,
                             .name = name,
                             .display_name = result->display_name,
                             .class_name = test->class_name,
                             .method = test->method,
                             .outcome = result->outcome,
                             .failure = result->failure,
                             .duration_usec = result->duration_usec,
                             .message = message,
                             .stack = stack,
                             .output = output,
                             .error_output = errors,
                             .rerun = rerun,
                             .categories = (const char *const *)categories->pdata,
                             .attachments = (const char *const *)attachments};
    run_emit(run, &(Event){EVENT_TEST_FINISHED, .lane = lane, .test_finished = finished});
}

void publish_result(Station *station, Subject *subject, const Unit *unit, const HostResult *result)
{
    publish(station->run, subject, station->number, unit, result, station);
}

void publish_verdict(Run *run, Subject *subject, int lane, const Test *test, Outcome outcome,
                     const char *message)
{
    HostResult result = {test, test->display_name, outcome, .message = message};
    publish(run, subject, lane, NULL, &result, NULL);
}

void publish_error(Run *run, const Subject *subject, int lane, const Trouble *trouble)
{
    const Suite *suite = subject->suite;
    g_autofree char *method = g_strdup_printf("(%s)", trouble->title);
    g_autofree char *name = g_strconcat(suite->name, " ", method, NULL);
    g_autofree char *message = excerpt_of(trouble->message, OUTPUT_LIMIT);
    TestFinished finished = {.suite = suite->label,
                             .unit = suite->label,
                             .name = name,
                             .display_name = name,
                             .class_name = suite->name,
                             .method = method,
                             .outcome = OUTCOME_FAILED,
                             .failure = FAILURE_ERROR,
                             .message = message,
                             .stack = trouble->stack,
                             .output = trouble->output};
    run_emit(run, &(Event){EVENT_TEST_FINISHED, .lane = lane, .test_finished = finished});
}

void publish_guest_failures(Run *run, const Subject *subject)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, subject->guest_failures);
    for (void *test, *reason; g_hash_table_iter_next(&iterator, &test, &reason);) {
        if (g_hash_table_contains(subject->failed, test))
            continue;
        g_autofree char *message =
            g_strdup_printf("%s also ran for a test that depends on it, and failed there:\n%s",
                            ((Test *)test)->name, (char *)reason);
        publish_error(run, subject, 0, &(Trouble){"dependency", message});
    }
}
