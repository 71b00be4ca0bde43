#include "run/station.h"

#include "base/text.h"
#include "drivers/coverage/host.h"
#include "run/gathering.h"
#include "run/guard.h"
#include "run/premises.h"
#include "run/project_targets.h"
#include "run/publish.h"

/* On top of the limit for one test: a crowded machine starts hosts slowly. */
#define START_ALLOWANCE_USEC (30 * G_TIME_SPAN_SECOND)
#define INSTRUMENTING_ALLOWANCE_USEC (10 * G_TIME_SPAN_MINUTE)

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

static bool is_covered(const Berth *berth)
{
    return berth->host != NULL && host_is_covered(berth->host);
}

static void vacate(Station *station, Berth *berth)
{
    station->is_soiled |= is_covered(berth) && !berth->is_restored;
    host_free(berth->host);
    *berth = (Berth){0};
}

static void on_service_changed(void *run)
{
    ((Run *)run)->changed = true;
}

void station_move_in(Station *station)
{
    const char *const *variables = (const char *const *)station->variables;
    station->site = (HostSite){.lane = station->lane,
                               .dotnet = station->run->dotnet,
                               .variables = variables,
                               .results_folder = station->folder,
                               .changed = on_host_changed,
                               .left_behind = on_left_behind,
                               .data = station};
    station->service_site =
        (ServiceSite){station->lane, variables, station->folder, on_service_changed, station->run};
}

void station_drop_hosts(Station *station)
{
    vacate(station, &station->current);
    vacate(station, &station->spare);
}

bool station_dismiss_host(Station *station)
{
    if (station->current.used) {
        host_stop(station->current.host);
        station_tidy(station);
    }
    return !station->current.used;
}

static bool is_made_for(const Station *station, const Berth *berth, const Subject *subject,
                        HostMode mode)
{
    return berth->threads == station->threads && host_serves(berth->host, subject->catalog, mode);
}

static bool serves(const Station *station, const Berth *berth, const Subject *subject,
                   HostMode mode)
{
    return berth->host != NULL && is_made_for(station, berth, subject, mode) &&
           host_state(berth->host) <= HOST_IDLE;
}

static bool start_spare(Station *station, Subject *subject, HostMode mode, GError **error)
{
    if (serves(station, &station->spare, subject, mode))
        return true;
    vacate(station, &station->spare);
    if (!premises_open(station, error))
        return false;
    guard_check(station->run, subject);
    station->spare =
        (Berth){.host = host_start(&station->site, subject->catalog, mode, station->threads,
                                   gathering_covers(station, subject), error),
                .subject = subject,
                .threads = station->threads,
                .started_at = run_now(station->run)};
    return station->spare.host != NULL;
}

void station_prepare(Station *station, Subject *subject, HostMode mode)
{
    /* A coverage tool rewrites the assemblies that the host in use has open. */
    if (station->run->gathering != NULL)
        return;
    /* A failure shows when the host is needed. Until then, it is not tried again. */
    const Berth *spare = &station->spare;
    if (spare->subject != subject ||
        (spare->host != NULL && !is_made_for(station, spare, subject, mode)))
        start_spare(station, subject, mode, NULL);
}

void station_tidy(Station *station)
{
    Berth *berth = &station->current;
    if (berth->host == NULL || !berth->used || host_state(berth->host) != HOST_EXITED)
        return;
    guard_check(station->run, berth->subject);
    g_autofree char *death = host_describe_death(berth->host);
    if (death != NULL && berth->requests > 0 && !berth->death_known) {
        g_autofree char *output = host_output(berth->host);
        g_autofree char *message = g_strdup_printf(
            "The test host %s after its tests had finished. Something that they started, such "
            "as a thread, a timer or an exit handler, ended it.",
            death);
        publish_error(station->run, berth->subject, station->number,
                      &(Trouble){"test host", message, .output = output});
    }
    berth->is_restored = is_covered(berth) && gathering_take(station);
    vacate(station, berth);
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
    if (!serves(station, berth, subject, mode) && !station_dismiss_host(station)) {
        station_prepare(station, subject, mode);
        return NULL;
    }
    /* One that was still starting when its batch ended has had no request, and is still there. */
    if (berth->host != NULL && !is_made_for(station, berth, subject, mode))
        vacate(station, berth);
    if (berth->host == NULL) {
        if (gathering_must_wait(station, subject) || project_targets_must_wait(station, subject) ||
            !start_spare(station, subject, mode, error))
            return NULL;
        *berth = station->spare;
        station->spare = (Berth){0};
    }
    HostState state = host_state(berth->host);
    if (state == HOST_IDLE) {
        berth->used = station->has_worked = true;
        return berth->host;
    }
    int64_t limit = settings_timeout(station->run->settings, 0);
    int64_t allowance = is_covered(berth) ? INSTRUMENTING_ALLOWANCE_USEC : START_ALLOWANCE_USEC;
    if (state == HOST_EXITED ||
        (limit > 0 && run_now(station->run) - berth->started_at > limit + allowance)) {
        describe_failed_start(station, error);
        vacate(station, berth);
    }
    return NULL;
}

void station_release(Station *station)
{
    const Berth *berth = &station->current;
    if ((berth->subject->fresh_hosts && !station->keeps_host) || !host_is_reusable(berth->host))
        host_stop(berth->host);
}

void station_retire(Station *station, bool at_once)
{
    vacate(station, &station->spare);
    Berth *berth = &station->current;
    /* A host that has run no test has nothing to finish, but for the coverage of its discovery. */
    if (berth->requests == 0 && !(berth->used && is_covered(berth)))
        vacate(station, berth);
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
