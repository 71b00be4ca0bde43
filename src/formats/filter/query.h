/* What the three filter languages have in common: a tree of and, or and not over terms, each of
 * which compares a value with what is known about one property of a test. */
#pragma once
#include "model/test.h"

typedef enum {
    QUERY_ANY,
    QUERY_ALL,
    QUERY_NOT,
    QUERY_EQUALS,
    QUERY_CONTAINS,
    QUERY_GLOB, /* with QUERY_WILDCARD for any run of characters */
    QUERY_REGEX,
} QueryKind;

#define QUERY_WILDCARD '\x1E'

typedef enum {
    QUERY_FACT_OWN_NAME, /* tells this test from its neighbours */
    QUERY_FACT_SHARED,   /* a class, a category, an enclosing suite */
    QUERY_FACT_ABSENT,   /* stands for a property that the test lacks; only equality sees it */
} QueryFactKind;

/* One value of one property. */
typedef struct {
    size_t property; /* an index into Query.properties */
    char *value;
    char *key; /* `value` as it is compared */
    QueryFactKind kind;
} QueryFact;

typedef struct QueryNode QueryNode;
struct QueryNode {
    QueryKind kind;
    size_t number;           /* an index into Query.nodes */
    const char *start, *end; /* in Query.text */
    bool is_positive;        /* it holds a term that no negation covers */
    GPtrArray *operands;     /* NULL in a term. An ANY never holds an ANY, nor an ALL an ALL. */

    QueryFact wanted; /* terms */
    GRegex *regex;
    bool keeps_case; /* in a language that ignores it */

    /* From a fact to the operands that need it (ANY) or that forbid it (ALL), and the operands
     * that have to be tried one by one. */
    GHashTable *index;
    GPtrArray *unindexed;
};

typedef struct Query Query;

/* What a query needs to know about one test. */
typedef struct {
    const Query *query;
    GArray *list; /* of QueryFact */
} QueryFacts;

typedef struct {
    bool ignores_case;
    /* Calls query_facts_add, with own names first. */
    void (*describe)(QueryFacts *facts, const Test *test);
} QueryLanguage;

struct Query {
    const QueryLanguage *language;
    char *text;
    GPtrArray *properties; /* the names that its terms ask for */
    GPtrArray *nodes;      /* owns them */
    const QueryNode *root;
};

Query *query_new(const QueryLanguage *language, const char *text);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* The query owns the node. */
QueryNode *query_add_group(Query *query, QueryKind kind);
QueryNode *query_add_term(Query *query, QueryKind kind, const char *property, const char *value);
void query_add_operand(QueryNode *group, QueryNode *operand);

/* Indexes the tree under `root`, after which it may be evaluated and may not change. */
void query_finish(Query *query, QueryNode *root);

QueryFacts *query_facts_new(const Query *query, const Test *test);
void query_facts_free(QueryFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueryFacts, query_facts_free)

/* Copies `value`, unless it is NULL or no term asks for `property`. */
void query_facts_add(QueryFacts *facts, const char *property, const char *value,
                     QueryFactKind kind);
bool query_facts_have(const QueryFacts *facts, size_t property);

/* The first fact that satisfies a term, or NULL. */
const QueryFact *query_term_fact(const QueryNode *term, const QueryFacts *facts);
bool query_holds(const QueryNode *node, const QueryFacts *facts);
bool query_matches(const Query *query, const Test *test);

/* Visits each positive node, from `node` down, through which `node` holds; some perhaps twice. */
typedef void (*QueryVisitor)(const QueryNode *node, const QueryFacts *facts, void *data);
void query_visit(const QueryNode *node, const QueryFacts *facts, QueryVisitor visitor, void *data);

/* Sets marks[number] for each node that query_visit reaches. */
void query_mark(const QueryNode *node, const QueryFacts *facts, bool *marks);
