#include "services/service.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "lane/child.h"
#include "lane/spawn.h"
#include "services/probe.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* For a program that lanes cannot find to fail. The lane may have another PATH. */
#define SETTLE_USEC G_TIME_SPAN_SECOND

enum {
    OUTPUT_KEPT = 32 << 10,
    ANSWER_KEPT = 400,
    /* Quick services are noticed quickly, and slow ones are not pestered. */
    QUICK_POLL_MS = 4,
    SLOW_POLL_MS = 50,
    COMMAND_POLL_MS = 30,
};

struct Service {
    const ServiceSite *site;
    StartPlan plan;
    char *log_path;
    ServiceState state;
    GPtrArray *children; /* one for each stage that has begun */
    Probe probe;
    Child *question; /* a READY_COMMAND's */
    unsigned timer;
    unsigned timeout_ms;
    int64_t began_at, limit_usec, start_usec;
    char *last_said; /* by a question that failed */
    char *problem, *advice;
    const Child *culprit;
};

static const Stage *stage_at(const Service *service, size_t index)
{
    return &g_array_index(service->plan.stages, Stage, index);
}

static void set_state(Service *service, ServiceState state)
{
    g_clear_handle_id(&service->timer, g_source_remove);
    service->state = state;
    service->site->changed(service->site->data);
}

/* Takes the problem and the advice. */
static void break_down(Service *service, const Child *culprit, char *problem, char *advice)
{
    service->problem = problem;
    service->advice = advice;
    service->culprit = culprit;
    set_state(service, SERVICE_BROKEN);
}

static void advance(void *data);

static Child *launch(Service *service, const Stage *stage, bool is_probe)
{
    ChildSpec spec = {.argv = (const char *const *)(is_probe ? stage->probe : stage->argv),
                      .variables = service->site->variables,
                      .folder = stage->folder,
                      .flags = SPAWN_SERVICE | SPAWN_KEEPS_ORPHANS |
                               (stage->refuses_root ? SPAWN_NOT_ROOT : 0),
                      .output_limit = OUTPUT_KEPT,
                      .log_path = is_probe ? NULL : service->log_path,
                      .joins_streams = true,
                      .on_exit = advance,
                      .data = service,
                      .scrubs_log = true};
    g_autoptr(GError) error = NULL;
    Child *child = child_start(service->site->lane, &spec, &error);
    if (child == NULL)
        break_down(service, NULL, g_strconcat("could not start: ", error->message, NULL),
                   g_strdup("`lanes doctor` says what works on this machine."));
    return child;
}

/* A service for one unit may be an app that the test quits. */
static bool has_failed(const Service *service, size_t index)
{
    const Child *child = service->children->pdata[index];
    const Stage *stage = stage_at(service, index);
    bool may_end = stage->readiness == READY_EXITED || stage->may_exit ||
                   (service->state == SERVICE_READY && service->plan.config->is_per_unit);
    return child_has_exited(child) && !(may_end && child_status(child) == 0);
}

static char *advise_on_exit(const Service *service, const Stage *stage, int status)
{
    if (status == 0)
        return g_strdup("A service has to stay in the foreground, or have a `stop` command.");
    if (stage->role != NULL && WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_START)
        return g_strdup_printf("A program or a folder is missing. Install it, or correct `%s`.",
                               stage->role);
    return g_strdup(service->state == SERVICE_STARTING
                        ? "Mend what it complains of; `lanes exec -- true` tries it without tests."
                        : "Look in its output for the cause, and at what the tests asked of it.");
}

static bool check_children(Service *service)
{
    for (size_t i = 0; i < service->children->len; i++) {
        if (!has_failed(service, i))
            continue;
        const Child *child = service->children->pdata[i];
        const Stage *stage = stage_at(service, i);
        g_autofree char *program = g_path_get_basename(stage->argv[0]);
        g_autofree char *exit = child_describe_exit(child);
        bool is_early = service->state == SERVICE_STARTING && stage->readiness != READY_EXITED;
        break_down(
            service, child,
            g_strdup_printf("%s %s%s", program, exit, is_early ? " before it was ready" : ""),
            advise_on_exit(service, stage, child_status(child)));
        return false;
    }
    return true;
}

static char *scrubbed_output(const Child *child)
{
    g_autofree char *text = excerpt_text(child_output(child));
    return text != NULL ? secrets_scrub(text) : NULL;
}

static bool command_says_ready(Service *service, const Stage *stage)
{
    if (service->question != NULL && !child_has_exited(service->question))
        return false;
    if (service->question != NULL && child_status(service->question) == 0)
        return true;
    if (service->question != NULL) {
        g_autofree char *exit = child_describe_exit(service->question);
        g_autofree char *all = scrubbed_output(service->question);
        g_autofree char *said = g_utf8_make_valid(
            all != NULL ? all + strlen(all) - MIN(strlen(all), ANSWER_KEPT) : "", -1);
        g_free(service->probe.last_answer);
        service->probe.last_answer = g_strconcat("`ready` ", exit, NULL);
        text_set(&service->last_said, said);
        bool is_missing = g_str_has_prefix(said, "cannot start ");
        g_clear_pointer(&service->question, child_free);
        if (is_missing) {
            break_down(service, NULL, g_strchomp(g_strconcat("`ready` ", said, NULL)),
                       g_strdup("Install that program, or correct `ready`."));
            return false;
        }
    }
    service->question = launch(service, stage, true);
    return false;
}

static bool can_run(const Stage *stage)
{
    const char *program = stage->argv[0];
    g_autofree char *named = strchr(program, '/') != NULL
                                 ? g_canonicalize_filename(program, stage->folder)
                                 : g_strdup(program);
    g_autofree char *found = g_find_program_in_path(named);
    return found != NULL;
}

static bool is_ready(Service *service, const Stage *stage, const Child *child)
{
    g_autofree char *printed =
        stage->readiness == READY_PRINTED ? excerpt_text(child_output(child)) : NULL;
    switch (stage->readiness) {
    case READY_EXITED:
        return child_has_exited(child);
    case READY_AT_ONCE:
        return can_run(stage) || g_get_monotonic_time() - service->began_at > SETTLE_USEC;
    case READY_PRINTED:
        return printed != NULL &&
               g_regex_match_simple(stage->text, printed, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
    case READY_COMMAND:
        return command_says_ready(service, stage);
    default:
        return probe_poll(&service->probe, service->site->lane, stage,
                          service->plan.placement->port);
    }
}

static gboolean on_poll(void *data);

static char *advise_on_wait(const ServiceConfig *config, const Stage *stage)
{
    const char *first = g_strcmp0(stage->role, "server") == 0 ? "Start that server"
                        : stage->readiness == READY_COMMAND   ? "Check `ready`"
                        : stage->readiness != READY_PORT      ? "See what it waits for"
                        : !service_is_outside(config)         ? "Check `port` and `ready`"
                        : service_has_fixed_port(config)
                            ? "Check that it has that port on the machine"
                            : "Check that it has {port} on the machine";
    return g_strconcat(first, ", or give it more time with `timeout`.", NULL);
}

static void poll_later(Service *service, const Stage *stage, const Child *child)
{
    int64_t waited = g_get_monotonic_time() - service->began_at;
    if (service->limit_usec == 0 || waited < service->limit_usec) {
        unsigned delay = waited > G_TIME_SPAN_SECOND         ? SLOW_POLL_MS
                         : stage->readiness == READY_COMMAND ? COMMAND_POLL_MS
                                                             : QUICK_POLL_MS;
        service->timer = g_timeout_add(delay, on_poll, service);
        return;
    }
    const ServiceConfig *config = service->plan.config;
    g_autofree char *program = g_strcmp0(stage->role, "server") == 0
                                   ? g_strdup(config->server)
                                   : g_path_get_basename(stage->argv[0]);
    g_autofree char *limit = text_duration(service->limit_usec);
    g_autofree char *answer = service->probe.last_answer != NULL
                                  ? g_strdup(service->probe.last_answer)
                              : stage->readiness != READY_PORT ? NULL
                              : service->plan.placement->port != config->port
                                  ? g_strdup("nothing answers on {port}")
                                  : g_strdup_printf("nothing answers on port %d", config->port);
    break_down(service, child,
               g_strconcat(program, " was not ready within ", limit, answer != NULL ? ": " : NULL,
                           answer, NULL),
               advise_on_wait(config, stage));
}

static gboolean on_poll(void *data)
{
    Service *service = data;
    GPtrArray *children = service->children;
    service->timer = 0;
    while (service->state == SERVICE_STARTING && check_children(service)) {
        size_t begun = children->len;
        if (begun > 0 &&
            !is_ready(service, stage_at(service, begun - 1), children->pdata[begun - 1])) {
            if (service->state == SERVICE_STARTING)
                poll_later(service, stage_at(service, begun - 1), children->pdata[begun - 1]);
            break;
        }
        Child *next = begun < service->plan.stages->len
                          ? launch(service, stage_at(service, begun), false)
                          : NULL;
        if (next != NULL) {
            g_ptr_array_add(children, next);
            probe_clear(&service->probe);
            g_clear_pointer(&service->last_said, g_free);
        } else if (service->state == SERVICE_STARTING) {
            service->start_usec = g_get_monotonic_time() - service->began_at;
            set_state(service, SERVICE_READY);
        }
    }
    return G_SOURCE_REMOVE;
}

static void stop_next(Service *service)
{
    for (size_t i = service->children->len; i-- > 0;) {
        Child *child = service->children->pdata[i];
        int number = stage_at(service, i)->stop_signal;
        if (!child_has_exited(child)) {
            child_end(child, number != 0 ? number : SIGTERM, service->timeout_ms);
            return;
        }
    }
    set_state(service, SERVICE_STOPPED);
}

/* A program has exited. While the service starts, its timer sees to that. */
static void advance(void *data)
{
    Service *service = data;
    if (service->state == SERVICE_READY)
        check_children(service);
    else if (service->state == SERVICE_STOPPING)
        stop_next(service);
}

Service *service_start(const ServiceSite *site, StartPlan plan, int64_t limit_usec)
{
    Service *service =
        NEW(Service, .site = site, .plan = plan,
            .log_path = g_strdup_printf("%s/service-%s.log", site->log_folder, plan.config->name),
            .children = g_ptr_array_new_with_free_func((GDestroyNotify)child_free),
            .probe = PROBE_INIT, .began_at = g_get_monotonic_time(), .limit_usec = limit_usec);
    /* A folder that cannot be made shows when the first program cannot enter it. */
    tree_remove(plan.placement->folder);
    mkdir(plan.placement->folder, 0700);
    on_poll(service);
    return service;
}

void service_free(Service *service)
{
    g_clear_handle_id(&service->timer, g_source_remove);
    child_free(service->question);
    g_ptr_array_unref(service->children);
    probe_clear(&service->probe);
    start_plan_clear(&service->plan);
    g_free(service->log_path);
    g_free(service->last_said);
    g_free(service->problem);
    g_free(service->advice);
    g_free(service);
}

ServiceState service_state(const Service *service)
{
    return service->state;
}

void service_stop(Service *service, unsigned timeout_ms)
{
    if (service->state == SERVICE_STOPPED ||
        (service->state == SERVICE_STOPPING && timeout_ms >= service->timeout_ms))
        return;
    g_clear_pointer(&service->question, child_free);
    service->timeout_ms = timeout_ms;
    set_state(service, SERVICE_STOPPING);
    stop_next(service);
}

const char *service_problem(const Service *service)
{
    return service->problem;
}

bool service_is_in_step(const Service *service)
{
    size_t begun = service->children->len;
    return begun > 0 && stage_at(service, begun - 1)->readiness == READY_EXITED &&
           !child_has_exited(service->children->pdata[begun - 1]);
}

const char *service_advice(const Service *service)
{
    return service->advice;
}

char *service_output(const Service *service)
{
    g_autofree char *own = service->culprit == NULL ? NULL : scrubbed_output(service->culprit);
    if (service->culprit == NULL || service->start_usec != 0 || text_is_blank(service->last_said))
        return g_steal_pointer(&own);
    return g_strconcat(own != NULL ? own : "", "`ready` last said: ", service->last_said, NULL);
}

int64_t service_start_usec(const Service *service)
{
    return service->start_usec;
}
