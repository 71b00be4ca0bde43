#include "run/slot/pool.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/scratch.h"
#include "run/plan/needs.h"
#include "run/slot/lanes.h"
#include "run/slot/mounts.h"
#include "run/slot/outside.h"

SlotPool pool_make(const Plan *plan, SlotListener listener)
{
    return (SlotPool){plan, listener, .slots = g_ptr_array_new(),
                      .write_back = write_back_new(plan->recorder),
                      .output_copies = g_hash_table_new(NULL, NULL)};
}

void pool_clear(SlotPool *pool)
{
    pool_close(pool);
    g_ptr_array_unref(pool->slots);
    g_clear_pointer(&pool->mounts, g_array_unref);
    g_strfreev(pool->reserved);
    g_free(pool->outside_folder);
    g_hash_table_unref(pool->output_copies);
    write_back_free(pool->write_back);
    for (size_t i = 0; i < MAX_SERVICES; i++)
        g_free(pool->services[i].ended_by);
}

static void set_isolation(SlotPool *pool, LaneKind kind, bool is_refused)
{
    const Settings *settings = pool->plan->info->settings;
    bool shares_network = kind == LANE_PLAIN || settings->network == NETWORK_HOST;
    pool->isolation = (Isolation){kind, is_refused, false, shares_network,
                                  shares_network && settings->jobs == JOBS_AUTO};
}

/* No mount can hide the machine's sockets there. */
static void reserve_hidden_paths(SlotPool *pool)
{
    g_autoptr(GStrvBuilder) reserved = g_strv_builder_new();
    g_strv_builder_addv(reserved, (const char **)pool->reserved);
    for (EACH_AT(const Mount, mount, pool->mounts)) {
        g_autofree char *path = mount->kind == MOUNT_HIDDEN ? path_resolve(mount->path) : NULL;
        for (const char *const *ending = WORDS("", "/*"); path != NULL && *ending != NULL; ending++)
            strv_add_printf(reserved, "%s%s", path, *ending);
    }
    g_strfreev(pool->reserved);
    pool->reserved = g_strv_builder_end(reserved);
}

static void warn_of_private_paths(const Slot *first)
{
    if (first->info->config->private_paths->len > 0)
        recorder_warn(first->recorder, "isolation-partial",
                      "a [private] path needs namespaces. Here tests use the real one, one host at "
                      "a time, and what they write there stays");
}

static bool map_ports(SlotPool *pool, Slot *first, GError **error)
{
    set_isolation(pool, LANE_MAPPED_PORTS, true);
    reserve_hidden_paths(pool);
    if (!slot_open_lane(first, error))
        return false;
    recorder_inform(first->recorder, "isolation-refused",
                    "namespaces are refused here, so each lane's TCP ports are mapped; `lanes "
                    "doctor` says what is private");
    warn_of_private_paths(first);
    return true;
}

/* With mapped ports a host keeps its process id, services their usual ports, and a sealed lane its
 * seal. Returns false where the lane is to be a plain one. */
static bool open_for_debugger(SlotPool *pool, Slot *first)
{
    warn_of_private_paths(first);
    bool needs_own_ports = first->info->config->services->len > 0;
    for (EACH(const PlannedSuite, planned, pool->plan->suites))
        needs_own_ports |= planned->network == NETWORK_LOOPBACK;
    if (!needs_own_ports)
        return false;
    set_isolation(pool, LANE_MAPPED_PORTS, false);
    reserve_hidden_paths(pool);
    if (slot_open_lane(first, NULL))
        return true;
    set_isolation(pool, LANE_PLAIN, false);
    return false;
}

static bool fall_back(SlotPool *pool, Slot *first, const GError *refusal, GError **error)
{
    const RunInfo *info = first->info;
    if (info->settings->isolation == ISOLATION_REQUIRE)
        return fail(error, EXIT_SETUP,
                    "isolation is required, but %s. `lanes doctor` says how to allow it; or use "
                    "--isolation auto",
                    refusal->message);
    g_autoptr(GError) second = NULL;
    if (map_ports(pool, first, &second))
        return true;
    set_isolation(pool, LANE_PLAIN, true);
    if (!slot_open_lane(first, error))
        return false;
    recorder_warn(first->recorder, "isolation-refused",
                  "lanes are not isolated here: %s.\nNor can their ports be mapped: %s.\nThey "
                  "share ports and files; each has only its own process group and TMPDIR. `lanes "
                  "doctor` gives the fix.%s",
                  refusal->message, second->message,
                  pool->isolation.keeps_suites_whole && run_executes_tests(info)
                      ? "\nSo each suite runs whole, as under dotnet test. -j N splits it anyway."
                      : "");
    return true;
}

static bool open_first(SlotPool *pool, Slot *first, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!slot_make_folder(first, error))
        return false;
    if (first->info->settings->debug && open_for_debugger(pool, first))
        return true;
    bool has_namespaces = pool->isolation.kind == LANE_NAMESPACES;
    if (!slot_open_lane(first, has_namespaces ? &refusal : error))
        return refusal != NULL && fall_back(pool, first, refusal, error);
    const char *missing = lane_missing_isolation(first->lane);
    if (missing != NULL && first->info->settings->isolation == ISOLATION_REQUIRE)
        return fail(error, EXIT_SETUP, "isolation is required, but %s", missing);
    if (missing != NULL)
        recorder_warn(first->recorder, "isolation-partial", "%s", missing);
    pool->isolation.has_private_copies = has_namespaces && missing == NULL;
    const char *unwatched = lane_unwatched_by(first->lane);
    if (unwatched != NULL && first->info->settings->jobs == JOBS_AUTO) {
        pool->isolation.keeps_suites_whole = true;
        recorder_warn(first->recorder, "isolation-partial",
                      "lanes cannot see what tests share here: %s.\nSo each suite runs whole, as "
                      "under dotnet test. -j N splits it anyway.",
                      unwatched);
    }
    return true;
}

static bool make_outside_folder(SlotPool *pool, GError **error)
{
    for (EACH(const ServiceConfig, service, pool->plan->info->config->services)) {
        if (!service_is_outside(service) || pool->outside_folder != NULL)
            continue;
        if ((pool->outside_folder = scratch_make("services-", error)) == NULL)
            return false;
        mounts_add(pool->mounts, MOUNT_SHARED, pool->outside_folder, NULL);
    }
    return true;
}

bool pool_open(SlotPool *pool, GError **error)
{
    return pool_open_with(pool, mounts_of_plan(pool->plan), error);
}

bool pool_open_with(SlotPool *pool, GArray *mounts, GError **error)
{
    const Config *config = pool->plan->info->config;
    pool->mounts = mounts;
    set_isolation(pool, config->settings.isolation != ISOLATION_OFF ? LANE_NAMESPACES : LANE_PLAIN,
                  false);
    g_autoptr(GStrvBuilder) reserved = g_strv_builder_new();
    for (size_t i = 0; i < config->services->len; i++) {
        preset_add_guards(config->services->pdata[i], reserved, pool->mounts);
        if (pool->preparing == NULL && preset_needs_preparing(config->services->pdata[i]))
            pool->preparing = slot_new(pool, 0);
    }
    pool->reserved = g_strv_builder_end(reserved);
    pool_extend(pool, pool->plan->width);
    if (!make_outside_folder(pool, error) ||
        !open_first(pool, pool->preparing != NULL ? pool->preparing : pool_slot(pool, 0), error))
        return false;
    if (pool->preparing != NULL)
        mounts_add(pool->mounts, MOUNT_SHARED, lane_exchange_folder(pool->preparing->lane), NULL);
    return !pool->isolation.shares_network || needs_check_ports(pool->plan, pool->isolation, error);
}

void pool_extend(SlotPool *pool, int count)
{
    while ((int)pool->slots->len < count)
        g_ptr_array_add(pool->slots, slot_new(pool, (int)pool->slots->len + 1));
}

void pool_renew(SlotPool *pool)
{
    for (EACH(Slot, slot, pool->slots))
        slot_close_lane(slot);
}

void pool_close(SlotPool *pool)
{
    if (pool->preparing != NULL)
        g_ptr_array_add(pool->slots, g_steal_pointer(&pool->preparing));
    /* So they end side by side. */
    for (EACH(Slot, slot, pool->slots))
        slot_empty_lane(slot);
    pool_renew(pool);
    for (EACH(Slot, slot, pool->slots))
        slot_free(slot);
    g_ptr_array_set_size(pool->slots, 0);
    outside_finish_pool(pool);
}
