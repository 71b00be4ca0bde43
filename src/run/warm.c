#include "run/warm.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/loop.h"
#include "project/paths.h"
#include "run/monitor/input_logs.h"
#include "run/slot/lanes.h"
#include "run/slot/mounts.h"
#include "run/slot/pool.h"
#include "run/slot/services.h"
#include "run/warm_folder.h"

#include <glib-unix.h>
#include <sys/stat.h>

#define MAX_WARM_LANES 4

typedef enum {
    WARM_STARTING,
    WARM_READY,
    WARM_GONE,
} WarmState;

struct Warm {
    Sink sink;       /* holds the notices back, and drops any other event */
    GArray *notices; /* of Notice */
    const RunInfo *info;
    Dispatcher *dispatcher;
    WatchLink *link;
    WarmState state;
    WarmFolder *folder;
    uint64_t prepared, started; /* services, as in Needs */
    int lanes;
    int64_t opened_at; /* by the real clock */
    char *mounts;      /* what they were when the lanes opened */
    char **variables;  /* the same */
    bool is_orphan;
};

static void notice_clear(void *data)
{
    Notice *notice = data;
    g_free((char *)notice->code);
    g_free((char *)notice->text);
}

static void hold(Sink *sink, const Delivery *delivery)
{
    const Notice *notice = &delivery->event->notice;
    if (delivery->event->kind == EVENT_NOTICE)
        g_array_append_val(((Warm *)sink)->notices, ((Notice){notice->level, g_strdup(notice->code),
                                                              g_strdup(notice->text)}));
}

/* A folder that has been deleted and made again has lost its mount in the lanes. They keep the old
 * one's inode in use, so the new one has another. */
static char *describe_mounts(const GArray *mounts)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (EACH_AT(const Mount, mount, mounts)) {
        struct stat status = {0};
        if (mount->kind != MOUNT_ABSENT)
            stat(mount->path, &status);
        g_ptr_array_add(lines,
                        g_strdup_printf("%d %jx %jx %s %s", mount->kind, (uintmax_t)status.st_dev,
                                        (uintmax_t)status.st_ino, mount->path, mount->name));
    }
    g_ptr_array_sort(lines, compare_strings);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

/* A command may need any service before it, so it waits for the round if one of those does. */
static void choose_services(Warm *warm)
{
    const GPtrArray *services = warm->info->config->services;
    bool has_gap = false;
    for (unsigned i = 0; i < services->len; i++) {
        const ServiceConfig *service = services->pdata[i];
        if ((warm->link->warm.services & needs_bit(i)) == 0)
            continue;
        bool is_possible = preset_check_programs(service, NULL) &&
                           !(service_is_outside(service) && service_has_fixed_port(service));
        bool starts = is_possible && !service->is_per_unit &&
                      (!has_gap || service->preset != PRESET_NONE || service->server != NULL);
        has_gap |= !starts;
        warm->prepared |= is_possible && preset_needs_preparing(service) ? needs_bit(i) : 0;
        warm->started |= starts ? needs_bit(i) : 0;
    }
}

static void stop_monitors(Monitors *monitors)
{
    monitors_clear(monitors);
    *monitors = (Monitors){0};
}

/* The round then does it all again, and so gives the notices and meets the fault itself. */
static void discard(Warm *warm)
{
    Dispatcher *dispatcher = warm->dispatcher;
    g_array_set_size(warm->notices, 0);
    pool_clear(dispatcher->pool);
    stop_monitors(dispatcher->monitors);
    *dispatcher->pool = pool_make(dispatcher->plan, monitors_listener(dispatcher->monitors));
    warm->state = WARM_GONE;
}

static GArray *mounts_to_open(const Warm *warm, const char *results)
{
    GArray *mounts = mounts_new();
    for (EACH_AT(const Mount, mount, warm->link->warm.mounts))
        mounts_append(mounts, mount->kind, mount->path, mount->name);
    /* A mount of each lane's own folder would not follow it when it moves. */
    const Mount *above = mounts_find(mounts, results);
    if (above != NULL && above->kind != MOUNT_VISIBLE && above->kind != MOUNT_SHARED)
        mounts_add(mounts, MOUNT_SHARED, results, NULL);
    return mounts;
}

static bool open_pool(Warm *warm, RunInfo *info)
{
    SlotPool *pool = warm->dispatcher->pool;
    g_autofree char *results = path_resolve(run_results_folder(info));
    choose_services(warm);
    if ((warm->prepared | warm->started) == 0 || (warm->folder = warm_folder_new(results)) == NULL)
        return false;
    info->temp_folder = g_strdup(warm_folder_path(warm->folder));
    warm->mounts = describe_mounts(warm->link->warm.mounts);
    warm->variables = g_get_environ();
    warm->opened_at = g_get_real_time();
    if (!pool_open_with(pool, mounts_to_open(warm, results), NULL) ||
        pool->isolation.shares_network)
        return false;
    monitors_start(warm->dispatcher->monitors, pool);
    warm->lanes = warm->started == 0 ? 0 : MIN(MIN(pool->plan->width, info->cores), MAX_WARM_LANES);
    for (int i = 0; i < warm->lanes; i++) {
        Slot *slot = pool_slot(pool, i);
        slot_begin_work(slot,
                        (SlotWork){.needs = {warm->started, .network = info->settings->network}});
        slot_end_work(slot);
        if (!slot_open_lane(slot, NULL))
            return false;
    }
    return true;
}

static void advance(Warm *warm)
{
    if (warm->state == WARM_GONE)
        return;
    SlotPool *pool = warm->dispatcher->pool;
    bool is_ready = true, is_broken = false;
    for (unsigned i = 0; i < warm->info->config->services->len; i++)
        is_ready &= (warm->prepared & needs_bit(i)) == 0 || services_prepare(pool, i);
    for (int i = 0; i < warm->lanes; i++) {
        g_auto(ServiceFault) fault = {0};
        Slot *slot = pool_slot(pool, i);
        ServicesState state = !slot_has_usable_lane(slot) || services_take_death(slot, &fault)
                                  ? SERVICES_FAILED
                                  : services_advance(slot, &fault);
        is_ready &= state == SERVICES_READY;
        is_broken |= state != SERVICES_READY && state != SERVICES_PENDING;
    }
    warm->state = is_ready ? WARM_READY : WARM_STARTING;
    if (is_broken || services_ended_by(pool) != NULL)
        discard(warm);
}

static gboolean on_message(int fd, GIOCondition condition, void *data)
{
    Warm *warm = data;
    warm->is_orphan = warm->is_orphan || !watch_link_receive(warm->link);
    loop_wake();
    return G_SOURCE_CONTINUE;
}

static bool step_while_waiting(void *data)
{
    Warm *warm = data;
    if (warm->is_orphan || warm->link->kind != ROUND_NONE || interrupt_name() != NULL)
        return true;
    WarmState before = warm->state;
    advance(warm);
    if (before == WARM_STARTING && warm->state != WARM_STARTING)
        watch_link_say(warm->link, "ready");
    return false;
}

static void do_nothing(void *unused)
{
}

bool warm_await_round(RunInfo *info, Dispatcher *dispatcher, Warm **out_warm)
{
    WatchLink *link = info->request->watcher;
    bool is_told = watch_link_receive(link);
    if (!is_told || link->kind != ROUND_NONE)
        return is_told;
    Warm *warm = *out_warm =
        NEW(Warm, {hold}, array_new(sizeof(Notice), notice_clear), info, dispatcher, link);
    recorder_push_sink(dispatcher->recorder, &warm->sink);
    if (!open_pool(warm, info)) {
        discard(warm);
        watch_link_say(link, "ready");
    }
    /* It has stood for the results while the lanes made their folders. */
    g_clear_pointer(&info->temp_folder, g_free);
    unsigned source = g_unix_fd_add(link->fd, G_IO_IN, on_message, warm);
    loop_run(&(LoopHooks){step_while_waiting, do_nothing, do_nothing}, info->cancel_fd, warm);
    g_source_remove(source);
    recorder_pop_sink(dispatcher->recorder);
    return !warm->is_orphan && interrupt_name() == NULL;
}

static bool names_path_in_tree(const Warm *warm, const ServiceConfig *service, char **argv)
{
    g_autofree char *line = argv != NULL ? g_strjoinv(" ", argv) : NULL;
    g_auto(GStrv) words = g_strsplit_set(line != NULL ? line : "", " \t\n=;'\"<>|&", -1);
    for (char **word = words; *word != NULL; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, service->folder);
        if (strstr(*word, "{config}") != NULL ||
            (**word != '\0' && path_inside(path, warm->info->root) != NULL &&
             g_file_test(path, G_FILE_TEST_EXISTS)))
            return true;
    }
    return false;
}

/* Whether all that the services and `prepare` have read is as it was. That includes whatever they
 * have looked up in an output folder, of which their lane would go on showing the old file. The
 * reads of one that runs outside the lanes are not seen, so there any doubt counts. */
static bool services_hold(const Warm *warm)
{
    for (EACH(const ServiceConfig, service, warm->info->config->services))
        if (service_is_outside(service) &&
            (!warm->link->only_sources || service->work_folder != NULL ||
             names_path_in_tree(warm, service, service->argv) ||
             names_path_in_tree(warm, service, service->prepare_argv)))
            return false;
    return input_logs_services_hold(warm->dispatcher->pool, warm->opened_at);
}

static bool step_after_build(void *data)
{
    Warm *warm = data;
    advance(warm);
    return warm->state != WARM_STARTING || recorder_must_stop(warm->dispatcher->recorder);
}

static void on_tick(void *data)
{
    const Warm *warm = data;
    console_tick(warm->dispatcher->recorder->console, run_now(warm->info));
}

/* Such as the one by which a test's own `lanes lock` knows that the run holds the lock. */
static void catch_up(const Warm *warm, Slot *slot)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **variable = environ; *variable != NULL; variable++)
        if (!g_strv_contains((const char *const *)warm->variables, *variable))
            g_strv_builder_add(builder, *variable);
    g_auto(GStrv) late = g_strv_builder_end(builder);
    if (slot != NULL && slot->lane != NULL)
        lane_catch_up(slot->lane, late);
}

/* Why they cannot be used, or NULL. Services that are still starting get to finish, since the build
 * has held them up, and a limit that they have passed meanwhile must not fail a test. */
static const char *find_obstacle(Warm *warm)
{

    Dispatcher *dispatcher = warm->dispatcher;
    g_autoptr(GArray) mounts = mounts_of_plan(dispatcher->plan);
    g_autofree char *described = describe_mounts(mounts);
    if (!g_str_equal(described, warm->mounts))
        return "the folders of the tests are new";

    loop_run(&(LoopHooks){step_after_build, on_tick, do_nothing}, warm->info->cancel_fd, warm);
    if (warm->state != WARM_READY)
        return "they did not stay ready";
    if (!services_hold(warm))
        return "a file that they may have read has changed";
    return warm_folder_move_in(warm->folder, dispatcher->pool)
               ? NULL
               : "their logs cannot be moved into the results";
}

bool warm_adopt(Warm *warm)
{
    if (warm == NULL)
        return false;
    Dispatcher *dispatcher = warm->dispatcher;
    Recorder *recorder = dispatcher->recorder;
    recorder_push_sink(recorder, &warm->sink);
    const char *obstacle = warm->state != WARM_GONE ? find_obstacle(warm) : NULL;
    if (obstacle != NULL && warm->state != WARM_GONE)
        discard(warm);
    recorder_pop_sink(recorder);
    for (EACH_AT(const Notice, notice, warm->notices))
        recorder_emit(recorder, &(Event){EVENT_NOTICE, .notice = *notice});
    if (obstacle != NULL && recorder->stop->cause == STOP_NONE)
        recorder_inform(recorder, "services-cold", "the services start again, as %s", obstacle);
    if (warm->state == WARM_GONE)
        return false;
    stop_monitors(dispatcher->monitors);
    catch_up(warm, dispatcher->pool->preparing);
    for (EACH(Slot, slot, dispatcher->pool->slots))
        catch_up(warm, slot);
    return true;
}

void warm_free(Warm *warm)
{
    if (warm == NULL)
        return;
    g_clear_pointer(&warm->folder, warm_folder_free);
    g_array_unref(warm->notices);
    g_strfreev(warm->variables);
    g_free(warm->mounts);
    g_free(warm);
}
