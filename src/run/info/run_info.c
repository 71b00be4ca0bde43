#include "run/info/run_info.h"

#include "base/file_limit.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/scratch.h"
#include "lane/limits.h"
#include "model/event.h"
#include "project/workspace.h"

static Mode choose_mode(const RunRequest *request, Purpose purpose)
{
    if (purpose == PURPOSE_WHY)
        return MODE_TRIALS;
    if (request->queue != NULL)
        return MODE_QUEUE;
    bool is_fixed = request->replay != NULL || request->config->settings.shuffle != 0;
    return is_fixed ? MODE_FIXED : MODE_LOCAL;
}

RunInfo run_info_make(const RunRequest *request, Purpose purpose)
{
    file_limit_raise(file_limit_original());
    scratch_remove_all_abandoned();
    RunInfo info = {request,
                    request->config,
                    &request->config->settings,
                    purpose,
                    .mode = choose_mode(request, purpose),
                    .id = run_id_new(),
                    .started = g_get_monotonic_time(),
                    .cancel_fd = interrupt_watch(),
                    .cores = cores_usable(),
                    .root = workspace_root()};
    if (request->watcher == NULL)
        run_start_clock(&info);
    return info;
}

void run_start_clock(RunInfo *info)
{
    info->started = g_get_monotonic_time();
    if (info->settings->run_timeout_usec > 0)
        interrupt_after(info->settings->run_timeout_usec);
}

void run_info_clear(RunInfo *info)
{
    if (info->temp_folder != NULL)
        tree_remove(info->temp_folder);
    g_free(info->temp_folder);
    g_free(info->state_folder);
    g_free(info->root);
    g_free(info->id);
}

bool run_make_state_folder(RunInfo *info, GError **error)
{
    return (info->state_folder = workspace_state_folder(info->root, error)) != NULL;
}

bool run_make_temp_folder(RunInfo *info, GError **error)
{
    return (info->temp_folder = scratch_make("results-", error)) != NULL;
}

bool run_is_past_expiry(const RunInfo *info, const Rule *rule)
{
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc((g_get_real_time() - run_now(info)) / G_USEC_PER_SEC);
    g_autofree char *day = g_date_time_format(start, "%F");
    return strcmp(day, rule->expires) > 0; /* ISO dates compare as text */
}
