#include "run/monitor/inputs.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/monitor/input_logs.h"
#include "run/monitor/misses.h"
#include "run/monitor/record_keeping.h"

typedef struct {
    size_t begins_at; /* in its host's log */
    GPtrArray *tests; /* NULL for a discovery */
    bool is_answered;
    bool has_services; /* it, or an earlier one of its host */
} LoggedRequest;

typedef struct {
    const Slot *slot;
    int process;
    const PlannedSuite *planned;
    GArray *requests;
    char *fault; /* why its log cannot tell all */
} LoggedHost;

static void request_clear(void *request)
{
    g_clear_pointer(&((LoggedRequest *)request)->tests, g_ptr_array_unref);
}

static void host_entry_free(void *data)
{
    LoggedHost *host = data;
    g_array_unref(host->requests);
    g_free(host->fault);
    g_free(host);
}

static Execution *execution_of(const InputMonitor *monitor, const void *unit_or_suite)
{
    Execution *execution = g_hash_table_lookup(monitor->executions, unit_or_suite);
    if (execution == NULL)
        g_hash_table_insert(monitor->executions, (void *)unit_or_suite,
                            execution = execution_new());
    return execution;
}

static void take_result(Sink *sink, const Delivery *delivery)
{
    const InputMonitor *monitor = (InputMonitor *)sink;
    const TestFinished *result = &delivery->event->test_finished;
    if (monitor->pool->plan->files != NULL && delivery->event->kind == EVENT_TEST_FINISHED &&
        !result->adopted) {
        if (delivery->unit != NULL)
            execution_add(execution_of(monitor, delivery->unit), delivery->test, result);
        else if (result_is_red(result))
            g_hash_table_add(monitor->faulty_suites, g_strdup(result->suite));
        if (delivery->unit != NULL && delivery->unit->is_unaffected &&
            result->outcome == OUTCOME_FAILED)
            g_ptr_array_add(monitor->missed, g_strdup(result->name));
    }
    sink_pass_on(sink, delivery);
}

InputMonitor input_monitor_make(const SlotPool *pool)
{
    return (InputMonitor){{take_result},
                          pool,
                          g_ptr_array_new_with_free_func(host_entry_free),
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)execution_free),
                          table_by_text(NULL),
                          g_ptr_array_new_with_free_func(g_free)};
}

void input_monitor_clear(InputMonitor *monitor)
{
    g_ptr_array_unref(monitor->hosts);
    g_hash_table_unref(monitor->executions);
    g_hash_table_unref(monitor->faulty_suites);
    g_ptr_array_unref(monitor->missed);
}

static LoggedHost *find_host(const InputMonitor *monitor, const Slot *slot)
{
    for (EACH(LoggedHost, host, monitor->hosts))
        if (host->slot == slot && host->process == host_process(slot->current.host))
            return host;
    return NULL;
}

static char *blind_spot(const Slot *slot)
{
    if (slot->is_lane_outside || slot->pool->isolation.kind == LANE_PLAIN ||
        lane_unwatched_by(slot->lane) != NULL)
        return g_strdup("it runs without isolation, where lanes cannot see what it uses");
    if (slot->lane_network == NETWORK_HOST)
        return g_strdup(
            "it runs on the machine's network, where lanes cannot see which servers it uses");
    for (EACH_AT(const SlotService, entry, slot->services))
        if (entry->service != NULL && service_is_outside(entry->config) &&
            (slot->work.needs.services & needs_bit(entry - slot_service(slot, 0))) != 0)
            return g_strdup_printf("it has [service %s], which runs outside its lane",
                                   entry->config->name);
    return NULL;
}

void input_monitor_on_request(InputMonitor *monitor, const Slot *slot, const GPtrArray *tests)
{
    const PlannedSuite *planned = slot->current.planned;
    int process = host_process(slot->current.host);
    if (planned->recorded == NULL || !run_logs_inputs(slot->info) || slot->work.options.is_trial ||
        process == 0)
        return;
    LoggedHost *host = find_host(monitor, slot);
    if (host == NULL)
        g_ptr_array_add(monitor->hosts,
                        host = NEW(LoggedHost, slot, process, planned,
                                   array_new(sizeof(LoggedRequest), request_clear)));
    if (host->fault == NULL)
        host->fault = blind_spot(slot);
    LoggedRequest request = {input_log_length(slot, process),
                             tests != NULL ? g_ptr_array_new() : NULL,
                             planned->suite->protocol == PROTOCOL_COMMAND};
    request.has_services = tests != NULL && slot->work.needs.services != 0;
    for (EACH_AT(const LoggedRequest, earlier, host->requests))
        request.has_services |= earlier->has_services;
    if (tests != NULL)
        g_ptr_array_extend(request.tests, (GPtrArray *)tests, NULL, NULL);
    g_array_append_val(host->requests, request);
}

void input_monitor_on_answer(InputMonitor *monitor, const Slot *slot)
{
    const LoggedHost *host = find_host(monitor, slot);
    if (host != NULL)
        g_array_index(host->requests, LoggedRequest, host->requests->len - 1).is_answered = true;
}

static void add_traces(const InputMonitor *monitor, const LoggedHost *host,
                       const LoggedRequest *request, const GPtrArray *traces)
{
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    if (request->tests == NULL)
        g_hash_table_add(users, (PlannedSuite *)host->planned);
    for (EACH(const Test, test, request->tests))
        g_hash_table_add(users, g_hash_table_lookup(host->planned->unit_of, test));
    TABLE_FOREACH_KEY(users, user)
        g_ptr_array_extend(execution_of(monitor, user)->traces, (GPtrArray *)traces, NULL, NULL);
}

/* What a host has compiled or cached once leaves no mark when it is used again. So a request
 * depends on all from the host's start until the next request, or until its exit. */
static void trace_host(const InputMonitor *monitor, const LoggedHost *host)
{
    Current *current = &host->planned->recorded->current;
    int64_t built_at = monitor->pool->plan->built_at;
    g_autoptr(GBytes) log = input_log_read(host->slot, host->process, true);
    g_autoptr(Tracer) tracer =
        input_log_tracer(host->slot, current, host->planned->suite->path, built_at);
    g_autoptr(GPtrArray) of_services = NULL;
    for (size_t i = 0; i < host->requests->len; i++) {
        const LoggedRequest *request = &g_array_index(host->requests, LoggedRequest, i);
        const char *fault = host->fault != NULL    ? host->fault
                            : request->is_answered ? NULL
                                                   : "its host did not finish when it last ran";
        tracer_begin_request(tracer, request->tests);
        if (fault == NULL)
            tracer_read(tracer, log, i + 1 < host->requests->len ? request[1].begins_at : SIZE_MAX);
        Trace *own = fault == NULL ? tracer_trace(tracer, request->tests == NULL)
                                   : records_add_trace(current->records);
        trace_spoil(own, fault);
        add_traces(monitor, host, request, &(GPtrArray){(void **)&own, 1});
        if (request->has_services && of_services == NULL) {
            input_logs_trace_services(host->slot, current, built_at,
                                      of_services = g_ptr_array_new());
            if (of_services->len > 0)
                input_logs_trace_services(monitor->pool->preparing, current, built_at, of_services);
        }
        if (request->has_services)
            add_traces(monitor, host, request, of_services);
    }
}

void input_monitor_on_end(InputMonitor *monitor, const Slot *slot, int process)
{
    for (size_t i = monitor->hosts->len; i-- > 0;) {
        const LoggedHost *host = monitor->hosts->pdata[i];
        if (host->slot == slot && (process == 0 || host->process == process)) {
            trace_host(monitor, host);
            g_ptr_array_remove_index(monitor->hosts, i);
        }
    }
}

void input_monitor_finish(InputMonitor *monitor)
{
    const Plan *plan = monitor->pool->plan;
    if (plan->files == NULL || !run_logs_inputs(plan->info))
        return;
    for (EACH(const PlannedSuite, planned, plan->suites))
        records_keep(plan, planned, monitor->executions,
                     g_hash_table_contains(monitor->faulty_suites, planned->suite->label));
    if (plan->info->settings->affected == AFFECTED_VERIFY)
        misses_report(plan, monitor->executions, monitor->missed);
}
