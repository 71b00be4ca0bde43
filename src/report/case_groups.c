#include "report/case_groups.h"

#include "base/collections.h"

typedef struct {
    int64_t offset, length;
} Extent;

struct CaseGroups {
    Spool *cases;
    GPtrArray *all;
    GHashTable *index;  /* a set of those */
    GHashTable *suites; /* label -> CaseCounts */
    CaseCounts counts;
    CaseGroup *open;
    int64_t open_at;
};

static guint group_hash(const void *data)
{
    const CaseGroup *group = data;
    return g_str_hash(group->suite) * 31 + g_str_hash(group->class_name);
}

static int group_compare(const void *left, const void *right)
{
    const CaseGroup *a = *(CaseGroup *const *)left, *b = *(CaseGroup *const *)right;
    int order = strcmp(a->suite, b->suite);
    return order != 0 ? order : strcmp(a->class_name, b->class_name);
}

static gboolean group_equal(const void *left, const void *right)
{
    return group_compare(&left, &right) == 0;
}

static void group_free(void *data)
{
    CaseGroup *group = data;
    g_free(group->suite);
    g_free(group->class_name);
    g_array_unref(group->extents);
    g_free(group);
}

CaseGroups *case_groups_new(ReportLocation location, const char *name, GError **error)
{
    return NEW(CaseGroups, spool_new(location, name, SPOOL_SCRATCH, error),
               g_ptr_array_new_with_free_func(group_free),
               g_hash_table_new(group_hash, group_equal), table_by_text(g_free));
}

void case_groups_free(CaseGroups *groups)
{
    spool_free(groups->cases);
    g_hash_table_unref(groups->suites);
    g_hash_table_unref(groups->index);
    g_ptr_array_unref(groups->all);
    g_free(groups);
}

static void counts_add(CaseCounts *counts, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    if (tally_total(&counts->tally) == 0)
        counts->began_usec = event->usec - result->duration_usec;
    counts->ended_usec = MAX(counts->ended_usec, event->usec);
    tally_add(&counts->tally, result);
    counts->errors += result_is_error(result);
}

GString *case_groups_begin(CaseGroups *groups, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    CaseGroup key = {(char *)result->suite, (char *)result_group(result)};
    CaseGroup *group = g_hash_table_lookup(groups->index, &key);
    if (group == NULL) {
        group = NEW(CaseGroup, g_strdup(key.suite), g_strdup(key.class_name),
                    .extents = g_array_new(false, false, sizeof(Extent)));
        g_ptr_array_add(groups->all, group);
        g_hash_table_add(groups->index, group);
    }
    CaseCounts *suite = g_hash_table_lookup(groups->suites, key.suite);
    if (suite == NULL)
        g_hash_table_insert(groups->suites, g_strdup(key.suite), suite = g_new0(CaseCounts, 1));
    counts_add(&group->counts, event);
    counts_add(suite, event);
    counts_add(&groups->counts, event);
    groups->open = group;
    groups->open_at = spool_size(groups->cases);
    return spool_text(groups->cases);
}

void case_groups_end(CaseGroups *groups)
{
    GArray *extents = groups->open->extents;
    Extent *last = extents->len == 0 ? NULL : &g_array_index(extents, Extent, extents->len - 1);
    Extent added = {groups->open_at, spool_size(groups->cases) - groups->open_at};
    if (last != NULL && last->offset + last->length == added.offset)
        last->length += added.length;
    else
        g_array_append_val(extents, added);
}

const GPtrArray *case_groups_sorted(CaseGroups *groups)
{
    g_ptr_array_sort(groups->all, group_compare);
    return groups->all;
}

const CaseCounts *case_groups_counts(const CaseGroups *groups, const char *suite)
{
    return suite != NULL ? g_hash_table_lookup(groups->suites, suite) : &groups->counts;
}

void case_groups_copy(const CaseGroups *groups, const CaseGroup *group, Spool *to)
{
    if (group == NULL)
        spool_copy(to, groups->cases, 0, spool_size(groups->cases));
    for (EACH_AT(const Extent, extent, group != NULL ? group->extents : NULL))
        spool_copy(to, groups->cases, extent->offset, extent->length);
}
