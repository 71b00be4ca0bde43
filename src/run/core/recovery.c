#include "run/core/recovery.h"

#include "base/collections.h"
#include "base/text.h"

#include <string.h>

enum {
    /* The rows of a method are given up after this many crashes with no result between them, and a
     * class after as many that hang or have a stack. Those that a test is known to have caused
     * itself do not count. */
    MAX_LOST = 8,
    /* After this many, a suite that has not given one result gets one try for each class. */
    MAX_LOST_IN_SUITE = 3 * MAX_LOST,
    MAX_NAMED = 10,
    /* On a starved machine, a message takes several times as long as usual. */
    STARVED_DELAYS = 5,
};

#define BETWEEN_ROWS                                                                               \
    "in a further row of this test, or in what came after its last. Any later rows did not run"

static GPtrArray *running_tests(const RequestState *state)
{
    GPtrArray *all = g_ptr_array_new();
    TABLE_FOREACH_VALUE(state->running, running)
        g_ptr_array_add(all, running);
    return all;
}

static void push_range(PendingRequests *pending, const GPtrArray *tests, size_t from, size_t to,
                       UnexplainedLoss *unexplained)
{
    g_autoptr(GPtrArray) part = g_ptr_array_new();
    for (size_t i = from; i < to; i++)
        g_ptr_array_add(part, tests->pdata[i]);
    pending_push(pending, part, unexplained);
}

/* 0 within a method, 1 between methods, 2 between classes. */
static int boundary_before(const GPtrArray *tests, size_t index)
{
    const Test *before = tests->pdata[index - 1], *test = tests->pdata[index];
    return strcmp(before->class_name, test->class_name) != 0
               ? 2
               : strcmp(before->method, test->method) != 0;
}

/* Cuts at the strongest boundary, as near to the middle as there is one. */
static void push_halves(PendingRequests *pending, const GPtrArray *tests,
                        UnexplainedLoss *unexplained)
{
    int64_t middle = tests->len / 2, cut = middle;
    for (int64_t i = 1; i < tests->len; i++) {
        int stronger = boundary_before(tests, i) - boundary_before(tests, cut);
        if (stronger > 0 || (stronger == 0 && ABS(i - middle) < ABS(cut - middle)))
            cut = i;
    }
    push_range(pending, tests, cut, tests->len, unexplained);
    push_range(pending, tests, 0, cut, unexplained);
}

/* Every request that is pushed is smaller than the one before it, so recovery ends. */
static void push_missing(PendingRequests *pending, const RequestState *state)
{
    g_autoptr(GPtrArray) missing = matcher_missing(state->matcher);
    if (missing->len < state->request->tests->len)
        pending_push(pending, missing, NULL);
    /* A dependency has ended the host, and will end that of each test that depends on it. */
    else if (missing->len > 1)
        push_halves(pending, missing, NULL);
    else
        spec_give_up(pending->spec, missing, "a test that it depends on crashed or timed out");
}

static bool is_on_stack(const Test *test, const char *stack)
{
    const char *short_class = test->class_name + strlen(test->class_name);
    while (short_class > test->class_name && strchr(".+", short_class[-1]) == NULL)
        short_class--;
    g_autofree char *frame = g_strdup_printf("%s.%s(", short_class, test->method);
    return stack != NULL && strstr(stack, frame) != NULL;
}

/* Whether a set-up that other tests share may be what lost the host that was to run this one. */
static bool may_be_set_up(const RequestState *state, const Test *test, const char *stack)
{
    bool was_set_up =
        g_hash_table_contains(state->running, test->id) && !state->spec->starts_before_fixtures;
    return !was_set_up && !is_on_stack(test, stack) && !matcher_is_dependency(state->matcher, test);
}

static bool has_only_lost_hosts(const SuiteProgress *progress)
{
    return !progress->has_results && progress->all_lost_hosts >= MAX_LOST_IN_SUITE;
}

static UnexplainedLoss *unexplained_new(const char *message, const char *death, const char *stack,
                                        const char *output)
{
    return NEW(UnexplainedLoss, g_strdup(message), g_strdup(death), g_strdup(stack),
               g_strdup(output));
}

static char *describe_moment(const RequestState *state, const GPtrArray *running)
{
    if (running->len == 0)
        return state->last_finished == NULL ? g_strdup("before any test was seen to start")
                                            : g_strconcat("after ", state->last_finished, NULL);
    GString *text = g_string_new("during ");
    for (size_t i = 0; i < MIN(running->len, MAX_NAMED); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               ((Running *)running->pdata[i])->test->name);
    return g_string_free(g_string_append(text, running->len > MAX_NAMED ? " and more" : ""), false);
}

/* Messages come late, so the test last seen running may have ended, and what followed it crashed.
 */
static bool crashed_inside(const RequestState *state, const Test *test, const HostLoss *lost)
{
    bool was_quiet =
        lost->died_at - state->last_message_at >= STARVED_DELAYS * state->message_delay_usec;
    bool is_only_row = strstr(test->display_name, "(") == NULL;
    return was_quiet || (is_only_row && is_on_stack(test, lost->output));
}

static void blame_crash(PendingRequests *pending, RequestState *state, const Test *test,
                        int64_t usec, const char *message, const char *output)
{
    request_settle(state, &(HostResult){test, test->display_name, OUTCOME_FAILED, FAILURE_CRASH,
                                        usec, message, .output = output});
    g_autofree char *method = test_method_key(test);
    bool is_last_try = has_only_lost_hosts(pending->spec->progress);
    /* A stack that lacks the test points to what its class shares. */
    bool is_of_class = is_last_try || (output != NULL && strstr(output, "\n   at ") != NULL);
    if (may_be_set_up(state, test, output))
        progress_add_lost_hosts(pending->spec->progress, is_of_class ? test->class_name : method,
                                is_last_try ? MAX_LOST : 1);
    push_missing(pending, state);
}

static void push_experiments(PendingRequests *pending, const RequestState *state,
                             const GPtrArray *missing, UnexplainedLoss *unexplained)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; i < missing->len; i++) {
        if (g_hash_table_contains(state->running, ((Test *)missing->pdata[i])->id))
            push_range(pending, missing, i, i + 1, unexplained);
        else
            g_ptr_array_add(others, missing->pdata[i]);
    }
    if (others->len == missing->len && others->len > 1) {
        push_halves(pending, others, unexplained);
        return;
    }
    if (others->len + 1 == missing->len && g_hash_table_size(state->running) == 1 &&
        !state->gathers)
        ((PendingRequest *)g_queue_peek_head(&pending->waiting))->is_suspect = true;
    pending_push(pending, others, unexplained);
}

void recover_from_crash(PendingRequests *pending, RequestState *state, const HostLoss *lost,
                        int64_t now)
{
    const char *death = lost->death, *output = lost->output;
    const PendingRequest *current = pending->current;
    if (current->unexplained != NULL && g_strcmp0(current->unexplained->death, death) == 0)
        current->unexplained->is_explained = true;
    g_autoptr(GPtrArray) running = running_tests(state);
    g_autoptr(GPtrArray) missing = matcher_missing(state->matcher);
    const Running *only = running->len == 1 ? running->pdata[0] : NULL;
    bool is_inside = only != NULL && crashed_inside(state, only->test, lost);
    bool ran_alone = state->request->tests->len == 1;
    if (only != NULL ? is_inside || ran_alone || missing->len == 0 || only->between_rows
                     : ran_alone && missing->len == 1) {
        const char *when = only != NULL && only->between_rows ? BETWEEN_ROWS
                           : is_inside                        ? "during this test"
                                       : "during this test, or in the set-up or teardown around it";
        bool is_unhandled = output != NULL && strstr(output, "Unhandled exception") != NULL;
        g_autofree char *message = g_strdup_printf(
            "The test host %s %s.%s", death, when,
            is_unhandled ? " The exception below may come from a thread that an earlier test left "
                           "running."
                         : "");
        blame_crash(pending, state, only != NULL ? only->test : missing->pdata[0],
                    only != NULL ? now - only->since : 0, message, output);
        return;
    }
    g_autofree char *where = describe_moment(state, running);
    g_autofree char *message = g_strdup_printf(
        "The test host %s %s. %s", death, where,
        missing->len == 0
            ? "Every test had a result by then, so look at the teardown."
            : "No test did the same when the rest ran in new hosts, so look at fixtures, at what "
              "earlier tests left running, and at the machine.");
    if (missing->len == 0)
        spec_report_error(pending->spec, &(SuiteError){"test host", message, .output = output});
    else
        push_experiments(pending, state, missing, unexplained_new(message, death, NULL, output));
}

static bool blame_overdue(RequestState *state, int64_t noticed_at, const char *stacks,
                          const char *output)
{
    g_autoptr(GPtrArray) all = running_tests(state);
    bool any = false;
    for (EACH(const Running, running, all)) {
        if (!request_has_timed_out(state, running, noticed_at))
            continue;
        g_autofree char *limit = text_duration(running->limit_usec);
        g_autofree char *message =
            g_strdup_printf("It was still running after its limit of %s (see --timeout)%s.", limit,
                            running->between_rows ? ", " BETWEEN_ROWS : "");
        request_settle(state, &(HostResult){running->test, running->test->display_name,
                                            OUTCOME_FAILED, FAILURE_TIMEOUT,
                                            noticed_at - running->since, message, stacks, output});
        if (may_be_set_up(state, running->test, stacks))
            progress_add_lost_hosts(state->spec->progress, running->test->class_name, 1);
        any = true;
    }
    return any;
}

/* The hang is in a fixture, and hosts do not say in whose. */
static void recover_from_stall(PendingRequests *pending, RequestState *state, const char *stacks,
                               const char *output)
{
    const PendingRequest *current = pending->current;
    if (current->unexplained != NULL && current->unexplained->death == NULL)
        current->unexplained->is_explained = true;
    g_autoptr(GPtrArray) missing = matcher_missing(state->matcher);
    size_t classes = missing->len > 0;
    for (size_t i = 1; i < missing->len; i++)
        classes += boundary_before(missing, i) == 2;
    bool is_set_up = classes == 1 && missing->len == state->request->tests->len;
    const char *class_name = is_set_up ? ((Test *)missing->pdata[0])->class_name : NULL;
    g_autofree char *limit = text_duration(state->quiet_limit_usec);
    g_autofree char *where = is_set_up ? g_strconcat("before the first test of ", class_name, NULL)
                                       : describe_moment(state, &(GPtrArray){0});
    g_autofree char *message = g_strdup_printf(
        "A set-up or teardown hung %s: no test started or ended within the limit of %s (see "
        "--timeout).",
        where, limit);
    if (missing->len == 0 || is_set_up) {
        spec_report_error(pending->spec, &(SuiteError){is_set_up ? "set-up" : "teardown", message,
                                                       stacks, output});
        spec_give_up(pending->spec, missing, "the set-up of its class or assembly hung");
        if (is_set_up)
            progress_add_lost_hosts(pending->spec->progress, class_name, MAX_LOST);
        return;
    }
    /* Each class goes alone. The first, which is the likeliest to hang again, goes last. */
    UnexplainedLoss *unexplained = unexplained_new(message, NULL, stacks, output);
    size_t first_end = 1;
    while (first_end < missing->len && boundary_before(missing, first_end) != 2)
        first_end++;
    push_range(pending, missing, 0, first_end, unexplained);
    for (size_t to = missing->len, from = to - 1; from >= first_end; from--) {
        if (boundary_before(missing, from) == 2) {
            push_range(pending, missing, from, to, unexplained);
            to = from;
        }
    }
}

void recover_from_hang(PendingRequests *pending, RequestState *state, const HostLoss *lost,
                       int64_t noticed_at)
{
    if (blame_overdue(state, noticed_at, lost->stacks, lost->output))
        push_missing(pending, state);
    else
        recover_from_stall(pending, state, lost->stacks, lost->output);
    /* A try for each class would take a whole time limit. */
    if (has_only_lost_hosts(pending->spec->progress))
        progress_stop(pending->spec->progress, "every host of its suite hung before any result");
}

void recover_from_failed_service(PendingRequests *pending, const SuiteError *fault)
{
    const GPtrArray *tests = pending->current->request->tests;
    GHashTable *unit_of = pending->spec->unit_of;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (EACH(Test, test, tests)) {
        if (g_hash_table_lookup(unit_of, test) != g_hash_table_lookup(unit_of, tests->pdata[0]))
            g_ptr_array_add(others, test);
        else
            spec_report_result(pending->spec,
                               &(HostResult){test, test->display_name, OUTCOME_FAILED,
                                             FAILURE_SERVICE, .message = fault->message,
                                             .output = fault->output});
    }
    pending_push(pending, others, pending->current->unexplained);
}

bool recovery_blame_service(RequestState *state, const SuiteError *fault, int64_t now)
{
    g_autoptr(GPtrArray) all = running_tests(state);
    for (EACH(const Running, running, all))
        request_settle(state, &(HostResult){running->test, running->test->display_name,
                                            OUTCOME_FAILED, FAILURE_SERVICE, now - running->since,
                                            fault->message, .output = fault->output});
    return all->len > 0;
}

static void blame_suspect(const PendingRequests *pending, const PendingRequest *current)
{
    const Test *test = current->request->tests->pdata[0];
    g_autofree char *message = g_strdup_printf(
        "The test host %s while this was the last test seen running. No later test ends a "
        "host in that way, so the cause is this test or the teardown after it.",
        current->unexplained->death);
    spec_report_result(pending->spec,
                       &(HostResult){test, test->display_name, OUTCOME_FAILED, FAILURE_CRASH,
                                     .message = message, .output = current->unexplained->output});
    current->unexplained->is_explained = true;
}

bool recovery_takes_over(PendingRequests *pending)
{
    const PendingRequest *current = pending->current;
    if (current->is_suspect && !current->unexplained->is_explained) {
        blame_suspect(pending, current);
        return true;
    }
    const SuiteProgress *progress = pending->spec->progress;
    const GPtrArray *tests = current->request->tests;
    bool tries_singly = has_only_lost_hosts(progress);
    g_autoptr(GPtrArray) given_up = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; progress->all_lost_hosts >= MAX_LOST && i < tests->len; i++) {
        Test *test = tests->pdata[i];
        g_autofree char *method = test_method_key(test);
        int lost = MAX(progress_lost_hosts(progress, test->class_name),
                       progress_lost_hosts(progress, method));
        g_ptr_array_add(lost >= MAX_LOST ? given_up : others, test);
    }
    if (given_up->len == 0 && (!tries_singly || tests->len == 1))
        return false;
    spec_give_up(pending->spec, given_up,
                 "one host after another crashed or hung on the way to it");
    size_t alone = tries_singly ? MIN(others->len, 1) : 0;
    push_range(pending, others, alone, others->len, current->unexplained);
    push_range(pending, others, 0, alone, current->unexplained);
    return true;
}
