#include "formats/filter/reach.h"

#include "base/collections.h"
#include "formats/filter/query.h"
#include "formats/names.h"

#include <string.h>

typedef struct {
    const Filter *filter;
    const char *name; /* folded */
    size_t outer_length;
    bool has_arguments;
} Candidate;

static bool term_may_hold(const QueryNode *term, const Candidate *candidate)
{
    const char *property = candidate->filter->properties->pdata[term->wanted.property];
    if (!name_equal(property, FILTER_QUALIFIED_NAME) && !name_equal(property, FILTER_CLASS))
        return true;
    g_autofree char *value = name_fold(term->wanted.value);
    /* A shorter value may name a namespace. */
    if (term->kind == QUERY_EQUALS)
        return strncmp(value, candidate->name, MIN(strlen(value), candidate->outer_length)) == 0;
    return candidate->has_arguments || strstr(candidate->name, value) != NULL;
}

static bool may_hold(const QueryNode *node, const Candidate *candidate)
{
    if (node->operands == NULL || node->kind == QUERY_NOT)
        return node->kind == QUERY_NOT || term_may_hold(node, candidate);
    bool needs_all = node->kind == QUERY_ALL;
    for (EACH(const QueryNode, operand, node->operands))
        if (may_hold(operand, candidate) != needs_all)
            return !needs_all;
    return needs_all;
}

bool filter_may_reach(const Filter *filter, DeclaredTest test)
{
    g_autofree char *class_name = name_fold(test.class_name), *method = name_fold(test.method);
    g_autofree char *name = g_strconcat(class_name, ".", method, NULL);
    return may_hold(filter->root,
                    &(Candidate){filter, name, strcspn(class_name, "+"), test.has_arguments});
}
