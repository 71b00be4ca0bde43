#include "run/core/request_state.h"

#include "base/collections.h"
#include "base/excerpt.h"
#include "base/text.h"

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

/* Fixtures get the longest limit of the tests that they serve. */
static int64_t quiet_limit(const BatchSpec *spec, const GPtrArray *tests)
{
    int64_t longest = 0;
    for (size_t i = 0; i < tests->len; i++) {
        int64_t limit = spec->listener->time_limit(tests->pdata[i], spec->data);
        if (limit == 0)
            return 0;
        longest = MAX(longest, limit);
    }
    return longest;
}

RequestState *request_state_new(const BatchSpec *spec, const Request *request,
                                int64_t message_delay_usec, bool gathers, int64_t now)
{
    return NEW(RequestState, spec, request, matcher_new(spec->by_id, request),
               g_hash_table_new_full(g_str_hash, g_str_equal, NULL, running_free),
               g_string_new(NULL), .last_message_at = now, .message_delay_usec = message_delay_usec,
               .quiet_limit_usec = quiet_limit(spec, request->tests), .gathers = gathers);
}

void request_state_free(RequestState *state)
{
    g_autoptr(GPtrArray) renamed = matcher_renamed(state->matcher);
    for (size_t i = 0; i < renamed->len; i++)
        state->spec->listener->waived(renamed->pdata[i], state->spec->data);
    matcher_free(state->matcher);
    g_hash_table_unref(state->running);
    g_string_free(state->errors, true);
    g_free(state->last_warning);
    g_free(state->last_finished);
    g_free(state);
}

static gboolean is_between_rows(void *id, void *running, void *unused)
{
    return ((Running *)running)->between_rows;
}

static Running *add_running(RequestState *state, const Test *test, const char *display_name)
{
    Running *running = NEW(Running, test_copy_as_row(test, display_name), state->last_message_at,
                           state->spec->listener->time_limit(test, state->spec->data));
    g_hash_table_replace(state->running, running->test->id, running);
    return running;
}

void request_on_started(RequestState *state, const Test *test, const char *display_name,
                        int64_t now)
{
    state->last_message_at = now;
    state->paused_usec = 0;
    g_hash_table_foreach_remove(state->running, is_between_rows, NULL);
    const Running *running = add_running(state, test, display_name);
    if (!matcher_is_dependency(state->matcher, test))
        state->spec->listener->started(running->test->name, state->spec->data);
}

void request_settle(RequestState *state, const HostResult *result)
{
    const BatchSpec *spec = state->spec;
    HostResult matched = *result;
    if (matcher_is_dependency(state->matcher, result->test)) {
        matched.test = g_hash_table_lookup(spec->by_id, result->test->id);
        bool is_selected = g_hash_table_contains(spec->unit_of, matched.test) ||
                           g_hash_table_contains(spec->other_shards, matched.test);
        if (!progress_note_dependency(spec->progress, matched.test, is_selected, result->outcome,
                                      result->message))
            return;
    } else {
        matched.test = matcher_match(state->matcher, result->test, result->display_name);
    }
    spec_report_result(spec, &matched);
}

bool request_on_result(RequestState *state, const HostResult *result, int64_t now)
{
    const Test *test = result->test;
    state->last_message_at = now;
    state->paused_usec = 0;
    size_t open_before = matcher_open_count(state->matcher);
    request_settle(state, result);
    g_hash_table_remove(state->running, test->id);
    g_hash_table_foreach_remove(state->running, is_between_rows, NULL);
    if (strcmp(result->display_name, test->display_name) != 0 &&
        g_hash_table_contains(state->spec->unit_of, test) && test->has_live_data)
        add_running(state, test, test->display_name)->between_rows = true;
    progress_note_result(state->spec->progress, test);
    g_free(state->last_finished);
    state->last_finished = test_row_name(test, result->display_name);
    return matcher_open_count(state->matcher) < open_before;
}

void request_on_log(RequestState *state, const char *text, bool is_error)
{
    if (!is_error) {
        g_free(state->last_warning);
        state->last_warning = excerpt_of(text, 2048);
    } else if (state->errors->len < OUTPUT_LIMIT) {
        g_string_append_printf(state->errors, "%s\n", text);
    }
}

void request_pause(RequestState *state, int64_t usec)
{
    state->paused_usec += usec;
    TABLE_FOREACH_VALUE(state->running, running)
        ((Running *)running)->since += usec;
}

bool request_has_timed_out(const RequestState *state, const Running *running, int64_t now)
{
    return running->limit_usec > 0 &&
           now - running->since > running->limit_usec + state->message_delay_usec;
}

static void mention_if_slow(const BatchSpec *spec, Running *running, int64_t now)
{
    int64_t slow = running->limit_usec > 0 ? MIN(SLOW_USEC, running->limit_usec / 2) : SLOW_USEC;
    if (running->called_slow || now - running->since < slow)
        return;
    running->called_slow = true;
    g_autofree char *time = text_duration(now - running->since);
    g_autofree char *limit = text_duration(running->limit_usec);
    g_autofree char *text = g_strdup_printf(
        "%s is slow: still running in lane %d after %s%s%s", running->test->name, spec->lane, time,
        running->limit_usec > 0 ? "; its limit is " : "", running->limit_usec > 0 ? limit : "");
    spec->listener->notice(NOTICE_INFO, "slow-test", text, spec->data);
}

bool request_is_overdue(RequestState *state, int64_t now)
{
    bool overdue = false;
    TABLE_FOREACH_VALUE(state->running, value) {
        Running *running = value;
        mention_if_slow(state->spec, running, now);
        overdue |= request_has_timed_out(state, running, now);
    }
    if (g_hash_table_size(state->running) > 0 || state->quiet_limit_usec == 0)
        return overdue;
    int64_t allowance =
        state->last_finished == NULL ? LOADING_ALLOWANCE_USEC : FIXTURE_ALLOWANCE_USEC;
    return now - state->last_message_at - state->paused_usec > state->quiet_limit_usec + allowance;
}

void request_report_errors(RequestState *state)
{
    if (state->errors->len > 0)
        spec_report_error(state->spec,
                          &(SuiteError){"fixture or adapter", g_strchomp(state->errors->str)});
    g_string_truncate(state->errors, 0);
}

char *request_why_missing(const RequestState *state)
{
    return g_strconcat("its host finished without a result for it",
                       state->last_warning != NULL ? ", after this warning:\n" : NULL,
                       state->last_warning, NULL);
}

/* Why a host was right to give the test no result, or NULL. */
static const char *why_left_out(const RequestState *state, const Test *test)
{
    if (state->spec->abandons_explicit && test->is_explicit &&
        g_hash_table_contains(state->running, test->id))
        return "Explicit: its framework passed over it.";
    bool is_dropped =
        state->spec->may_drop_tests && !test->is_explicit && state->last_warning == NULL;
    return is_dropped ? "The suite's own test filter dropped it." : NULL;
}

void request_report_missing(const RequestState *state)
{
    g_autoptr(GPtrArray) missing = matcher_missing(state->matcher);
    g_autofree char *reason = request_why_missing(state);
    for (size_t i = 0; i < missing->len; i++) {
        const char *excuse = why_left_out(state, missing->pdata[i]);
        state->spec->listener->left_out(missing->pdata[i],
                                        excuse != NULL ? OUTCOME_SKIPPED : OUTCOME_NOT_RUN,
                                        excuse != NULL ? excuse : reason, state->spec->data);
    }
}

void request_report_cut_rows(const RequestState *state, const char *reason)
{
    const Running *running = g_hash_table_find(state->running, is_between_rows, NULL);
    if (running == NULL)
        return;
    g_autofree char *message = g_strconcat("any rows that it had yet to make: ", reason, NULL);
    state->spec->listener->left_out(running->test, OUTCOME_NOT_RUN, message, state->spec->data);
}
