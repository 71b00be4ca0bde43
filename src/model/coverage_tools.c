#include "model/coverage_tools.h"

#include "base/collections.h"
#include "base/text.h"

#include <inttypes.h>

void coverage_credit_microsoft(Coverage *coverage)
{
    for (EACH(CoveredPart, package, coverage->root->parts)) {
        g_hash_table_remove(coverage->root->index, package);
        text_set(&package->detail, "microsoft");
        g_hash_table_add(coverage->root->index, package);
    }
}

static char *place_of(const char *file, const CoveredLine *line)
{
    return g_strdup_printf("%" PRId64 " %s", line->number, file);
}

/* A lambda repeats the line that holds it, so this has the entry that got furthest. */
static GHashTable *lines_by_place(const CoveredPart *package)
{
    GHashTable *lines = table_by_text(NULL);
    for (EACH(const CoveredPart, class, package->parts)) {
        for (EACH_AT(CoveredLine, line, class->lines)) {
            g_autofree char *place = place_of(class->detail, line);
            const CoveredLine *known = g_hash_table_lookup(lines, place);
            if (known == NULL || known->hits < line->hits)
                g_hash_table_insert(lines, g_steal_pointer(&place), line);
        }
    }
    return lines;
}

/* To a class and its methods. Returns whether its branches are still exact. */
static bool add_hits(CoveredPart *part, const char *file, GHashTable *others)
{
    bool is_exact = true;
    for (EACH_AT(CoveredLine, line, part->lines)) {
        g_autofree char *place = place_of(file, line);
        const CoveredLine *other = g_hash_table_lookup(others, place);
        if (other == NULL || other->hits == 0)
            continue;
        line->hits = MIN(line->hits + other->hits, INT32_MAX);
        if (other->branches == line->branches && other->covered_branches > line->covered_branches) {
            line->covered_branches = other->covered_branches;
            g_clear_pointer(&line->conditions, g_array_unref);
        }
        is_exact &= line->covered_branches == line->branches;
    }
    for (EACH(CoveredPart, child, part->parts))
        is_exact &= add_hits(child, file, others);
    return is_exact;
}

static bool fold_package(CoveredPart *own, CoveredPart *other)
{
    g_autoptr(GHashTable) others = lines_by_place(other);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_exact = true;
    for (EACH(CoveredPart, class, own->parts)) {
        g_hash_table_add(files, class->detail);
        is_exact &= add_hits(class, class->detail, others);
    }
    for (EACH(CoveredPart, class, other->parts))
        if (!g_hash_table_contains(files, class->detail))
            covered_part_merge(covered_part(own, class->name, class->detail), class);
    return is_exact;
}

void coverage_reconcile_tools(Coverage *coverage)
{
    CoveredPart *root = coverage->root;
    for (size_t i = root->parts->len; i-- > 0;) {
        CoveredPart *package = root->parts->pdata[i];
        CoveredPart *own = g_hash_table_lookup(root->index, &(CoveredPart){package->name, ""});
        if (own == NULL || own == package)
            continue;
        coverage->at_least |= !fold_package(own, package);
        g_hash_table_remove(root->index, package);
        g_ptr_array_remove_index(root->parts, i);
    }
}
