/* The real value that is nearest to what a term asks for. */
#pragma once
#include "formats/filter/query.h"

/* `all_facts` holds QueryFacts. For a term that matches parts of a value, the answer is a part
 * too. NULL when no test has the property. The caller frees it. */
char *nearest_value(const QueryNode *term, const GPtrArray *all_facts);
