#include "run/premises.h"

#include "base/files.h"
#include "base/text.h"
#include "config/placeholders.h"
#include "lane/net/reservations.h"
#include "run/mounts.h"
#include "run/needs.h"
#include "run/outside.h"

#include <unistd.h>

static bool make_folder(Station *station, GError **error)
{
    Run *run = station->run;
    g_autofree char *name = g_strdup_printf("lane-%d", station->number);
    g_autofree char *folder = run->results != NULL
                                  ? report_folder_subfolder(run->results, name, error)
                                  : g_build_filename(run->throwaway, name, NULL);
    g_autofree char *artifacts = folder == NULL ? NULL : g_strconcat(folder, "/artifacts", NULL);
    if (folder == NULL || !folder_make(artifacts, error))
        return false;
    station->folder = path_resolve(folder);
    return true;
}

/* On the machine's network a lane that works alone has the usual ports, so that tests and
 * `prepare` commands which know no others still work. */
static int choose_port(const Station *station, const ServiceConfig *config, Fitting *fitting)
{
    const Run *run = station->run;
    if (config->preset == PRESET_DISPLAY)
        return fitting->placement.own_network ? 0 : display_reserve(&fitting->claim_fd);
    bool takes_turns = station->network == NETWORK_HOST && !run_shares_network(run);
    bool is_alone = station == run->workshop || takes_turns || run->width == 1 ||
                    (run_is_cautious(run) && run->subjects->len == 1);
    if (fitting->placement.own_network || is_alone || config->port == 0 ||
        service_has_fixed_port(config))
        return config->port;
    return port_reserve(&fitting->claim_fd);
}

static void place_services(Station *station)
{
    const GPtrArray *services = station->run->request->config->services;
    for (size_t i = 0; !station->is_outside && i < services->len; i++) {
        const ServiceConfig *config = services->pdata[i];
        Fitting fitting = {config, .claim_fd = -1};
        fitting.placement =
            (Placement){.lane = station->number,
                        .own_network = station->run->isolated && station->network != NETWORK_HOST,
                        .folder = g_strdup_printf(
                            "%s/service-%s", lane_exchange_folder(station->lane), config->name)};
        fitting.placement.port = choose_port(station, config, &fitting);
        g_array_append_val(station->fittings, fitting);
    }
}

static void fitting_clear(void *data)
{
    Fitting *fitting = data;
    g_clear_pointer(&fitting->service, service_free);
    fd_close(&fitting->claim_fd);
    g_free(fitting->placement.folder);
}

static bool has_proxy(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        if (g_strv_contains(KEYS("http_proxy", "https_proxy", "all_proxy"), lower))
            return true;
    }
    return false;
}

/* A proxy is outside the lane, and would take localhost for the machine. */
static void add_proxy_exceptions(const Station *station, GStrvBuilder *variables)
{
    const char *old = g_getenv(g_getenv("no_proxy") != NULL ? "no_proxy" : "NO_PROXY");
    if (!station->run->isolated || station->network == NETWORK_HOST || g_strcmp0(old, "*") == 0 ||
        !has_proxy())
        return;
    g_autofree char *list =
        g_strjoin(",", "localhost,127.0.0.1,::1,[::1]", text_is_empty(old) ? NULL : old, NULL);
    g_autofree char *lower = g_strconcat("no_proxy=", list, NULL);
    g_autofree char *upper = g_strconcat("NO_PROXY=", list, NULL);
    g_strv_builder_add_many(variables, lower, upper, NULL);
}

/* Later entries win. */
static char **make_variables(const Station *station)
{
    const Run *run = station->run;
    const Config *config = run->request->config;
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    add_proxy_exceptions(station, variables);
    g_autofree char *temp = g_strconcat("TMPDIR=", g_get_tmp_dir(), NULL);
    if (station->is_outside)
        g_strv_builder_add(variables, temp);
    /* A pool that adds threads slowly would run one after another the tests that are to overlap. */
    g_autofree char *pool = g_strdup_printf("DOTNET_ThreadPool_ForceMinWorkerThreads=%x",
                                            (unsigned)(station->threads + run->cores));
    if (run->lab != NULL && station->threads > 1)
        g_strv_builder_add(variables, pool);
    for (size_t i = 0; !station->is_outside && i < config->services->len; i++)
        preset_add_removals(config->services->pdata[i], variables);
    for (size_t i = 0; i < station->fittings->len; i++) {
        const Fitting *fitting = station_fitting(station, i);
        preset_add_variables(fitting->config, &fitting->placement, variables);
    }
    for (char **pair = config->variables; pair != NULL && *pair != NULL; pair++) {
        g_autofree char *filled =
            placeholders_expand(*pair, &(Placeholders){station->number, config->folder});
        g_strv_builder_add(variables, filled);
    }
    g_strv_builder_addv(variables, (const char **)run->request->variables);
    g_autofree char *lane = g_strdup_printf("LANES_LANE=%d", station->number);
    g_autofree char *id = g_strconcat("LANES_RUN=", run->id, NULL);
    g_autofree char *kept = g_strconcat("LANES_ARTIFACTS=", station->folder, "/artifacts", NULL);
    g_autofree char *steps = g_strconcat("LANES_STEPS=", steps_path(station->steps), NULL);
    g_strv_builder_add_many(variables, lane, id, kept, steps, NULL);
    return g_strv_builder_end(variables);
}

static void empty_lane(Station *station)
{
    station_drop_hosts(station);
    g_array_set_size(station->fittings, 0);
    g_clear_pointer(&station->steps, steps_free);
    g_clear_pointer(&station->variables, g_strfreev);
}

static void free_lane(Station *station)
{
    g_autofree char *warning = station->lane == NULL ? NULL : lane_free(station->lane);
    station->lane = NULL;
    station->is_soiled = false;
    if (warning != NULL)
        run_notice(station->run, NOTICE_WARNING, "files-not-kept", "lane %d: %s", station->number,
                   warning);
}

void premises_close(Station *station)
{
    empty_lane(station);
    free_lane(station);
    station->has_worked = station->holds_screen = false;
}

bool premises_fit(const Station *station)
{
    return station->lane != NULL && lane_is_alive(station->lane) && !station->is_soiled &&
           station->lane_network == station->network;
}

static void mention_if_sealed(Run *run, const Lane *lane)
{
    if (lane_sealed_by(lane) == NULL || run->is_sealed)
        return;
    run->is_sealed = true;
    run_notice(run, NOTICE_WARNING, "network-sealed",
               "tests cannot reach anything outside their lanes here: %s.\n--network host gives "
               "them the machine's network.",
               lane_sealed_by(lane));
}

bool premises_open(Station *station, GError **error)
{
    if (premises_fit(station) || station->current.host != NULL)
        return true;
    empty_lane(station);
    free_lane(station);
    if (station->folder == NULL && !make_folder(station, error))
        return false;
    Run *run = station->run;
    LaneSpec spec = {.isolate = run->isolated && !station->is_outside,
                     .network = station->lane_network = station->network,
                     .reserved = (const char *const *)run->reserved,
                     .kept_folder = station->folder,
                     .mounts = run->mounts,
                     .held_fd = run->lock != NULL ? lock_fd(run->lock) : -1};
    if ((station->lane = lane_open(&spec, error)) == NULL)
        return false;
    mention_if_sealed(run, station->lane);
    lane_report_connects(station->lane, outside_on_dial, station);
    place_services(station);
    station->steps = steps_new(lane_exchange_folder(station->lane));
    station->variables = make_variables(station);
    station_move_in(station);
    return true;
}

static bool fall_back(Run *run, Station *first, const GError *refusal, GError **error)
{
    if (run->settings->isolation == ISOLATION_REQUIRE)
        return fail(error, EXIT_SETUP,
                    "isolation is required, but %s. `lanes doctor` says how to allow it; or use "
                    "--isolation auto",
                    refusal->message);
    run->isolated = false;
    if (!premises_open(first, error))
        return false;
    run_notice(run, NOTICE_WARNING, "isolation-refused",
               "lanes are not isolated here: %s.\nThey share ports and files; each has only its "
               "own process group and TMPDIR. `lanes doctor` gives the fix.%s",
               refusal->message,
               run->settings->jobs != JOBS_AUTO || run->results == NULL
                   ? ""
                   : "\nSo each suite runs whole, as under dotnet test. -j N splits it anyway.");
    return true;
}

static Station *station_new(Run *run, int number)
{
    Station *station = g_new(Station, 1);
    *station = (Station){.run = run,
                         .number = number,
                         .network = run->settings->network,
                         .fittings = g_array_new(false, false, sizeof(Fitting))};
    g_array_set_clear_func(station->fittings, fitting_clear);
    return station;
}

void stations_extend(Run *run, int count)
{
    while ((int)run->stations->len < count)
        g_ptr_array_add(run->stations, station_new(run, (int)run->stations->len + 1));
}

static bool open_first(Run *run, Station *first, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!make_folder(first, error))
        return false;
    if (!premises_open(first, run->isolated ? &refusal : error))
        return refusal != NULL && fall_back(run, first, refusal, error);
    const char *shortfall = lane_missing_isolation(first->lane);
    if (shortfall != NULL && run->settings->isolation == ISOLATION_REQUIRE)
        return fail(error, EXIT_SETUP, "isolation is required, but %s", shortfall);
    if (shortfall != NULL)
        run_notice(run, NOTICE_WARNING, "isolation-partial", "%s", shortfall);
    run->has_private_copies = run->isolated && shortfall == NULL;
    return true;
}

bool stations_open(Run *run, GError **error)
{
    run->mounts = mounts_of_run(run);
    run->isolated = run->settings->isolation != ISOLATION_OFF;
    g_autoptr(GStrvBuilder) reserved = g_strv_builder_new();
    const GPtrArray *services = run->request->config->services;
    for (size_t i = 0; i < services->len; i++) {
        preset_add_guards(services->pdata[i], reserved, run->mounts);
        if (run->workshop == NULL && preset_needs_preparing(services->pdata[i]))
            run->workshop = station_new(run, 0);
    }
    run->reserved = g_strv_builder_end(reserved);
    stations_extend(run, run->width);
    if (!open_first(run, run->workshop != NULL ? run->workshop : run->stations->pdata[0], error))
        return false;
    if (run->workshop != NULL)
        mounts_add(run->mounts, MOUNT_SHARED, lane_exchange_folder(run->workshop->lane), NULL);
    return !run_shares_network(run) || needs_check_ports(run, error);
}

void stations_close(Run *run)
{
    if (run->workshop != NULL)
        g_ptr_array_add(run->stations, g_steal_pointer(&run->workshop));
    for (size_t i = 0; i < run->stations->len; i++) {
        Station *station = run->stations->pdata[i];
        empty_lane(station);
        if (station->lane != NULL)
            lane_close(station->lane);
    }
    for (size_t i = 0; i < run->stations->len; i++) {
        g_autofree Station *station = run->stations->pdata[i];
        free_lane(station);
        g_autofree char *artifacts = g_strconcat(station->folder, "/artifacts", NULL);
        if (artifacts != NULL)
            rmdir(artifacts);
        g_free(station->folder);
        screen_forget(&station->screen);
        g_array_unref(station->fittings);
    }
    g_ptr_array_set_size(run->stations, 0);
}
