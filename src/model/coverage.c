#include "model/coverage.h"

#include "base/collections.h"
#include "model/coverlet_json.h"

#include <string.h>

const char *const coverage_format_names[] = {"opencover", "lcov", "json", "teamcity",
                                             "coverage",  "xml",  NULL};

static void condition_clear(void *condition)
{
    g_free(((Condition *)condition)->taken);
}

static void line_clear(void *line)
{
    g_clear_pointer(&((CoveredLine *)line)->conditions, g_array_unref);
}

static unsigned part_hash(const void *key)
{
    const CoveredPart *part = key;
    return g_str_hash(part->name) * 31 + g_str_hash(part->detail);
}

static gboolean part_equal(const void *left, const void *right)
{
    const CoveredPart *a = left, *b = right;
    return strcmp(a->name, b->name) == 0 && strcmp(a->detail, b->detail) == 0;
}

static void part_free(void *data)
{
    CoveredPart *part = data;
    g_free(part->name);
    g_free(part->detail);
    g_clear_pointer(&part->index, g_hash_table_unref);
    g_ptr_array_unref(part->parts);
    g_array_unref(part->lines);
    g_free(part);
}

static CoveredPart *part_new(const char *name, const char *detail)
{
    return NEW(CoveredPart, g_strdup(name), g_strdup(detail),
               .parts = g_ptr_array_new_with_free_func(part_free),
               .lines = array_new(sizeof(CoveredLine), line_clear));
}

Coverage *coverage_new(void)
{
    return NEW(Coverage, part_new("", ""));
}

void coverage_free(Coverage *coverage)
{
    part_free(coverage->root);
    json_decref(coverage->coverlet);
    g_free(coverage);
}

CoveredPart *covered_part(CoveredPart *parent, const char *name, const char *detail)
{
    if (parent->index == NULL)
        parent->index = g_hash_table_new(part_hash, part_equal);
    CoveredPart *part =
        g_hash_table_lookup(parent->index, &(CoveredPart){(char *)name, (char *)detail});
    if (part == NULL) {
        g_ptr_array_add(parent->parts, part = part_new(name, detail));
        g_hash_table_add(parent->index, part);
    }
    return part;
}

CoveredLine *covered_part_add_line(CoveredPart *part, int64_t number, int64_t hits)
{
    CoveredLine line = {number, hits};
    g_array_append_val(part->lines, line);
    return &g_array_index(part->lines, CoveredLine, part->lines->len - 1);
}

void covered_line_add_condition(CoveredLine *line, Condition condition)
{
    if (line->conditions == NULL)
        line->conditions = array_new(sizeof(Condition), condition_clear);
    g_array_append_val(line->conditions, condition);
}

GArray *covered_line_branches(const CoveredLine *line)
{
    enum {
        MOST = 1 << 16
    };
    GArray *branches = g_array_new(false, false, sizeof(CoveredBranch));
    int64_t taken = 0;
    for (EACH_AT(const Condition, condition, line->conditions)) {
        for (const char *at = condition->taken; at != NULL && *at != '\0'; at++) {
            g_array_append_val(
                branches, ((CoveredBranch){condition->number, at - condition->taken, *at == '1'}));
            taken += *at == '1';
        }
    }
    if (branches->len == line->branches && taken == line->covered_branches)
        return branches;
    g_array_set_size(branches, 0);
    for (int64_t path = 0; path < MIN(line->branches, MOST); path++)
        g_array_append_val(branches, ((CoveredBranch){0, path, path < line->covered_branches}));
    return branches;
}

static bool is_partial(const CoveredLine *line)
{
    return line->covered_branches > 0 && line->covered_branches < line->branches;
}

static bool are_alike(const CoveredLine *a, const CoveredLine *b)
{
    return a->branches == b->branches && a->conditions != NULL && b->conditions != NULL &&
           a->conditions->len == b->conditions->len;
}

/* Returns how many of its branches are surely covered, or -1 when they cannot be told apart. */
static int64_t merge_condition(Condition *own, const Condition *other)
{
    size_t length = own->taken != NULL ? strlen(own->taken) : 0;
    if (length == 0 || other->taken == NULL || strlen(other->taken) != length) {
        own->percent = MAX(own->percent, other->percent);
        g_clear_pointer(&own->taken, g_free);
        return -1;
    }
    int64_t covered = 0;
    for (size_t i = 0; i < length; i++) {
        own->taken[i] = MAX(own->taken[i], other->taken[i]);
        covered += own->taken[i] == '1';
    }
    own->percent = 100.0 * (double)covered / (double)length;
    return covered;
}

/* Returns whether the branches were merged exactly. */
static bool merge_line(CoveredLine *own, CoveredLine *other)
{
    own->hits = MIN(own->hits + other->hits, INT32_MAX); /* as readers take them */
    bool is_plain = !is_partial(own) || !is_partial(other);
    if (!are_alike(own, other)) {
        /* Builds for two frameworks may differ. The one that got further stands for both. */
        if (other->covered_branches > own->covered_branches || own->branches == 0) {
            line_clear(own);
            *own = (CoveredLine){own->number, own->hits, other->branches, other->covered_branches,
                                 g_steal_pointer(&other->conditions)};
        }
        return is_plain;
    }
    int64_t covered = 0;
    bool is_exact = true;
    for (size_t i = 0; i < own->conditions->len; i++) {
        int64_t count = merge_condition(&g_array_index(own->conditions, Condition, i),
                                        &g_array_index(other->conditions, Condition, i));
        is_exact &= count >= 0;
        covered += MAX(count, 0);
    }
    own->covered_branches = MAX(own->covered_branches, other->covered_branches);
    own->covered_branches = CLAMP(covered, own->covered_branches, own->branches);
    return is_exact || is_plain;
}

/* Reports of one build list the same lines in the same order, so the search seldom goes far. */
static bool merge_lines(CoveredPart *own, CoveredPart *other)
{
    size_t known = own->lines->len, at = 0;
    g_autofree bool *is_merged = g_new0(bool, known + 1);
    bool is_exact = true;
    for (EACH_AT(CoveredLine, line, other->lines)) {
        CoveredLine *same = NULL;
        for (size_t tried = 0; same == NULL && tried < known; tried++, at = (at + 1) % known) {
            CoveredLine *candidate = &g_array_index(own->lines, CoveredLine, at);
            same = !is_merged[at] && candidate->number == line->number ? candidate : NULL;
            is_merged[at] |= same != NULL;
        }
        is_exact &=
            merge_line(same != NULL ? same : covered_part_add_line(own, line->number, 0), line);
    }
    return is_exact;
}

bool covered_part_merge(CoveredPart *own, CoveredPart *other)
{
    own->complexity = MAX(own->complexity, other->complexity);
    bool is_exact = merge_lines(own, other);
    for (EACH(CoveredPart, part, other->parts))
        is_exact &= covered_part_merge(covered_part(own, part->name, part->detail), part);
    return is_exact;
}

void coverage_merge(Coverage *coverage, Coverage *other)
{
    coverage->has_sources |= other->has_sources;
    coverage->formats |= other->formats;
    if (coverage->coverlet == NULL)
        coverage->coverlet = g_steal_pointer(&other->coverlet);
    coverlet_json_merge(coverage->coverlet, other->coverlet);
    coverage->at_least |= !covered_part_merge(coverage->root, other->root) || other->at_least;
    coverage_free(other);
}

static void count(const CoveredPart *part, CoverageWritten *sum)
{
    for (EACH_AT(const CoveredLine, line, part->lines)) {
        sum->lines++;
        sum->covered_lines += line->hits > 0;
        sum->branches += line->branches;
        sum->covered_branches += line->covered_branches;
    }
    /* A class lists the lines of its methods again. */
    for (size_t i = 0; part->lines->len == 0 && i < part->parts->len; i++)
        count(part->parts->pdata[i], sum);
}

CoverageWritten coverage_count(const CoveredPart *part)
{
    CoverageWritten sum = {0};
    count(part, &sum);
    return sum;
}

PartCount covered_parts_count(const CoveredPart *part, int depth)
{
    if (depth == 0)
        return (PartCount){1, coverage_count(part).covered_lines > 0};
    PartCount sum = {0};
    for (EACH(const CoveredPart, child, part->parts)) {
        PartCount own = covered_parts_count(child, depth - 1);
        sum = (PartCount){sum.all + own.all, sum.covered + own.covered};
    }
    return sum;
}
