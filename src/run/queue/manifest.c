#include "run/queue/manifest.h"

#include "base/collections.h"
#include "base/hash.h"
#include "run/plan/identity.h"
#include "run/plan/shard.h"
#include "schedule/slices.h"
#include "schedule/units.h"

/* In a suite that has an order, the next unit has the next number. */
static int by_suite_and_place(const void *left, const void *right)
{
    const WeightedUnit *a = left, *b = right;
    int order = strcmp(a->suite, b->suite);
    order = order != 0 ? order : (a->position > b->position) - (a->position < b->position);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static void set_limit(json_t *limits, const char *kind, const char *name, int limit)
{
    g_autofree char *key = g_strconcat(kind, name, NULL), *valid = g_utf8_make_valid(key, -1);
    json_object_set_new(limits, valid, json_integer(limit));
}

/* Only what holds across machines. What one machine lacks, its own scheduler makes up for. */
static json_t *group_of(const Plan *plan, const Unit *unit)
{
    const GPtrArray *resources = plan->info->config->resources;
    json_t *limits = json_object();
    for (unsigned i = 0; i < resources->len; i++)
        if ((unit->needs.resources & needs_bit(i)) != 0)
            set_limit(limits, "resource ", ((Rule *)resources->pdata[i])->name,
                      ((Rule *)resources->pdata[i])->limit);
    bool has_markers = plan->info->settings->serial == SERIAL_RUN;
    for (size_t i = 0; has_markers && i < unit->keys->len; i++)
        set_limit(limits, "", unit->keys->pdata[i], 1);
    return json_pack("{s:o, s:I, s:b, s:b, s:b, s:o}", "suite", json_text(unit->suite->label),
                     "services", (json_int_t)unit->needs.services, "singly", unit->needs.singly,
                     "alone", has_markers && unit->alone, "ordered", unit->position > 0, "limits",
                     limits);
}

/* Longest first, or where there is an order, as hosts should begin. That is the choice of whoever
 * starts the queue, so it may rest on its history. */
static json_t *make_seed(GArray *weighted, const size_t *groups)
{
    WeightedUnit *all = (WeightedUnit *)weighted->data;
    g_autofree int64_t *times = g_new(int64_t, weighted->len),
                       *ranks = g_new(int64_t, weighted->len);
    for (size_t i = 0; i < weighted->len; i++) {
        ranks[i] = times[i] = MAX(all[i].usec, 1);
        size_t count = (size_t)all[i].position;
        if (count > 0 && (i + 1 == weighted->len || all[i + 1].position <= 1))
            slice_rank_starts(times + i + 1 - count, count, ranks + i + 1 - count);
    }
    for (size_t i = 0; i < weighted->len; i++) {
        all[i].weight = ranks[i];
        all[i].shard = (int)i;
    }
    weighted_units_sort(weighted);
    json_t *seed = json_array();
    for (EACH_AT(const WeightedUnit, entry, weighted)) {
        json_array_append_new(seed, json_integer(entry->shard));
        json_array_append_new(seed, json_integer((json_int_t)groups[entry->shard]));
        json_array_append_new(seed, json_integer(MAX(entry->usec, 1)));
    }
    return seed;
}

Manifest manifest_make(const Plan *plan)
{
    for (size_t i = 0; plan->info->settings->serial == SERIAL_RUN && i < plan->suites->len; i++) {
        const PlannedSuite *planned = plan_suite(plan, i);
        units_mark(planned->units, planned->catalog->rules);
    }
    bool has_times;
    g_autoptr(GArray) weighted = shard_weigh_units(plan, &has_times);
    g_array_sort(weighted, by_suite_and_place);
    Manifest manifest = {g_ptr_array_new(), identity_describe(plan, weighted), json_array()};
    g_autoptr(GHashTable) numbers = table_by_text(NULL);
    g_autofree size_t *groups = g_new(size_t, weighted->len);
    uint64_t division = 0;
    for (size_t i = 0; i < weighted->len; i++) {
        Unit *unit = g_array_index(weighted, WeightedUnit, i).owner;
        g_autoptr(json_t) group = group_of(plan, unit);
        g_autofree char *text = json_dumps(group, JSON_SORT_KEYS);
        division = hash_text(text, division);
        groups[i] = GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, text));
        if (groups[i] == 0) {
            json_array_append(manifest.groups, group);
            groups[i] = json_array_size(manifest.groups);
            g_hash_table_insert(numbers, g_steal_pointer(&text), GSIZE_TO_POINTER(groups[i]));
        }
        g_ptr_array_add(manifest.units, unit);
    }
    manifest.share.plan = hash_spelled(division);
    manifest.seed = make_seed(weighted, groups);
    return manifest;
}
