#include "run/core/batch.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/core/recovery.h"

#define MAX_FAILED_STARTS 3

struct Batch {
    BatchSpec spec;
    PendingRequests pending;
    RequestState *state; /* of the current request, once it has a host */
    bool is_hung;
    int64_t hung_at;
    bool is_discovered;
    int failed_starts;
    int service_deaths; /* in a row, with no result between them */
    BatchTiming *timing;
    bool is_disturbed;
    GHashTable *gathered; /* the Tests that gather_missed_rows has taken */
};

Batch *batch_new(const BatchSpec *spec, const GPtrArray *units, int64_t resident_bytes)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){*spec,
                     {&batch->spec},
                     .timing = timing_new(spec->overheads),
                     .gathered = g_hash_table_new(NULL, NULL)};
    timing_set_held(batch->timing, resident_bytes);
    /* A request cannot leave out a unit between two others, so each gap begins another. */
    for (size_t end = units->len, first = end; first-- > 0;) {
        int64_t position = spec->is_quick ? 0 : ((Unit *)units->pdata[first])->position;
        if (first > 0 &&
            (position == 0 || ((Unit *)units->pdata[first - 1])->position == position - 1))
            continue;
        g_autoptr(GPtrArray) tests = g_ptr_array_new();
        for (size_t i = first; i < end; i++)
            g_ptr_array_extend(tests, ((Unit *)units->pdata[i])->tests, NULL, NULL);
        if (spec->is_quick)
            pending_push_everything(&batch->pending, tests, NULL);
        else
            pending_push(&batch->pending, tests, NULL);
        end = first;
    }
    return batch;
}

void batch_free(Batch *batch)
{
    timing_free(batch->timing);
    g_hash_table_unref(batch->gathered);
    g_free(batch);
}

static void end_request(Batch *batch)
{
    g_clear_pointer(&batch->state, request_state_free);
    batch->is_hung = false;
    pending_end(&batch->pending);
}

static void give_up_request(Batch *batch, const char *reason)
{
    batch->is_disturbed = true;
    spec_give_up(&batch->spec, batch_request(batch)->tests, reason);
    end_request(batch);
}

static void mention_gone(const BatchSpec *spec, const GPtrArray *gone)
{
    const Test *first = gone->pdata[0];
    g_autofree char *text =
        g_strdup_printf("%s no longer has %u test%s of its last run, such as %s",
                        first->suite->label, gone->len, text_plural(gone->len), first->name);
    spec->listener->notice(NOTICE_WARNING, "tests-gone", text, spec->data);
}

/* For a quick suite, after its discovery. Returns true when the request is dealt with. */
static bool settle_unconfirmed(Batch *batch, const PendingRequest *current)
{
    const BatchSpec *spec = &batch->spec;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    for (EACH(Test, test, current->request->tests))
        g_ptr_array_add(test->is_unconfirmed ? gone : found, test);
    if (current->unanswered != NULL) {
        spec_give_up(spec, found, current->unanswered);
        for (size_t i = 0; i < gone->len; i++)
            spec->listener->waived(gone->pdata[i], spec->data);
        if (gone->len > 0)
            mention_gone(spec, gone);
    } else if (gone->len > 0) {
        spec_give_up(spec, gone, "its host was lost, and the next one has no test of that name");
        pending_push(&batch->pending, found, current->unexplained);
    }
    return current->unanswered != NULL || gone->len > 0;
}

BatchState batch_next(Batch *batch)
{
    if (batch->state != NULL)
        return batch->is_hung ? BATCH_HUNG : BATCH_RUNNING;
    for (;;) {
        bool is_new = batch->pending.current == NULL;
        const PendingRequest *current = pending_take(&batch->pending);
        if (current == NULL)
            return BATCH_OVER;
        if (batch->spec.progress->stop_reason != NULL) {
            give_up_request(batch, batch->spec.progress->stop_reason);
        } else if (is_new && recovery_takes_over(&batch->pending)) {
            batch->is_disturbed = true;
            end_request(batch);
        } else if (batch->spec.is_quick && !batch->is_discovered) {
            bool is_first = current->request->is_everything && current->unanswered == NULL;
            return is_first ? BATCH_NEEDS_HOST : BATCH_NEEDS_DISCOVERY;
        } else if (batch->spec.is_quick && settle_unconfirmed(batch, current)) {
            end_request(batch);
        } else {
            return BATCH_NEEDS_HOST;
        }
    }
}

const Request *batch_request(const Batch *batch)
{
    return batch->pending.current != NULL ? batch->pending.current->request : NULL;
}

const Request *batch_later_request(const Batch *batch)
{
    const GList *next = batch->pending.waiting.head;
    return next != NULL ? ((PendingRequest *)next->data)->request : NULL;
}

bool batch_has_result(const Batch *batch)
{
    return batch->state != NULL && batch->state->last_finished != NULL;
}

bool batch_is_testing(const Batch *batch)
{
    return batch_has_result(batch) ||
           (batch->state != NULL && g_hash_table_size(batch->state->running) > 0);
}

void batch_on_discovered(Batch *batch)
{
    batch->is_discovered = true;
}

void batch_on_sent(Batch *batch, int64_t host_usec, int64_t message_delay_usec, bool gathers,
                   int64_t now)
{
    batch->failed_starts = 0;
    batch->state =
        request_state_new(&batch->spec, batch_request(batch), message_delay_usec, gathers, now);
    timing_begin_request(batch->timing, now, host_usec, message_delay_usec / 3);
}

void batch_on_host_failed(Batch *batch, const char *message)
{
    batch->is_disturbed = true;
    if (batch->failed_starts++ == 0)
        spec_report_error(&batch->spec, &(SuiteError){"test host", message});
    if (batch->failed_starts >= MAX_FAILED_STARTS)
        give_up_request(batch, "no test host could be started for it");
}

void batch_on_service_failed(Batch *batch, const SuiteError *fault, bool is_final)
{
    batch->is_disturbed = true;
    if (is_final)
        spec_give_up(&batch->spec, batch_request(batch)->tests, fault->message);
    else
        recover_from_failed_service(&batch->pending, fault);
    end_request(batch);
}

void batch_on_started(Batch *batch, const Test *test, const char *display_name, int64_t now)
{
    request_on_started(batch->state, test, display_name, now);
}

void batch_on_result(Batch *batch, const HostResult *result, int64_t now)
{
    bool counts = request_on_result(batch->state, result, now);
    timing_result(batch->timing, now, test_usage_key(result->test), result->duration_usec, counts);
}

void batch_on_log(Batch *batch, const char *text, bool is_error)
{
    request_on_log(batch->state, text, is_error);
}

bool batch_is_overdue(Batch *batch, int64_t now)
{
    return request_is_overdue(batch->state, now);
}

/* A row whose name differs from host to host is found only through its method or its class. */
static bool gather_missed_rows(Batch *batch, const GPtrArray *missing)
{
    const RequestState *state = batch->state;
    const Test *row = missing->pdata[0];
    bool was_asked_whole =
        request_has_class(state->request, row) ||
        (request_has_method(state->request, row) && !test_has_class_arguments(row));
    if (!batch->spec.singles_out_rows || was_asked_whole || row->is_explicit ||
        state->last_finished != NULL || g_hash_table_contains(batch->gathered, row))
        return false;
    for (EACH(Test, test, missing))
        g_hash_table_add(batch->gathered, test);
    pending_gather(&batch->pending, missing);
    return true;
}

void batch_on_answered(Batch *batch, int64_t now)
{
    RequestState *state = batch->state;
    request_report_errors(state);
    timing_end_request(batch->timing, now);
    g_autoptr(GPtrArray) missing = matcher_missing(state->matcher);
    if (missing->len > 0 && state->request->is_everything)
        pending_push_everything(&batch->pending, missing, request_why_missing(state));
    else if (missing->len > 0 && !gather_missed_rows(batch, missing))
        request_report_missing(state);
    end_request(batch);
}

void batch_on_hang(Batch *batch, int64_t now)
{
    batch->is_hung = true;
    batch->hung_at = now;
    request_report_errors(batch->state);
}

void batch_on_host_lost(Batch *batch, const HostLoss *loss, int64_t now)
{
    batch->is_disturbed = true;
    request_report_errors(batch->state);
    if (batch->is_hung)
        recover_from_hang(&batch->pending, batch->state, loss, batch->hung_at);
    else
        recover_from_crash(&batch->pending, batch->state, loss, now);
    end_request(batch);
}

void batch_on_service_died(Batch *batch, const SuiteError *fault, bool is_needed, int64_t now)
{
    const PendingRequest *current = batch->pending.current;
    bool ends_request = is_needed && current != NULL && !batch->is_hung;
    RequestState *state = ends_request ? batch->state : NULL;
    batch->is_disturbed = true;
    if (state != NULL)
        request_report_errors(state);
    if (state == NULL || !recovery_blame_service(state, fault, now))
        spec_report_error(&batch->spec, fault);
    if (!ends_request)
        return;
    GPtrArray *tests = current->request->tests;
    g_autoptr(GPtrArray) missing =
        state != NULL ? matcher_missing(state->matcher) : g_ptr_array_ref(tests);
    batch->service_deaths = missing->len < tests->len ? 0 : batch->service_deaths + 1;
    if (batch->service_deaths < MAX_FAILED_STARTS)
        pending_push(&batch->pending, missing, current->unexplained);
    else
        spec_give_up(&batch->spec, missing, "a service that it needs kept dying");
    end_request(batch);
}

void batch_stop(Batch *batch, const char *reason, bool has_host_answered)
{
    batch->is_disturbed = true;
    if (batch->state != NULL) {
        request_report_errors(batch->state);
        g_autoptr(GPtrArray) missing = matcher_missing(batch->state->matcher);
        spec_give_up(&batch->spec, missing, reason);
        if (!has_host_answered)
            request_report_cut_rows(batch->state, reason);
        end_request(batch);
    }
    while (pending_take(&batch->pending) != NULL)
        give_up_request(batch, reason);
}

void batch_interrupt(Batch *batch, const char *reason, const char *stacks, int64_t now)
{
    bool has_named = false;
    TABLE_FOREACH_VALUE(batch->state->running, value) {
        const Running *running = value;
        if (running->between_rows || matcher_is_dependency(batch->state->matcher, running->test))
            continue;
        /* The stacks are those of the whole host, so one test has them. */
        request_settle(batch->state,
                       &(HostResult){running->test, running->test->display_name, OUTCOME_NOT_RUN,
                                     .duration_usec = now - running->since, .message = reason,
                                     .stack = has_named ? NULL : stacks, .is_interrupted = true});
        has_named = true;
    }
    g_autofree char *text =
        has_named || stacks == NULL
            ? NULL
            : g_strdup_printf("lane %d was in a set-up or teardown:\n%s", batch->spec.lane, stacks);
    if (text != NULL)
        batch->spec.listener->notice(NOTICE_INFO, "interrupted", text, batch->spec.data);
}

int64_t batch_busy_usec(const Batch *batch, int64_t now)
{
    if (batch->state == NULL || batch->is_hung)
        return 0;
    int64_t since = batch->state->last_message_at;
    TABLE_FOREACH_VALUE(batch->state->running, running)
        since = MIN(since, ((Running *)running)->since);
    return now - since;
}

void batch_withdraw(Batch *batch)
{
    batch->is_disturbed = true;
    if (batch->state != NULL)
        request_report_errors(batch->state);
    while (pending_take(&batch->pending) != NULL)
        end_request(batch);
}

void batch_pause(Batch *batch, int64_t usec)
{
    if (batch->state == NULL)
        return;
    timing_pause(batch->timing, usec);
    request_pause(batch->state, usec);
}

static void add_units_of(const Batch *batch, const GPtrArray *tests, GHashTable *units)
{
    for (EACH(Test, test, tests))
        g_hash_table_add(units, g_hash_table_lookup(batch->spec.unit_of, test));
    g_hash_table_remove(units, NULL);
}

GHashTable *batch_open_units(const Batch *batch)
{
    GHashTable *units = batch_running_units(batch);
    g_autoptr(GPtrArray) missing =
        batch->state != NULL ? matcher_missing(batch->state->matcher) : NULL;
    if (batch_request(batch) != NULL)
        add_units_of(batch, missing != NULL ? missing : batch_request(batch)->tests, units);
    for (const GList *link = batch->pending.waiting.head; link != NULL; link = link->next)
        add_units_of(batch, ((PendingRequest *)link->data)->request->tests, units);
    return units;
}

GHashTable *batch_running_units(const Batch *batch)
{
    GHashTable *units = g_hash_table_new(NULL, NULL);
    if (batch->state == NULL)
        return units;
    TABLE_FOREACH_KEY(batch->state->running, id)
        g_hash_table_add(units, g_hash_table_lookup(batch->spec.unit_of,
                                                    g_hash_table_lookup(batch->spec.by_id, id)));
    g_hash_table_remove(units, NULL);
    return units;
}

size_t batch_open_tests(const Batch *batch)
{
    g_autoptr(GPtrArray) missing =
        batch->state != NULL ? matcher_missing(batch->state->matcher) : g_ptr_array_new();
    return missing->len;
}

void batch_add_usage(Batch *batch, int64_t cpu_usec, int64_t resident_bytes)
{
    if (batch_is_testing(batch))
        timing_add_usage(batch->timing, cpu_usec, resident_bytes);
    else
        timing_set_held(batch->timing, resident_bytes);
}

bool batch_is_disturbed(const Batch *batch)
{
    return batch->is_disturbed;
}

BatchTiming *batch_timing(const Batch *batch)
{
    return batch->is_disturbed ? NULL : batch->timing;
}
