#include "run/dispatcher.h"

#include "base/text.h"
#include "run/course.h"
#include "run/crew.h"
#include "run/discovery.h"
#include "run/gates.h"
#include "run/governor.h"
#include "run/guard.h"
#include "run/lease.h"
#include "run/meter.h"
#include "run/publish.h"
#include "run/service_faults.h"
#include "run/waiting.h"
#include "run/workshop.h"

#include <glib-unix.h>

#define TICK_MS 100

static gboolean on_tick(void *data)
{
    Run *run = data;
    console_tick(run->console, run_now(run));
    guard_patrol(run);
    meter_tick(run);
    run->changed = true;
    return G_SOURCE_CONTINUE;
}

static gboolean on_cancel(int fd, GIOCondition condition, void *data)
{
    ((Run *)data)->changed = true;
    return G_SOURCE_REMOVE;
}

void dispatch(Run *run, bool (*step)(Run *run, void *data), void *data)
{
    unsigned tick = g_timeout_add(TICK_MS, on_tick, run);
    g_autoptr(GSource) cancel = g_unix_fd_source_new(run->cancel_fd, G_IO_IN);
    g_source_set_callback(cancel, G_SOURCE_FUNC(on_cancel), run, NULL);
    g_source_attach(cancel, NULL);
    run->changed = true;
    for (bool over = false; !over;) {
        run_flush(run);
        g_main_context_iteration(NULL, !run->changed);
        if (run->changed) {
            run->changed = false;
            over = step(run, data);
        }
    }
    g_source_destroy(cancel);
    g_source_remove(tick);
}

/* Cores that discovery leaves free start the hosts that the run is likely to need after it. */
static void start_ahead(Run *run, Station *station, Subject *subject)
{
    size_t suites = run->subjects->len;
    bool is_tuned =
        run->request->replay != NULL || run->settings->shuffle != 0 || run->request->is_inquiry;
    int free_cores = run->results == NULL || is_tuned ? 0 : run->cores / (int)suites - 1;
    if (subject->fresh_hosts && free_cores-- > 0)
        station_prepare(station, subject, HOST_MODE_ROWS);
    if (run->split == SPLIT_ASSEMBLY || run->settings->filter != NULL ||
        run->request->config->services->len > 0)
        return;
    for (size_t i = station->number - 1 + suites; i < run->stations->len && free_cores-- > 0;
         i += suites)
        station_prepare(run->stations->pdata[i], subject, HOST_MODE_ROWS);
}

/* A service that every unit needs is prepared while the tests are still being found. */
static void prepare_ahead(Run *run)
{
    const GPtrArray *services = run->request->config->services;
    for (unsigned i = 0; run->results != NULL && i < services->len; i++) {
        const ServiceConfig *service = services->pdata[i];
        if (service->filter == NULL && preset_check_programs(service, NULL))
            workshop_prepare(run, i);
    }
}

static bool step_discovery(Run *run, void *data)
{
    GQueue *waiting = data;
    bool stopped = run_must_stop(run), over = true;
    /* Discovery is all computation, so more of it than there are cores gains nothing. */
    for (size_t i = 0; i < MIN(run->stations->len, (size_t)run->cores); i++) {
        Station *station = run->stations->pdata[i];
        if (station->discovery != NULL && (stopped || discovery_advance(station->discovery)))
            g_clear_pointer(&station->discovery, discovery_free);
        if (station->discovery == NULL && run->stop == STOP_NONE && !g_queue_is_empty(waiting)) {
            Subject *subject = g_queue_pop_head(waiting);
            station->discovery = discovery_new(station, subject);
            if (discovery_advance(station->discovery))
                g_clear_pointer(&station->discovery, discovery_free);
            else
                start_ahead(run, station, subject);
        }
        over &= station->discovery == NULL;
    }
    return over;
}

void dispatch_discovery(Run *run)
{
    g_autoptr(GQueue) waiting = g_queue_new();
    size_t spared = 0;
    for (size_t i = 0; i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        if (discovery_is_spared(run, subject))
            spared += !subject->is_express;
        else
            g_queue_push_tail(waiting, subject);
    }
    if (spared > 0)
        run_notice(run, NOTICE_INFO, "suites-spared",
                   "the filter leaves out %zu unchanged suite%s, so no host starts for %s", spared,
                   text_plural(spared), spared == 1 ? "it" : "them");
    prepare_ahead(run);
    dispatch(run, step_discovery, waiting);
}

static void abandon_all(Run *run)
{
    for (size_t i = 0; i < run->stations->len; i++) {
        Station *station = run->stations->pdata[i];
        if (station->lease != NULL) {
            lease_abandon(station->lease, run->stop_reason);
            g_clear_pointer(&station->lease, lease_finish);
        }
        station_retire(station, true);
        provision_close(station, true);
    }
    if (run->course != NULL)
        course_give_up(run->course);
    while (run->crew != NULL && crew_feed(run->crew))
        continue;
    g_autoptr(GPtrArray) units = scheduler_drain(run->scheduler);
    for (size_t u = 0; u < units->len; u++) {
        const Unit *unit = units->pdata[u];
        Subject *subject = subject_of(run, unit->suite);
        for (size_t i = 0; i < unit->tests->len; i++)
            publish_verdict(run, subject, 0, unit->tests->pdata[i], OUTCOME_NOT_RUN,
                            run->stop_reason);
    }
    if (run->crew != NULL)
        crew_finish_units(run->crew, units, UNKNOWN_USEC, UNKNOWN_USEC);
}

/* The idle lanes, in the order in which they get work. */
typedef enum {
    LANES_THAT_CONTINUE, /* in their suite's order */
    LANES_WITH_HOSTS,
    LANES_WITHOUT_HOSTS,
} LaneGroup;

static void offer_work(Run *run, LaneGroup group)
{
    for (int i = 0; i < run->width && scheduler_waiting(run->scheduler, NULL) > 0; i++) {
        Station *station = run->stations->pdata[i];
        const Suite *suite = station_warm_suite(station);
        if (station->lease != NULL || station->is_yielding ||
            group != (scheduler_can_continue(run->scheduler, i) ? LANES_THAT_CONTINUE
                      : suite != NULL                           ? LANES_WITH_HOSTS
                                                                : LANES_WITHOUT_HOSTS))
            continue;
        GPtrArray *units = scheduler_take(run->scheduler, i, suite, run_now(run));
        if (units != NULL) {
            station->lease = lease_new(station, units);
            run->changed = true;
        } else if (group == LANES_WITHOUT_HOSTS) {
            return;
        }
    }
}

/* A claim is for one lane, so the next waits until that one is taken. */
static void offer_all(Run *run)
{
    if (run->course != NULL)
        course_offer(run->course);
    do {
        for (LaneGroup group = 0; group <= LANES_WITHOUT_HOSTS; group++)
            offer_work(run, group);
    } while (run->crew != NULL && scheduler_waiting(run->scheduler, NULL) == 0 &&
             crew_feed(run->crew));
}

/* Returns whether every host and service is gone. */
static bool wind_down(Run *run)
{
    bool over = true;
    for (size_t i = 0; i < run->stations->len; i++) {
        Station *station = run->stations->pdata[i];
        if (station->lease == NULL)
            station_retire(station, false);
        over &= station->lease == NULL && station->current.host == NULL &&
                provision_close(station, run->stop != STOP_NONE);
    }
    for (size_t i = 0; over && i < run->subjects->len; i++)
        publish_guest_failures(run, run->subjects->pdata[i]);
    return over;
}

static bool step_tests(Run *run, void *data)
{
    if (run->crew != NULL)
        crew_listen(run->crew);
    waiting_check(run);
    gates_advance(run->gates);
    if (run_must_stop(run))
        abandon_all(run);
    for (size_t i = 0; i < run->stations->len; i++) {
        Station *station = run->stations->pdata[i];
        if (station->lease != NULL && lease_advance(station->lease)) {
            g_clear_pointer(&station->lease, lease_finish);
            governor_weigh_host(station);
        }
        if (station->lease != NULL)
            continue;
        station_tidy(station);
        if (station->number <= run->width)
            governor_tend(station);
        g_auto(Fault) fault = {0};
        if (provision_take_death(station, &fault))
            report_service_death(station, &fault);
    }
    if (run->stop == STOP_NONE)
        offer_all(run);
    bool has_more = scheduler_waiting(run->scheduler, NULL) > 0 ||
                    (run->crew != NULL && crew_expects_work(run->crew)) ||
                    (run->course != NULL && course_waiting(run->course) > 0);
    bool is_at_rest = !has_more && wind_down(run);
    return run->crew != NULL ? crew_speak(run->crew, is_at_rest) : is_at_rest;
}

void dispatch_tests(Run *run)
{
    dispatch(run, step_tests, NULL);
    if (run->crew != NULL)
        crew_leave(run->crew);
}
