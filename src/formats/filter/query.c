#include "formats/filter/query.h"

#include "base/collections.h"
#include "formats/names.h"

#include <string.h>

static void fact_clear(void *data)
{
    QueryFact *fact = data;
    g_free(fact->value);
    g_free(fact->key);
}

static QueryFact fact_make(const Query *query, size_t property, const char *value)
{
    QueryFact fact = {.property = property, .value = g_utf8_make_valid(value, -1)};
    fact.key = query->language->ignores_case ? name_fold(fact.value) : g_strdup(fact.value);
    return fact;
}

static guint fact_hash(const void *data)
{
    const QueryFact *fact = data;
    return g_str_hash(fact->key) + (guint)fact->property;
}

static gboolean fact_equal(const void *left_data, const void *right_data)
{
    const QueryFact *left = left_data;
    const QueryFact *right = right_data;
    return left->property == right->property && strcmp(left->key, right->key) == 0;
}

static void node_free(void *data)
{
    QueryNode *node = data;
    fact_clear(&node->wanted);
    g_clear_pointer(&node->operands, g_ptr_array_unref);
    g_clear_pointer(&node->regex, g_regex_unref);
    g_clear_pointer(&node->index, g_hash_table_unref);
    g_clear_pointer(&node->unindexed, g_ptr_array_unref);
    g_free(node);
}

Query *query_new(const QueryLanguage *language, const char *text)
{
    return NEW(Query, .language = language, .text = g_strdup(text),
               .properties = g_ptr_array_new_with_free_func(g_free),
               .nodes = g_ptr_array_new_with_free_func(node_free));
}

void query_free(Query *query)
{
    if (query == NULL)
        return;
    g_ptr_array_unref(query->nodes);
    g_ptr_array_unref(query->properties);
    g_free(query->text);
    g_free(query);
}

/* The number of properties when no term asks for `name`. */
static size_t find_property(const Query *query, const char *name)
{
    size_t i = 0;
    for (; i < query->properties->len; i++) {
        const char *known = query->properties->pdata[i];
        if (query->language->ignores_case ? name_equal(known, name) : strcmp(known, name) == 0)
            break;
    }
    return i;
}

static QueryNode *add_node(Query *query, QueryKind kind)
{
    QueryNode *node = g_new0(QueryNode, 1);
    node->kind = kind;
    node->number = query->nodes->len;
    node->start = node->end = query->text;
    g_ptr_array_add(query->nodes, node);
    return node;
}

QueryNode *query_add_group(Query *query, QueryKind kind)
{
    QueryNode *group = add_node(query, kind);
    group->operands = g_ptr_array_new();
    return group;
}

QueryNode *query_add_term(Query *query, QueryKind kind, const char *property, const char *value)
{
    size_t number = find_property(query, property);
    if (number == query->properties->len)
        g_ptr_array_add(query->properties, g_strdup(property));
    QueryNode *term = add_node(query, kind);
    term->wanted = fact_make(query, number, value);
    term->is_positive = true;
    return term;
}

void query_add_operand(QueryNode *group, QueryNode *operand)
{
    if (operand->kind == group->kind && group->kind != QUERY_NOT) {
        for (EACH(QueryNode, inner, operand->operands))
            query_add_operand(group, inner);
        return;
    }
    g_ptr_array_add(group->operands, operand);
    group->is_positive |= operand->is_positive && group->kind != QUERY_NOT;
}

/* A fact without which `node` cannot hold, or NULL. Of several, the longest tends to be rarest. */
static QueryFact *needed_fact(QueryNode *node)
{
    if (node->kind != QUERY_ALL)
        return node->kind == QUERY_EQUALS ? &node->wanted : NULL;
    QueryFact *longest = NULL;
    for (EACH(QueryNode, operand, node->operands)) {
        QueryFact *fact = needed_fact(operand);
        if (fact != NULL && (longest == NULL || strlen(fact->key) > strlen(longest->key)))
            longest = fact;
    }
    return longest;
}

/* The fact whose absence is all that `node` asks for, or NULL. */
static QueryFact *forbidden_fact(const QueryNode *node)
{
    QueryNode *term = node->kind == QUERY_NOT ? node->operands->pdata[0] : NULL;
    return term != NULL && term->kind == QUERY_EQUALS ? &term->wanted : NULL;
}

static void build_index(QueryNode *group)
{
    if (group->operands == NULL)
        return;
    group->index =
        g_hash_table_new_full(fact_hash, fact_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    group->unindexed = g_ptr_array_new();
    for (EACH(QueryNode, operand, group->operands)) {
        build_index(operand);
        QueryFact *fact = group->kind == QUERY_ANY ? needed_fact(operand) : forbidden_fact(operand);
        GPtrArray *list = fact == NULL ? group->unindexed : g_hash_table_lookup(group->index, fact);
        if (list == NULL)
            g_hash_table_insert(group->index, fact, list = g_ptr_array_new());
        g_ptr_array_add(list, operand);
    }
}

void query_finish(Query *query, QueryNode *root)
{
    build_index(root);
    query->root = root;
}

QueryFacts *query_facts_new(const Query *query, const Test *test)
{
    QueryFacts *facts = NEW(QueryFacts, query, array_new(sizeof(QueryFact), fact_clear));
    query->language->describe(facts, test);
    return facts;
}

void query_facts_free(QueryFacts *facts)
{
    if (facts == NULL)
        return;
    g_array_unref(facts->list);
    g_free(facts);
}

void query_facts_add(QueryFacts *facts, const char *property, const char *value, QueryFactKind kind)
{
    size_t number = find_property(facts->query, property);
    if (value == NULL || number == facts->query->properties->len)
        return;
    QueryFact fact = fact_make(facts->query, number, value);
    fact.kind = kind;
    g_array_append_val(facts->list, fact);
}

bool query_facts_have(const QueryFacts *facts, size_t property)
{
    for (EACH_AT(const QueryFact, fact, facts->list))
        if (fact->property == property && fact->kind != QUERY_FACT_ABSENT)
            return true;
    return false;
}

static bool satisfies(const QueryFact *fact, const QueryNode *term)
{
    if (term->keeps_case && strstr(fact->value, term->wanted.value) == NULL)
        return false;
    if (term->kind == QUERY_EQUALS)
        return fact_equal(fact, &term->wanted);
    if (fact->property != term->wanted.property || fact->kind == QUERY_FACT_ABSENT)
        return false;
    if (term->kind == QUERY_CONTAINS)
        return strstr(fact->key, term->wanted.key) != NULL;
    if (term->kind == QUERY_GLOB)
        return name_fits(fact->key, term->wanted.key, QUERY_WILDCARD);
    return g_regex_match(term->regex, fact->key, 0, NULL);
}

const QueryFact *query_term_fact(const QueryNode *term, const QueryFacts *facts)
{
    for (EACH_AT(const QueryFact, fact, facts->list))
        if (satisfies(fact, term))
            return fact;
    return NULL;
}

/* Whether an operand in `list`, which may be NULL, comes out as `outcome`. */
static bool one_is(bool outcome, const GPtrArray *list, const QueryFacts *facts)
{
    for (EACH(const QueryNode, operand, list))
        if (query_holds(operand, facts) == outcome)
            return true;
    return false;
}

static const GPtrArray *indexed_by(const QueryNode *group, const QueryFacts *facts, size_t i)
{
    if (group->unindexed->len == group->operands->len)
        return NULL;
    return g_hash_table_lookup(group->index, &g_array_index(facts->list, QueryFact, i));
}

bool query_holds(const QueryNode *node, const QueryFacts *facts)
{
    if (node->operands == NULL)
        return query_term_fact(node, facts) != NULL;
    if (node->kind == QUERY_NOT)
        return !query_holds(node->operands->pdata[0], facts);
    /* One true operand settles an ANY, and one false operand an ALL. */
    bool settling = node->kind == QUERY_ANY;
    for (size_t i = 0; i < facts->list->len; i++)
        if (one_is(settling, indexed_by(node, facts, i), facts))
            return settling;
    return one_is(settling, node->unindexed, facts) == settling;
}

bool query_matches(const Query *query, const Test *test)
{
    g_autoptr(QueryFacts) facts = query_facts_new(query, test);
    return query_holds(query->root, facts);
}

static void visit_each(const GPtrArray *list, const QueryFacts *facts, QueryVisitor visitor,
                       void *data)
{
    for (EACH(const QueryNode, operand, list))
        query_visit(operand, facts, visitor, data);
}

void query_visit(const QueryNode *node, const QueryFacts *facts, QueryVisitor visitor, void *data)
{
    if (!node->is_positive || !query_holds(node, facts))
        return;
    visitor(node, facts, data);
    for (size_t i = 0; node->kind == QUERY_ANY && i < facts->list->len; i++)
        visit_each(indexed_by(node, facts, i), facts, visitor, data);
    visit_each(node->unindexed, facts, visitor, data);
}

static void mark(const QueryNode *node, const QueryFacts *facts, void *marks)
{
    ((bool *)marks)[node->number] = true;
}

void query_mark(const QueryNode *node, const QueryFacts *facts, bool *marks)
{
    query_visit(node, facts, mark, marks);
}
