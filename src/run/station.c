#include "run/station.h"

#include "base/files.h"
#include "base/text.h"
#include "run/guard.h"
#include "run/mounts.h"
#include "run/publish.h"

#include <unistd.h>

/* On top of the limit for one test: a crowded machine starts hosts slowly. */
#define START_ALLOWANCE_USEC (30 * G_TIME_SPAN_SECOND)

static void note_if_ready(Berth *berth, int64_t now)
{
    if (berth->host != NULL && berth->start_usec == 0 && host_state(berth->host) == HOST_IDLE)
        berth->start_usec = now - berth->started_at;
}

static void on_host_changed(void *data)
{
    Station *station = data;
    note_if_ready(&station->current, run_now(station->run));
    note_if_ready(&station->spare, run_now(station->run));
    station->run->changed = true;
}

static void on_left_behind(const char *who, const char *const *processes, void *data)
{
    Station *station = data;
    g_autofree char *list = g_strjoinv("\n", (char **)processes);
    run_notice(station->run, NOTICE_WARNING, "processes-left",
               "%s left %s running in lane %d, now ended:\n%s", who,
               processes[1] == NULL ? "a process" : "processes", station->number, list);
}

static void vacate(Berth *berth)
{
    host_free(berth->host);
    *berth = (Berth){0};
}

static bool make_folder(Station *station, GError **error)
{
    Run *run = station->run;
    g_autofree char *name = g_strdup_printf("lane-%d", station->number);
    g_autofree char *folder = run->results != NULL ? results_subfolder(run->results, name, error)
                                                   : g_build_filename(run->throwaway, name, NULL);
    g_autofree char *artifacts = folder == NULL ? NULL : g_strconcat(folder, "/artifacts", NULL);
    if (folder == NULL || !folder_make(artifacts, error))
        return false;
    station->folder = path_resolve(folder);

    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    g_autofree char *lane = g_strdup_printf("LANES_LANE=%d", station->number);
    g_autofree char *id = g_strconcat("LANES_RUN=", run->id, NULL);
    g_autofree char *kept = g_strconcat("LANES_ARTIFACTS=", station->folder, "/artifacts", NULL);
    g_strv_builder_addv(variables, (const char **)run->request->variables);
    g_strv_builder_add_many(variables, lane, id, kept, NULL);
    station->variables = g_strv_builder_end(variables);
    return true;
}

static void free_lane(Station *station)
{
    g_autofree char *warning = station->lane == NULL ? NULL : lane_free(station->lane);
    station->lane = NULL;
    if (warning != NULL)
        run_notice(station->run, NOTICE_WARNING, "files-not-kept", "lane %d: %s", station->number,
                   warning);
}

/* Also replaces a lane that has died, once no host is left in it. */
static bool open_lane(Station *station, GError **error)
{
    if (station->lane != NULL && (lane_is_alive(station->lane) || station->current.host != NULL))
        return true;
    vacate(&station->spare);
    free_lane(station);
    if (station->folder == NULL && !make_folder(station, error))
        return false;
    Run *run = station->run;
    LaneSpec spec = {.isolate = run->isolated,
                     .kept_folder = station->folder,
                     .mounts = run->mounts,
                     .held_fd = run->lock != NULL ? lock_fd(run->lock) : -1};
    station->lane = lane_open(&spec, error);
    station->site = (HostSite){.lane = station->lane,
                               .dotnet = run->dotnet,
                               .variables = (const char *const *)station->variables,
                               .results_folder = station->folder,
                               .changed = on_host_changed,
                               .left_behind = on_left_behind,
                               .data = station};
    return station->lane != NULL;
}

static bool fall_back(Run *run, Station *first, const GError *refusal, GError **error)
{
    if (run->settings->isolation == ISOLATION_REQUIRE)
        return fail(error, EXIT_SETUP,
                    "isolation is required, but %s. Allow user namespaces here, or use "
                    "--isolation auto",
                    refusal->message);
    run->isolated = false;
    if (!open_lane(first, error))
        return false;
    run_notice(run, NOTICE_WARNING, "isolation-refused",
               "lanes are not isolated here: %s.\nThey share ports and files; each has only its "
               "own process group and TMPDIR.%s",
               refusal->message,
               run->settings->jobs != JOBS_AUTO
                   ? ""
                   : "\nSo each suite runs whole, as under dotnet test. -j N splits it anyway.");
    return true;
}

bool stations_open(Run *run, GError **error)
{
    run->mounts = mounts_of_run(run);
    run->isolated = run->settings->isolation != ISOLATION_OFF;
    for (int number = 1; number <= run->width; number++) {
        Station *station = g_new(Station, 1);
        *station = (Station){.run = run, .number = number};
        g_ptr_array_add(run->stations, station);
    }
    Station *first = run->stations->pdata[0];
    if (!make_folder(first, error))
        return false;
    g_autoptr(GError) refusal = NULL;
    if (!open_lane(first, run->isolated ? &refusal : error))
        return refusal != NULL && fall_back(run, first, refusal, error);
    const char *shortfall = lane_shortfall(first->lane);
    if (shortfall != NULL && run->settings->isolation == ISOLATION_REQUIRE)
        return fail(error, EXIT_SETUP, "isolation is required, but %s", shortfall);
    if (shortfall != NULL)
        run_notice(run, NOTICE_WARNING, "isolation-partial", "%s", shortfall);
    return true;
}

void stations_close(Run *run)
{
    for (size_t i = 0; i < run->stations->len; i++) {
        Station *station = run->stations->pdata[i];
        vacate(&station->current);
        vacate(&station->spare);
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
        g_strfreev(station->variables);
    }
    g_ptr_array_set_size(run->stations, 0);
}

bool stations_are_private(const Run *run)
{
    const Station *first = run->stations->pdata[0];
    return run->isolated && lane_shortfall(first->lane) == NULL;
}

static bool serves(const Berth *berth, const Subject *subject, HostMode mode)
{
    return berth->host != NULL && host_serves(berth->host, subject->catalog, mode) &&
           host_state(berth->host) <= HOST_IDLE;
}

static bool start_spare(Station *station, Subject *subject, HostMode mode, GError **error)
{
    if (serves(&station->spare, subject, mode))
        return true;
    vacate(&station->spare);
    if (!open_lane(station, error))
        return false;
    guard_check(station->run, subject);
    station->spare = (Berth){.host = host_start(&station->site, subject->catalog, mode, error),
                             .subject = subject,
                             .started_at = run_now(station->run)};
    return station->spare.host != NULL;
}

void station_prepare(Station *station, Subject *subject, HostMode mode)
{
    /* A failure shows when the host is needed. Until then, it is not tried again. */
    const Berth *spare = &station->spare;
    if (spare->subject != subject ||
        (spare->host != NULL && !host_serves(spare->host, subject->catalog, mode)))
        start_spare(station, subject, mode, NULL);
}

void station_tidy(Station *station)
{
    Berth *berth = &station->current;
    if (berth->host == NULL || !berth->used || host_state(berth->host) != HOST_EXITED)
        return;
    guard_check(station->run, berth->subject);
    g_autofree char *death = host_describe_death(berth->host);
    if (death != NULL && berth->ran_tests && !berth->death_known) {
        g_autofree char *output = host_output(berth->host);
        g_autofree char *message = g_strdup_printf(
            "The test host %s after its tests had finished. Something that they started, such "
            "as a thread, a timer or an exit handler, ended it.",
            death);
        publish_error(station->run, berth->subject, station->number,
                      &(Trouble){"test host", message, .output = output});
    }
    vacate(berth);
}

static void describe_failed_start(const Station *station, GError **error)
{
    const Berth *berth = &station->current;
    g_autofree char *death = host_describe_death(berth->host);
    g_autofree char *waited = text_duration(run_now(station->run) - berth->started_at);
    g_autofree char *what = death != NULL ? g_strconcat(death, " as it started", NULL)
                                          : g_strconcat("was not ready after ", waited, NULL);
    g_autofree char *output = host_output(berth->host);
    fail(error, EXIT_SETUP, "the test host of %s %s%s%s", berth->subject->suite->label, what,
         output != NULL ? ":\n" : "", output != NULL ? g_strstrip(output) : "");
}

Host *station_acquire(Station *station, Subject *subject, HostMode mode, GError **error)
{
    Berth *berth = &station->current;
    if (berth->used && !serves(berth, subject, mode)) {
        host_stop(berth->host);
        station_tidy(station);
    }
    if (berth->used && !serves(berth, subject, mode)) {
        station_prepare(station, subject, mode);
        return NULL;
    }
    if (berth->host == NULL) {
        if (!start_spare(station, subject, mode, error))
            return NULL;
        *berth = station->spare;
        station->spare = (Berth){0};
    }
    HostState state = host_state(berth->host);
    if (state == HOST_IDLE) {
        berth->used = station->has_worked = true;
        return berth->host;
    }
    int64_t limit = station->run->settings->timeout_usec;
    if (state == HOST_EXITED ||
        (limit > 0 && run_now(station->run) - berth->started_at > limit + START_ALLOWANCE_USEC)) {
        describe_failed_start(station, error);
        vacate(berth);
    }
    return NULL;
}

void station_release(Station *station)
{
    const Berth *berth = &station->current;
    if (berth->subject->fresh_hosts || !host_is_reusable(berth->host))
        host_stop(berth->host);
}

void station_retire(Station *station, bool at_once)
{
    vacate(&station->spare);
    Berth *berth = &station->current;
    /* A host that has run no test has nothing to finish. */
    if (!berth->ran_tests)
        vacate(berth);
    else if (at_once)
        host_terminate(berth->host);
    else
        host_stop(berth->host);
    station_tidy(station);
}

const Suite *station_warm_suite(const Station *station)
{
    /* Loading its adapter is most of a host's start, and waits for the first request. */
    if (!station->has_worked)
        return NULL;
    const Berth *berths[] = {&station->current, &station->spare};
    for (size_t i = 0; i < G_N_ELEMENTS(berths); i++)
        if (berths[i]->host != NULL && host_state(berths[i]->host) <= HOST_IDLE)
            return berths[i]->subject->suite;
    return NULL;
}
