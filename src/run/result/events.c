#include "run/result/events.h"

#include "base/collections.h"
#include "base/excerpt.h"
#include "run/result/commands.h"

#include <string.h>

void *event_keep(ResultEvent *event, void *memory)
{
    if (event->owned == NULL)
        event->owned = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(event->owned, memory);
    return memory;
}

static const char **categories_of(const Test *test)
{
    const char **categories = g_new0(const char *, test->traits->len + 1);
    for (size_t i = 0, count = 0; i < test->traits->len; i++) {
        const Trait *trait = &g_array_index(test->traits, Trait, i);
        if (strcmp(trait->name, "Category") == 0)
            categories[count++] = trait->value;
    }
    return categories;
}

ResultEvent event_of_result(const RunInfo *info, const HostResult *result, const Unit *unit)
{
    const Test *test = result->test;
    ResultEvent event = {.test = test, .unit = unit};
    const char *name = event_keep(&event, test_row_name(test, result->display_name));
    bool failed = result->outcome == OUTCOME_FAILED;
    /* A command's output was cut as it came. */
    size_t limit = OUTPUT_LIMIT * (test->suite->protocol == PROTOCOL_COMMAND ? 4 : 1);
    event.finished = (TestFinished){
        .suite = test->suite->label,
        .unit = unit != NULL ? unit->name : test->class_name,
        .name = name,
        .display_name = result->display_name,
        .class_name = test->class_name,
        .method = test->method,
        .outcome = result->outcome,
        .failure = result->failure,
        .duration_usec = result->duration_usec,
        .message = event_keep(&event, excerpt_of(result->message, OUTPUT_LIMIT)),
        .stack = event_keep(&event, excerpt_of(result->stack, OUTPUT_LIMIT)),
        .output = event_keep(&event, excerpt_of(result->output, limit)),
        .error_output = event_keep(&event, excerpt_of(result->error_output, limit)),
        .rerun = failed ? event_keep(&event, command_line_rerun(info, test, "")) : NULL,
        .interrupted = result->is_interrupted,
        /* A service fails whatever the test does. */
        .why = failed && result->failure != FAILURE_SERVICE
                   ? event_keep(&event, command_line_why(info, test, name))
                   : NULL,
        .categories = event_keep(&event, categories_of(test))};
    return event;
}

ResultEvent event_of_error(const Suite *suite, const SuiteError *error)
{
    ResultEvent event = {0};
    const char *method = event_keep(&event, g_strdup_printf("(%s)", error->title));
    const char *name = event_keep(&event, g_strconcat(suite->name, " ", method, NULL));
    event.finished =
        (TestFinished){.suite = suite->label,
                       .unit = suite->label,
                       .name = name,
                       .display_name = name,
                       .class_name = suite->name,
                       .method = method,
                       .outcome = OUTCOME_FAILED,
                       .failure = FAILURE_ERROR,
                       .message = event_keep(&event, excerpt_of(error->message, OUTPUT_LIMIT)),
                       .stack = error->stack,
                       .output = error->output};
    return event;
}

void event_emit(ResultEvent *event, Recorder *recorder, int lane)
{
    recorder_emit_result(
        recorder, &(Event){EVENT_TEST_FINISHED, .lane = lane, .test_finished = event->finished},
        event->test, event->unit);
    g_ptr_array_unref(event->owned);
}

void emit_outcome(Recorder *recorder, int lane, const Test *test, const Unit *unit, Outcome outcome,
                  const char *message)
{
    HostResult result = {test, test->display_name, outcome, .message = message};
    ResultEvent event = event_of_result(recorder->info, &result, unit);
    event_emit(&event, recorder, lane);
}

void emit_unaffected(Recorder *recorder, const Unit *unit)
{
    for (EACH(const Test, test, unit->tests))
        emit_outcome(recorder, 0, test, unit,
                     test->was_skipped ? OUTCOME_SKIPPED : OUTCOME_UNAFFECTED,
                     test->was_skipped
                         ? "It was skipped when it last ran, and nothing that it uses has changed."
                         : NULL);
}

void emit_error(Recorder *recorder, const Suite *suite, const SuiteError *error)
{
    ResultEvent event = event_of_error(suite, error);
    event_emit(&event, recorder, 0);
}

void emit_span(Recorder *recorder, int lane, Span span)
{
    span.previous_usec =
        recorder->history != NULL ? history_span_time(recorder->history, &span) : -1;
    recorder_emit(recorder, &(Event){EVENT_SPAN, .lane = lane, .span = span});
}
