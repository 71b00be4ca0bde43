#include "run/monitor/input_logs.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/text.h"
#include "model/input_log.h"

#include <unistd.h>

static char *path_of(const Slot *slot, int process)
{
    return g_build_filename(lane_exchange_folder(slot->lane), INPUT_LOG_FOLDER, DECIMAL(process),
                            NULL);
}

size_t input_log_length(const Slot *slot, int process)
{
    g_autofree char *path = path_of(slot, process);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

GBytes *input_log_read(const Slot *slot, int process, bool is_over)
{
    g_autofree char *path = path_of(slot, process);
    char *bytes = NULL;
    size_t length = 0;
    if (input_log_length(slot, process) <= INPUT_LOG_MAX_BYTES)
        g_file_get_contents(path, &bytes, &length, NULL);
    if (is_over)
        unlink(path);
    return g_bytes_new_take(bytes, length);
}

static char *real_path(const char *path, const void *data)
{
    const Slot *slot = data;
    char *real = lane_real_path(slot->lane, path);
    const char *own[] = {scratch_folder(NULL), slot->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(own) && real != NULL; i++)
        if (own[i] != NULL && path_inside(real, own[i]) != NULL)
            g_clear_pointer(&real, g_free);
    return real;
}

Tracer *input_log_tracer(const Slot *slot, Current *current, const char *test_assembly,
                         int64_t started_at)
{
    return tracer_new((TracerSetup){current, test_assembly, started_at, real_path, slot});
}

void input_logs_trace_services(const Slot *slot, Current *current, int64_t started_at,
                               GPtrArray *traces)
{
    g_autoptr(GList) processes =
        slot != NULL && slot->lane != NULL ? lane_service_processes(slot->lane) : NULL;
    if (processes == NULL)
        return;
    g_autoptr(Tracer) tracer = input_log_tracer(slot, current, NULL, started_at);
    for (const GList *process = processes; process != NULL; process = process->next) {
        g_autoptr(GBytes) log = input_log_read(slot, GPOINTER_TO_INT(process->data), false);
        tracer_restart(tracer);
        tracer_read(tracer, log, SIZE_MAX);
    }
    g_ptr_array_add(traces, tracer_trace(tracer, false));
}

/* A lane goes on showing what was in a copied folder when it first looked, even if that was
 * nothing. */
static bool has_looked_in_copy(const SlotPool *pool, const Current *current, const Trace *trace,
                               int64_t started_at)
{
    for (EACH(const Input, input, trace->inputs)) {
        g_autofree char *path = places_expand(&current->places, input->name),
                        *folder = g_path_get_dirname(path);
        const Mount *mount = input->kind == INPUT_STATUS ? mounts_find(pool->mounts, path) : NULL;
        struct stat status;
        if (mount != NULL && mount_is_copy(mount) && mount->kind != MOUNT_TEMP &&
            (lstat(path, &status) == 0 || stat(folder, &status) == 0) &&
            timespec_usec(status.st_ctim) >= started_at)
            return true;
    }
    return false;
}

bool input_logs_services_hold(const SlotPool *pool, int64_t started_at)
{
    const char *root = pool->plan->info->root;
    g_autoptr(FileCache) files = file_cache_new(root);
    g_autoptr(Records) records = records_new();
    g_auto(Current) current = current_make((Places){root}, files, records, 0);
    g_autoptr(GPtrArray) traces = g_ptr_array_new();
    input_logs_trace_services(pool->preparing, &current, started_at, traces);
    for (EACH(const Slot, slot, pool->slots))
        input_logs_trace_services(slot, &current, started_at, traces);
    for (EACH(const Trace, trace, traces))
        if (current_change(&current, trace) != NULL ||
            has_looked_in_copy(pool, &current, trace, started_at))
            return false;
    return true;
}
