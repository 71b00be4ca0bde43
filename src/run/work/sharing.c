#include "run/work/sharing.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "lane/files/versions.h"
#include "run/plan/needs.h"
#include "run/slot/output_copies.h"
#include "run/slot/outside.h"
#include "schedule/units.h"

#include <string.h>

enum {
    MAX_USES = 20
};

static void use_free(void *data)
{
    SharedUse *use = data;
    g_free(use->name);
    g_hash_table_unref(use->units);
    g_free(use);
}

/* Past the limit, the last stands for any further thing. */
static SharedUse *use_of(SuiteSharing *sharing, SharedKind kind, const char *name)
{
    for (EACH(SharedUse, use, sharing->uses))
        if (g_str_equal(use->name, name))
            return use;
    if (sharing->uses->len < MAX_USES)
        g_ptr_array_add(sharing->uses, NEW(SharedUse, kind, g_strdup(name), table_by_text(NULL)));
    return sharing->uses->pdata[sharing->uses->len - 1];
}

/* SQLite's journal is part of its database. */
static char *thing_name(SharedKind kind, const char *name)
{
    char *shown = shared_name_shown(kind, name);
    if (kind == SHARED_PATH)
        shown[path_length_without_journal(shown)] = '\0';
    return shown;
}

SharedUse *sharing_note_use(SuiteSharing *sharing, ClaimKind kind, const char *name,
                            const GPtrArray *units, const char *unit_name)
{
    g_autofree char *shown = thing_name(shared_kind_of(kind), name);
    SharedUse *use = use_of(sharing, shared_kind_of(kind), shown);
    use->is_seen = true;
    for (EACH(const Unit, unit, units))
        g_hash_table_add(use->units, g_strdup(unit->name));
    if (unit_name != NULL)
        g_hash_table_add(use->units, g_strdup(unit_name));
    return use;
}

void sharing_mark(const SuiteSharing *sharing, const GPtrArray *units)
{
    for (EACH(Unit, unit, units))
        if (!needs_have_resource(unit->needs))
            unit_add_key(unit, sharing->key);
}

bool sharing_is_marked(const SuiteSharing *sharing, const Unit *unit)
{
    return g_ptr_array_find_with_equal_func(unit->keys, sharing->key, g_str_equal, NULL);
}

void sharing_join(SuiteSharing *sharing)
{
    const PlannedSuite *planned = sharing->planned;
    Unit *joined = sharing->joined = unit_new(planned->suite, planned->suite->label);
    joined->needs = ((Unit *)planned->units->pdata[0])->needs;
    joined->expected_usec = 0;
    for (EACH(const Unit, unit, planned->units)) {
        g_ptr_array_extend(joined->tests, unit->tests, NULL, NULL);
        joined->needs.services |= unit->needs.services;
        joined->needs.resources |= unit->needs.resources;
        joined->alone |= unit->alone;
        joined->demand.peak_bytes = MAX(joined->demand.peak_bytes, unit->demand.peak_bytes);
        bool is_known =
            joined->expected_usec != UNKNOWN_USEC && unit->expected_usec != UNKNOWN_USEC;
        joined->expected_usec =
            is_known ? joined->expected_usec + unit->expected_usec : UNKNOWN_USEC;
    }
    unit_add_key(joined, sharing->key);
    sharing->claims->checks_set_up = sharing->claims->checks_teardown = false;
}

static Unit *whole_unit(const SuiteSharing *sharing)
{
    return sharing->planned->is_quick ? sharing->planned->whole->pdata[0] : sharing->joined;
}

void sharing_move_outside(const SuiteSharing *sharing, const Unit *unit)
{
    Unit *moved = whole_unit(sharing) != NULL ? whole_unit(sharing) : (Unit *)unit;
    moved->needs.is_outside = moved->alone = true;
}

GPtrArray *sharing_to_schedule(SuiteSharing *sharing, const GPtrArray *units)
{
    GPtrArray *scheduled = g_ptr_array_new();
    if (whole_unit(sharing) == NULL)
        g_ptr_array_extend(scheduled, (GPtrArray *)units, NULL, NULL);
    else if (!sharing->is_joined_waiting && units->len > 0)
        g_ptr_array_add(scheduled, whole_unit(sharing));
    sharing->is_joined_waiting |= whole_unit(sharing) != NULL && units->len > 0;
    return scheduled;
}

bool sharing_is_whole(const SuiteSharing *sharing)
{
    return whole_unit(sharing) != NULL;
}

void sharing_note_taken(SuiteSharing *sharing)
{
    sharing->is_joined_waiting = false;
}

typedef struct {
    const SlotPool *pool;
    const SharingRules *rules;
    SuiteSharing *sharing;
} Recall;

static bool is_private_now(const SlotPool *pool, const SharingFound *found)
{
    for (EACH(const char, path, pool->plan->info->config->private_paths)) {
        g_autofree char *resolved = path_resolve(path);
        if (path_inside(found->name, resolved) != NULL)
            return true;
    }
    const char *name = found->name;
    name += g_str_has_prefix(name, "localhost:") ? strlen("localhost:") : 0;
    return found->kind == SHARED_SERVER &&
           text_matches_any_glob((const char *const *)pool->reserved, name);
}

/* Of the units that shared the thing, those that have not since got a database of their own. */
static char **still_sharing(const Recall *recall, const SharingFound *found)
{
    const PlannedSuite *planned = recall->sharing->planned;
    uint64_t services =
        found->kind != SHARED_SERVER
            ? 0
            : outside_services_at(
                  recall->pool, needs_services_of_suite(recall->pool->plan, planned), found->name);
    g_autoptr(GHashTable) served = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(const Unit, unit, planned->units))
        if ((unit->needs.services & services) != 0)
            g_hash_table_add(served, unit->name);
    if (services != 0 && g_hash_table_size(served) == planned->units->len)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *const *name = found->units; *name != NULL; name++)
        if (!g_hash_table_contains(served, *name))
            g_strv_builder_add(names, *name);
    return g_strv_builder_end(names);
}

static void recall_use(const Event *event, void *data)
{
    const Recall *recall = data;
    const SharingFound *found = &event->sharing_found;
    if (sharing_safety_of(recall->rules, found->kind, found->name) != SAFETY_NEEDS_OWNER ||
        is_private_now(recall->pool, found))
        return;
    g_auto(GStrv) units = still_sharing(recall, found);
    if (units == NULL)
        return;
    SharedUse *use = use_of(recall->sharing, found->kind, found->name);
    use->is_whole = found->is_whole;
    const PlannedSuite *planned = recall->sharing->planned;
    bool has_several_hosts = !use->is_whole && !planned->is_quick && planned->units->len > 1 &&
                             recall->pool->plan->width > 1;
    /* No host meets another there again, so this is all that keeps it in the history. */
    use->is_seen = use->is_copied =
        has_several_hosts && output_copies_cover(recall->pool, planned, found->name);
    if (use->is_copied)
        output_copies_begin(recall->pool, planned);
    for (char **unit = units; *unit != NULL; unit++)
        g_hash_table_add(use->units, g_strdup(*unit));
    g_hash_table_insert(recall->sharing->claims->watched, g_strdup(found->name), NULL);
}

/* Units that lanes.ini keeps apart cannot be one request. */
static bool can_join(const PlannedSuite *planned)
{
    for (EACH(const Unit, unit, planned->units))
        if (unit->needs.singly || needs_have_resource(unit->needs) ||
            unit->needs.network != ((Unit *)planned->units->pdata[0])->needs.network)
            return false;
    return planned->units->len > 1 && !planned->is_quick;
}

SuiteSharing *sharing_new(const SlotPool *pool, const ClaimMonitor *claims, PlannedSuite *planned,
                          bool may_join)
{
    SuiteSharing *sharing = NEW(SuiteSharing, planned, claims_of_suite(claims, planned),
                                g_strconcat("shared ", planned->suite->label, NULL),
                                g_ptr_array_new_with_free_func(use_free));
    History *history = pool->plan->recorder->history;
    if (history != NULL && pool->isolation.kind != LANE_PLAIN)
        history_read_sharing(history, planned->history_key, recall_use,
                             &(Recall){pool, claims->rules, sharing});

    may_join = may_join && planned->catalog->rules->has_assembly_fixture && can_join(planned);
    sharing->claims->checks_set_up = sharing->claims->checks_teardown = may_join;
    g_hash_table_remove_all(sharing->claims->writers);
    for (EACH(const SharedUse, use, sharing->uses)) {
        for (EACH(Unit, unit, planned->units))
            if (use->is_whole || (!use->is_copied && g_hash_table_contains(use->units, unit->name)))
                sharing_mark(sharing, &(GPtrArray){(void **)&unit, 1});
        if (use->is_whole && may_join && sharing->joined == NULL)
            sharing_join(sharing);
    }
    return sharing;
}

void sharing_free(SuiteSharing *sharing)
{
    sharing->claims->checks_set_up = sharing->claims->checks_teardown = false;
    g_clear_pointer(&sharing->joined, unit_free);
    g_ptr_array_unref(sharing->uses);
    g_free(sharing->key);
    g_free(sharing);
}
