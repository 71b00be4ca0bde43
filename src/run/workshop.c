#include "run/workshop.h"

#include "base/files.h"
#include "run/publish.h"

/* Migrations take longer than a start. */
#define LEAST_LIMIT_USEC (10 * G_TIME_SPAN_MINUTE)
#define SAVE_PATIENCE_MS 60000

static void give_up(Run *run, unsigned index, const Fitting *fitting)
{
    g_autofree char *output = service_output(fitting->service);
    run_end_supply(run, index, "[service %s] could not be prepared: %s%s%s", fitting->config->name,
                   service_problem(fitting->service), output != NULL ? "\n" : "",
                   output != NULL ? g_strchomp(output) : "");
}

bool workshop_prepare(Run *run, unsigned index)
{
    if (!preset_needs_preparing(run->request->config->services->pdata[index]))
        return true;
    Supply *supply = &run->supplies[index];
    Fitting *fitting = station_fitting(run->workshop, index);
    if (supply->is_prepared || supply->ended_by != NULL)
        return true;
    int64_t limit = fitting->config->timeout_usec;
    if (fitting->service == NULL)
        fitting->service = service_start(&run->workshop->service_site,
                                         preset_plan_prepare(fitting->config, &fitting->placement),
                                         limit == 0 ? 0 : MAX(limit, LEAST_LIMIT_USEC));
    if (service_state(fitting->service) == SERVICE_READY)
        service_stop(fitting->service, SAVE_PATIENCE_MS);
    if (service_state(fitting->service) == SERVICE_BROKEN) {
        give_up(run, index, fitting);
    } else if (service_state(fitting->service) == SERVICE_STOPPED) {
        supply->is_prepared = true;
        publish_service_span(run, 0, SPAN_PREPARE, fitting);
    } else {
        return false;
    }
    g_clear_pointer(&fitting->service, service_free);
    run->changed = true;
    return true;
}

const char *workshop_original(const Run *run, unsigned index)
{
    return run->supplies[index].is_prepared
               ? station_fitting(run->workshop, index)->placement.folder
               : NULL;
}
