#include "run/slot/outside.h"

#include "base/collections.h"
#include "base/private_files.h"
#include "base/scratch.h"
#include "config/placeholders.h"
#include "lane/net/address.h"
#include "lane/net/reservations.h"
#include "run/slot/environment.h"
#include "services/shared_server.h"

#include <unistd.h>

#define LEDGER_FOLDER "leftovers"
#define USUAL_LIMIT_USEC G_TIME_SPAN_MINUTE
/* A `stop` may return before its server has let go of the port. */
#define PORT_PATIENCE_USEC (5 * G_TIME_SPAN_SECOND)

enum {
    MAX_LEFTOVERS_AT_ONCE = 64
};

/* What an earlier run left, as it is being removed. */
typedef struct {
    LedgerEntry *entry;
    Cleanup *cleanup;
} Leftover;

static const ServiceConfig *config_at(const SlotPool *pool, unsigned index)
{
    return pool->plan->info->config->services->pdata[index];
}

static LedgerKey key_of(const ServiceConfig *config)
{
    return (LedgerKey){config->name, config->server != NULL ? config->server : config->folder};
}

/* A later run can tell which one is meant only from the run and the lane. */
static bool is_recorded(const ServiceConfig *config)
{
    char **words = config->stop_argv;
    return config->server != NULL ||
           (placeholders_include(words, "run") && !placeholders_include(words, "port") &&
            !placeholders_include(words, "data"));
}

static void warn_of_leftover(SlotPool *pool, unsigned index, const char *run, int lane,
                             const LedgerEntry *entry, const GError *error)
{
    const ServiceConfig *config = config_at(pool, index);
    bool is_first = !pool->outside[index].has_warned;
    pool->outside[index].has_warned = true;
    g_autofree char *database = service_database_name(config, run, lane);
    g_autofree char *what =
        config->server != NULL
            ? g_strconcat("`drop` failed, so ", database, " may still be on the server", NULL)
            : g_strdup_printf("`stop` failed, so that of lane %d in run %s may still run", lane,
                              run);
    recorder_warn(pool->plan->recorder, "service-left", "[service %s]: %s%s%s%s%s", config->name,
                  what, is_first ? ": " : "", is_first ? error->message : "",
                  entry != NULL ? "\nEach later run tries again, until you delete " : "",
                  entry != NULL ? entry->path : "");
}

static Cleanup *make_cleanup(const ServiceConfig *config, const Placement *placement,
                             CleanupSpec spec, const LedgerEntry *entry, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    placement_expand(words, config->stop_argv, config, placement);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *folder = placement_work_folder(config, placement);
    spec.argv = (const char *const *)argv;
    spec.folder = folder;
    spec.spare_folder = config->folder;
    spec.limit_usec = config->timeout_usec != 0 ? config->timeout_usec : USUAL_LIMIT_USEC;
    spec.record = entry != NULL ? entry->path : NULL;
    spec.record_fd = entry != NULL ? entry->fd : -1;
    return cleanup_new(&spec, error);
}

static void begin_on_leftovers(const Slot *slot, unsigned index)
{
    const ServiceConfig *config = config_at(slot->pool, index);
    OutsideStatus *status = &slot->pool->outside[index];
    if (status->leftovers != NULL || !is_recorded(config))
        return;
    status->leftovers = g_array_new(false, false, sizeof(Leftover));
    g_autofree char *folder = private_folder(slot->info->root, LEDGER_FOLDER);
    g_autoptr(GPtrArray) entries =
        folder != NULL ? ledger_take_abandoned(folder, key_of(config), MAX_LEFTOVERS_AT_ONCE)
                       : NULL;
    while (entries != NULL && entries->len > 0) {
        LedgerEntry *entry = g_ptr_array_steal_index(entries, 0);
        /* Its data went with its run, and a command may well delete all that is in that folder. */
        g_autofree char *data = scratch_make("past-", NULL);
        if (data == NULL) {
            ledger_entry_free(entry);
            continue;
        }
        Placement past = {entry->lane, .folder = data, .run = entry->run};
        g_auto(GStrv) variables = environment_of_outside(slot, &past);
        Leftover leftover = {
            entry,
            make_cleanup(config, &past, (CleanupSpec){.variables = (const char *const *)variables},
                         entry, NULL)};
        if (leftover.cleanup == NULL) {
            ledger_entry_free(entry);
            continue;
        }
        cleanup_settle(leftover.cleanup);
        cleanup_begin(leftover.cleanup);
        g_array_append_val(status->leftovers, leftover);
        status->removed_at = g_get_monotonic_time();
    }
}

static bool are_leftovers_gone(const OutsideStatus *status)
{
    for (EACH_AT(const Leftover, leftover, status->leftovers))
        if (!cleanup_is_over(leftover->cleanup))
            return false;
    return true;
}

static void finish_leftovers(SlotPool *pool, unsigned index)
{
    OutsideStatus *status = &pool->outside[index];
    int removed = 0;
    for (EACH_AT(const Leftover, leftover, status->leftovers)) {
        LedgerEntry *entry = leftover->entry;
        g_autoptr(GError) error = NULL;
        bool is_gone = cleanup_finish(leftover->cleanup, &error);
        removed += is_gone && entry->is_made;
        if (!is_gone && (entry->is_made || config_at(pool, index)->server != NULL))
            warn_of_leftover(pool, index, entry->run, entry->lane, entry->is_made ? entry : NULL,
                             error);
        /* It may never have been there, and then the command could fail for ever. */
        if (!is_gone && !entry->is_made)
            unlink(entry->path);
        ledger_entry_free(entry);
    }
    const ServiceConfig *config = config_at(pool, index);
    if (removed > 0)
        recorder_inform(pool->plan->recorder, "leftovers-removed",
                        "[service %s]: %s %d that earlier runs had left", config->name,
                        config->server != NULL ? "dropped" : "stopped", removed);
    g_clear_pointer(&status->leftovers, g_array_unref);
}

void outside_finish_pool(SlotPool *pool)
{
    for (unsigned i = 0; i < MAX_SERVICES; i++) {
        if (pool->outside[i].leftovers != NULL)
            finish_leftovers(pool, i);
        g_clear_pointer(&pool->outside[i].servers, g_strfreev);
    }
}

/* A container that has failed to start has had its error, and may well have nothing to remove. A
 * `create` often fails after it has made its database. */
static void finish_removal(Slot *slot, unsigned index)
{
    OutsideService *own = &slot->outside[index];
    g_autoptr(GError) error = NULL;
    bool is_gone = cleanup_finish(g_steal_pointer(&own->cleanup), &error);
    own->is_left = !is_gone && own->is_made;
    const ServiceConfig *config = config_at(slot->pool, index);
    if (own->is_left || (!is_gone && config->server != NULL && outside_check_server(config, NULL)))
        warn_of_leftover(slot->pool, index, slot->info->id, slot->number, own->entry, error);
    if (own->entry != NULL && !g_file_test(own->entry->path, G_FILE_TEST_EXISTS))
        g_clear_pointer(&own->entry, ledger_entry_free);
    own->is_made = false;
    slot->pool->outside[index].removed_at = g_get_monotonic_time();
}

bool outside_remove(Slot *slot, unsigned index)
{
    OutsideService *own = &slot->outside[index];
    if (own->cleanup != NULL)
        cleanup_begin(own->cleanup);
    if (own->cleanup != NULL && cleanup_is_over(own->cleanup))
        finish_removal(slot, index);
    return own->cleanup == NULL;
}

void outside_remove_all(Slot *slot)
{
    for (unsigned i = 0; i < MAX_SERVICES; i++)
        outside_remove(slot, i);
}

void outside_finish_slot(Slot *slot)
{
    for (unsigned i = 0; i < MAX_SERVICES; i++) {
        if (slot->outside[i].cleanup != NULL)
            finish_removal(slot, i);
        g_clear_pointer(&slot->outside[i].entry, ledger_entry_free);
        g_clear_pointer(&slot->outside[i].variables, g_strfreev);
    }
}

bool outside_check_server(const ServiceConfig *config, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return config->server == NULL || shared_server_reach(config->server, &cause) ||
           fail(error, EXIT_SETUP,
                "its server, %s, cannot be reached (%s). Start that server, or correct `server`",
                config->server, cause->message);
}

const ServiceSite *outside_open_site(Slot *slot, unsigned index, GError **error)
{
    const ServiceConfig *config = config_at(slot->pool, index);
    OutsideService *own = &slot->outside[index];
    OutsideStatus *status = &slot->pool->outside[index];
    /* With `ready`, the server may take its time. */
    if (!status->is_checked && config->ready_argv == NULL && !outside_check_server(config, error))
        return NULL;
    status->is_checked = true;
    g_autoptr(GArray) mounts = mounts_new();
    g_strfreev(own->variables);
    own->variables = environment_of_outside(slot, NULL);
    own->site = slot->service_site;
    own->site.variables = (const char *const *)own->variables;
    own->site.lane = lane_open(&(LaneSpec){.kind = LANE_PLAIN,
                                           .reserved = (const char *const[]){NULL},
                                           .kept_folder = slot->folder,
                                           .mounts = mounts,
                                           .held_fd = -1,
                                           .links_temp_files = true},
                               error);
    return own->site.lane != NULL ? &own->site : NULL;
}

void outside_close_site(Slot *slot, unsigned index)
{
    if (slot->outside[index].site.lane != NULL)
        g_free(lane_free(g_steal_pointer(&slot->outside[index].site.lane)));
}

/* Lanes take turns with a container that cannot move to another port. */
static bool is_turn_over(const SlotPool *pool, unsigned index)
{
    for (EACH(Slot, other, pool->slots))
        if (other->outside[index].site.lane != NULL || !outside_remove(other, index))
            return false;
    return true;
}

/* A server that is there already would pass for the new one. */
static bool has_port(const Slot *slot, unsigned index, GError **error)
{
    const SlotService *entry = slot_service(slot, index);
    int64_t removed_at = slot->pool->outside[index].removed_at;
    if (service_has_fixed_port(entry->config) && !is_turn_over(slot->pool, index))
        return false;
    if (entry->placement.port == 0 || !port_is_taken(entry->placement.port))
        return true;
    if (removed_at == 0)
        return fail(error, EXIT_SETUP,
                    "port %d is in use on this machine. Stop that server, or publish {port} in "
                    "`command`, so that each lane gets a free one",
                    entry->placement.port);
    return g_get_monotonic_time() - removed_at > PORT_PATIENCE_USEC &&
           fail(error, EXIT_SETUP,
                "its port is still in use after `stop`. Correct that command, and stop what it "
                "has left");
}

static bool record(Slot *slot, unsigned index, GError **error)
{
    const ServiceConfig *config = config_at(slot->pool, index);
    OutsideService *own = &slot->outside[index];
    if (own->entry != NULL || !is_recorded(config))
        return true;
    g_autofree char *folder = private_folder(slot->info->root, LEDGER_FOLDER);
    g_autoptr(GError) cause = NULL;
    if (folder != NULL)
        own->entry = ledger_add(folder, key_of(config), slot->info->id, slot->number, &cause);
    return own->entry != NULL || config->server == NULL ||
           fail(error, EXIT_SETUP,
                "lanes makes no database that it cannot record (%s). Set XDG_STATE_HOME to a "
                "folder of your own outside the work tree",
                cause != NULL ? cause->message : "it has no private folder");
}

const ServiceSite *outside_begin(Slot *slot, unsigned index, GError **error)
{
    const SlotService *entry = slot_service(slot, index);
    OutsideService *own = &slot->outside[index];
    bool is_database = entry->config->server != NULL;
    if (!outside_remove(slot, index))
        return NULL;
    if (is_database && own->is_left)
        return fail_null(error, EXIT_SETUP,
                         "a lane's database could not be dropped, so it cannot be made anew. "
                         "Correct `drop`");
    /* A container of a killed run may still have the port. */
    if (!is_database)
        begin_on_leftovers(slot, index);
    if (!is_database && !are_leftovers_gone(&slot->pool->outside[index]))
        return NULL;
    if (!has_port(slot, index, error))
        return NULL;
    if (outside_open_site(slot, index, error) == NULL)
        return NULL;
    CleanupSpec spec = {.variables = own->site.variables,
                        .awaited = {lane_keeper_pid(own->site.lane), lane_keeper_pid(slot->lane)}};
    if (record(slot, index, error))
        own->cleanup = make_cleanup(entry->config, &entry->placement, spec, own->entry, error);
    if (own->cleanup != NULL)
        return &own->site;
    outside_close_site(slot, index);
    return NULL;
}

void outside_note_start(Slot *slot, unsigned index, bool is_ready)
{
    const ServiceConfig *config = config_at(slot->pool, index);
    OutsideService *own = &slot->outside[index];
    OutsideStatus *status = &slot->pool->outside[index];
    own->is_made = is_ready;
    if (is_ready && own->entry != NULL)
        ledger_mark_made(own->entry);
    cleanup_settle(own->cleanup);
    if (!is_ready || config->server == NULL || status->leftovers != NULL)
        return;
    g_strfreev(status->servers);
    status->servers = shared_server_names(config->server);
    /* Only now does a failed `drop` say anything about its database. */
    begin_on_leftovers(slot, index);
}

static bool is_at(const SlotPool *pool, unsigned index, const char *server)
{
    const ServiceConfig *config = config_at(pool, index);
    if (config->server == NULL) {
        g_autofree char *usual = port_claim_name(config->port, false);
        return service_is_outside(config) && strcmp(server, usual) == 0;
    }
    char **known = pool->outside[index].servers;
    g_auto(GStrv) found = known == NULL ? shared_server_names(config->server) : NULL;
    return g_strv_contains((const char *const *)(known != NULL ? known : found), server);
}

uint64_t outside_services_at(const SlotPool *pool, uint64_t services, const char *server)
{
    uint64_t found = 0;
    for (unsigned i = 0; i < pool->plan->info->config->services->len; i++)
        if ((services & needs_bit(i)) != 0 && is_at(pool, i, server))
            found |= needs_bit(i);
    return found;
}

bool outside_is_own_server(const Slot *slot, const char *server)
{
    return outside_services_at(slot->pool, slot->work.needs.services, server) != 0;
}
