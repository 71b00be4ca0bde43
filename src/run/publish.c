#include "run/publish.h"

#include "base/text.h"
#include "run/attachments.h"
#include "run/commands.h"
#include "run/course.h"
#include "run/evidence.h"
#include "run/gates.h"
#include "run/quarantine.h"

#include <string.h>

/* A shorter one is no help in finding where the time went. */
#define LEAST_UNIT_SPAN_USEC (20 * G_TIME_SPAN_MILLISECOND)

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

/* A result holds only the start and the end of a long text, so a failure gets the whole as a file.
 */
static void keep_whole(Run *run, AttachmentFolder *shelf, const char *name, const char *text)
{
    if (text == NULL || strlen(text) <= OUTPUT_LIMIT)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *path = attachment_folder_new_path(shelf, name, &error);
    if (path != NULL &&
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, &error))
        attachment_folder_add(shelf, path);
    else
        run_notice(run, NOTICE_WARNING, "attachment-lost", "%s", error->message);
}

/* Adds what the lane knows, unless `station` is NULL. */
static void emit_result(Run *run, int lane, Station *station, TestFinished finished,
                        HostResult result)
{
    g_auto(Evidence) evidence = {0};
    g_auto(AttachmentFolder) shelf = {run->results};
    if (station != NULL && result_has_failed(&finished) && station->subject != NULL &&
        station->subject->suite->protocol != PROTOCOL_COMMAND) {
        keep_whole(run, &shelf, "message.txt", result.message);
        keep_whole(run, &shelf, "stack.txt", result.stack);
        keep_whole(run, &shelf, "output.txt", result.output);
        keep_whole(run, &shelf, "error-output.txt", result.error_output);
    }
    result.message = finished.message;
    result.output = finished.output;
    if (station != NULL) {
        attachments_keep(station, finished.name, result.attachments, &shelf);
        evidence = evidence_gather(station, finished.suite, finished.name, &result, &shelf);
        finished.message = evidence.message;
        finished.output = evidence.output;
    }
    finished.attachments = attachment_folder_list(&shelf);
    run_emit(run, &(Event){EVENT_TEST_FINISHED, .lane = lane, .test_finished = finished});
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
    g_autofree char *rerun = failed ? publish_rerun_command(run, test, "") : NULL;
    g_autofree char *why = failed ? publish_why_command(run, subject->suite, name, "") : NULL;
    g_autoptr(GPtrArray) categories = categories_of(test);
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
                             .why = why,
                             .host = files_from != NULL ? files_from->hosts : 0,
                             .request = files_from != NULL ? files_from->requests : 0,
                             .categories = (const char *const *)categories->pdata};
    if (run->course != NULL && files_from != NULL)
        course_check_order(run->course, name);
    g_autofree char *excuse = quarantine_apply(run, test, &finished);
    if (unit != NULL)
        tally_add(&((Unit *)unit)->results, &finished);
    if (run->checklist != NULL)
        checklist_tick(run->checklist, test);
    if (run->gates != NULL && finished.outcome == OUTCOME_FAILED)
        gates_count_failure(run->gates, subject);
    emit_result(run, lane, files_from, finished, *result);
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

void publish_crash(Run *run, Subject *subject, const Test *test, const char *message)
{
    HostResult result = {test, test->display_name, OUTCOME_FAILED, FAILURE_CRASH,
                         .message = message};
    publish(run, subject, 0, NULL, &result, NULL);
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
    Station *station = lane > 0 ? run->stations->pdata[lane - 1] : NULL;
    emit_result(
        run, lane, station, finished,
        (HostResult){.outcome = OUTCOME_FAILED, .failure = FAILURE_ERROR, .stack = trouble->stack});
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
    g_hash_table_remove_all(subject->guest_failures);
}

void publish_span(Run *run, int lane, Span span)
{
    span.previous_usec = run->history != NULL ? history_span_time(run->history, &span) : -1;
    run_emit(run, &(Event){EVENT_SPAN, .lane = lane, .span = span});
}

void publish_service_span(Run *run, int lane, SpanKind kind, const Fitting *fitting)
{
    int64_t usec = service_start_usec(fitting->service);
    run->last_progress = run_now(run);
    publish_span(run, lane, (Span){kind, "", "", fitting->config->name, run_now(run) - usec, usec});
}

void publish_unit_span(Run *run, int lane, const Unit *unit, int64_t began, int64_t service_usec)
{
    if (unit->results.test_usec < LEAST_UNIT_SPAN_USEC && service_usec == 0)
        return;
    g_autofree char *size =
        g_strdup_printf("%u test%s", unit->tests->len, text_plural(unit->tests->len));
    publish_span(run, lane,
                 (Span){SPAN_UNIT, unit->suite->label, size, unit->name, began,
                        unit->results.test_usec, .unfinished = unit->results.not_run > 0,
                        .queue_usec = began - run->selected_at, .service_usec = service_usec});
}
