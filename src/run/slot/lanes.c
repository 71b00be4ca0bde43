#include "run/slot/lanes.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/loop.h"
#include "lane/net/reservations.h"
#include "run/plan/needs.h"
#include "run/slot/environment.h"
#include "run/slot/hosts.h"
#include "run/slot/outside.h"
#include "run/slot/result_details.h"

#include <unistd.h>

bool slot_make_folder(Slot *slot, GError **error)
{
    if (slot->folder != NULL)
        return true;
    g_autofree char *name = g_strdup_printf("lane-%d", slot->number);
    g_autofree char *folder = slot->recorder->results != NULL
                                  ? report_folder_subfolder(slot->recorder->results, name, error)
                                  : g_build_filename(slot->info->temp_folder, name, NULL);
    g_autofree char *artifacts = folder == NULL ? NULL : g_strconcat(folder, "/artifacts", NULL);
    if (folder == NULL || !folder_make(artifacts, error))
        return false;
    slot->folder = path_resolve(folder);
    return true;
}

static bool has_own_ports(const Slot *slot)
{
    return slot->pool->isolation.kind != LANE_PLAIN && slot->work.needs.network != NETWORK_HOST;
}

/* On the machine's network a lane that works alone has the usual ports, so that tests and
 * `prepare` commands which know no others still work. */
static int choose_port(const Slot *slot, const ServiceConfig *config, SlotService *entry)
{
    if (config->preset == PRESET_DISPLAY)
        return entry->placement.own_network ? 0 : display_reserve(&entry->reservation_fd);
    bool takes_turns =
        slot->work.needs.network == NETWORK_HOST && !slot->pool->isolation.shares_network;
    bool is_alone =
        slot->number == 0 || takes_turns || slot->pool->plan->width == 1 ||
        (slot->pool->isolation.keeps_suites_whole && slot->pool->plan->suites->len == 1);
    Isolation isolation = slot->pool->isolation;
    bool is_usual = has_own_ports(slot) ? !service_is_outside(config)
                                        : is_alone && !needs_other_port(config, isolation);
    if (is_usual || config->port == 0 || needs_usual_port(config, isolation))
        return config->port;
    return port_reserve(&entry->reservation_fd);
}

/* Returns the lane's `reserved`, in which a container's usual port leads to the one that it has. */
static char **place_services(Slot *slot)
{
    const GPtrArray *services = slot->info->config->services;
    g_autoptr(GStrvBuilder) reserved = g_strv_builder_new();
    g_strv_builder_addv(reserved, (const char **)slot->pool->reserved);
    for (size_t i = 0; !slot->work.options.is_outside && i < services->len; i++) {
        const ServiceConfig *config = services->pdata[i];
        SlotService entry = {config, .reservation_fd = -1};
        entry.placement =
            (Placement){.lane = slot->number,
                        .own_network = slot->pool->isolation.kind == LANE_NAMESPACES &&
                                       slot->work.needs.network != NETWORK_HOST,
                        .run = slot->info->id};
        entry.placement.port = choose_port(slot, config, &entry);
        if (service_is_outside(config) && entry.placement.port != config->port)
            strv_add_printf(reserved, "%d>%d", config->port, entry.placement.port);
        g_array_append_val(slot->services, entry);
    }
    return g_strv_builder_end(reserved);
}

/* A `stop` may need its data when the lane has gone. */
static void name_data_folders(Slot *slot)
{
    for (EACH_AT(SlotService, entry, slot->services))
        entry->placement.folder =
            service_is_outside(entry->config)
                ? g_strdup_printf("%s/%d-%s", slot->pool->outside_folder, slot->number,
                                  entry->config->name)
                : g_strdup_printf("%s/service-%s", lane_exchange_folder(slot->lane),
                                  entry->config->name);
}

static void empty_lane(Slot *slot, bool is_final)
{
    hosts_kill(slot, is_final);
    for (size_t i = 0; i < slot->services->len; i++) {
        SlotService *entry = slot_service(slot, i);
        if (entry->service != NULL)
            service_free(entry->service);
        outside_close_site(slot, i);
        fd_close(&entry->reservation_fd);
        g_free(entry->placement.folder);
    }
    g_array_set_size(slot->services, 0);
    g_clear_pointer(&slot->steps, step_pipe_free);
    g_clear_pointer(&slot->variables, g_strfreev);
    g_clear_pointer(&slot->suite_variables, g_hash_table_unref);
}

static void free_lane(Slot *slot, bool is_final, int64_t withdrawn_at)
{
    empty_lane(slot, is_final);
    if (slot->lane != NULL && slot->is_written_back)
        write_back_take(slot->pool->write_back, slot->lane, slot->folder, withdrawn_at);
    g_autofree char *warning = slot->lane == NULL ? NULL : lane_free(slot->lane);
    slot->lane = NULL;
    if (warning != NULL)
        recorder_warn(slot->recorder, "files-not-kept", "lane %d: %s", slot->number, warning);
    outside_remove_all(slot);
}

void slot_empty_lane(Slot *slot)
{
    empty_lane(slot, true);
    if (slot->lane != NULL)
        lane_close(slot->lane);
}

void slot_close_lane(Slot *slot)
{
    free_lane(slot, true, NEVER_WITHDRAWN);
}

void slot_discard_lane(Slot *slot, int64_t since)
{
    free_lane(slot, true, since);
}

void slot_free(Slot *slot)
{
    outside_finish_slot(slot);
    g_autofree char *artifacts = g_strconcat(slot->folder, "/artifacts", NULL);
    if (artifacts != NULL)
        rmdir(artifacts);
    g_free(slot->folder);
    details_forget_screen(slot);
    g_array_unref(slot->services);
    g_free(slot);
}

static void mention_if_sealed(Slot *slot)
{
    if (lane_sealed_by(slot->lane) == NULL || slot->pool->is_sealed)
        return;
    slot->pool->is_sealed = true;
    recorder_warn(slot->recorder, "network-sealed",
                  "tests cannot reach anything outside their lanes here: %s.\n--network host gives "
                  "them the machine's network.",
                  lane_sealed_by(slot->lane));
}

static void on_claim(const Claim *claim, void *slot)
{
    const SlotListener *listener = &((Slot *)slot)->pool->listener;
    listener->claimed(slot, claim, listener->data);
}

static void on_process_ended(int process, void *slot)
{
    const SlotListener *listener = &((Slot *)slot)->pool->listener;
    listener->process_ended(slot, process, listener->data);
}

static void on_service_changed(void *unused)
{
    loop_wake();
}

/* Whether no other host of its suite could meet it in what the machine's TMPDIR holds, unseen. */
static bool may_share_temp_files(const Slot *slot)
{
    const Isolation *isolation = &slot->pool->isolation;
    return !slot->work.options.is_outside &&
           (isolation->keeps_suites_whole || !isolation->shares_network ||
            slot->pool->plan->width == 1);
}

bool slot_open_lane(Slot *slot, GError **error)
{
    if (slot_has_usable_lane(slot) || slot->current.host != NULL)
        return true;
    free_lane(slot, false, NEVER_WITHDRAWN);
    if (!slot_make_folder(slot, error))
        return false;
    const SlotPool *pool = slot->pool;
    const Lock *lock = pool->plan->build->lock;
    slot->is_lane_outside = slot->work.options.is_outside;
    Purpose purpose = slot->info->purpose;
    slot->is_written_back = (purpose == PURPOSE_RUN || purpose == PURPOSE_EXEC) &&
                            slot != pool->preparing && !slot->work.options.is_trial;
    g_auto(GStrv) reserved = place_services(slot);
    LaneSpec spec = {.kind = slot->is_lane_outside ? LANE_PLAIN : pool->isolation.kind,
                     .network = slot->lane_network = slot->work.needs.network,
                     .reserved = (const char *const *)reserved,
                     .kept_folder = slot->folder,
                     .mounts = pool->mounts,
                     .held_fd = lock != NULL ? lock_fd(lock) : -1,
                     .links_temp_files = may_share_temp_files(slot),
                     .logs_inputs =
                         run_logs_inputs(slot->info) || slot->info->request->watcher != NULL};
    if ((slot->lane = lane_open(&spec, error)) == NULL)
        return false;
    mention_if_sealed(slot);
    lane_report_claims(slot->lane, (ClaimListener){on_claim, on_process_ended, slot,
                                                   slot->info->request->watcher != NULL});
    name_data_folders(slot);
    slot->steps = step_pipe_new(lane_exchange_folder(slot->lane));
    slot->variables = environment_of_slot(slot);
    slot->service_site = (ServiceSite){slot->lane, (const char *const *)slot->variables,
                                       slot->folder, on_service_changed};
    return true;
}
