#include "run/exec.h"

#include "base/interrupt.h"
#include "base/process.h"
#include "run/dispatcher.h"
#include "run/provision.h"

#include <glib-unix.h>

typedef struct {
    Station *station;
    Needs needs;
    char **arguments;
    int id; /* of the command, once it has started */
    bool has_exited;
    int status;
} Execution;

static void on_exit_of_command(int status, const char *const *leftovers, void *data)
{
    Execution *execution = data;
    execution->has_exited = execution->station->run->changed = true;
    execution->status = status;
}

static void start_command(Execution *execution, GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    Spawn spawn = {(const char *const *)execution->arguments,
                   (const char *const *)execution->station->variables,
                   folder,
                   {STDOUT_FILENO, STDERR_FILENO},
                   SPAWN_READS_INPUT};
    execution->id =
        lane_spawn(execution->station->lane, &spawn, on_exit_of_command, execution, error);
    /* From here on a signal is the command's, however often it comes: it may be a shell. */
    interrupt_divert();
}

static bool step(Run *run, void *data)
{
    Execution *execution = data;
    Station *station = execution->station;
    g_auto(Fault) fault = {0};
    if (execution->has_exited || (execution->id == 0 && run_must_stop(run)))
        return provision_close(station, !execution->has_exited);
    if (provision_take_death(station, &fault))
        run_notice(run, NOTICE_WARNING, "service", "%s\n%s", fault.message,
                   fault.log != NULL ? fault.log : "");
    if (execution->id != 0) {
        for (int number; (number = interrupt_take_diverted()) != 0;)
            lane_signal(station->lane, execution->id, number);
        return false;
    }
    g_autoptr(GError) error = NULL;
    Provision state = fault.message != NULL ? PROVISION_FAILED
                                            : provision_advance(station, &execution->needs, &fault);
    if (state == PROVISION_READY)
        start_command(execution, &error);
    else if (state != PROVISION_PENDING)
        fail(&error, EXIT_SETUP, "%s%s%s", fault.message, fault.log != NULL ? "\n" : "",
             fault.log != NULL ? g_strchomp(fault.log) : "");
    if (error != NULL)
        run_fail(run, error);
    return false;
}

int exec_command(Run *run, char **arguments, GError **error)
{
    const GPtrArray *services = run->request->config->services;
    for (size_t i = 0; i < services->len; i++)
        if (!preset_check_programs(services->pdata[i], error))
            return EXIT_SETUP;
    Execution execution = {run->stations->pdata[0],
                           {needs_bit(services->len) - 1, .network = run->settings->network},
                           arguments};
    dispatch(run, step, &execution);
    if (!execution.has_exited)
        return run_stop_as_error(run, error);
    if (execution.status < 0)
        return fail(error, EXIT_SETUP, "the command was lost when its lane was killed");
    return process_exit_code(execution.status);
}
