#include "run/attempt.h"

#include "base/text.h"
#include "drivers/frameworks/framework.h"
#include "run/gates.h"
#include "run/listings.h"
#include "run/publish.h"
#include "run/recovery.h"

#include <string.h>

#define SLOW_USEC (60 * G_TIME_SPAN_SECOND)
/* What is allowed on top of a test's limit for fixtures, and for a host that loads its adapter. */
#define FIXTURE_ALLOWANCE_USEC (2 * G_TIME_SPAN_SECOND)
#define LOADING_ALLOWANCE_USEC (10 * G_TIME_SPAN_SECOND)

static void running_free(void *data)
{
    Running *running = data;
    test_free(running->test);
    g_free(running);
}

static gboolean is_between_rows(void *id, void *running, void *unused)
{
    return ((Running *)running)->between_rows;
}

static Running *add_running(Attempt *attempt, const Test *test, const char *display_name)
{
    Running *running = g_new(Running, 1);
    *running = (Running){test_copy_as_row(test, display_name), attempt->last_news,
                         gates_test_limit(attempt->station->run, attempt->subject, test)};
    g_hash_table_replace(attempt->running, running->test->id, running);
    return running;
}

static void on_started(const Test *test, const char *display_name, void *data)
{
    Attempt *attempt = data;
    Run *run = attempt->station->run;
    attempt->last_news = run_now(run);
    g_hash_table_foreach_remove(attempt->running, is_between_rows, NULL);
    const Running *running = add_running(attempt, test, display_name);
    if (!ledger_is_guest(attempt->ledger, test))
        run_emit(run, &(Event){EVENT_TEST_STARTED, .lane = attempt->station->number,
                               .test_started = {test->suite->label, running->test->name}});
}

/* A guest counts where the run selected it. One that it did not select counts once, if it ran. */
static void settle_guest(Attempt *attempt, const HostResult *result)
{
    Subject *subject = attempt->subject;
    HostResult own = *result;
    Test *test = g_hash_table_lookup(subject->catalog->by_id, result->test->id);
    own.test = test;
    bool failed = result->outcome == OUTCOME_FAILED;
    bool is_selected = g_hash_table_contains(subject->unit_of, test) ||
                       g_hash_table_contains(subject->elsewhere, test);
    if (!is_selected && result->outcome != OUTCOME_SKIPPED &&
        g_hash_table_add(subject->guests, test)) {
        publish_result(attempt->station, subject, NULL, &own);
        if (failed)
            g_hash_table_add(subject->failed, test);
    } else if (failed) {
        g_hash_table_insert(subject->guest_failures, test,
                            g_strdup(result->message != NULL ? result->message : ""));
    }
}

/* For a row that discovery did not find: that of its method, or else of its class. */
static const Unit *likely_unit(const Subject *subject, const Test *test)
{
    const GPtrArray *members = g_hash_table_lookup(subject->catalog->by_class, test->class_name);
    const Unit *of_class = NULL;
    for (size_t i = 0; members != NULL && i < members->len; i++) {
        const Test *member = members->pdata[i];
        const Unit *unit = g_hash_table_lookup(subject->unit_of, member);
        if (unit != NULL && strcmp(member->method, test->method) == 0)
            return unit;
        of_class = unit != NULL ? unit : of_class;
    }
    return of_class;
}

void attempt_settle(Attempt *attempt, const HostResult *result)
{
    Subject *subject = attempt->subject;
    if (ledger_is_guest(attempt->ledger, result->test)) {
        settle_guest(attempt, result);
        return;
    }
    HostResult booked = *result;
    booked.test = ledger_book(attempt->ledger, result->test, result->display_name);
    bool is_new = !g_hash_table_contains(subject->unit_of, booked.test);
    const Test *test = booked.test;
    if (is_new && subject->is_express &&
        subject_find(subject, test->class_name, test->method, test->name) == NULL)
        listing_remove(attempt->station->run, subject);
    publish_result(attempt->station, subject, is_new ? likely_unit(subject, booked.test) : NULL,
                   &booked);
}

static void on_finished(const HostResult *result, void *data)
{
    Attempt *attempt = data;
    const Test *test = result->test;
    attempt->last_news = run_now(attempt->station->run);
    size_t open_before = ledger_open_count(attempt->ledger);
    attempt_settle(attempt, result);
    stopwatch_result(attempt->stopwatch, attempt->last_news, test_usage_key(test),
                     result->duration_usec, ledger_open_count(attempt->ledger) < open_before);
    g_hash_table_remove(attempt->running, test->id);
    g_hash_table_foreach_remove(attempt->running, is_between_rows, NULL);
    if (strcmp(result->display_name, test->display_name) != 0 &&
        g_hash_table_contains(attempt->subject->unit_of, test) && test->has_live_data)
        add_running(attempt, test, test->display_name)->between_rows = true;
    recovery_note_result(attempt->subject, test);
    g_free(attempt->last_finished);
    attempt->last_finished = test_row_name(test, result->display_name);
}

static void on_logged(const char *text, bool is_error, void *data)
{
    Attempt *attempt = data;
    if (!is_error) {
        g_free(attempt->last_warning);
        attempt->last_warning = excerpt_of(text, 2048);
    } else if (attempt->errors->len < OUTPUT_LIMIT) {
        g_string_append_printf(attempt->errors, "%s\n", text);
    }
}

/* Fixtures get the longest limit of the tests that they serve. */
static int64_t quiet_limit(const Run *run, const Subject *subject, const GPtrArray *tests)
{
    const Config *config = run->request->config;
    int64_t longest = config->timeouts->len == 0 ? gates_test_limit(run, subject, NULL) : 0;
    for (size_t i = 0; config->timeouts->len > 0 && i < tests->len; i++) {
        int64_t limit = gates_test_limit(run, subject, tests->pdata[i]);
        if (limit == 0)
            return 0;
        longest = MAX(longest, limit);
    }
    return longest;
}

Attempt *attempt_start(Station *station, Subject *subject, const Request *request,
                       Stopwatch *stopwatch)
{
    static const HostListener listener = {on_started, on_finished, on_logged};
    Berth *berth = &station->current;
    Attempt *attempt = g_new(Attempt, 1);
    *attempt =
        (Attempt){.station = station,
                  .subject = subject,
                  .request = request,
                  .host = berth->host,
                  .stopwatch = stopwatch,
                  .ledger = ledger_new(subject->catalog, request),
                  .running = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, running_free),
                  .errors = g_string_new(NULL),
                  .last_news = run_now(station->run),
                  .quiet_limit_usec = quiet_limit(station->run, subject, request->tests)};
    stopwatch_begin_request(stopwatch, attempt->last_news,
                            berth->requests > 0 ? -1 : berth->start_usec,
                            host_message_delay_usec(berth->host) / 3);
    station->hosts += berth->requests == 0;
    station->requests++;
    berth->requests++;
    host_run(berth->host, request, &listener, attempt);
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    Checklist *checklist = attempt->station->run->checklist;
    g_autoptr(GPtrArray) renamed = ledger_renamed(attempt->ledger);
    for (size_t i = 0; checklist != NULL && i < renamed->len; i++)
        checklist_tick(checklist, renamed->pdata[i]);
    ledger_free(attempt->ledger);
    g_hash_table_unref(attempt->running);
    g_string_free(attempt->errors, true);
    g_free(attempt->last_warning);
    g_free(attempt->last_finished);
    g_free(attempt);
}

bool attempt_has_timed_out(const Attempt *attempt, const Running *running, int64_t now)
{
    return running->limit_usec > 0 &&
           now - running->since > running->limit_usec + host_message_delay_usec(attempt->host);
}

static void mention_if_slow(Attempt *attempt, Running *running, int64_t now)
{
    int64_t slow = running->limit_usec > 0 ? MIN(SLOW_USEC, running->limit_usec / 2) : SLOW_USEC;
    if (running->called_slow || now - running->since < slow)
        return;
    running->called_slow = true;
    g_autofree char *time = text_duration(now - running->since);
    g_autofree char *limit = text_duration(running->limit_usec);
    run_notice(attempt->station->run, NOTICE_INFO, "slow-test",
               "%s is slow: still running in lane %d after %s%s%s", running->test->name,
               attempt->station->number, time, running->limit_usec > 0 ? "; its limit is " : "",
               running->limit_usec > 0 ? limit : "");
}

bool attempt_is_overdue(Attempt *attempt, int64_t now)
{
    bool overdue = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, attempt->running);
    for (Running *running; g_hash_table_iter_next(&iterator, NULL, (void **)&running);) {
        mention_if_slow(attempt, running, now);
        overdue |= attempt_has_timed_out(attempt, running, now);
    }
    if (g_hash_table_size(attempt->running) > 0 || attempt->quiet_limit_usec == 0)
        return overdue;
    int64_t allowance =
        attempt->last_finished == NULL ? LOADING_ALLOWANCE_USEC : FIXTURE_ALLOWANCE_USEC;
    return now - attempt->last_news > attempt->quiet_limit_usec + allowance;
}

void attempt_close(Attempt *attempt)
{
    host_detach(attempt->host);
    if (attempt->errors->len > 0)
        publish_error(attempt->station->run, attempt->subject, attempt->station->number,
                      &(Trouble){"fixture or adapter", g_strchomp(attempt->errors->str)});
    g_string_truncate(attempt->errors, 0);
}

char *attempt_why_missing(const Attempt *attempt)
{
    return g_strconcat("its host finished without a result for it",
                       attempt->last_warning != NULL ? ", after this warning:\n" : NULL,
                       attempt->last_warning, NULL);
}

/* Why a host was right to give the test no result, or NULL. */
static const char *why_left_out(const Attempt *attempt, const Test *test)
{
    const Catalog *catalog = attempt->subject->catalog;
    if (catalog->framework->abandons_explicit && test->is_explicit &&
        g_hash_table_contains(attempt->running, test->id))
        return "Explicit: its framework passed over it.";
    bool is_dropped =
        catalog->rules->may_drop_tests && !test->is_explicit && attempt->last_warning == NULL;
    return is_dropped ? "The suite's own test filter dropped it." : NULL;
}

void attempt_report_missing(Attempt *attempt)
{
    g_autoptr(GPtrArray) missing = ledger_missing(attempt->ledger);
    g_autofree char *reason = attempt_why_missing(attempt);
    for (size_t i = 0; i < missing->len; i++) {
        const char *excuse = why_left_out(attempt, missing->pdata[i]);
        publish_verdict(attempt->station->run, attempt->subject, attempt->station->number,
                        missing->pdata[i], excuse != NULL ? OUTCOME_SKIPPED : OUTCOME_NOT_RUN,
                        excuse != NULL ? excuse : reason);
    }
}

void attempt_report_cut_rows(Attempt *attempt, const char *reason)
{
    const Running *running = g_hash_table_find(attempt->running, is_between_rows, NULL);
    if (running == NULL || host_has_answered(attempt->host))
        return;
    g_autofree char *message = g_strconcat("any rows that it had yet to make: ", reason, NULL);
    publish_verdict(attempt->station->run, attempt->subject, attempt->station->number,
                    running->test, OUTCOME_NOT_RUN, message);
}
