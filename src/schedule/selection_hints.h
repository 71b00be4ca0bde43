/* What a user may have meant by a term that matches no test. */
#pragma once
#include "formats/filter/query.h"

typedef struct {
    const Query *query;
    const GPtrArray *tests;
    GPtrArray *facts; /* the QueryFacts of each test */
} HintSources;

/* One sentence, not yet printable, or NULL. The caller frees it. Linear in the number of tests. */
typedef char *(*TermHint)(const QueryNode *term, const HintSources *sources);

char *hint_for_filter(const QueryNode *term, const HintSources *sources);
char *hint_for_tree_filter(const QueryNode *term, const HintSources *sources);
