#include "run/slot/services.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/loop.h"
#include "run/result/events.h"
#include "run/slot/hosts.h"
#include "run/slot/lanes.h"
#include "run/slot/outside.h"

/* Migrations take longer than a start. */
#define LEAST_PREPARE_LIMIT_USEC (10 * G_TIME_SPAN_MINUTE)

enum {
    MAX_FAILED_STARTS = 3,
    PATIENCE_MS = 10000,
    HURRIED_MS = 500,
    SAVE_PATIENCE_MS = 60000,
};

void service_fault_clear(ServiceFault *fault)
{
    g_free(fault->message);
    g_free(fault->log);
    g_free(fault->title);
}

/* A command may be connected to any service before it that it can reach. Presets and databases
 * stand alone. */
static bool may_use(const ServiceConfig *later, const ServiceConfig *earlier)
{
    return later->preset == PRESET_NONE && later->server == NULL &&
           (!service_is_outside(later) || service_is_outside(earlier));
}

static void mark_to_stop(Slot *slot, unsigned index)
{
    for (unsigned i = index; i < slot->services->len; i++) {
        SlotService *entry = slot_service(slot, i);
        entry->must_stop |=
            entry->service != NULL &&
            (i == index || may_use(entry->config, slot_service(slot, index)->config));
    }
}

/* Returns whether it is gone. `stop` comes before the signal, unless the command may still be
 * making its container. In a hurry `drop` is left until the lane has ended, with its connections.
 */
static bool stop_service(Slot *slot, unsigned index, bool at_once)
{
    SlotService *entry = slot_service(slot, index);
    bool is_outside = service_is_outside(entry->config);
    bool may_remove = !at_once || entry->config->server == NULL;
    const ServiceConfig *config = entry->config;
    bool is_made = entry->was_ready &&
                   (config->server != NULL || config->ready_argv != NULL || config->ready_by_port);
    if (is_made && may_remove && !outside_remove(slot, index))
        return false;
    service_stop(entry->service, at_once || is_outside ? HURRIED_MS : PATIENCE_MS);
    if (service_state(entry->service) != SERVICE_STOPPED)
        return false;
    g_clear_pointer(&entry->service, service_free);
    entry->must_stop = entry->was_ready = entry->has_served = false;
    outside_close_site(slot, index);
    if (may_remove)
        outside_remove(slot, index);
    if (!is_outside)
        lane_sweep(slot->lane);
    return true;
}

/* The host goes first: its teardown may use them, and its pools would keep dead connections. */
static bool stop_marked(Slot *slot, bool at_once)
{
    bool are_gone = true;
    for (unsigned i = slot->services->len; i-- > 0 && (are_gone || at_once);) {
        if (!slot_service(slot, i)->must_stop)
            continue;
        if (!at_once && !hosts_dismiss(slot))
            return false;
        are_gone &= stop_service(slot, i, at_once);
    }
    return are_gone;
}

bool services_close(Slot *slot, bool at_once)
{
    for (unsigned i = 0; i < slot->services->len; i++)
        mark_to_stop(slot, i);
    return stop_marked(slot, at_once);
}

/* The message names no lane, so that one fault reads the same in all. */
static void describe(Slot *slot, unsigned index, const char *what, ServiceFault *fault)
{
    const SlotService *entry = slot_service(slot, index);
    const char *name = entry->config->name;
    g_autofree char *results = g_path_get_dirname(slot->folder);
    g_autofree char *logs = g_strdup_printf("%s/lane-*/service-%s.log", results, name);
    g_autofree char *shown = path_for_display(logs);
    *fault = (ServiceFault){.log = service_output(entry->service),
                            .title = g_strconcat("service ", name, NULL),
                            .index = index};
    bool has_log = fault->log != NULL && slot->recorder->results != NULL;
    fault->message = g_strdup_printf(
        "[service %s] %s: %s\n%s%s%s", name, what, service_problem(entry->service),
        service_advice(entry->service), has_log ? "\nIts log is " : "", has_log ? shown : "");
    mark_to_stop(slot, index);
}

bool services_take_death(Slot *slot, ServiceFault *fault)
{
    for (unsigned i = 0; i < slot->services->len && lane_is_alive(slot->lane); i++) {
        const SlotService *entry = slot_service(slot, i);
        if (entry->was_ready && !entry->must_stop &&
            service_state(entry->service) == SERVICE_BROKEN) {
            describe(slot, i, "died in use", fault);
            return true;
        }
    }
    return false;
}

static void give_up(ServiceStatus *status, const ServiceConfig *config, const GError *error)
{
    if (status->ended_by == NULL)
        status->ended_by =
            g_strdup_printf("[service %s] cannot start: %s", config->name, error->message);
    loop_wake();
}

static ServicesState tell_of_end(const ServiceStatus *status, ServiceFault *fault)
{
    fault->message = g_strdup(status->ended_by);
    return SERVICES_ENDED;
}

static ServicesState fail_to_start(Slot *slot, unsigned index, ServiceFault *fault)
{
    const SlotService *entry = slot_service(slot, index);
    ServiceStatus *status = &slot->pool->services[index];
    if (service_is_outside(entry->config) && !service_is_in_step(entry->service))
        outside_note_start(slot, index, false);
    g_autoptr(GError) error = NULL;
    if (!outside_check_server(entry->config, &error)) {
        give_up(status, entry->config, error);
        mark_to_stop(slot, index);
        return tell_of_end(status, fault);
    }
    describe(slot, index, "failed to start", fault);
    if (++status->failed_starts >= MAX_FAILED_STARTS && status->ended_by == NULL)
        status->ended_by = g_strdup_printf("[service %s] failed to start %d times running: %s",
                                           entry->config->name, MAX_FAILED_STARTS,
                                           service_problem(entry->service));
    return SERVICES_FAILED;
}

static void emit_start(const Slot *slot, SpanKind kind, const SlotService *entry)
{
    int64_t usec = service_start_usec(entry->service);
    emit_span(slot->recorder, slot->number,
              (Span){kind, "", "", entry->config->name, run_now(slot->info) - usec, usec});
}

bool services_prepare(SlotPool *pool, unsigned index)
{
    ServiceStatus *status = &pool->services[index];
    if (!preset_needs_preparing(pool->plan->info->config->services->pdata[index]) ||
        status->is_prepared || status->ended_by != NULL)
        return true;
    SlotService *entry = slot_service(pool->preparing, index);
    int64_t limit = entry->config->timeout_usec;
    if (entry->service == NULL) {
        g_autoptr(GError) error = NULL;
        const ServiceSite *site = service_is_outside(entry->config)
                                      ? outside_open_site(pool->preparing, index, &error)
                                      : &pool->preparing->service_site;
        if (site == NULL) {
            give_up(status, entry->config, error);
            return true;
        }
        entry->service = service_start(site, preset_plan_prepare(entry->config, &entry->placement),
                                       limit == 0 ? 0 : MAX(limit, LEAST_PREPARE_LIMIT_USEC));
    }
    if (service_state(entry->service) == SERVICE_READY)
        service_stop(entry->service, SAVE_PATIENCE_MS);
    if (service_state(entry->service) == SERVICE_BROKEN) {
        g_autofree char *output = service_output(entry->service);
        status->ended_by =
            g_strdup_printf("[service %s] could not be prepared: %s\n%s%s%s", entry->config->name,
                            service_problem(entry->service), service_advice(entry->service),
                            output != NULL ? "\n" : "", output != NULL ? g_strchomp(output) : "");
    } else if (service_state(entry->service) == SERVICE_STOPPED) {
        status->is_prepared = true;
        emit_start(pool->preparing, SPAN_PREPARE, entry);
    } else {
        return false;
    }
    g_clear_pointer(&entry->service, service_free);
    outside_close_site(pool->preparing, index);
    loop_wake();
    return true;
}

const char *services_ended_by(const SlotPool *pool)
{
    for (size_t i = 0; i < MAX_SERVICES; i++)
        if (pool->services[i].ended_by != NULL)
            return pool->services[i].ended_by;
    return NULL;
}

static ServicesState bring_up(Slot *slot, unsigned index, ServiceFault *fault)
{
    SlotService *entry = slot_service(slot, index);
    ServiceStatus *status = &slot->pool->services[index];
    const char *original =
        status->is_prepared ? slot_service(slot->pool->preparing, index)->placement.folder : NULL;
    bool is_outside = service_is_outside(entry->config);
    if (entry->service == NULL) {
        g_autoptr(GError) error = NULL;
        const ServiceSite *site =
            is_outside ? outside_begin(slot, index, &error) : &slot->service_site;
        if (error != NULL)
            give_up(status, entry->config, error);
        if (site == NULL)
            return error != NULL ? tell_of_end(status, fault) : SERVICES_PENDING;
        entry->service =
            service_start(site, preset_plan_start(entry->config, &entry->placement, original),
                          entry->config->timeout_usec);
    }
    ServiceState state = service_state(entry->service);
    if (state == SERVICE_BROKEN && !entry->was_ready)
        return fail_to_start(slot, index, fault);
    if (state == SERVICE_READY && !entry->was_ready) {
        entry->was_ready = true;
        status->failed_starts = 0;
        if (is_outside)
            outside_note_start(slot, index, true);
        emit_start(slot, SPAN_SERVICE, entry);
    }
    return state == SERVICE_READY ? SERVICES_READY : SERVICES_PENDING;
}

static ServicesState replace_lane(Slot *slot, ServiceFault *fault)
{
    hosts_retire(slot, false);
    if (slot->current.host != NULL || !services_close(slot, false))
        return SERVICES_PENDING;
    g_autoptr(GError) error = NULL;
    if (slot_open_lane(slot, &error))
        return SERVICES_READY;
    fault->message = g_strconcat("Its lane could not be made: ", error->message, NULL);
    return SERVICES_FAILED;
}

ServicesState services_advance(Slot *slot, ServiceFault *fault)
{
    const Needs *needs = &slot->work.needs;
    unsigned count = slot->info->config->services->len;
    uint64_t unprepared = 0;
    for (unsigned i = 0; i < count; i++) {
        if ((needs->services & needs_bit(i)) == 0)
            continue;
        unprepared |= services_prepare(slot->pool, i) ? 0 : needs_bit(i);
        if (slot->pool->services[i].ended_by != NULL)
            return tell_of_end(&slot->pool->services[i], fault);
    }
    for (unsigned i = 0; i < slot->services->len; i++)
        if (slot_service(slot, i)->has_served && slot_service(slot, i)->config->is_per_test)
            mark_to_stop(slot, i);
    ServicesState state = slot_has_usable_lane(slot) ? SERVICES_READY : replace_lane(slot, fault);
    if (state == SERVICES_READY && !stop_marked(slot, false))
        return SERVICES_PENDING;
    for (unsigned i = 0; i < count && state == SERVICES_READY; i++)
        if ((needs->services & needs_bit(i)) != 0)
            state = (unprepared & needs_bit(i)) != 0 ? SERVICES_PENDING : bring_up(slot, i, fault);
    return state;
}

void services_note_request(Slot *slot)
{
    for (EACH_AT(SlotService, entry, slot->services))
        entry->has_served = entry->service != NULL;
}

bool services_release(Slot *slot)
{
    const Needs *needs = &slot->work.needs;
    for (unsigned i = 0; i < slot->services->len; i++) {
        const SlotService *entry = slot_service(slot, i);
        uint64_t turns = needs_bit(RESOURCE_FIXED_PORT + i) | needs_bit(RESOURCE_HOST_NETWORK);
        bool must_yield_port = entry->config->port != 0 && (needs->resources & turns) != 0;
        if (entry->service != NULL && (entry->config->is_per_unit || entry->config->resets ||
                                       !entry->was_ready || must_yield_port))
            mark_to_stop(slot, i);
    }
    /* A host on the machine's network may hold ports that the next lane there wants. */
    return ((needs->resources & needs_bit(RESOURCE_HOST_NETWORK)) == 0 || hosts_dismiss(slot)) &&
           stop_marked(slot, false);
}
