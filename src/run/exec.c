#include "run/exec.h"

#include "base/interrupt.h"
#include "base/loop.h"
#include "base/process.h"
#include "run/slot/services.h"

#include <glib-unix.h>

typedef struct {
    Slot *slot;
    char **arguments;
    int id; /* of the command, once it has started */
    bool has_exited;
    int status;
} Execution;

static void on_exit_of_command(int status, const char *const *leftovers, void *data)
{
    Execution *execution = data;
    execution->has_exited = true;
    loop_wake();
    execution->status = status;
}

static void start_command(Execution *execution, GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    Spawn spawn = {(const char *const *)execution->arguments,
                   (const char *const *)execution->slot->variables,
                   folder,
                   {STDOUT_FILENO, STDERR_FILENO},
                   SPAWN_READS_INPUT | SPAWN_ALONE};
    execution->id = lane_spawn(execution->slot->lane, &spawn, on_exit_of_command, execution, error);
    /* From here on a signal is the command's, however often it comes: it may be a shell. */
    interrupt_divert();
}

static bool step(void *data)
{
    Execution *execution = data;
    Slot *slot = execution->slot;
    Recorder *recorder = slot->recorder;
    g_auto(ServiceFault) fault = {0};
    if (execution->has_exited || (execution->id == 0 && recorder_must_stop(recorder)))
        return services_close(slot, !execution->has_exited);
    if (services_take_death(slot, &fault))
        recorder_warn(recorder, "service", "%s\n%s", fault.message,
                      fault.log != NULL ? fault.log : "");
    if (execution->id != 0) {
        for (int number; (number = interrupt_take_diverted()) != 0;)
            lane_signal(slot->lane, execution->id, number);
        return false;
    }
    g_autoptr(GError) error = NULL;
    ServicesState state = fault.message != NULL ? SERVICES_FAILED : services_advance(slot, &fault);
    if (state == SERVICES_READY)
        start_command(execution, &error);
    else if (state != SERVICES_PENDING)
        fail(&error, EXIT_SETUP, "%s%s%s", fault.message, fault.log != NULL ? "\n" : "",
             fault.log != NULL ? g_strchomp(fault.log) : "");
    if (error != NULL)
        stop_fail(recorder->stop, error);
    return false;
}

int exec_command(Dispatcher *dispatcher, char **arguments, GError **error)
{
    const RunInfo *info = dispatcher->plan->info;
    const GPtrArray *services = info->config->services;
    for (size_t i = 0; i < services->len; i++)
        if (!preset_check_programs(services->pdata[i], error))
            return EXIT_SETUP;
    Execution execution = {pool_slot(dispatcher->pool, 0), arguments};
    Needs needs = {needs_bit(services->len) - 1, .network = info->settings->network};
    slot_begin_work(execution.slot, (SlotWork){.needs = needs});
    dispatcher_loop(dispatcher, step, &execution);
    if (!execution.has_exited)
        return stop_as_error(dispatcher->recorder->stop, error);
    if (execution.status < 0)
        return fail(error, EXIT_SETUP, "the command was lost when its lane was killed");
    return process_exit_code(execution.status);
}
