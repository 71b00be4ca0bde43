#include "run/recovery.h"

#include "base/text.h"
#include "drivers/frameworks/framework.h"
#include "run/gates.h"
#include "run/publish.h"

#include <string.h>

enum {
    /* The rows of a method are given up after this many crashes with no result between them, and a
     * class after as many that hang or have a stack. Those that a test is known to have caused
     * itself do not count. */
    STRIKES = 8,
    /* After this many, a suite that has not given one result gets one try for each class. */
    SUITE_STRIKES = 3 * STRIKES,
    MAX_NAMED = 10,
    /* On a starved machine, news takes several times as long as usual. */
    STARVED_DELAYS = 5,
};

#define BETWEEN_ROWS                                                                               \
    "in a further row of this test, or in what came after its last. Any later rows did not run"

/* `name` is a class's, or a test_method_key. */
static int strikes_of(const Subject *subject, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(subject->strikes, name));
}

static void strike(Subject *subject, const char *name, int count)
{
    g_hash_table_insert(subject->strikes, g_strdup(name),
                        GINT_TO_POINTER(strikes_of(subject, name) + count));
    subject->all_strikes += count;
}

static GPtrArray *running_tests(const Attempt *attempt)
{
    GPtrArray *all = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, attempt->running);
    for (void *running; g_hash_table_iter_next(&iterator, NULL, &running);)
        g_ptr_array_add(all, running);
    return all;
}

static void push_range(Jobs *jobs, const GPtrArray *tests, size_t from, size_t to, Mystery *mystery)
{
    g_autoptr(GPtrArray) part = g_ptr_array_new();
    for (size_t i = from; i < to; i++)
        g_ptr_array_add(part, tests->pdata[i]);
    jobs_push(jobs, part, mystery);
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
static void push_halves(Jobs *jobs, const GPtrArray *tests, Mystery *mystery)
{
    int64_t middle = tests->len / 2, cut = middle;
    for (int64_t i = 1; i < tests->len; i++) {
        int stronger = boundary_before(tests, i) - boundary_before(tests, cut);
        if (stronger > 0 || (stronger == 0 && ABS(i - middle) < ABS(cut - middle)))
            cut = i;
    }
    push_range(jobs, tests, cut, tests->len, mystery);
    push_range(jobs, tests, 0, cut, mystery);
}

/* Every job that is pushed is smaller than the one before it, so recovery ends. */
static void push_missing(Jobs *jobs, const Attempt *attempt)
{
    g_autoptr(GPtrArray) missing = ledger_missing(attempt->ledger);
    if (missing->len < attempt->request->tests->len)
        jobs_push(jobs, missing, NULL);
    /* A guest has ended the host, and will end that of each test that depends on it. */
    else if (missing->len > 1)
        push_halves(jobs, missing, NULL);
    else
        jobs_give_up(jobs, missing, "a test that it depends on crashed or timed out");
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
static bool may_be_set_up(const Attempt *attempt, const Test *test, const char *stack)
{
    bool was_set_up = g_hash_table_contains(attempt->running, test->id) &&
                      !attempt->subject->catalog->framework->starts_before_fixtures;
    return !was_set_up && !is_on_stack(test, stack) && !ledger_is_guest(attempt->ledger, test);
}

static bool has_only_lost_hosts(const Subject *subject)
{
    return !subject->has_results && subject->all_strikes >= SUITE_STRIKES;
}

static Mystery *mystery_new(const char *message, const char *death, const char *stack,
                            const char *output)
{
    Mystery *mystery = g_new(Mystery, 1);
    *mystery = (Mystery){g_strdup(message), g_strdup(death), g_strdup(stack), g_strdup(output)};
    return mystery;
}

static char *whereabouts(const Attempt *attempt, const GPtrArray *running)
{
    if (running->len == 0)
        return attempt->last_finished == NULL ? g_strdup("before any test was seen to start")
                                              : g_strconcat("after ", attempt->last_finished, NULL);
    GString *text = g_string_new("during ");
    for (size_t i = 0; i < MIN(running->len, MAX_NAMED); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               ((Running *)running->pdata[i])->test->name);
    return g_string_free(g_string_append(text, running->len > MAX_NAMED ? " and more" : ""), false);
}

/* News comes late, so the test last seen running may have ended, and what followed it crashed. */
static bool crashed_inside(const Attempt *attempt, const Test *test, const char *output)
{
    int64_t died = host_died_at(attempt->host) - attempt->station->run->started;
    bool was_quiet =
        died - attempt->last_news >= STARVED_DELAYS * host_message_delay_usec(attempt->host);
    bool is_only_row = strstr(test->display_name, "(") == NULL;
    return was_quiet || (is_only_row && is_on_stack(test, output));
}

static void blame_crash(Jobs *jobs, Attempt *attempt, const Test *test, int64_t usec,
                        const char *message, const char *output)
{
    attempt_settle(attempt, &(HostResult){test, test->display_name, OUTCOME_FAILED, FAILURE_CRASH,
                                          usec, message, .output = output});
    g_autofree char *method = test_method_key(test);
    bool is_last_try = has_only_lost_hosts(jobs->subject);
    /* A stack that lacks the test points to what its class shares. */
    bool is_of_class = is_last_try || (output != NULL && strstr(output, "\n   at ") != NULL);
    if (may_be_set_up(attempt, test, output))
        strike(jobs->subject, is_of_class ? test->class_name : method, is_last_try ? STRIKES : 1);
    push_missing(jobs, attempt);
}

static void push_experiments(Jobs *jobs, const Attempt *attempt, const GPtrArray *missing,
                             Mystery *mystery)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; i < missing->len; i++) {
        if (g_hash_table_contains(attempt->running, ((Test *)missing->pdata[i])->id))
            push_range(jobs, missing, i, i + 1, mystery);
        else
            g_ptr_array_add(others, missing->pdata[i]);
    }
    if (others->len == missing->len && others->len > 1) {
        push_halves(jobs, others, mystery);
        return;
    }
    if (others->len + 1 == missing->len && g_hash_table_size(attempt->running) == 1)
        ((Job *)g_queue_peek_head(&jobs->waiting))->is_suspect = true;
    jobs_push(jobs, others, mystery);
}

void recover_from_crash(Jobs *jobs, Job *job, Attempt *attempt)
{
    Run *run = jobs->station->run;
    g_autofree char *death = host_describe_death(attempt->host);
    if (job->mystery != NULL && g_strcmp0(job->mystery->death, death) == 0)
        job->mystery->explained = true;
    g_autofree char *output = host_output(attempt->host);
    g_autoptr(GPtrArray) running = running_tests(attempt);
    g_autoptr(GPtrArray) missing = ledger_missing(attempt->ledger);
    const Running *only = running->len == 1 ? running->pdata[0] : NULL;
    bool is_inside = only != NULL && crashed_inside(attempt, only->test, output);
    bool ran_alone = attempt->request->tests->len == 1;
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
        blame_crash(jobs, attempt, only != NULL ? only->test : missing->pdata[0],
                    only != NULL ? run_now(run) - only->since : 0, message, output);
        return;
    }
    g_autofree char *where = whereabouts(attempt, running);
    g_autofree char *message = g_strdup_printf(
        "The test host %s %s. %s", death, where,
        missing->len == 0
            ? "Every test had a result by then, so look at the teardown."
            : "No test did the same when the rest ran in new hosts, so look at fixtures, at what "
              "earlier tests left running, and at the machine.");
    if (missing->len == 0)
        publish_error(run, jobs->subject, jobs->station->number,
                      &(Trouble){"test host", message, .output = output});
    else
        push_experiments(jobs, attempt, missing, mystery_new(message, death, NULL, output));
}

static bool blame_overdue(Attempt *attempt, int64_t noticed_at, const char *stacks,
                          const char *output)
{
    g_autoptr(GPtrArray) all = running_tests(attempt);
    bool any = false;
    for (size_t i = 0; i < all->len; i++) {
        const Running *running = all->pdata[i];
        if (!attempt_has_timed_out(attempt, running, noticed_at))
            continue;
        g_autofree char *limit = text_duration(running->limit_usec);
        g_autofree char *message =
            g_strdup_printf("It was still running after its limit of %s (see --timeout)%s.", limit,
                            running->between_rows ? ", " BETWEEN_ROWS : "");
        attempt_settle(attempt,
                       &(HostResult){running->test, running->test->display_name, OUTCOME_FAILED,
                                     FAILURE_TIMEOUT, noticed_at - running->since, message, stacks,
                                     output});
        if (may_be_set_up(attempt, running->test, stacks))
            strike(attempt->subject, running->test->class_name, 1);
        any = true;
    }
    return any;
}

/* The hang is in a fixture, and hosts do not say in whose. */
static void recover_from_stall(Jobs *jobs, Job *job, Attempt *attempt, const char *stacks,
                               const char *output)
{
    if (job->mystery != NULL && job->mystery->death == NULL)
        job->mystery->explained = true;
    g_autoptr(GPtrArray) missing = ledger_missing(attempt->ledger);
    size_t classes = missing->len > 0;
    for (size_t i = 1; i < missing->len; i++)
        classes += boundary_before(missing, i) == 2;
    bool is_set_up = classes == 1 && missing->len == attempt->request->tests->len;
    const char *class_name = is_set_up ? ((Test *)missing->pdata[0])->class_name : NULL;
    g_autofree char *limit = text_duration(attempt->quiet_limit_usec);
    g_autofree char *where = is_set_up ? g_strconcat("before the first test of ", class_name, NULL)
                                       : whereabouts(attempt, &(GPtrArray){0});
    g_autofree char *message = g_strdup_printf(
        "A set-up or teardown hung %s: no test started or ended within the limit of %s (see "
        "--timeout).",
        where, limit);
    if (missing->len == 0 || is_set_up) {
        publish_error(jobs->station->run, jobs->subject, jobs->station->number,
                      &(Trouble){is_set_up ? "set-up" : "teardown", message, stacks, output});
        jobs_give_up(jobs, missing, "the set-up of its class or assembly hung");
        if (is_set_up)
            strike(jobs->subject, class_name, STRIKES);
        return;
    }
    /* Each class goes alone. The first, which is the likeliest to hang again, goes last. */
    Mystery *mystery = mystery_new(message, NULL, stacks, output);
    size_t first_end = 1;
    while (first_end < missing->len && boundary_before(missing, first_end) != 2)
        first_end++;
    push_range(jobs, missing, 0, first_end, mystery);
    for (size_t to = missing->len, from = to - 1; from >= first_end; from--) {
        if (boundary_before(missing, from) == 2) {
            push_range(jobs, missing, from, to, mystery);
            to = from;
        }
    }
}

void recover_from_hang(Jobs *jobs, Job *job, Attempt *attempt, int64_t noticed_at,
                       const char *stacks)
{
    g_autofree char *output = host_output(attempt->host);
    if (blame_overdue(attempt, noticed_at, stacks, output))
        push_missing(jobs, attempt);
    else
        recover_from_stall(jobs, job, attempt, stacks, output);
    /* A try for each class would take a whole time limit. */
    Gates *gates = jobs->station->run->gates;
    if (gates != NULL && has_only_lost_hosts(jobs->subject))
        gates_stop(gates, jobs->subject, "every host of its suite hung before any result");
}

static void blame_suspect(Jobs *jobs, Job *job)
{
    const Test *test = job->request->tests->pdata[0];
    g_autofree char *message = g_strdup_printf(
        "The test host %s while this was the last test seen running. No later test ends a "
        "host in that way, so the cause is this test or the teardown after it.",
        job->mystery->death);
    publish_result(jobs->station, jobs->subject, NULL,
                   &(HostResult){test, test->display_name, OUTCOME_FAILED, FAILURE_CRASH,
                                 .message = message, .output = job->mystery->output});
    job->mystery->explained = true;
}

bool recovery_takes_over(Jobs *jobs, Job *job)
{
    if (job->is_suspect && !job->mystery->explained) {
        blame_suspect(jobs, job);
        return true;
    }
    const Subject *subject = jobs->subject;
    const GPtrArray *tests = job->request->tests;
    bool tries_singly = has_only_lost_hosts(subject);
    g_autoptr(GPtrArray) hopeless = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; subject->all_strikes >= STRIKES && i < tests->len; i++) {
        Test *test = tests->pdata[i];
        g_autofree char *method = test_method_key(test);
        int strikes = MAX(strikes_of(subject, test->class_name), strikes_of(subject, method));
        g_ptr_array_add(strikes >= STRIKES ? hopeless : others, test);
    }
    if (hopeless->len == 0 && (!tries_singly || tests->len == 1))
        return false;
    jobs_give_up(jobs, hopeless, "one host after another crashed or hung on the way to it");
    size_t alone = tries_singly ? MIN(others->len, 1) : 0;
    push_range(jobs, others, alone, others->len, job->mystery);
    push_range(jobs, others, 0, alone, job->mystery);
    return true;
}

void recovery_note_result(Subject *subject, const Test *test)
{
    subject->has_results = true;
    if (g_hash_table_size(subject->strikes) == 0)
        return;
    g_autofree char *method = test_method_key(test);
    g_hash_table_remove(subject->strikes, test->class_name);
    g_hash_table_remove(subject->strikes, method);
}
