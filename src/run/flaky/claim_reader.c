#include "run/flaky/claim_reader.h"

#include "base/files.h"
#include "lane/files/versions.h"
#include "run/slot/outside.h"

#include <unistd.h>

ClaimReader claim_reader_make(const ClaimMonitor *monitor)
{
    Config *config = config_new();
    return (ClaimReader){
        monitor->rules, config,
        sharing_rules_new(config, (const char *const *)environ, monitor->pool->plan->info->root)};
}

void claim_reader_clear(ClaimReader *reader)
{
    sharing_rules_free(reader->own_rules);
    config_free(reader->no_config);
}

/* .NET keeps a file for each mutex that is named without `Global\`, in a folder of the session. */
static const char *session_mutex(const char *path)
{
    const char *folder = strstr(path, "/.dotnet");
    const char *session = folder != NULL ? strstr(folder, "/shm/session") : NULL;
    const char *name = session != NULL ? strchr(session + strlen("/shm/"), '/') : NULL;
    return name != NULL ? name + 1 : NULL;
}

static Exemption exemption_of(const ClaimReader *reader, const Slot *slot, SharedKind kind,
                              const char *name)
{
    Safety own = sharing_safety_of(reader->own_rules, kind, name);
    if (own == SAFETY_IS_SAFE)
        return path_inside(name, slot->info->root) != NULL ? EXEMPT_LOG : EXEMPT_TOOL;
    return sharing_safety_of(reader->rules, kind, name) == SAFETY_IS_SAFE ? EXEMPT_DECLARED
                                                                          : EXEMPT_NOT;
}

/* Without mounts, each lane has another path for the temporary folder. */
static char *path_in_any_lane(const Slot *slot, const char *path)
{
    const char *in_temp = path_inside(path, lane_temp_folder(slot->lane));
    char *whole =
        in_temp != NULL ? g_build_filename(g_get_tmp_dir(), in_temp, NULL) : g_strdup(path);
    whole[path_length_without_journal(whole)] = '\0';
    return whole;
}

static void add_path(const ClaimReader *reader, const Slot *slot, const Claim *claim,
                     Footprint *footprint)
{
    bool is_temp = path_inside(claim->name, lane_temp_folder(slot->lane)) != NULL;
    if (path_inside(claim->name, slot->folder) != NULL ||
        (!is_temp && path_inside(claim->name, lane_exchange_folder(slot->lane)) != NULL))
        return;
    g_autofree char *path = path_in_any_lane(slot, claim->name),
                    *shown = shared_name_shown(SHARED_PATH, path);
    bool is_private = claim->kind == CLAIM_PRIVATE || is_temp;
    const char *temp = g_get_tmp_dir();
    bool is_of_tool = path_inside(path, temp) != NULL && version_is_of_test_tool(path, temp);
    Exemption exemption = is_of_tool ? EXEMPT_TOOL : exemption_of(reader, slot, SHARED_PATH, path);
    exemption = is_private && exemption == EXEMPT_DECLARED ? EXEMPT_NOT : exemption;
    footprint_add(footprint,
                  &(Thing){THING_PATH, shown, exemption, is_private,
                           claim->kind == CLAIM_PRIVATE || claim_takes_ownership(claim->kind),
                           claim->kind == CLAIM_FOLDER});
}

void claim_reader_add(const ClaimReader *reader, const Slot *slot, const Claim *claim,
                      Footprint *footprint)
{
    const char *mutex = claim->kind == CLAIM_MUTEX     ? claim->name
                        : claim->kind == CLAIM_PRIVATE ? session_mutex(claim->name)
                                                       : NULL;
    if (mutex != NULL) {
        bool is_global = claim->kind == CLAIM_MUTEX;
        g_autofree char *shown = shared_name_shown(SHARED_MUTEX, mutex);
        g_autofree char *name = g_strconcat(is_global ? "Global\\" : "", shown, NULL);
        footprint_add(footprint,
                      &(Thing){THING_MUTEX, name, exemption_of(reader, slot, SHARED_MUTEX, mutex),
                               !is_global, true});
    } else if (claim->kind == CLAIM_SERVER && !sharing_is_daemon(reader->rules, claim->name) &&
               !outside_is_own_server(slot, claim->name)) {
        g_autofree char *name = shared_name_shown(SHARED_SERVER, claim->name);
        footprint_add(footprint, &(Thing){THING_SERVER, name,
                                          exemption_of(reader, slot, SHARED_SERVER, claim->name),
                                          false, true});
    } else if (claim->kind == CLAIM_PRIVATE && claim->name[0] != '/') {
        g_autofree char *name = shared_name_shown(SHARED_SERVER, claim->name);
        footprint_add(footprint, &(Thing){THING_PORT, name, EXEMPT_NOT, true, true});
    } else if (claim->kind == CLAIM_PRIVATE ||
               (claim->kind <= CLAIM_READ && claim->kind != CLAIM_BULK)) {
        add_path(reader, slot, claim, footprint);
    }
}
