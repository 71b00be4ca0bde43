#include "run/provision.h"

#include "base/files.h"
#include "run/premises.h"
#include "run/publish.h"
#include "run/workshop.h"

enum {
    MAX_FAILED_STARTS = 3,
    PATIENCE_MS = 10000,
    HURRIED_MS = 500,
};

void fault_clear(Fault *fault)
{
    g_free(fault->message);
    g_free(fault->log);
}

/* A command may be connected to any service before it. The presets stand alone. */
static void spend(Station *station, unsigned index)
{
    for (unsigned i = index; i < station->fittings->len; i++) {
        Fitting *fitting = station_fitting(station, i);
        fitting->is_spent |=
            fitting->service != NULL && (i == index || fitting->config->preset == PRESET_NONE);
    }
}

/* The host goes first: its teardown may use them, and its pools would keep dead connections. */
static bool stop_spent(Station *station, bool at_once)
{
    bool are_gone = true;
    for (unsigned i = station->fittings->len; i-- > 0 && (are_gone || at_once);) {
        Fitting *fitting = station_fitting(station, i);
        if (!fitting->is_spent)
            continue;
        if (!at_once && !station_dismiss_host(station))
            return false;
        service_stop(fitting->service, at_once ? HURRIED_MS : PATIENCE_MS);
        if (service_state(fitting->service) != SERVICE_STOPPED) {
            are_gone = false;
            continue;
        }
        g_clear_pointer(&fitting->service, service_free);
        fitting->is_spent = fitting->was_ready = false;
        lane_sweep(station->lane);
    }
    return are_gone;
}

bool provision_close(Station *station, bool at_once)
{
    for (unsigned i = 0; i < station->fittings->len; i++)
        spend(station, i);
    return stop_spent(station, at_once);
}

static void describe(Station *station, unsigned index, const char *what, Fault *fault)
{
    const Fitting *fitting = station_fitting(station, index);
    const char *name = fitting->config->name;
    g_autofree char *shown = path_for_display(service_log_path(fitting->service));
    *fault = (Fault){.log = service_output(fitting->service), .index = index};
    bool has_log = fault->log != NULL && station->run->results != NULL;
    fault->message =
        g_strdup_printf("[service %s] %s: %s%s%s", name, what, service_problem(fitting->service),
                        has_log ? "\nIts log is " : "", has_log ? shown : "");
    spend(station, index);
}

bool provision_take_death(Station *station, Fault *fault)
{
    for (unsigned i = 0; i < station->fittings->len && lane_is_alive(station->lane); i++) {
        const Fitting *fitting = station_fitting(station, i);
        if (fitting->was_ready && !fitting->is_spent &&
            service_state(fitting->service) == SERVICE_BROKEN) {
            describe(station, i, "died in use", fault);
            return true;
        }
    }
    return false;
}

static Provision fail_to_start(Station *station, unsigned index, Fault *fault)
{
    describe(station, index, "failed to start", fault);
    if (++station->run->supplies[index].failed_starts >= MAX_FAILED_STARTS)
        run_end_supply(station->run, index, "[service %s] failed to start %d times running: %s",
                       station_fitting(station, index)->config->name, MAX_FAILED_STARTS,
                       service_problem(station_fitting(station, index)->service));
    return PROVISION_FAILED;
}

static Provision bring_up(Station *station, unsigned index, Fault *fault)
{
    Run *run = station->run;
    Fitting *fitting = station_fitting(station, index);
    if (fitting->service == NULL)
        fitting->service = service_start(
            &station->service_site,
            preset_plan_start(fitting->config, &fitting->placement, workshop_original(run, index)),
            fitting->config->timeout_usec);
    ServiceState state = service_state(fitting->service);
    if (state == SERVICE_BROKEN && !fitting->was_ready)
        return fail_to_start(station, index, fault);
    if (state == SERVICE_READY && !fitting->was_ready) {
        fitting->was_ready = true;
        run->supplies[index].failed_starts = 0;
        publish_service_span(run, station->number, SPAN_SERVICE, fitting);
    }
    return state == SERVICE_READY ? PROVISION_READY : PROVISION_PENDING;
}

static Provision refit_lane(Station *station, Fault *fault)
{
    station_retire(station, false);
    if (station->current.host != NULL || !provision_close(station, false))
        return PROVISION_PENDING;
    g_autoptr(GError) error = NULL;
    if (premises_open(station, &error))
        return PROVISION_READY;
    fault->message = g_strconcat("Its lane could not be made: ", error->message, NULL);
    return PROVISION_FAILED;
}

Provision provision_advance(Station *station, const Needs *needs, Fault *fault)
{
    Run *run = station->run;
    unsigned count = run->request->config->services->len;
    uint64_t unprepared = 0;
    for (unsigned i = 0; i < count; i++) {
        if ((needs->services & needs_bit(i)) == 0)
            continue;
        unprepared |= workshop_prepare(run, i) ? 0 : needs_bit(i);
        if (run->supplies[i].ended_by != NULL) {
            fault->message = g_strdup(run->supplies[i].ended_by);
            return PROVISION_ENDED;
        }
    }
    station->network = needs->network;
    Provision state = premises_fit(station) ? PROVISION_READY : refit_lane(station, fault);
    if (state == PROVISION_READY && !stop_spent(station, false))
        return PROVISION_PENDING;
    for (unsigned i = 0; i < count && state == PROVISION_READY; i++)
        if ((needs->services & needs_bit(i)) != 0)
            state =
                (unprepared & needs_bit(i)) != 0 ? PROVISION_PENDING : bring_up(station, i, fault);
    return state;
}

bool provision_release(Station *station, const Needs *needs)
{
    for (unsigned i = 0; i < station->fittings->len; i++) {
        const Fitting *fitting = station_fitting(station, i);
        uint64_t turns = needs_bit(RESOURCE_FIXED_PORT + i) | needs_bit(RESOURCE_HOST_NETWORK);
        bool must_yield_port = fitting->config->port != 0 && (needs->resources & turns) != 0;
        if (fitting->service != NULL && (fitting->config->is_per_unit || fitting->config->resets ||
                                         !fitting->was_ready || must_yield_port))
            spend(station, i);
    }
    /* A host on the machine's network may hold ports that the next lane there wants. */
    return ((needs->resources & needs_bit(RESOURCE_HOST_NETWORK)) == 0 ||
            station_dismiss_host(station)) &&
           stop_spent(station, false);
}
